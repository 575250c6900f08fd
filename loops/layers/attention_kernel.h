// The element-wise parts of attention. Each lane is one query, so no sum goes across lanes.
#pragma once

#include "ops/backend/layer_task.h"

namespace opnum {

// Row-major, with a column for each query. The width is a whole number of vectors.
struct QueryColumns {
  float* data;
  int64_t rows;
  int64_t width;
};

// For each query, over the keys so far.
struct RunningSoftmax {
  std::array<float, kWidestPanel> largest;
  std::array<float, kWidestPanel> total;   // of exp(score - largest)
  std::array<float, kWidestPanel> shrink;  // of earlier terms, by the last change of `largest`
};

struct AttentionKernel {
  // The operand lies as the scores do, or else has one element for each row. A bool is 0 or 1.
  void (*change)(const QueryColumns& scores, const Attention::Change& change, const float* operand,
                 bool isOneForEachRow);
  // Turns scores into weights that are not yet divided by their total.
  void (*weigh)(const QueryColumns& scores, RunningSoftmax& softmax);
  void (*divide)(const QueryColumns& sums, const RunningSoftmax& softmax, bool zeroesNanWeights);
};

AttentionKernel attentionKernel();

}  // namespace opnum
