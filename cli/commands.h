// Each command prints to standard output, and throws if it fails.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

#include "cli/device.h"

namespace opnum::cli {

struct RunOptions {
  std::string graph;
  std::vector<std::string> inputs;   // NAME=FILE
  std::vector<std::string> outputs;  // NAME or NAME=FILE
  uint64_t seed = 0;
  int64_t maxBytes = 0;
  int64_t maxIterations = 0;
  bool skipsPasses = false;
  bool profiles = false;
};

struct InspectOptions {
  std::string graph;
  std::vector<std::string> outputs;
  int64_t freeSize = 1;
  bool drawsDot = false;
};

struct Interrupted : std::runtime_error {
  Interrupted() : std::runtime_error("the run was cancelled") {}
};

struct ExecOptions {
  std::string op;
  std::vector<std::string> operands;  // files or numbers
  std::vector<std::string> params;
  std::vector<int32_t> dims;
  bool keepsDims = false;
  std::vector<int64_t> seed;
  std::vector<int64_t> shape;
  std::string dtype;
  std::string output;
};

void runGraph(const RunOptions& options, const Device& device);
void inspectGraph(const InspectOptions& options, const Device& device);
void execOp(const ExecOptions& options, const Device& device);
void listOps(const std::string& filter);
void printInfo();

}  // namespace opnum::cli
