// Forms of arguments that ND4J's callers use.

#include "tests_cpu/support/settings.h"
#include "tests_cpu/support/test_array.h"

namespace opnum::test {
namespace {

using Numbers = std::vector<Number>;

TestArray floats(const Shape& shape, const Numbers& values) {
  TestArray array(typeOf(OPNUM_FLOAT32), shape);
  array.set(values);
  return array;
}

TEST(Nd4j, AnEmptyArrayOfRank0HasNoElementAndMayHaveNoData) {
  const Shape empty = {0, 8192 + 8, 1, 99};
  ASSERT_OK(opnumExecTransformStrict(nullptr, opnumTransformStrictExp, nullptr, empty.data(),
                                     nullptr, empty.data(), nullptr, 0, 0));
  const TestArray z = floats({}, {7});
  const int32_t all = OPNUM_ALL_AXES;
  ASSERT_OK(opnumExecReduceSame(nullptr, opnumReduceSameProd, nullptr, empty.data(), ARRAY(z), &all,
                                1, nullptr, 0, 0));
  EXPECT_EQ(z.values(), Numbers{1});
}

TEST(Nd4j, BroadcastTakesVectorsOfAnyOrientation) {
  const TestArray x = floats({2, 3}, {0, 0, 0, 0, 0, 0});
  const int32_t axis = 0;
  for (const Shape& shape : {Shape{2}, Shape{2, 1}, Shape{1, 2}}) {
    const TestArray z(x.type(), x.shape());
    ASSERT_OK(opnumExecBroadcast(nullptr, opnumBroadcastAdd, ARRAY(x), ARRAY(floats(shape, {1, 2})),
                                 ARRAY(z), &axis, 1, nullptr, 0, 0));
    EXPECT_EQ(z.values(), (Numbers{1, 1, 1, 2, 2, 2}));
  }
}

TEST(Nd4j, EachSubArrayTakesItsOwnScalar) {
  const TestArray x = floats({2, 2, 2}, {1, 1, 1, 1, 1, 1, 1, 1});
  const int32_t axis = 1;
  ASSERT_OK(opnumExecScalarTad(nullptr, opnumScalarMultiply, ARRAY(x),
                               ARRAY(floats({4}, {1, 2, 3, 4})), ARRAY(x), &axis, 1, nullptr, 0,
                               0));
  EXPECT_EQ(x.values(), (Numbers{1, 2, 1, 2, 3, 4, 3, 4}));
}

TEST(Nd4j, Int64ParametersStayExactAndSurplusOnesAreIgnored) {
  const std::array<int64_t, 3> bounds = {(int64_t{1} << 60) + 1, INT64_MAX - 1, 99};
  const TestArray x(typeOf(OPNUM_INT64), {2});
  x.set(Numbers{0, INT64_MAX});
  ASSERT_OK(opnumExecTransformSame(nullptr, opnumTransformSameClipByValue, ARRAY(x), ARRAY(x),
                                   bounds.data(), OPNUM_INT64, 3));
  EXPECT_EQ(x.values(), (Numbers{0x1p60L + 1, 0x1p63L - 2}));
}

TEST(Nd4j, AnyBoolByteButZeroIsTrue) {
  const TestArray x(typeOf(OPNUM_BOOL), {2});
  const TestArray y(typeOf(OPNUM_BOOL), {2});
  x.data()[0] = std::byte{2};
  x.data()[1] = std::byte{0};
  y.set(Numbers{1, 1});
  ASSERT_OK(opnumExecPairwiseTransformBool(nullptr, opnumPairwiseBoolEqualTo, ARRAY(x), ARRAY(y),
                                           ARRAY(y), nullptr, 0, 0));
  EXPECT_EQ(y.values(), (Numbers{1, 0}));
}

TEST(Nd4j, Reduce3MeetsOneSubArrayOrAllPairs) {
  const TestArray x = floats({2, 2}, {1, 2, 3, 4});
  const TestArray dots(x.type(), {2});
  const int32_t first = 0;
  ASSERT_OK(opnumExecReduce3(nullptr, opnumReduce3Dot, ARRAY(x), ARRAY(floats({2}, {10, 1})),
                             ARRAY(dots), &first, 1, nullptr, 0, 0));
  EXPECT_EQ(dots.values(), (Numbers{13, 24}));
  const TestArray pairs(x.type(), {2, 3});
  const int32_t last = 1;
  ASSERT_OK(opnumExecReduce3All(nullptr, opnumReduce3Dot, ARRAY(x),
                                ARRAY(floats({3, 2}, {1, 0, 0, 1, 1, 1})), ARRAY(pairs), &last, 1,
                                nullptr, 0, 0));
  EXPECT_EQ(pairs.values(), (Numbers{1, 2, 3, 3, 4, 7}));
}

// The check values are ND4J's h(0..2), of which a draw keeps the top 23 bits.
TEST(Nd4j, TheGeneratorGivesItsValuesAndAdvancesAsItDoes) {
  opnumRandomState state{};
  ASSERT_OK(opnumRandomSeed(&state, 119));
  const std::array range = {0.0, 8388608.0};
  const TestArray z(typeOf(OPNUM_FLOAT32), {10});
  for (const Numbers& want : {Numbers{0xEAB78970 >> 9, 0x30CC6FBE >> 9, 0xF3B1EC34 >> 9},
                              Numbers{0x9FCA4D34 >> 9, 0xCB80DC13 >> 9, 0x5640283E >> 9}}) {
    const uint64_t nodeBefore = state.node;
    ASSERT_OK(opnumExecRandom(nullptr, opnumRandomUniformDistribution, &state, ARRAY(z),
                              range.data(), OPNUM_FLOAT64, 2));
    const Numbers got = z.values();
    EXPECT_EQ(Numbers(got.begin(), got.begin() + 3), want);
    EXPECT_TRUE(state.node == 0x482CE42A38078778 || nodeBefore == 0x482CE42A38078778);
  }
}

TEST(Nd4j, ZStandsForTheInputsThatARandomOpLacks) {
  const std::array parameters = {100.0, 0.0};
  const TestArray z = floats({3}, {1, 2, 3});
  opnumRandomState state{1, 2};
  ASSERT_OK(opnumExecRandom3(nullptr, opnumRandomGaussianDistribution, &state, ARRAY(z), ARRAY(z),
                             ARRAY(z), parameters.data(), OPNUM_FLOAT64, 2));
  EXPECT_EQ(z.values(), (Numbers{100, 100, 100}));
  ASSERT_OK(opnumExecRandom3(nullptr, opnumRandomGaussianDistribution, &state, ARRAY(z),
                             ARRAY(floats({3}, {4, 5, 6})), ARRAY(z), parameters.data(),
                             OPNUM_FLOAT64, 2));
  EXPECT_EQ(z.values(), (Numbers{4, 5, 6}));
}

}  // namespace
}  // namespace opnum::test
