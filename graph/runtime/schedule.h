// How to compute some outputs from some fed variables, whatever their shapes.
#pragma once

#include <deque>

#include "graph/runtime/region.h"

namespace opnum {

struct Schedule {
  struct Unit {
    enum class Kind : uint8_t { kRegion, kNode, kLoop };

    Kind kind;
    int32_t index;                       // of the region, the node or the frame
    std::vector<int32_t> releases = {};  // variables that nothing later in this iteration reads
  };

  // What one iteration of a loop does. Frame 0 runs once.
  struct Frame {
    std::vector<Unit> units;
    std::vector<int32_t> enters;  // nodes
    std::vector<int32_t> nextIterations;
    std::vector<int32_t> exits;
  };

  Schedule(const Graph& graph, std::span<const int32_t> fedVariables,
           std::span<const int32_t> wanted);

  std::vector<int32_t> fed;
  std::vector<int32_t> outputs;
  std::deque<Region> regions;
  std::vector<Frame> frames;

  // If so there are no frames, and one region has `fed` as its inputs and `outputs` as its own.
  bool isStraight = false;
};

}  // namespace opnum
