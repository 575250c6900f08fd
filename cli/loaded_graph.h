#pragma once

#include <memory>
#include <string>
#include <vector>

#include "cli/array.h"

namespace opnum::cli {

struct LoadedGraph {
  explicit LoadedGraph(const std::string& path);

  // "a, b, c and 5 more"
  [[nodiscard]] std::string nodeNames(const opnumStepInfo& step) const;

  [[nodiscard]] std::vector<std::string> finalOutputs() const;

  [[nodiscard]] bool holdsStrings(const std::string& name) const {
    return opnumGraphHoldsStrings(handle.get(), name.c_str()) != 0;
  }

  std::unique_ptr<opnumGraph, decltype(&opnumGraphDestroy)> handle{nullptr, opnumGraphDestroy};
  std::vector<opnumVariableInfo> variables;
  std::vector<opnumNodeInfo> nodes;
};

}  // namespace opnum::cli
