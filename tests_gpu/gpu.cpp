#include "tests_gpu/gpu.h"

#include <iostream>

namespace opnum::test {
namespace {

void require(opnumStatus status) {
  if (status != OPNUM_OK) throw std::runtime_error(opnumLastErrorMessage());
}

int32_t chosenType = 0;

}  // namespace

int32_t gpuType() { return chosenType; }

std::string gpuTitle(int32_t index) {
  return (gpuType() == OPNUM_DEVICE_CUDA ? "CUDA device " : "OpenCL device ") +
         std::to_string(index);
}

opnumContext* gpuContext() {
  static opnumContext* const kContext = [] {
    opnumContext* context = nullptr;
    require(opnumContextCreateOnDevice(gpuType(), 0, &context));
    return context;
  }();
  return kContext;
}

// NOLINTNEXTLINE(bugprone-exception-escape): where there is a copy, the context exists already
Gpu::~Gpu() {
  for (const auto& [buffer, copy] : copies_) opnumFree(gpuContext(), copy);
}

std::byte* Gpu::send(Buffer& buffer) {
  std::byte*& copy = copies_[&buffer];
  if (copy != nullptr) return copy;
  const ShapeInfo bytes = shapeInfoOf({std::ssize(buffer)}, OPNUM_UINT8);
  void* memory = nullptr;
  require(opnumAllocate(context(), std::ssize(buffer), &memory));
  copy = static_cast<std::byte*>(memory);
  require(opnumCopy(nullptr, buffer.data(), bytes.data(), context(), copy, bytes.data()));
  return copy;
}

void Gpu::fetch(Buffer& buffer) {
  const ShapeInfo bytes = shapeInfoOf({std::ssize(buffer)}, OPNUM_UINT8);
  require(opnumCopy(context(), copies_.at(&buffer), bytes.data(), nullptr, buffer.data(),
                    bytes.data()));
}

testing::AssertionResult matchesCpu(const std::vector<TestArray>& written,
                                    const std::function<opnumStatus(Device&)>& work) {
  Gpu gpu;
  Device cpu;
  if (work(gpu) != OPNUM_OK)
    return testing::AssertionFailure() << "on the GPU: " << opnumLastErrorMessage();
  if (work(cpu) != OPNUM_OK)
    return testing::AssertionFailure() << "on the CPU: " << opnumLastErrorMessage();
  for (const TestArray& array : written) {
    const Buffer fromCpu = array.snapshot();
    gpu.fetch(array.buffer());
    if (array.buffer() == fromCpu) continue;
    // NaN payloads may differ.
    if (!array.changedOnlyItself(fromCpu))
      return testing::AssertionFailure() << "it wrote outside the array";
    const std::vector<Number> got = array.values();
    array.buffer() = fromCpu;
    const std::vector<Number> want = array.values();
    for (size_t i = 0; i < got.size(); ++i) {
      if (!areIdentical({&got[i], 1}, {&want[i], 1}))
        return testing::AssertionFailure()
               << "element " << i << " is " << toString(got[i]) << ", not " << toString(want[i]);
    }
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult callMatchesCpu(const char* name, const std::vector<TestArray>& inputs,
                                        const TestArray& z, const CallOptions& options) {
  opnumOpInfo op{};
  require(opnumFindOpByName(name, &op));
  testing::AssertionResult result = matchesCpu({z}, [&](Device& device) {
    std::vector<opnumOperand> operands;
    operands.reserve(inputs.size());
    for (const TestArray& input : inputs) operands.push_back({ARRAY_ON(device, input), 0});
    opnumRandomState state{12345, 678};
    const opnumCall call{op.family,
                         op.number,
                         options.flags,
                         static_cast<int32_t>(operands.size()),
                         operands.data(),
                         options.dims.data(),
                         options.parameters.data(),
                         static_cast<int32_t>(options.dims.size()),
                         OPNUM_FLOAT64,
                         static_cast<int32_t>(options.parameters.size()),
                         &state,
                         0};
    return opnumExec(device.context(), &call, ARRAY_ON(device, z));
  });
  return result << "; " << name << " to " << z.type().name << " from "
                << testing::PrintToString((inputs.empty() ? z : inputs[0]).shape());
}

TestArray filled(TestArray array, std::mt19937_64& random, double low, double high) {
  std::uniform_real_distribution<double> uniform(low, high);
  std::vector<Number> values(array.length());
  for (Number& value : values)
    value = Number(uniform(random), array.type().kind == 'c' ? uniform(random) : 0);
  array.set(values);
  return array;
}

}  // namespace opnum::test

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  if (argc != 2) {
    std::cerr << "usage: " << argv[0] << " cuda|opencl [--gtest_...]\n";
    return 2;
  }
  int32_t index = 0;
  opnumDeviceInfo info{};
  if (opnumParseDevice(argv[1], &opnum::test::chosenType, &index) != OPNUM_OK ||
      opnumDescribeDevice(opnum::test::gpuType(), 0, &info) != OPNUM_OK) {
    std::cerr << opnumLastErrorMessage() << '\n';
    return 1;
  }
  std::cout << "The tests run on " << info.name << ".\n";
  return RUN_ALL_TESTS();
}
