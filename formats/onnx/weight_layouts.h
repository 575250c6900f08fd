// Large weights are stored in the order in which their products read them, so that no second,
// packed copy is needed.
#pragma once

#include "graph/ir/graph.h"

namespace opnum::onnx {

// A node, and which of its inputs.
using Read = std::pair<const Node*, size_t>;

struct WeightLayout {
  Layout layout;  // dense, with the file's order of axes
  int panelAxis;  // see Variable
};

WeightLayout chooseWeightLayout(DType dtype, Sizes shape, std::span<const Read> reads,
                                int64_t panelColumns);

}  // namespace opnum::onnx
