// Large and odd layouts, which take the tiled, packed, streamed and threaded paths.

#include <algorithm>
#include <cstring>

#include "tests_cpu/support/elementwise_cases.h"
#include "tests_cpu/support/settings.h"

namespace opnum::test {
namespace {

Shape randomShape(std::mt19937_64& random) {
  constexpr std::array kSizes = {1, 2, 3, 4, 5, 8, 17, 33, 47, 48, 64, 100, 257, 513, 1100, 5000};
  for (;;) {
    Shape shape(1 + (random() % 4));
    for (int64_t& size : shape) size = kSizes[random() % kSizes.size()];
    if (lengthOf(shape) <= 100000) return shape;
  }
}

TestArray smallIntegers(const Type& type, Shape shape, std::mt19937_64& random) {
  for (int64_t& size : shape) size = random() % 6 == 0 ? 1 : size;
  TestArray array(type, shape, randomStrides(shape, random));
  std::vector<Number> values(array.length());
  for (Number& value : values) value = static_cast<Real>(random() % 60);
  array.set(values);
  return array;
}

TEST(Layouts, RandomShapesStridesAndDtypesAdd) {
  const std::vector<const char*> sets = instructionSets();
  for (int seed = 0; seed < 600; ++seed) {
    std::mt19937_64 random(seed);
    const ScopedSettings settings(sets[random() % sets.size()], std::array{1, 2, 7}[seed % 3]);
    const Shape shape = randomShape(random);
    const Type& type = allTypes()[1 + (random() % 14)];
    const TestArray x = smallIntegers(type, shape, random);
    const TestArray y = smallIntegers(random() % 2 == 0 ? type : typeOf(OPNUM_BOOL), shape, random);
    const TestArray z(random() % 4 == 0 ? typeOf(OPNUM_COMPLEX128) : type, shape,
                      randomStrides(shape, random));
    const Buffer before = z.snapshot();
    const std::array<opnumOperand, 2> operands = {
        {{x.data(), x.shapeInfo(), 0}, {y.data(), y.shapeInfo(), 0}}};
    const opnumCall call{OPNUM_PAIRWISE,
                         opnumPairwiseAdd,
                         OPNUM_PROMOTE,
                         2,
                         operands.data(),
                         nullptr,
                         nullptr,
                         0,
                         0,
                         0,
                         nullptr,
                         0};
    ASSERT_OK(opnumExec(nullptr, &call, z.data(), z.shapeInfo()));
    std::vector<Number> want = x.valuesAs(shape);
    std::ranges::transform(want, y.valuesAs(shape), want.begin(), std::plus());
    ASSERT_TRUE(z.values() == want) << "seed " << seed;
    ASSERT_TRUE(z.changedOnlyItself(before)) << "seed " << seed;
  }
}

TEST(Layouts, OutputsBeyondTheCacheAreWrittenWhole) {
  constexpr int64_t kRows = 2051;
  constexpr int64_t kColumns = 2309;
  const Type& type = typeOf(OPNUM_INT32);
  for (const Shape& strides : {Shape{kColumns, 1}, Shape{1, kRows}}) {
    const TestArray x(type, {kRows, kColumns}, strides);
    auto* source = reinterpret_cast<int32_t*>(x.data());
    for (int32_t i = 0; i < kRows * kColumns; ++i) source[i] = i;
    for (const char* instructionSet : instructionSets()) {
      const ScopedSettings settings(instructionSet);
      const TestArray z = TestArray(type, x.shape()).alias({}, 3);
      const Buffer before = z.snapshot();
      ASSERT_OK(opnumExecTransformSame(nullptr, opnumTransformSameNeg, x.data(), x.shapeInfo(),
                                       z.data(), z.shapeInfo(), nullptr, 0, 0));
      const auto* result = reinterpret_cast<const int32_t*>(z.data());
      int64_t wrong = 0;
      for (int64_t i = 0; i < kRows * kColumns; ++i) {
        wrong += result[i] != -((i / kColumns * strides[0]) + (i % kColumns * strides[1])) ? 1 : 0;
      }
      EXPECT_EQ(wrong, 0);
      EXPECT_TRUE(z.changedOnlyItself(before));
    }
  }
}

// Rare values send a whole vector down a slow path, which must not change its other lanes.
TEST(Layouts, ResultsDoNotDependOnNeighbours) {
  for (const opnumOpInfo& op : elementwiseOps()) {
    const bool isDistinct = op.family == OPNUM_TRANSFORM_STRICT || op.family == OPNUM_PAIRWISE ||
                            op.family == OPNUM_TERNARY;
    for (const int32_t code : {OPNUM_FLOAT32, OPNUM_FLOAT64}) {
      if (!isDistinct) continue;
      std::mt19937_64 random(op.number);
      const Type& type = typeOf(code);
      std::vector<TestArray> inputs;
      for (int i = 0; i < op.operandCount; ++i)
        inputs.emplace_back(type, Shape{300}).randomise(random);
      const std::vector<double> parameters = parametersFor(op, 1);
      const auto run = [&](const TestArray& model, int64_t first) {
        std::vector<opnumOperand> operands;
        operands.reserve(inputs.size());
        for (const TestArray& input : inputs)
          operands.push_back({input.data() + (first * type.bytes), model.shapeInfo(), 0});
        const opnumCall call{op.family,
                             op.number,
                             0,
                             op.operandCount,
                             operands.data(),
                             nullptr,
                             parameters.data(),
                             0,
                             OPNUM_FLOAT64,
                             static_cast<int32_t>(parameters.size()),
                             nullptr,
                             0};
        EXPECT_EQ(opnumExec(nullptr, &call, model.data(), model.shapeInfo()), OPNUM_OK);
        return model.values();
      };
      std::vector<Number> alone(300);
      for (int64_t i = 0; i < 300; ++i) alone[i] = run(TestArray(type, {}), i)[0];
      EXPECT_TRUE(areIdentical(run(TestArray(type, {300}), 0), alone))
          << op.name << ", " << type.name;
    }
  }
}

// Both ends of the range, each power of 2 with its neighbours, and seeded values.
std::vector<Number> edgesOf(const Type& type, std::mt19937_64& random) {
  std::vector<Number> edges;
  for (int bit = 0; bit <= type.digits; ++bit) {
    for (const int offset : {-1, 0, 1}) {
      edges.push_back(type.wrap((Whole{1} << bit) + offset));
      edges.push_back(type.wrap(-(Whole{1} << bit) + offset));
    }
    edges.push_back(type.wrap(random() >> (random() % 64)));
  }
  return edges;
}

void expectExactDivision(const opnumOpInfo& op, const Type& type, const std::vector<Number>& edges,
                         Number divisor) {
  // A quotient changes at a multiple of the divisor.
  std::vector<Number> values;
  const auto step = static_cast<Whole>(divisor.real());
  for (const Number edge : edges) {
    const Whole multiple = step == 0 ? 0 : static_cast<Whole>(edge.real()) / step * step;
    values.insert(values.end(), {edge, type.wrap(multiple), type.wrap(multiple - 1)});
  }
  const TestArray x(type, {std::ssize(values)});
  const TestArray y(type, {});
  const TestArray z(type, x.shape());
  x.set(values);
  y.set({&divisor, 1});
  const Judge judge(op, type, type, {});
  for (Number& value : values) value = judge.expected(value, divisor, 0).value;
  for (const char* set : instructionSets()) {
    const ScopedSettings settings(set, 1);
    ASSERT_OK(opnumExecScalar(nullptr, op.number, ARRAY(x), ARRAY(y), ARRAY(z), nullptr, 0, 0));
    ASSERT_TRUE(areIdentical(z.values(), values))
        << op.name << ", " << type.name << ", by " << toString(divisor) << " on " << set;
  }
}

TEST(Layouts, ARepeatedIntegerDividesExactly) {
  for (const opnumOpInfo& op : elementwiseOps()) {
    constexpr std::array kNumbers = {opnumScalarDivide, opnumScalarFloorDiv, opnumScalarFMod,
                                     opnumScalarFloorMod};
    if (op.family != OPNUM_SCALAR || std::ranges::count(kNumbers, op.number) == 0) continue;
    std::mt19937_64 random(op.number);
    for (const Type& type : allTypes()) {
      if (type.kind != 'i' && type.kind != 'u') continue;
      const std::vector<Number> edges = edgesOf(type, random);
      for (const Number divisor : edges) expectExactDivision(op, type, edges, divisor);
    }
  }
}

TEST(Layouts, InterleavedAxesAreAcceptedUnlessTheyCollide) {
  const Type& type = typeOf(OPNUM_INT8);
  const TestArray one(type, {});
  const auto fill = [&](const TestArray& z) {
    return opnumExecTransformAny(nullptr, 0, one.data(), one.shapeInfo(), z.data(), z.shapeInfo(),
                                 nullptr, 0, 0);
  };
  EXPECT_EQ(fill({type, {2, 3}, {3, 2}}), OPNUM_OK);
  EXPECT_EQ(fill({type, {3, 4}, {3, 2}}), OPNUM_INVALID_ARGUMENT);
}

TEST(Layouts, Rank32Works) {
  Shape shape(32, 1);
  shape[0] = shape[15] = shape[31] = 2;
  std::mt19937_64 random(1);
  const TestArray x = smallIntegers(typeOf(OPNUM_FLOAT32), shape, random);
  const TestArray z(typeOf(OPNUM_INT16), shape, randomStrides(shape, random));
  ASSERT_OK(opnumExecTransformAny(nullptr, 0, x.data(), x.shapeInfo(), z.data(), z.shapeInfo(),
                                  nullptr, 0, 0));
  EXPECT_TRUE(z.values() == x.valuesAs(shape));
}

// On demand: it needs 5 GB. Run it with --gtest_also_run_disabled_tests.
TEST(Layouts, DISABLED_MoreThan2To31Elements) {
  constexpr int64_t kLength = (int64_t{1} << 31) + 1000;
  const TestArray x(typeOf(OPNUM_INT8), {kLength});
  const TestArray z(typeOf(OPNUM_INT8), {kLength});
  const TestArray result(typeOf(OPNUM_INT64), {});
  const int32_t all = OPNUM_ALL_AXES;
  std::memset(x.data(), 0xFF, kLength);
  x.data()[kLength - 7] = std::byte{0x9C};
  ASSERT_OK(opnumExecTransformSame(nullptr, opnumTransformSameAbs, x.data(), x.shapeInfo(),
                                   z.data(), z.shapeInfo(), nullptr, 0, 0));
  ASSERT_OK(opnumExecReduceSame(nullptr, opnumReduceSameWideningSum, z.data(), z.shapeInfo(),
                                result.data(), result.shapeInfo(), &all, 1, nullptr, 0, 0));
  EXPECT_EQ(result.values()[0].real(), kLength + 99);
  ASSERT_OK(opnumExecIndexReduce(nullptr, opnumIndexReduceIndexMax, z.data(), z.shapeInfo(),
                                 result.data(), result.shapeInfo(), &all, 1, nullptr, 0, 0));
  EXPECT_EQ(result.values()[0].real(), kLength - 7);
}

}  // namespace
}  // namespace opnum::test
