// Each command prints to standard output, and throws if it fails.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace opnum::cli {

struct RunOptions {
  std::string graph;
  std::vector<std::string> inputs;   // NAME=FILE
  std::vector<std::string> outputs;  // NAME or NAME=FILE
};

struct ExecOptions {
  std::string op;
  std::vector<std::string> operands;  // files or numbers
  std::vector<std::string> params;
  std::vector<int32_t> dims;
  bool keepsDims = false;
  std::vector<int64_t> seed = {0};
  std::vector<int64_t> shape;
  std::string dtype;
  std::string output;
};

void runGraph(const RunOptions& options);
void inspectGraph(const std::string& path);
void execOp(const ExecOptions& options);
void listOps(const std::string& family);
void printInfo();

}  // namespace opnum::cli
