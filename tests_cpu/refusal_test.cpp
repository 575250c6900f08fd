// Bad input gets a status and a message that names the cause, and z stays as it was.

#include <thread>

#include "tests_cpu/support/settings.h"
#include "tests_cpu/support/test_array.h"

namespace opnum::test {
namespace {

class Refusal : public testing::Test {
 protected:
  void expect(opnumStatus got, opnumStatus want, const std::string& cause) const {
    EXPECT_EQ(got, want) << cause;
    EXPECT_NE(std::string(opnumLastErrorMessage()).find(cause), std::string::npos)
        << opnumLastErrorMessage();
    EXPECT_EQ(z.buffer(), before) << cause;
  }

  [[nodiscard]] opnumStatus exp(const void* data, const int64_t* shapeInfo) const {
    return opnumExecTransformStrict(nullptr, opnumTransformStrictExp, data, shapeInfo, ARRAY(z),
                                    nullptr, 0, 0);
  }

  const Type& float32 = typeOf(OPNUM_FLOAT32);
  const TestArray x{float32, {2, 3}};
  const TestArray z{float32, {2, 3}};
  const TestArray integers{typeOf(OPNUM_INT32), {2, 3}};
  const Buffer before = z.snapshot();
};

TEST_F(Refusal, UnknownOps) {
  for (const int32_t number : {-1, 35, 999, INT32_MAX, INT32_MIN}) {
    expect(opnumExecTransformStrict(nullptr, number, ARRAY(x), ARRAY(z), nullptr, 0, 0),
           OPNUM_UNKNOWN_OP,
           "unknown op number " + std::to_string(number) + " in family transform_strict");
  }
  opnumOpInfo op{};
  expect(opnumFindOp("nonsense", 0, &op), OPNUM_UNKNOWN_OP, "no op family 'nonsense'");
  expect(opnumFindOpByName("scalar.", &op), OPNUM_UNKNOWN_OP, "unknown op 'scalar.'");
  expect(opnumOpAt(opnumOpCount(), &op), OPNUM_OUT_OF_RANGE, "there is no op");
}

TEST_F(Refusal, WrongDtypes) {
  expect(exp(ARRAY(integers)), OPNUM_WRONG_DTYPE, "transform_strict 23 (exp): x has dtype int32");
  expect(exp(ARRAY(TestArray(typeOf(OPNUM_FLOAT64), {2, 3}))), OPNUM_WRONG_DTYPE,
         "z has dtype float32");
  expect(opnumExecPairwiseTransform(nullptr, 0, ARRAY(x), ARRAY(integers), ARRAY(z), nullptr, 0, 0),
         OPNUM_WRONG_DTYPE, "y has dtype int32");
  expect(opnumExecPairwiseTransformBool(nullptr, 0, ARRAY(x), ARRAY(x), ARRAY(z), nullptr, 0, 0),
         OPNUM_WRONG_DTYPE, "the result is bool");
  expect(opnumExecPairwiseTransformInt(nullptr, 0, ARRAY(x), ARRAY(x), ARRAY(z), nullptr, 0, 0),
         OPNUM_WRONG_DTYPE, "x has dtype float32");
}

TEST_F(Refusal, ShapesThatDoNotFit) {
  const TestArray other(float32, {3, 2});
  const TestArray pair(float32, {2});
  const int32_t axis = 1;
  expect(exp(ARRAY(other)), OPNUM_WRONG_SHAPE,
         "[3, 2], which does not broadcast to the output's shape [2, 3]");
  expect(opnumExecScalar(nullptr, 0, ARRAY(x), ARRAY(pair), ARRAY(z), nullptr, 0, 0),
         OPNUM_WRONG_SHAPE, "one element");
  expect(opnumExecBroadcast(nullptr, 0, ARRAY(x), ARRAY(pair), ARRAY(z), &axis, 1, nullptr, 0, 0),
         OPNUM_WRONG_SHAPE, "dims pick sizes [3]");
  expect(opnumExecReduceSame(nullptr, 0, ARRAY(x), ARRAY(z), &axis, 1, nullptr, 0, 0),
         OPNUM_WRONG_SHAPE, "the result has shape [2]");
  expect(opnumMatmul(nullptr, ARRAY(x), ARRAY(x), ARRAY(z)), OPNUM_WRONG_SHAPE,
         "inner sizes differ");
  expect(opnumExecTransformSame(nullptr, 0, ARRAY(x), ARRAY(z.alias({0, 1}, 0)), nullptr, 0, 0),
         OPNUM_INVALID_ARGUMENT, "z overlaps itself");
}

TEST_F(Refusal, BadAxes) {
  const auto reduce = [&](const TestArray& from, const std::vector<int32_t>& dims) {
    return opnumExecReduceSame(nullptr, opnumReduceSameMax, ARRAY(from), ARRAY(z), dims.data(),
                               static_cast<int32_t>(dims.size()), nullptr, 0, 0);
  };
  expect(reduce(x, {2}), OPNUM_OUT_OF_RANGE, "axis 2 is out of range for an array of rank 2");
  expect(reduce(x, {1, -1}), OPNUM_INVALID_ARGUMENT, "axis 1 is listed twice");
  expect(reduce({float32, {2, 3, 0}}, {2}), OPNUM_WRONG_SHAPE, "empty along the reduced axes");
  expect(opnumExecAlongAxis(nullptr, opnumAlongAxisSoftmax, ARRAY(x), ARRAY(z), -3, nullptr, 0, 0),
         OPNUM_OUT_OF_RANGE, "axis -3");
}

TEST_F(Refusal, NullAndMisalignedPointers) {
  expect(exp(nullptr, x.shapeInfo()), OPNUM_INVALID_ARGUMENT, "the data pointer of x is null");
  expect(exp(x.data(), nullptr), OPNUM_INVALID_ARGUMENT, "the shapeInfo of x is null");
  expect(exp(x.data() + 1, x.shapeInfo()), OPNUM_INVALID_ARGUMENT, "not aligned to 4 bytes");
  expect(opnumExecReduceSame(nullptr, 0, ARRAY(x), ARRAY(z), nullptr, 1, nullptr, 0, 0),
         OPNUM_INVALID_ARGUMENT, "dims is null");
  expect(opnumExec(nullptr, nullptr, ARRAY(z)), OPNUM_INVALID_ARGUMENT, "call is null");
  expect(opnumExecRandom(nullptr, 0, nullptr, ARRAY(z), nullptr, 0, 0), OPNUM_INVALID_ARGUMENT,
         "state is null");
  expect(opnumGraphLoadFile(nullptr, nullptr), OPNUM_INVALID_ARGUMENT, "is null");
  expect(opnumContextCreate(nullptr), OPNUM_INVALID_ARGUMENT, "context is null");
}

TEST_F(Refusal, MalformedShapeInfo) {
  const auto refuse = [&](const Shape& info, opnumStatus status, const std::string& cause) {
    expect(exp(x.data(), info.data()), status, cause);
  };
  refuse({33}, OPNUM_INVALID_ARGUMENT, "rank 33");
  refuse({-1}, OPNUM_INVALID_ARGUMENT, "rank -1");
  refuse({1, -3, 1, 8192, 1, 99}, OPNUM_INVALID_ARGUMENT, "negative size");
  refuse({1, 3, 1, 0, 1, 99}, OPNUM_INVALID_ARGUMENT, "name no dtype");
  refuse({1, 3, 1, 8192 + 16384, 1, 99}, OPNUM_INVALID_ARGUMENT, "name no dtype");
  refuse({1, 3, 1, 8192 + 8, 1, 99}, OPNUM_INVALID_ARGUMENT, "flagged empty");
  refuse({1, 3, 1, 1048576, 1, 99}, OPNUM_WRONG_DTYPE, "strings");
  refuse({1, 3, 1, 8192 + 2, 1, 99}, OPNUM_UNSUPPORTED, "sparse");
  refuse({2, INT64_MAX, 3, 0, 0, 8192, 1, 99}, OPNUM_INVALID_ARGUMENT, "too many elements");
  refuse({1, 1, INT64_MAX, 8192, 1, 99}, OPNUM_INVALID_ARGUMENT, "beyond any address");
  refuse({1, 3, INT64_MIN, 8192, 1, 99}, OPNUM_INVALID_ARGUMENT, "beyond any address");
}

TEST_F(Refusal, BadParameters) {
  const std::array values = {1.0, 2.0, 0.1, 16.0};
  const auto run = [&](int32_t number, const void* params, int32_t type, int32_t count) {
    return opnumExecTransformSame(nullptr, number, ARRAY(x), ARRAY(z), params, type, count);
  };
  expect(run(opnumTransformSameClipByValue, values.data(), OPNUM_FLOAT64, 1),
         OPNUM_INVALID_ARGUMENT, "needs 2 (min,max) and got 1");
  expect(run(opnumTransformSameClipByValue, nullptr, OPNUM_FLOAT64, 2), OPNUM_INVALID_ARGUMENT,
         "params is null");
  expect(run(opnumTransformSameClipByValue, values.data(), 2, 2), OPNUM_WRONG_DTYPE,
         "paramType is 2");
  expect(run(opnumTransformSameCompareAndSetTransform, values.data(), OPNUM_FLOAT64, 4),
         OPNUM_INVALID_ARGUMENT, "mode is 16");
  expect(opnumSetNumThreads(-1), OPNUM_INVALID_ARGUMENT, "thread count is -1");
  expect(opnumSetInstructionSet("sse9"), OPNUM_INVALID_ARGUMENT, "'sse9'");
}

TEST_F(Refusal, MessagesBelongToTheirThread) {
  expect(exp(nullptr, x.shapeInfo()), OPNUM_INVALID_ARGUMENT, "data pointer");
  std::thread([] { EXPECT_EQ(opnumSetNumThreads(-5), OPNUM_INVALID_ARGUMENT); }).join();
  expect(OPNUM_INVALID_ARGUMENT, OPNUM_INVALID_ARGUMENT, "data pointer");
}

}  // namespace
}  // namespace opnum::test
