// Compiles every element-wise functor and cast with nvcc. On a GPU, it also checks that each gives
// the same bits as the CPU library.

#include <cstdio>

#include "cuda/functors.cuh"
#include "tests_cpu/support/elementwise_cases.h"

namespace opnum::cuda {
namespace {

constexpr int kThreads = 128;
constexpr int kLength = 64 * kThreads;

struct Buffers {
  void* output;
  const void* inputs[3];
  const void* parameters;
  Condition condition;
};

struct Launcher {
  void (*kernel)(Buffers);
  DType result;
};

template <class Op, class T, int... kInput>
__device__ auto evaluate(const Buffers& buffers, int i) {
  const T* p = static_cast<const T*>(buffers.parameters);
  Parameters<LaneOf<T>> parameters{
      {toLane(p[0]), toLane(p[1]), toLane(p[2]), toLane(p[3])}, buffers.condition, kDTypeOf<T>};
  return fromLane<T>(
      applyFunctor<Op>(parameters, toLane(static_cast<const T*>(buffers.inputs[kInput])[i])...));
}

template <class Op, class T, int... kInput>
__global__ void apply(Buffers buffers) {
  const int i = (blockIdx.x * kThreads) + threadIdx.x;
  auto result = evaluate<Op, T, kInput...>(buffers, i);
  static_cast<decltype(result)*>(buffers.output)[i] = result;
}

template <class To, class From>
__global__ void cast(Buffers buffers) {
  const int i = (blockIdx.x * kThreads) + threadIdx.x;
  static_cast<To*>(buffers.output)[i] = convert<To>(static_cast<const From*>(buffers.inputs[0])[i]);
}

template <bool kGivesBool, int... kInput>
struct Loops {
  template <class Op, const TypeRule& kRule>
  static Launcher select(DType type) {
    // Other dtypes reach the functor through a cast, and those are checked apart.
    if (!contains(kRule.accepted, type) || kRule.computeType(type) != type) return {};
    const DType result = kGivesBool ? DType::BOOL : (kRule.hasRealResult ? partTypeOf(type) : type);
    return selectByDType<kRule>(
        type, [&]<class T>(T) { return Launcher{apply<Op, T, kInput...>, result}; });
  }
};

using Unary = Loops<false, 0>;
using UnaryTests = Loops<true, 0>;
using Binary = Loops<false, 0, 1>;
using BinaryTests = Loops<true, 0, 1>;
using Ternary = Loops<false, 0, 1, 2>;

// The broadcast families list no functor that these lack.
Launcher launcherFor(const opnumOpInfo& op, DType type) {
#define OPNUM_FAMILY(name, group, Loops) \
  if (op.family == OPNUM_##name)         \
    DISPATCH_BY_OPNUM(OPNUM_##name##_OPS, op.number, group, Loops, type);
  OPNUM_FAMILY(TRANSFORM_SAME, transform, Unary)
  OPNUM_FAMILY(TRANSFORM_FLOAT, transform, Unary)
  OPNUM_FAMILY(TRANSFORM_STRICT, transform, Unary)
  OPNUM_FAMILY(TRANSFORM_BOOL, transform, UnaryTests)
  OPNUM_FAMILY(SCALAR, pairwise, Binary)
  OPNUM_FAMILY(PAIRWISE, pairwise, Binary)
  OPNUM_FAMILY(PAIRWISE_BOOL, pairwise, BinaryTests)
  OPNUM_FAMILY(PAIRWISE_INT, pairwise, Binary)
  OPNUM_FAMILY(TERNARY, ternary, Ternary)
  return {};
}

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

using DeviceMemory = std::unique_ptr<void, decltype(&cudaFree)>;

DeviceMemory upload(const test::TestArray& array) {
  const size_t bytes = array.length() * array.type().bytes;
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes));
  DeviceMemory owned(memory, cudaFree);
  check(cudaMemcpy(memory, array.data(), bytes, cudaMemcpyHostToDevice));
  return owned;
}

bool matchesCpu(const opnumOpInfo& op, const test::Type& type, const Launcher& launcher) {
  using test::TestArray;
  std::mt19937_64 random(op.number);
  std::vector<TestArray> inputs;
  std::vector<opnumOperand> operands;
  std::vector<DeviceMemory> memory;
  Buffers buffers{};
  for (int i = 0; i < op.operandCount; ++i) {
    std::vector<test::Number> values(kLength);
    for (test::Number& value : values) value = test::drawOperand(op, i, type, random);
    const TestArray& input = inputs.emplace_back(type, test::Shape{kLength, 1});
    input.set(values);
    operands.push_back({input.data(), input.shapeInfo(), 0});
    buffers.inputs[i] = memory.emplace_back(upload(input)).get();
  }
  const std::vector<double> parameters = test::parametersFor(op, type.code);
  std::vector<test::Number> padded(parameters.begin(), parameters.end());
  padded.resize(kMaxParameters);
  const TestArray stored(type, {kMaxParameters});
  stored.set(padded);
  buffers.parameters = memory.emplace_back(upload(stored)).get();
  buffers.condition = static_cast<Condition>(type.code % 16);

  const TestArray onCpu(test::typeOf(codeOf(launcher.result)), {kLength, 1});
  const TestArray onGpu(onCpu.type(), onCpu.shape());
  // Along an axis of size 1, a scalar op takes one y for each element.
  const int32_t axis = 1;
  const opnumCall call{op.family,
                       op.number,
                       0,
                       op.operandCount,
                       operands.data(),
                       &axis,
                       parameters.data(),
                       op.family == OPNUM_SCALAR ? 1 : 0,
                       OPNUM_FLOAT64,
                       static_cast<int32_t>(parameters.size()),
                       nullptr,
                       0};
  if (opnumExec(nullptr, &call, onCpu.data(), onCpu.shapeInfo()) != OPNUM_OK)
    throw std::runtime_error(opnumLastErrorMessage());
  buffers.output = memory.emplace_back(upload(onGpu)).get();
  launcher.kernel<<<kLength / kThreads, kThreads>>>(buffers);
  check(cudaGetLastError());
  check(cudaMemcpy(onGpu.data(), buffers.output, kLength * onGpu.type().bytes,
                   cudaMemcpyDeviceToHost));

  const std::vector<test::Number> want = onCpu.values();
  const std::vector<test::Number> got = onGpu.values();
  for (int i = 0; i < kLength; ++i) {
    if (test::areIdentical({&want[i], 1}, {&got[i], 1})) continue;
    std::printf("%s %s, %s to %s: f(%s, ... %s) is %s on the CPU and %s on the GPU\n",
                op.familyName, op.name, type.name, onCpu.type().name,
                test::toString(inputs.front().values()[i]).c_str(),
                test::toString(inputs.back().values()[i]).c_str(), test::toString(want[i]).c_str(),
                test::toString(got[i]).c_str());
    return false;
  }
  return true;
}

int run() {
  int devices = 0;
  if (cudaGetDeviceCount(&devices) != cudaSuccess || devices == 0) {
    std::puts("The functors compile with nvcc. There is no GPU here, so none was run.");
    return 0;
  }
  int counts[2] = {};
  for (const opnumOpInfo& op : test::elementwiseOps()) {
    for (const test::Type& type : test::allTypes()) {
      const auto dtype = static_cast<DType>(type.code);
      if (const Launcher launcher = launcherFor(op, dtype); launcher.kernel != nullptr)
        ++counts[matchesCpu(op, type, launcher)];
      if (op.family != OPNUM_TRANSFORM_ANY) continue;
      for (const DType to : kAllDTypes) {
        const auto kernel = visitDType(dtype, [&]<class From>(From) {
          return visitDType(to, []<class To>(To) -> void (*)(Buffers) { return cast<To, From>; });
        });
        ++counts[matchesCpu(op, type, {kernel, to})];
      }
    }
  }
  std::printf("%d passed, %d failed\n", counts[1], counts[0]);
  return counts[0] == 0 ? 0 : 1;
}

}  // namespace
}  // namespace opnum::cuda

int main() {
  try {
    return opnum::cuda::run();
  } catch (const std::exception& error) {
    std::puts(error.what());
    return 1;
  }
}
