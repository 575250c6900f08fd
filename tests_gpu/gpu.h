// The device under test: number 0 of the kind that the command line names.
#pragma once

#include <functional>
#include <map>

#include "tests_cpu/support/elementwise_cases.h"
#include "tests_cpu/support/settings.h"

namespace opnum::test {

int32_t gpuType();

// As in "CUDA device 0".
std::string gpuTitle(int32_t index = 0);

// One for all the tests.
opnumContext* gpuContext();

// It keeps its copies of the buffers until it goes.
class Gpu : public Device {
 public:
  Gpu() = default;
  ~Gpu() override;
  Gpu(const Gpu&) = delete;
  Gpu& operator=(const Gpu&) = delete;

  [[nodiscard]] opnumContext* context() const override { return gpuContext(); }
  std::byte* send(Buffer& buffer) override;
  void fetch(Buffer& buffer) override;

 private:
  std::map<const Buffer*, std::byte*> copies_;
};

// Runs `work` on the GPU and then on the CPU, from the same contents. It must leave the same values
// in the arrays that it writes, and nothing else changed in their buffers.
testing::AssertionResult matchesCpu(const std::vector<TestArray>& written,
                                    const std::function<opnumStatus(Device&)>& work);

struct CallOptions {
  std::vector<int32_t> dims = {};
  std::vector<double> parameters = {};
  int32_t flags = OPNUM_PROMOTE;
};

// The same for an op of the catalogue.
testing::AssertionResult callMatchesCpu(const char* name, const std::vector<TestArray>& inputs,
                                        const TestArray& z, const CallOptions& options = {});

// Numbers from `low` to `high`, rounded to the type.
TestArray filled(TestArray array, std::mt19937_64& random, double low, double high);

}  // namespace opnum::test

// The two arguments that stand for a TestArray in a call on that device.
#define ARRAY_ON(device, array) (array).dataOn(device), (array).shapeInfo()
