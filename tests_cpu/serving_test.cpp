// Building a graph from C, and running it as a server would.

#include <atomic>
#include <cmath>
#include <thread>

#include "tests_cpu/call_counts.h"
#include "tests_cpu/support/settings.h"

namespace opnum::test {
namespace {

using Graph = std::unique_ptr<opnumGraph, decltype(&opnumGraphDestroy)>;
using Prepared = std::unique_ptr<opnumPreparedRun, decltype(&opnumPreparedDestroy)>;

constexpr int64_t kWidth = 200;

std::vector<float> waves(int64_t count, double step) {
  std::vector<float> values(count);
  for (int64_t i = 0; i < count; ++i)
    values[i] = static_cast<float>(std::sin(static_cast<double>(i) * step) / 4);
  return values;
}

// y = softmax(tanh(x w) + x), for any number of rows.
class Serving : public testing::Test {
 protected:
  void SetUp() override {
    opnumBuilder* raw = nullptr;
    ASSERT_OK(opnumBuilderCreate(&raw));
    const std::unique_ptr<opnumBuilder, decltype(&opnumBuilderDestroy)> builder(
        raw, opnumBuilderDestroy);
    const auto apply = [&](int32_t family, int32_t number, std::vector<int32_t> operands) {
      opnumCall call{};
      call.family = family;
      call.opNum = number;
      call.operandCount = static_cast<int32_t>(operands.size());
      int32_t value = -1;
      EXPECT_EQ(opnumBuilderCall(raw, &call, operands.data(), 0, &value), OPNUM_OK)
          << opnumLastErrorMessage();
      return value;
    };
    int32_t x = 0;
    int32_t w = 0;
    ASSERT_OK(opnumBuilderInput(raw, "x", shapeInfoOf({2, kWidth}).data(), 1, &x));
    ASSERT_OK(opnumBuilderConstant(raw, weights_.data(), shapeInfoOf({kWidth, kWidth}).data(), &w));
    const int32_t hidden = apply(OPNUM_TRANSFORM_STRICT, opnumTransformStrictTanh,
                                 {apply(OPNUM_MATRIX, opnumMatrixMatmul, {x, w})});
    const int32_t sum = apply(OPNUM_PAIRWISE, opnumPairwiseAdd, {hidden, x});
    int32_t y = 0;
    int32_t count = 0;
    EXPECT_EQ(opnumBuilderNamedOp(raw, "add", std::array{x, w}.data(), 2, nullptr, &y, &count),
              OPNUM_WRONG_SHAPE);
    EXPECT_EQ(opnumBuilderNamedOp(raw, "softmax", std::array{99}.data(), 1, nullptr, &y, &count),
              OPNUM_OUT_OF_RANGE);
    ASSERT_OK(opnumBuilderNamedOp(raw, "softmax", &sum, 1, nullptr, &y, &count));
    opnumGraph* graph = nullptr;
    EXPECT_EQ(opnumBuilderFinish(raw, std::array{"x"}.data(), &y, 1, &graph),
              OPNUM_INVALID_ARGUMENT);
    ASSERT_OK(opnumBuilderFinish(raw, &kOutput, &y, 1, &graph));
    graph_.reset(graph);
  }

  [[nodiscard]] Prepared prepare(const ShapeInfo& x,
                                 const opnumRunOptions* options = nullptr) const {
    const opnumGraphInput input{"x", nullptr, x.data()};
    opnumPreparedRun* prepared = nullptr;
    opnumGraphPrepare(nullptr, graph_.get(), &input, 1, &kOutput, 1, options, &prepared);
    return {prepared, opnumPreparedDestroy};
  }

  static opnumStatus execute(const Prepared& prepared, const std::vector<float>& x,
                             std::vector<float>& y, const ShapeInfo& info) {
    const void* input = x.data();
    const opnumArray output{y.data(), info.data()};
    return opnumPreparedExecute(prepared.get(), &input, &output, 0);
  }

  // The largest relative error.
  [[nodiscard]] double errorOf(const std::vector<float>& x, const std::vector<float>& y) const {
    double error = 0;
    for (size_t start = 0; start < x.size(); start += kWidth) {
      std::array<double, kWidth> powers{};
      double total = 0;
      for (int64_t j = 0; j < kWidth; ++j) {
        double product = 0;
        for (int64_t k = 0; k < kWidth; ++k)
          product += double{x[start + k]} * weights_[(k * kWidth) + j];
        total += powers[j] = std::exp(std::tanh(product) + x[start + j]);
      }
      for (int64_t j = 0; j < kWidth; ++j)
        error = std::max(std::abs((y[start + j] * total / powers[j]) - 1), error);
    }
    return error;
  }

