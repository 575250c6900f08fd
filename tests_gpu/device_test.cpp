// Contexts, memory, streams and refusals.

#include <numeric>
#include <thread>

#include "cli/npy.h"
#include "tests_cpu/support/saved_graphs.h"
#include "tests_gpu/gpu.h"

namespace opnum::test {
namespace {

using Context = std::unique_ptr<opnumContext, decltype(&opnumContextDestroy)>;
using Floats = std::vector<float>;

Context open(int32_t device = 0) {
  opnumContext* context = nullptr;
  EXPECT_EQ(opnumContextCreateOnDevice(gpuType(), device, &context), OPNUM_OK)
      << opnumLastErrorMessage();
  return {context, opnumContextDestroy};
}

bool messageHas(std::string_view text) {
  return std::string_view(opnumLastErrorMessage()).find(text) != std::string_view::npos;
}

// A vector in a context's memory.
struct Vector {
  Vector(opnumContext* owner, const Floats& values)
      : context(owner), info(shapeInfoOf({std::ssize(values)})) {
    EXPECT_EQ(opnumAllocate(context, 4 * std::ssize(values), &data), OPNUM_OK);
    EXPECT_EQ(opnumCopy(nullptr, values.data(), info.data(), context, data, info.data()), OPNUM_OK);
  }

  ~Vector() { opnumFree(context, data); }
  Vector(const Vector&) = delete;
  Vector& operator=(const Vector&) = delete;

  [[nodiscard]] Floats read(opnumContext* by = nullptr) const {
    Floats values(info[1]);
    EXPECT_EQ(opnumCopy(by != nullptr ? by : context, data, info.data(), nullptr, values.data(),
                        info.data()),
              OPNUM_OK);
    return values;
  }

  opnumStatus squareOn(opnumContext* by) const {
    return opnumExecTransformSame(by, opnumTransformSameSquare, data, info.data(), data,
                                  info.data(), nullptr, 0, 0);
  }

