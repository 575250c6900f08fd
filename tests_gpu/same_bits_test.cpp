// Sizes and layouts that take each kernel's other paths. tests_cpu holds the CPU to references.

#include "tests_gpu/gpu.h"

namespace opnum::test {
namespace {

class SameBits : public testing::Test {
 protected:
  TestArray sample(int32_t dtype, const Shape& shape, const Shape& strides = {}, double low = -3,
                   double high = 5) {
    return filled({typeOf(dtype), shape, strides}, random_, low, high);
  }

  TestArray anyLayout(int32_t dtype, const Shape& shape) {
    return sample(dtype, shape, randomStrides(shape, random_));
  }

  TestArray wild(int32_t dtype, const Shape& shape, const Shape& strides = {}) {
    TestArray array(typeOf(dtype), shape, strides);
    array.randomise(random_);
    return array;
  }

  std::mt19937_64 random_{1};
};

TEST_F(SameBits, PacksWithTailsAndRows) {
  for (const int32_t dtype : {OPNUM_UINT8, OPNUM_BFLOAT16, OPNUM_FLOAT32, OPNUM_COMPLEX128}) {
    const TestArray x = sample(dtype, {66003});
    EXPECT_TRUE(callMatchesCpu("add", {x, sample(dtype, {})}, sample(dtype, {66003})));
    EXPECT_TRUE(callMatchesCpu("multiply", {x, x.alias({}, 1)}, x));
    const TestArray rows = sample(dtype, {3, 170, 131}, {28800, 144, 1});
    EXPECT_TRUE(callMatchesCpu("subtract", {rows, sample(dtype, {131})}, rows));
    EXPECT_TRUE(callMatchesCpu("less", {sample(dtype, {9, 1}), sample(dtype, {48})},
                               sample(OPNUM_BOOL, {9, 48})));
    EXPECT_TRUE(callMatchesCpu(
        "where", {wild(OPNUM_BOOL, {5, 32}), sample(dtype, {5, 32}), sample(dtype, {32})},
        sample(dtype, {5, 32})));
  }
}

TEST_F(SameBits, MixedDtypes) {
  for (const Type& first : allTypes()) {
    for (const Type& second : allTypes()) {
      int32_t result = 0;
      ASSERT_OK(opnumResultType(first.code, second.code, &result));
      for (const int32_t z : {result, int32_t{OPNUM_COMPLEX128}})
        EXPECT_TRUE(callMatchesCpu("multiply", {wild(first.code, {48}), wild(second.code, {48})},
                                   sample(z, {48})))
            << first.name << ", " << second.name;
    }
  }
}

TEST_F(SameBits, Transposes) {
  for (const int32_t dtype :
       {OPNUM_BOOL, OPNUM_FLOAT16, OPNUM_FLOAT32, OPNUM_INT64, OPNUM_COMPLEX64, OPNUM_COMPLEX128})
    EXPECT_TRUE(callMatchesCpu("assign", {wild(dtype, {3, 45, 70}, {-3150, 1, 45})},
                               sample(dtype, {3, 45, 70}), {.flags = 0}));
  const TestArray turned = sample(OPNUM_FLOAT32, {150, 230}, {1, 150});
  EXPECT_TRUE(callMatchesCpu("add", {sample(OPNUM_FLOAT32, {2, 150, 230}), turned},
                             sample(OPNUM_FLOAT64, {2, 150, 230})));
}

TEST_F(SameBits, LargeReductions) {
  const std::vector<std::pair<Shape, std::vector<int32_t>>> shapes = {
      {{600011}, {0}},       {{5, 20003}, {1}},       {{1100, 70}, {0}},
      {{17001, 3}, {0}},     {{900, 48}, {0}},        {{40, 3, 300}, {0, 2}},
      {{9, 2, 512}, {0, 2}}, {{70, 2, 33}, {0, 2}},   {{3, 7, 1001}, {0, 2}},
      {{700, 101}, {1}},     {{2, 530, 2, 9}, {1, 3}}};
  for (const auto& [shape, dims] : shapes) {
    Shape kept = shape;
    for (const int32_t axis : dims) kept[axis] = 1;
    for (const TestArray& x : {sample(OPNUM_FLOAT32, shape), anyLayout(OPNUM_FLOAT64, shape)}) {
      for (const char* op : {"sum", "var", "logsumexp"})
        EXPECT_TRUE(callMatchesCpu(op, {x}, sample(OPNUM_FLOAT64, kept), {dims}));
      EXPECT_TRUE(callMatchesCpu("sum", {x}, sample(x.type().code, kept), {dims}));
    }
    EXPECT_TRUE(callMatchesCpu("argmax", {anyLayout(OPNUM_INT8, shape)}, sample(OPNUM_INT64, kept),
                               {dims}));
  }
}

TEST_F(SameBits, ShortRows) {
  for (const int64_t length : {2, 3, 8, 17, 32}) {
    for (const int32_t dtype : {OPNUM_UINT8, OPNUM_FLOAT16, OPNUM_FLOAT32, OPNUM_COMPLEX128}) {
      const TestArray x = sample(dtype, {777, length});
      EXPECT_TRUE(callMatchesCpu("sum", {x}, sample(OPNUM_COMPLEX128, {777}), {{1}}));
    }
    EXPECT_TRUE(callMatchesCpu("argmax", {sample(OPNUM_FLOAT32, {3, 401, length})},
                               sample(OPNUM_INT64, {3, 401}), {{2}}));
  }
}

TEST_F(SameBits, Softmax) {
  const std::vector<std::pair<Shape, int32_t>> shapes = {
      {{1}, 0},       {{3, 31}, 1}, {{45, 10}, 1},  {{11, 1000}, 1},
      {{3, 5003}, 1}, {{40007}, 0}, {{700, 37}, 0}, {{2, 70, 9}, 1}};
  for (const auto& [shape, axis] : shapes) {
    for (const int32_t dtype : {OPNUM_FLOAT16, OPNUM_FLOAT32, OPNUM_FLOAT64}) {
      const TestArray x = sample(dtype, shape, {}, -20, 20);
      EXPECT_TRUE(callMatchesCpu("softmax", {x}, x, {{axis}}));
      EXPECT_TRUE(callMatchesCpu("log_softmax", {anyLayout(dtype, shape)}, anyLayout(dtype, shape),
                                 {{axis}}));
    }
  }
  for (const char* op : {"softmax", "log_softmax"}) {
    for (const Shape& shape : {Shape{300, 3}, Shape{7, 3}, Shape{4, 70}})
      EXPECT_TRUE(
          callMatchesCpu(op, {wild(OPNUM_FLOAT32, shape)}, sample(OPNUM_FLOAT32, shape), {{1}}));
  }
}

TEST_F(SameBits, RunningTotals) {
  const std::vector<std::pair<Shape, int32_t>> shapes = {{{1}, 0},        {{70, 37}, 1},
                                                         {{11, 2100}, 1}, {{2, 33001}, 1},
                                                         {{4200, 11}, 0}, {{2, 19, 600}, 1}};
  for (const auto& [shape, axis] : shapes) {
    for (const int32_t dtype : {OPNUM_INT64, OPNUM_FLOAT32, OPNUM_FLOAT64, OPNUM_COMPLEX128}) {
      const std::vector<double> flags = {static_cast<double>(random_() % 2),
                                         static_cast<double>(random_() % 2)};
      const TestArray x = sample(dtype, shape);
      EXPECT_TRUE(callMatchesCpu("cumulative_sum", {x}, x, {{axis}}));
      EXPECT_TRUE(callMatchesCpu("cumulative_sum", {anyLayout(dtype, shape)},
                                 anyLayout(dtype, shape), {{axis}, flags}));
      const TestArray factors = dtype == OPNUM_INT64 ? sample(OPNUM_INT8, shape, {}, 3, 3.9)
                                                     : sample(dtype, shape, {}, 0.99, 1.01);
      EXPECT_TRUE(
          callMatchesCpu("cumulative_prod", {factors}, sample(dtype, shape), {{axis}, flags}));
    }
  }
}

TEST_F(SameBits, Sorts) {
  for (const Type& type : allTypes()) {
    if (type.kind == 'c') continue;
    for (const Shape& shape : {Shape{777}, Shape{3, 5, 41}, Shape{2, 17000}}) {
      if (shape.back() > 1000 && type.code != OPNUM_FLOAT32) continue;
      const TestArray keys = wild(type.code, shape, randomStrides(shape, random_));
      const auto descending = static_cast<int32_t>(random_() % 2);
      const CallOptions options{{-1}, {static_cast<double>(descending)}, 0};
      EXPECT_TRUE(callMatchesCpu("sort", {keys}, anyLayout(type.code, shape), options));
      EXPECT_TRUE(callMatchesCpu("argsort", {keys},
                                 anyLayout(descending == 0 ? OPNUM_INT64 : OPNUM_INT32, shape),
                                 options));
      const TestArray values = anyLayout(allTypes()[random_() % allTypes().size()].code, shape);
      EXPECT_TRUE(matchesCpu({keys, values}, [&](Device& device) {
        return opnumSortByKey(device.context(), ARRAY_ON(device, keys), ARRAY_ON(device, values),
                              options.dims.data(), 1, descending);
      })) << type.name;
    }
  }
}

// Small whole numbers, so that any order of adding is exact.
TEST_F(SameBits, Products) {
  const std::vector<std::array<Shape, 3>> shapes = {{{{70, 37}, {37, 66}, {70, 66}}},
                                                    {{{37}, {37, 5}, {5}}},
                                                    {{{9, 37}, {37}, {9}}},
                                                    {{{5}, {5}, {}}},
                                                    {{{9, 1}, {1, 10}, {9, 10}}},
                                                    {{{50, 3, 4}, {50, 4, 2}, {50, 3, 2}}},
                                                    {{{2, 1, 9, 20}, {3, 20, 11}, {2, 3, 9, 11}}}};
  const auto whole = [&](const Type& type, const Shape& shape, bool isDense) {
    TestArray array(type, shape, isDense ? Shape{} : randomStrides(shape, random_));
    std::vector<Number> values(array.length());
    for (Number& value : values)
      value = Number(random_() % 3, type.kind == 'c' ? random_() % 3 : 0);
    array.set(values);
    return array;
  };
  for (const Type& type : allTypes()) {
    for (const auto& [x, y, z] : shapes) {
      for (int trial = 0; trial < 4; ++trial)
        EXPECT_TRUE(callMatchesCpu("matmul",
                                   {whole(type, x, trial == 0), whole(type, y, trial == 0)},
                                   whole(type, z, trial < 2)));
    }
  }
}

TEST_F(SameBits, EveryRandomOp) {
  // Valid parameters, and how many inputs it may have.
  const std::map<std::string, std::pair<std::vector<double>, std::vector<int>>> forms = {
      {"uniform", {{-2, 3}, {0}}},
      {"dropout", {{0.3}, {1}}},
      {"dropout_inverted", {{0.3}, {1}}},
      {"random_merge", {{0.5}, {2}}},
      {"linspace", {{1, 7}, {0}}},
      {"choice", {{}, {2}}},
      {"normal", {{1, 2}, {0, 1}}},
      {"bernoulli", {{0.4}, {0, 1}}},
      {"binomial", {{40, 0.4}, {0, 1}}},
      {"binomial_each", {{90, 0.4}, {0, 1}}},
      {"lognormal", {{0, 1}, {0, 1}}},
      {"truncated_normal", {{1, 2}, {0, 1}}},
      {"alpha_dropout", {{0.6, 2, 1, -1}, {1}}},
      {"exponential", {{2}, {0, 1}}},
      {"exponential_inverse", {{2}, {0, 1}}},
      {"poisson", {{35}, {0, 1}}},
      {"gamma", {{2.5, 3}, {0, 1}}}};
  for (int32_t i = 0; i < opnumOpCount(); ++i) {
    opnumOpInfo op{};
    ASSERT_OK(opnumOpAt(i, &op));
    if (op.family != OPNUM_RANDOM) continue;
    const auto& [parameters, inputCounts] = forms.at(op.name);
    for (const int32_t dtype : {OPNUM_FLOAT16, OPNUM_BFLOAT16, OPNUM_FLOAT32, OPNUM_FLOAT64}) {
      for (const int count : inputCounts) {
        const double high = op.number == opnumRandomChoice ? 0.004 : 0.9;
        std::vector<TestArray> inputs;
        while (std::ssize(inputs) < count)
          inputs.push_back(sample(dtype, {7, 77}, {}, high / 10, high));
        EXPECT_TRUE(callMatchesCpu((std::string("random.") + op.name).c_str(), inputs,
                                   anyLayout(dtype, {7, 77}), {{}, parameters, 0}));
      }
    }
  }
}

TEST_F(SameBits, EveryStatelessStream) {
  for (int32_t i = 0; i < opnumOpCount(); ++i) {
    opnumOpInfo op{};
    ASSERT_OK(opnumOpAt(i, &op));
    for (const Type& type : allTypes()) {
      if (op.family != OPNUM_STATELESS || ((op.dtypes >> type.code) & 1) == 0) continue;
      for (const int64_t offset :
           {int64_t{0}, int64_t{3}, (int64_t{1} << 40) + 5, int64_t{1} << 62}) {
        const TestArray z = sample(type.code, {1029});
        const std::array<int64_t, 2> bounds = {offset == 0 ? 0 : 3, offset == 0 ? 1 : 110};
        EXPECT_TRUE(matchesCpu({z},
                               [&](Device& device) {
                                 return opnumExecStateless(device.context(), op.number, -7, 99,
                                                           offset, ARRAY_ON(device, z),
                                                           bounds.data(), OPNUM_INT64, 2);
                               }))
            << op.name << " of " << type.name << " from " << offset;
      }
    }
  }
}

TEST_F(SameBits, SubArrays) {
  const std::vector<int64_t> indexes = {4, 0, 4, 2, 4, 0};
  const int32_t axis = 1;
  for (const int64_t width : {1, 13, 32}) {
    const TestArray x = sample(OPNUM_FLOAT32, {6, width});
    const TestArray y = sample(OPNUM_FLOAT32, {6, width});
    EXPECT_TRUE(matchesCpu({y}, [&](Device& device) {
      return opnumPullRows(device.context(), ARRAY_ON(device, x), ARRAY_ON(device, y),
                           indexes.data(), 6, &axis, 1);
    }));
    for (int32_t code = OPNUM_SCATTER_ADD; code <= OPNUM_SCATTER_COPY; ++code) {
      const TestArray updates = sample(OPNUM_FLOAT32, {6, width});
      EXPECT_TRUE(matchesCpu({x}, [&](Device& device) {
        return opnumScatterUpdate(device.context(), code, ARRAY_ON(device, x),
                                  ARRAY_ON(device, updates), indexes.data(), 6, &axis, 1);
      }));
    }
    const auto both = [&](Device& device) {
      return std::array<opnumArray, 2>{{{ARRAY_ON(device, x)}, {ARRAY_ON(device, y)}}};
    };
    EXPECT_TRUE(matchesCpu({x, y}, [&](Device& device) {
      return opnumShuffle(device.context(), both(device).data(), 2, indexes.data(), 6, nullptr, 0);
    }));
    EXPECT_TRUE(matchesCpu({x, y}, [&](Device& device) {
      return opnumAverage(device.context(), both(device).data(), 2, nullptr, nullptr, 1);
    }));
    const TestArray z = sample(OPNUM_FLOAT64, {6, 2 * width});
    EXPECT_TRUE(matchesCpu({z}, [&](Device& device) {
      return opnumConcat(device.context(), both(device).data(), 2, 1, ARRAY_ON(device, z));
    }));
  }
}

TEST_F(SameBits, NamedOps) {
  const auto run = [&](const char* name, const std::vector<TestArray>& inputs, const TestArray& z,
                       std::vector<int64_t> integers = {}) {
    return matchesCpu({z},
                      [&](Device& device) {
                        std::vector<opnumArray> arrays;
                        arrays.reserve(inputs.size());
                        for (const TestArray& input : inputs)
                          arrays.push_back({ARRAY_ON(device, input)});
                        opnumNamedCall call{
                            name, 0, arrays.data(), static_cast<int32_t>(arrays.size()), {}};
                        call.arguments.integers = integers.data();
                        call.arguments.integerCount = static_cast<int32_t>(integers.size());
                        const opnumArray output{ARRAY_ON(device, z)};
                        return opnumExecNamedOp(device.context(), &call, &output, 1);
                      })
           << "; " << name;
  };
  const TestArray indexes = sample(OPNUM_INT32, {300, 1}, {}, 0, 9);
  EXPECT_TRUE(run("gather_nd", {sample(OPNUM_FLOAT32, {9, 16}), indexes},
                  sample(OPNUM_FLOAT32, {300, 16})));
  EXPECT_TRUE(run("scatter_nd_update",
                  {sample(OPNUM_FLOAT32, {9, 5}), indexes, sample(OPNUM_FLOAT32, {300, 5})},
                  sample(OPNUM_FLOAT32, {9, 5})));
  for (const int32_t dtype : {OPNUM_FLOAT16, OPNUM_FLOAT32, OPNUM_FLOAT64, OPNUM_INT32})
    EXPECT_TRUE(run("mergeadd",
                    {anyLayout(dtype, {5, 37}), sample(dtype, {5, 37}), sample(dtype, {5, 37})},
                    sample(dtype, {5, 37})));
}

}  // namespace
}  // namespace opnum::test
