#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "graph/graph.h"

namespace opnum {

struct Feed {
  std::string_view name;
  ArrayView array;
};

// The results are dense and row-major, and share memory with nothing.
std::vector<Tensor> runGraph(const Backend& backend, const Graph& graph,
                             std::span<const Feed> feeds,
                             std::span<const std::string_view> outputNames);

}  // namespace opnum