  opnumContext* context;
  ShapeInfo info;
  void* data = nullptr;
};

TEST(Devices, HaveNames) {
  int32_t type = 0;
  int32_t index = -1;
  ASSERT_OK(opnumParseDevice("cuda:12", &type, &index));
  EXPECT_EQ(std::pair(type, index), std::pair(int32_t{OPNUM_DEVICE_CUDA}, 12));
  ASSERT_OK(opnumParseDevice("opencl", &type, &index));
  EXPECT_EQ(std::pair(type, index), std::pair(int32_t{OPNUM_DEVICE_OPENCL}, 0));
  EXPECT_STREQ(opnumDeviceTypeName(type), "opencl");
  EXPECT_EQ(opnumDeviceTypeName(3), nullptr);
  ASSERT_OK(opnumContextDevice(nullptr, &type, &index));
  EXPECT_EQ(std::pair(type, index), std::pair(int32_t{OPNUM_DEVICE_CPU}, 0));
  for (const char* name : {"", "gpu", "cuda:", "cuda:-1", "cuda:1x", "cuda:99999999999", "cpu:0"})
    EXPECT_EQ(opnumParseDevice(name, &type, &index), OPNUM_INVALID_ARGUMENT) << name;
  opnumContext* context = nullptr;
  EXPECT_EQ(opnumContextCreateOnDevice(gpuType(), 9999, &context), OPNUM_DEVICE_ERROR);
  EXPECT_TRUE(messageHas("there is no " + gpuTitle(9999)));
  void* stream = nullptr;
  EXPECT_EQ(opnumContextStream(nullptr, &stream), OPNUM_INVALID_ARGUMENT);
}

TEST(Devices, RefuseHostPointers) {
  opnumContext* gpu = gpuContext();
  Floats host = {1, 2, 3};
  const Vector vector(gpu, host);
  const int64_t* info = vector.info.data();
  const std::array<opnumArray, 2> arrays = {{{vector.data, info}, {host.data(), info}}};
  const opnumNamedCall named{"add", 0, arrays.data(), 2, {}};
  const int32_t axis = 0;
  const auto isRefused = [](opnumStatus status) {
    return status == OPNUM_INVALID_ARGUMENT && messageHas("is not in the memory of " + gpuTitle());
  };
  EXPECT_TRUE(isRefused(
      opnumExecTransformSame(gpu, 0, host.data(), info, vector.data, info, nullptr, 0, 0)));
  EXPECT_TRUE(isRefused(
      opnumExecTransformSame(gpu, 0, vector.data, info, host.data(), info, nullptr, 0, 0)));
  EXPECT_TRUE(isRefused(opnumSort(gpu, host.data(), info, &axis, 1, 1)));
  EXPECT_TRUE(isRefused(opnumAccumulate(gpu, arrays.data(), 2, vector.data, info)));
  EXPECT_TRUE(isRefused(opnumExecNamedOp(gpu, &named, arrays.data(), 1)));
  EXPECT_TRUE(isRefused(opnumCopy(gpu, host.data(), info, gpu, vector.data, info)));
  const opnumNamedCall onDevice{"identity", 0, arrays.data(), 1, {}};
  EXPECT_TRUE(isRefused(opnumExecNamedOp(gpu, &onDevice, &arrays[1], 1)));
  EXPECT_EQ(vector.read(), (Floats{1, 2, 3}));
  EXPECT_EQ(host, (Floats{1, 2, 3}));
}

TEST(Devices, RecoverFromLackOfMemory) {
  opnumDeviceInfo info{};
  ASSERT_OK(opnumDescribeDevice(gpuType(), 0, &info));
  void* memory = nullptr;
  EXPECT_EQ(opnumAllocate(gpuContext(), 2 * info.memoryBytes, &memory), OPNUM_OUT_OF_MEMORY);
  EXPECT_TRUE(messageHas("on " + gpuTitle()));
  // The second round fits only once the first has been released. OpenCL promises pieces of a
  // quarter.
  for (const int64_t parts : {5, 6}) {
    std::array<void*, 4> pieces{};
    for (void*& piece : pieces)
      ASSERT_OK(opnumAllocate(gpuContext(), info.memoryBytes / parts, &piece));
    for (void* piece : pieces) opnumFree(gpuContext(), piece);
  }
  const Vector vector(gpuContext(), {2, 3});
  ASSERT_OK(vector.squareOn(gpuContext()));
  EXPECT_EQ(vector.read(), (Floats{4, 9}));
}

TEST(Streams, WaitForEachOtherWhenAsked) {
  const Context first = open();
  const Context second = open();
  void* firstStream = nullptr;
  ASSERT_OK(opnumContextStream(first.get(), &firstStream));
  const Vector vector(first.get(), Floats(5000, 2));
  ASSERT_OK(vector.squareOn(first.get()));
  ASSERT_OK(opnumContextWaitForStream(second.get(), firstStream));
  ASSERT_OK(vector.squareOn(second.get()));
  EXPECT_EQ(vector.read(second.get()), Floats(5000, 16));
  ASSERT_OK(vector.squareOn(second.get()));
  ASSERT_OK(opnumStreamWaitForContext(firstStream, second.get()));
  EXPECT_EQ(vector.read(), Floats(5000, 256));

  if (gpuType() != OPNUM_DEVICE_CUDA) return;
  // A context on the caller's stream needs no wait, and leaves the stream to the caller.
  opnumContext* borrower = nullptr;
  ASSERT_OK(opnumContextCreateCudaOnStream(0, firstStream, &borrower));
  ASSERT_OK(vector.squareOn(borrower));
  EXPECT_EQ(vector.read(), Floats(5000, 65536));
  opnumContextDestroy(borrower);
  ASSERT_OK(opnumSynchronize(first.get()));
}

TEST(Streams, ACopyKeepsItsPlaceInBoth) {
  int32_t count = 0;
  ASSERT_OK(opnumDeviceCount(gpuType(), &count));
  for (const int32_t device : {0, count - 1}) {
    const Context other = open(device);
    const Vector from(gpuContext(), {2, 3});
    const Vector to(other.get(), {0, 0});
    ASSERT_OK(from.squareOn(gpuContext()));
    ASSERT_OK(
        opnumCopy(gpuContext(), from.data, from.info.data(), other.get(), to.data, to.info.data()));
    ASSERT_OK(from.squareOn(gpuContext()));
    EXPECT_EQ(from.read(), (Floats{16, 81}));
    EXPECT_EQ(to.read(), (Floats{4, 9}));
    if (device == 0) continue;
    EXPECT_EQ(to.squareOn(gpuContext()), OPNUM_INVALID_ARGUMENT);
    EXPECT_TRUE(
        messageHas(gpuType() == OPNUM_DEVICE_CUDA ? "but the context is on 0" : "is not in"));
  }
}

TEST(Copies, CastAndRearrange) {
  std::mt19937_64 random(2);
  for (int trial = 0; trial < 60; ++trial) {
    const Shape shape = {3, 1 + (trial % 5), 7};
    const Shape source = trial % 4 == 0 ? Shape(trial % 8 == 0 ? 0 : 1, 7) : shape;
    const TestArray x =
        filled({typeOf(OPNUM_INT16), source, randomStrides(source, random)}, random, -99, 99);
    const TestArray z(typeOf(trial % 3 == 0 ? OPNUM_INT16 : OPNUM_FLOAT32), shape,
                      randomStrides(shape, random));
    const Buffer before = z.snapshot();
    Gpu gpu;
    Device cpu;
    Device& from = trial % 2 == 0 ? cpu : gpu;
    Device& to = trial % 2 == 0 ? gpu : cpu;
    ASSERT_OK(opnumCopy(from.context(), ARRAY_ON(from, x), to.context(), ARRAY_ON(to, z)));
    to.fetch(z.buffer());
    EXPECT_EQ(z.values(), x.valuesAs(shape));
    EXPECT_TRUE(z.changedOnlyItself(before));
  }
}

TEST_F(SavedGraphs, MatchTheirCasesOnTheGpu) {
  for (const SavedCase& saved : cases_) {
    SCOPED_TRACE(saved.folder.string());
    // The graph outlives each context that runs it.
    const Graph graph = load(saved.content);
    for (const int32_t skipped : {0, -1}) {
      const cli::Context context = open();
      std::vector<cli::Array> copies;
      std::vector<opnumGraphInput> inputs = saved.inputs;
      for (opnumGraphInput& input : inputs) {
        const cli::Array& copy = copies.emplace_back(input.shapeInfo, context);
        ASSERT_OK(opnumCopy(nullptr, input.data, input.shapeInfo, context.get(), copy.data(),
                            input.shapeInfo));
        input.data = copy.data();
      }
      for (const auto& [name, file] : saved.facts["outputs"].items()) {
        const Result result = run(graph, inputs, name.c_str(), skipped, context.get());
        ASSERT_TRUE(result) << opnumLastErrorMessage();
        expectClose(result, cli::readNpy(saved.folder / file.get<std::string>()),
                    saved.facts["rtol"], saved.facts["atol"], context.get());
      }
    }
  }
}

TEST(Graphs, ServeManyThreadsAndStreams) {
  opnumBuilder* builder = nullptr;
  ASSERT_OK(opnumBuilderCreate(&builder));
  const ShapeInfo info = shapeInfoOf({300});
  Floats weights(300);
  std::iota(weights.begin(), weights.end(), 0);
  std::array<int32_t, 2> values{};
  int32_t count = 0;
  const opnumArguments none{};
  ASSERT_OK(opnumBuilderInput(builder, "x", info.data(), 0, values.data()));
  ASSERT_OK(opnumBuilderConstant(builder, weights.data(), info.data(), &values[1]));
  ASSERT_OK(
      opnumBuilderNamedOp(builder, "multiply", values.data(), 2, &none, values.data(), &count));
  const int64_t axis = 0;
  opnumArguments along{};
  along.integers = &axis;
  along.integerCount = 1;
  ASSERT_OK(
      opnumBuilderNamedOp(builder, "reverse", values.data(), 1, &along, values.data(), &count));
  ASSERT_OK(opnumBuilderNamedOp(builder, "add", values.data(), 2, &none, values.data(), &count));
  const char* output = "z";
  opnumGraph* raw = nullptr;
  ASSERT_OK(opnumBuilderFinish(builder, &output, values.data(), 1, &raw));
  opnumBuilderDestroy(builder);
  const Graph graph(raw, opnumGraphDestroy);

  const auto serve = [&](int number) {
    const Context own = open();
    opnumContext* context = number % 2 == 0 ? own.get() : gpuContext();
    const Vector x(context, Floats(300, static_cast<float>(number)));
    const Vector z(context, Floats(300));
    const opnumGraphInput input{"x", x.data, info.data()};
    const opnumGraphOutput target{output, z.data, info.data()};
    Floats want(300);
    for (int i = 0; i < 300; ++i) want[i] = static_cast<float>((number * (299 - i)) + i);
    for (int i = 0; i < 20; ++i)
      ASSERT_OK(opnumGraphRunWith(context, graph.get(), &input, 1, &target, 1, nullptr, nullptr));
    EXPECT_EQ(z.read(), want);

    opnumPreparedRun* prepared = nullptr;
    ASSERT_OK(opnumGraphPrepare(context, graph.get(), &input, 1, &output, 1, nullptr, &prepared));
    const opnumArray inPlace{x.data, info.data()};
    const void* host = weights.data();
    EXPECT_EQ(opnumPreparedExecute(prepared, &host, &inPlace, 0), OPNUM_INVALID_ARGUMENT);
    EXPECT_EQ(opnumPreparedExecute(prepared, &input.data, &inPlace, 0), OPNUM_OK);
    opnumPreparedDestroy(prepared);
    EXPECT_EQ(x.read(), want);
  };
  std::vector<std::jthread> threads;
  threads.reserve(8);
  for (int number = 0; number < 8; ++number) threads.emplace_back(serve, number);
}

}  // namespace
}  // namespace opnum::test