  static constexpr const char* kOutput = "y";
  std::vector<float> weights_ = waves(kWidth * kWidth, 0.77);
  Graph graph_{nullptr, opnumGraphDestroy};
};

TEST_F(Serving, APreparedRunOutlivesItsGraph) {
  const ShapeInfo info = shapeInfoOf({301, kWidth});
  const Prepared prepared = prepare(info);
  graph_ = nullptr;
  const int64_t* described = nullptr;
  ASSERT_OK(opnumPreparedOutput(prepared.get(), 0, &described));
  EXPECT_TRUE(std::equal(described, described + OPNUM_SHAPE_INFO_LENGTH(2), info.begin()));
  opnumStepInfo step{};
  ASSERT_EQ(opnumPreparedStepCount(prepared.get()), 1);
  ASSERT_OK(opnumPreparedStep(prepared.get(), 0, &step));
  EXPECT_STREQ(step.summary, "matmul > (tanh add) > softmax");

  const std::vector<float> x = waves(301 * kWidth, 0.31);
  std::vector<float> y(x.size());
  EXPECT_EQ(execute(prepared, x, y, shapeInfoOf({300, kWidth})), OPNUM_WRONG_SHAPE);
  ASSERT_OK(execute(prepared, x, y, info));
  EXPECT_LT(errorOf(x, y), 1e-5);
}

#ifdef OPNUM_COUNTS_CALLS
TEST_F(Serving, APreparedRunNeitherAllocatesNorLocks) {
  const char* best = nullptr;
  ASSERT_OK(opnumGetInstructionSet(&best));
  const ScopedSettings settings(best, 1);
  for (const int64_t rows : {1, 301}) {
    const ShapeInfo info = shapeInfoOf({rows, kWidth});
    const auto unprepared = std::pair(allocationCount(), lockCount());
    const Prepared prepared = prepare(info);
    ASSERT_TRUE(allocationCount() > unprepared.first && lockCount() > unprepared.second);
    const std::vector<float> x = waves(rows * kWidth, 0.31);
    std::vector<float> y(x.size());
    ASSERT_OK(execute(prepared, x, y, info));
    const auto before = std::pair(allocationCount(), lockCount());
    const opnumStatus status = execute(prepared, x, y, info);
    const auto after = std::pair(allocationCount(), lockCount());
    ASSERT_OK(status);
    EXPECT_EQ(after, before);
  }
}
#endif

// There are more batch sizes than plans are kept.
TEST_F(Serving, ManyThreadsShareOneGraph) {
  std::atomic<int> rightAnswers = 0;
  const auto serve = [&](int64_t first) {
    for (int64_t rows = first; rows <= 100; rows += 8) {
      const ShapeInfo info = shapeInfoOf({rows, kWidth});
      const std::vector<float> x = waves(rows * kWidth, 0.01 * static_cast<double>(rows));
      std::vector<float> y(x.size());
      const opnumGraphInput input{"x", x.data(), info.data()};
      const opnumGraphOutput output{kOutput, y.data(), info.data()};
      if (opnumGraphRunWith(nullptr, graph_.get(), &input, 1, &output, 1, nullptr, nullptr) ==
              OPNUM_OK &&
          errorOf(x, y) < 1e-5)
        ++rightAnswers;
    }
  };
  {
    std::vector<std::jthread> threads;
    threads.reserve(16);
    for (int i = 0; i < 16; ++i) threads.emplace_back(serve, 1 + (i % 8));
  }
  EXPECT_EQ(rightAnswers, 200);
}

TEST_F(Serving, ARunCanBeCancelled) {
  int32_t stops = 0;
  opnumRunOptions options{};
  EXPECT_FALSE(prepare(shapeInfoOf({1, kWidth}), &options));
  options.size = sizeof(options);
  options.shouldStop = [](void* user) { return *static_cast<int32_t*>(user); };
  options.user = &stops;
  const ShapeInfo info = shapeInfoOf({1, kWidth});
  const Prepared prepared = prepare(info, &options);
  const std::vector<float> x = waves(kWidth, 1);
  std::vector<float> y(kWidth);
  stops = 1;
  EXPECT_EQ(execute(prepared, x, y, info), OPNUM_CANCELLED);
  stops = 0;
  ASSERT_OK(execute(prepared, x, y, info));
  EXPECT_LT(errorOf(x, y), 1e-5);
}

}  // namespace
}  // namespace opnum::test
