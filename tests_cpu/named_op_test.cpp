// Named ops from C, and the kernels that only programs use, on every instruction set.

#include <algorithm>

#include "tests_cpu/support/settings.h"
#include "tests_cpu/support/test_array.h"

namespace opnum::test {
namespace {

TEST(NamedOps, RunByHashAfterAQueryThatNeedsNoData) {
  EXPECT_EQ(opnumNamedOpHash("add"), -5176033361941572836);
  std::array<float, 6> x = {1, 2, 3, 4, 5, 6};
  std::array<int32_t, 2> sizes = {1, -1};
  const ShapeInfo xInfo = shapeInfoOf({2, 3});
  const ShapeInfo sizesInfo = shapeInfoOf({2}, OPNUM_INT32);
  std::array inputs = {opnumArray{nullptr, xInfo.data()}, opnumArray{nullptr, sizesInfo.data()}};
  const int64_t axis = 1;
  opnumNamedCall call{nullptr, opnumNamedOpHash("split_v"), inputs.data(), 2, {}};
  call.arguments.integers = &axis;
  call.arguments.integerCount = 1;

  std::array<ShapeInfo, 2> results{};
  int32_t count = 0;
  EXPECT_EQ(opnumNamedOpResults(nullptr, &call, results[0].data(), 2, &count),
            OPNUM_INVALID_ARGUMENT);
  inputs[1].data = sizes.data();
  ASSERT_OK(opnumNamedOpResults(nullptr, &call, results[0].data(), 2, &count));
  ASSERT_EQ(count, 2);
  EXPECT_EQ(results, (std::array{shapeInfoOf({2, 1}), shapeInfoOf({2, 2})}));

  // The results go over the input itself.
  const std::array outputs = {opnumArray{x.data(), results[0].data()},
                              opnumArray{&x[2], results[1].data()}};
  EXPECT_EQ(opnumExecNamedOp(nullptr, &call, outputs.data(), 2), OPNUM_INVALID_ARGUMENT);
  inputs[0].data = x.data();
  ASSERT_OK(opnumExecNamedOp(nullptr, &call, outputs.data(), 2));
  EXPECT_EQ(x, (std::array<float, 6>{1, 4, 2, 3, 5, 6}));
  call.hash = 7;
  EXPECT_EQ(opnumExecNamedOp(nullptr, &call, outputs.data(), 2), OPNUM_UNKNOWN_OP);
}

// Small whole numbers, so that every sum is exact.
TestArray wholeNumbers(const Type& type, const Shape& shape, std::mt19937_64& random) {
  TestArray array(type, shape, random() % 2 == 0 ? randomStrides(shape, random) : Shape());
  std::vector<Number> values(array.length());
  for (Number& value : values) value = static_cast<int>(random() % 9) - 4;
  array.set(values);
  return array;
}

void expectResult(const char* op, const std::vector<TestArray>& inputs, const Shape& shape,
                  const std::vector<Number>& want) {
  std::vector<opnumArray> raw;
  raw.reserve(inputs.size());
  for (const TestArray& input : inputs) raw.push_back({ARRAY(input)});
  const opnumNamedCall call{op, 0, raw.data(), static_cast<int32_t>(raw.size()), {}};
  for (const char* instructionSet : instructionSets()) {
    const ScopedSettings settings(instructionSet);
    const TestArray z(inputs[0].type(), shape);
    const Buffer before = z.snapshot();
    const opnumArray output{ARRAY(z)};
    ASSERT_OK(opnumExecNamedOp(nullptr, &call, &output, 1));
    ASSERT_TRUE(z.values() == want) << instructionSet << " " << testing::PrintToString(shape);
    ASSERT_TRUE(z.changedOnlyItself(before));
  }
}

TEST(NamedOps, DenseLayersOfEveryWidth) {
  std::mt19937_64 random(1);
  for (int64_t columns = 2; columns <= 150; ++columns) {
    const Type& type = typeOf(random() % 2 == 0 ? OPNUM_FLOAT32 : OPNUM_FLOAT64);
    const auto rows = static_cast<int64_t>(1 + (random() % (columns % 3 == 0 ? 3 : 21)));
    const auto depth = static_cast<int64_t>(1 + (random() % (columns % 4 == 0 ? 600 : 9)));
    const std::vector inputs = {wholeNumbers(type, {rows, depth}, random),
                                wholeNumbers(type, {depth, columns}, random),
                                wholeNumbers(type, {columns}, random)};
    const std::vector<Number> x = inputs[0].values();
    const std::vector<Number> w = inputs[1].values();
    std::vector<Number> want = inputs[2].valuesAs({rows, columns});
    for (int64_t i = 0; i < rows * columns; ++i) {
      for (int64_t k = 0; k < depth; ++k)
        want[i] += x[(i / columns * depth) + k] * w[(k * columns) + (i % columns)];
    }
    expectResult("xw_plus_b", inputs, {rows, columns}, want);
  }
}

TEST(NamedOps, FusedSumsOfAnyLength) {
  std::mt19937_64 random(2);
  for (const int64_t length : {1, 7, 16, 63, 129, 200, 700, 1031, 5003}) {
    for (const int32_t dtype : {OPNUM_FLOAT32, OPNUM_FLOAT64, OPNUM_INT16}) {
      const Shape shape = {3, length};
      std::vector<TestArray> inputs;
      std::vector<Number> want(3 * length);
      for (const Shape& own : {shape, Shape{3, 1}, shape, Shape{length}, Shape{}}) {
        inputs.push_back(wholeNumbers(typeOf(dtype), own, random));
        std::ranges::transform(want, inputs.back().valuesAs(shape), want.begin(), std::plus());
      }
      expectResult("mergeadd", inputs, shape, want);
    }
  }
}

}  // namespace
}  // namespace opnum::test
