// The cost of a call from C on a few elements, where checking and planning are most of the work.

#include <benchmark/benchmark.h>

#include <array>
#include <vector>

#include "opnum/NativeOps.h"

namespace {

struct Floats {
  explicit Floats(const std::vector<int64_t>& shape) {
    opnumMakeShapeInfo(OPNUM_FLOAT32, static_cast<int32_t>(shape.size()), shape.data(), nullptr,
                       info.data());
    opnumLayout layout{};
    opnumDescribeShapeInfo(info.data(), &layout);
    values.assign(layout.length, 1.5F);
  }

  std::array<int64_t, OPNUM_MAX_SHAPE_INFO_LENGTH> info{};
  std::vector<float> values;
};

#define ARRAY(array) (array).values.data(), (array).info.data()

template <class Call>
void repeat(benchmark::State& state, const Call& call) {
  if (call() != OPNUM_OK) state.SkipWithError(opnumLastErrorMessage());
  while (state.KeepRunning()) call();
}

void add(benchmark::State& state) {
  const Floats x({state.range(0)});
  const Floats y({state.range(0)});
  Floats z = x;
  repeat(state, [&] {
    return opnumExecPairwiseTransform(nullptr, opnumPairwiseAdd, ARRAY(x), ARRAY(y), ARRAY(z),
                                      nullptr, 0, 0);
  });
}

void addScalar(benchmark::State& state) {
  const Floats x({state.range(0)});
  const Floats y({});
  Floats z = x;
  repeat(state, [&] {
    return opnumExecScalar(nullptr, opnumScalarAdd, ARRAY(x), ARRAY(y), ARRAY(z), nullptr, 0, 0);
  });
}

void exponential(benchmark::State& state) {
  const Floats x({state.range(0)});
  Floats z = x;
  repeat(state, [&] {
    return opnumExecTransformStrict(nullptr, opnumTransformStrictExp, ARRAY(x), ARRAY(z), nullptr,
                                    0, 0);
  });
}

void sum(benchmark::State& state) {
  const Floats x({state.range(0)});
  Floats z({});
  const int32_t all = OPNUM_ALL_AXES;
  repeat(state, [&] {
    return opnumExecReduceSame(nullptr, opnumReduceSameSum, ARRAY(x), ARRAY(z), &all, 1, nullptr, 0,
                               0);
  });
}

void matmul(benchmark::State& state) {
  const Floats x({state.range(0), state.range(0)});
  Floats z = x;
  repeat(state, [&] { return opnumMatmul(nullptr, ARRAY(x), ARRAY(x), ARRAY(z)); });
}

}  // namespace

BENCHMARK(add)->Arg(8)->Arg(100)->Arg(1000);
BENCHMARK(addScalar)->Arg(8);
BENCHMARK(exponential)->Arg(8)->Arg(1000);
BENCHMARK(sum)->Arg(8)->Arg(1000);
BENCHMARK(matmul)->Arg(8)->Arg(64);
