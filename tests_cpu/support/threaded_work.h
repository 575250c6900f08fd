// Work that the library shares among its threads.
#pragma once

#include <atomic>
#include <thread>

#include "tests_cpu/support/settings.h"
#include "tests_cpu/support/test_array.h"

namespace opnum::test {

inline TestArray ones(const Shape& shape) {
  TestArray array(typeOf(OPNUM_FLOAT32), shape);
  array.set(std::vector<Number>(array.length(), 1));
  return array;
}

// An element-wise op, a reduction and a product, each large enough for threads.
inline bool computesRightly(opnumContext* context) {
  const TestArray x = ones({300, 300});
  const TestArray z(x.type(), x.shape());
  const TestArray total(x.type(), {});
  const int32_t all = OPNUM_ALL_AXES;
  return opnumMatmul(context, ARRAY(x), ARRAY(x), ARRAY(z)) == OPNUM_OK &&
         opnumExecPairwiseTransform(context, opnumPairwisePow, ARRAY(z), ARRAY(x), ARRAY(z),
                                    nullptr, 0, 0) == OPNUM_OK &&
         opnumExecReduceFloat(context, opnumReduceFloatMean, ARRAY(z), ARRAY(total), &all, 1,
                              nullptr, 0, 0) == OPNUM_OK &&
         total.values()[0] == Number(300);
}

inline int successesOfCallers(int count) {
  std::atomic<int> successes = 0;
  std::vector<std::jthread> callers(count);
  for (std::jthread& caller : callers)
    caller = std::jthread([&] { successes += computesRightly(nullptr) ? 1 : 0; });
  callers.clear();
  return successes;
}

}  // namespace opnum::test
