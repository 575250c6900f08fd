// Kernels of attention.

#include "loops/layers/attention_kernel.h"
#include "loops/simd/prelude.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "loops/layers/attention_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace opnum::HWY_NAMESPACE {
namespace {

#include "loops/simd/vocabulary-inl.h"

#include "loops/simd/access-inl.h"

#include "loops/layers/float_lanes-inl.h"

template <class Op>
OPNUM_INLINE void changeEach(const QueryColumns& scores, const Op& op) {
  float* end = scores.data + (scores.rows * scores.width);
  for (float* score = scores.data; score != end; score += kLanes) store(score, op(load(score)));
}

template <class Op>
OPNUM_INLINE void changeEachBy(QueryColumns scores, const float* operand, bool isOneForEachRow,
                               const Op& op) {
  for (int64_t row = 0, i = 0; row < scores.rows; ++row) {
    for (const int64_t end = i + scores.width; i < end; i += kLanes)
      store(scores.data + i,
            op(load(scores.data + i), isOneForEachRow ? V(operand[row]) : load(operand + i)));
  }
}

void change(const QueryColumns& scores, const Attention::Change& how, const float* operand,
            bool isOneForEachRow) {
  using enum Attention::Change::Op;
  const V number = static_cast<float>(how.number);
  const V dropped = how.op == kKeepWhere ? 0 : 1;
  switch (how.op) {
    case kMultiply:
      return changeEach(scores, [&](V score) OPNUM_INLINE_LAMBDA { return score * number; });
    case kDivide:
      return changeEach(scores, [&](V score) OPNUM_INLINE_LAMBDA { return score / number; });
    case kTanh:
      return changeEach(scores, [](V score) OPNUM_INLINE_LAMBDA { return tanh(score); });
    case kAdd:
      return changeEachBy(scores, operand, isOneForEachRow,
                          [](V score, V bias) OPNUM_INLINE_LAMBDA { return score + bias; });
    default:
      return changeEachBy(scores, operand, isOneForEachRow,
                          [&](V score, V flag) OPNUM_INLINE_LAMBDA {
                            return select(flag == dropped, number, score);
                          });
  }
}

// exp(x) for x <= 0. Beside the largest weight, which is 1, a subnormal one counts as 0.
OPNUM_INLINE V weightOf(V x) {
  const V lowest = -normalExpLimit<V>();
  const V near = max(lowest, x);
  const auto exponent = Exponent<V>::nearest(near, kLog2E);
  const V partial = fma(exponent.value(), -splitLn2<V>().high, near);
  return select(x < lowest, 0, finishExponential(partial, exponent, false).value());
}

// A NaN may be lost from the largest score, but the total meets it again.
void weigh(const QueryColumns& given, RunningSoftmax& softmax) {
  constexpr int kChains = 4;
  const auto [data, rows, width] = given;
  for (int64_t column = 0; column < width; column += kLanes) {
    float* scores = data + column;
    const V earlier = load(&softmax.largest[column]);
    V most[kChains] = {earlier, earlier, earlier, earlier};
    int64_t row = 0;
    for (; row + kChains <= rows; row += kChains) {
      for (int i = 0; i < kChains; ++i) most[i] = max(load(scores + ((row + i) * width)), most[i]);
    }
    for (; row < rows; ++row) most[0] = max(load(scores + (row * width)), most[0]);
    const V largest = max(max(most[0], most[1]), max(most[2], most[3]));
    const V shift = select(largest == -kInfinity, 0, largest);
    V total = 0;
#pragma GCC unroll 2
    for (row = 0; row < rows; ++row) {
      const V weight = weightOf(load(scores + (row * width)) - shift);
      store(scores + (row * width), weight);
      total = total + weight;
    }
    const V shrink = weightOf(earlier - shift);
    store(&softmax.largest[column], largest);
    store(&softmax.shrink[column], shrink);
    store(&softmax.total[column], fma(load(&softmax.total[column]), shrink, total));
  }
}

void divide(const QueryColumns& sums, const RunningSoftmax& softmax, bool zeroesNanWeights) {
  for (int64_t column = 0; column < sums.width; column += kLanes) {
    const V total = load(&softmax.total[column]);
    const auto isZeroed = !(total > 0) && V(zeroesNanWeights ? 1 : 0) > 0;
    for (int64_t row = 0; row < sums.rows; ++row) {
      float* sum = sums.data + (row * sums.width) + column;
      store(sum, select(isZeroed, 0, load(sum) / total));
    }
  }
}

AttentionKernel findKernel() { return {change, weigh, divide}; }

}  // namespace
}  // namespace opnum::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
opnum::AttentionKernel opnum::attentionKernel() { return OPNUM_FOR_CURRENT_TARGET(findKernel)(); }
#endif
