// Named ops as a training step calls them: again and again, and into arrays that exist.

#include <thread>

#include "tests_cpu/call_counts.h"
#include "tests_cpu/support/settings.h"
#include "tests_cpu/support/test_array.h"

namespace opnum::test {
namespace {

struct RepeatedCall {
  const char* op;
  std::vector<TestArray> inputs;
  std::vector<TestArray> outputs;
  std::vector<double> floats = {};
  std::vector<int64_t> integers = {};

  // Gives the number of allocations, which grows if it plans, or writes through a copy.
  int64_t run() const {
    std::vector<opnumArray> arrays;
    arrays.reserve(inputs.size() + outputs.size());
    for (const TestArray& input : inputs) arrays.push_back({ARRAY(input)});
    for (const TestArray& output : outputs) arrays.push_back({ARRAY(output)});
    const opnumNamedCall call{
        op,
        0,
        arrays.data(),
        static_cast<int32_t>(inputs.size()),
        {floats.data(), integers.data(), nullptr, nullptr, static_cast<int32_t>(floats.size()),
         static_cast<int32_t>(integers.size()), 0, 0}};
    const int64_t before = allocationCount();
    const opnumStatus status = opnumExecNamedOp(nullptr, &call, &arrays[inputs.size()],
                                                static_cast<int32_t>(outputs.size()));
    const int64_t count = allocationCount() - before;
    EXPECT_EQ(status, OPNUM_OK) << opnumLastErrorMessage();
    return count;
  }

  [[nodiscard]] int64_t allocationsWhenWarm() const {
    const ScopedSettings settings(instructionSets()[0], 1);
    run();
    run();
    return run();
  }
};

TestArray smallIntegers(const Shape& shape, const Shape& strides = {}, int seed = 0) {
  TestArray array(typeOf(OPNUM_FLOAT32), shape, strides);
  std::mt19937_64 random(seed);
  std::vector<Number> values(array.length());
  for (Number& value : values) value = static_cast<int>(random() % 5);
  array.set(values);
  return array;
}

TEST(RepeatedNamedOps, AnUpdaterWorksInPlaceWithOnePlanForAllSteps) {
  const Shape shape = {70, 1000};
  for (const Shape& strides : {Shape(), Shape{1, 70}}) {
    const auto three = [&] {
      return std::vector{smallIntegers(shape, strides, 1), smallIntegers(shape, strides, 2),
                         smallIntegers(shape, strides, 3)};
    };
    const RepeatedCall apart{"adam_updater", three(), three(), {0.5, 0.9, 0.99, 1e-8}, {3}};
    const int64_t allocations = apart.allocationsWhenWarm();
    RepeatedCall inPlace = apart;
    inPlace.outputs = inPlace.inputs;
    inPlace.run();
    for (size_t i = 0; i < 3; ++i)
      EXPECT_TRUE(inPlace.outputs[i].values() == apart.outputs[i].values()) << i;
    const ScopedSettings settings(instructionSets()[0], 1);
    for (int step = 0; step < 3; ++step) {
      inPlace.floats[0] /= 2;
      inPlace.integers[0] += 1;
      EXPECT_EQ(inPlace.run(), allocations);
    }
  }
}

TEST(RepeatedNamedOps, MatmulAddsToAnOutputOfAnyLayout) {
  constexpr int64_t kDepth = 20;
  for (const Shape& shape : {Shape{5, 7}, Shape{610, 300}}) {
    const int64_t rows = shape[0];
    const int64_t columns = shape[1];
    const TestArray x = smallIntegers({rows, kDepth}, {}, 1);
    const TestArray y = smallIntegers({kDepth, columns}, {}, 2);
    const std::vector<Number> left = x.values();
    const std::vector<Number> right = y.values();
    std::vector<Number> want = smallIntegers(shape).values();
    for (int64_t i = 0; i < rows * columns; ++i) {
      want[i] *= -3;
      for (int64_t k = 0; k < kDepth; ++k)
        want[i] +=
            left[(i / columns * kDepth) + k] * right[(k * columns) + (i % columns)] * Number(2);
    }
    const auto into = [&](const Shape& strides, double beta) {
      return RepeatedCall{"matmul", {x, y}, {smallIntegers(shape, strides)}, {2, beta}};
    };
    for (const Shape& strides : {Shape(), Shape{1, rows}, Shape{-2, 2 * rows}}) {
      const RepeatedCall call = into(strides, -3);
      const Buffer before = call.outputs[0].snapshot();
      call.run();
      EXPECT_TRUE(call.outputs[0].values() == want) << testing::PrintToString(strides);
      EXPECT_TRUE(call.outputs[0].changedOnlyItself(before));
    }
    // An output with gaps needs a copy, and a dense one must not.
    for (const double beta : {0.0, 0.5}) {
      const int64_t withCopy = into({2 * columns, 2}, beta).allocationsWhenWarm();
      if (withCopy == 0) continue;  // nothing is counted under ASan
      EXPECT_LT(into({}, beta).allocationsWhenWarm(), withCopy);
      EXPECT_LT(into({1, rows}, beta).allocationsWhenWarm(), withCopy);
    }
  }
}

TEST(RepeatedNamedOps, ThreadsShareAndEvictPlans) {
  std::array<std::jthread, 4> threads;
  for (int seed = 0; seed < std::ssize(threads); ++seed) {
    threads[seed] = std::jthread([seed] {
      for (int64_t length = 1; length <= 400; ++length) {
        const TestArray x = smallIntegers({2, length}, {}, seed);
        const RepeatedCall call{"reduce_sum_bp", {x, smallIntegers({2}, {}, seed)}, {x}, {}, {1}};
        call.run();
        std::vector<Number> want(length, call.inputs[1].values()[0]);
        want.resize(2 * length, call.inputs[1].values()[1]);
        ASSERT_TRUE(x.values() == want) << length;
      }
    });
  }
}

}  // namespace
}  // namespace opnum::test
