// A device is known by its context. The CPU's is null.
#pragma once

#include <vector>

#include "bindings/python/src/array.h"

namespace opnum::python {

// From "cpu", "opencl", "cuda:1" or the like. None is the CPU.
opnumContext* contextNamed(nb::handle device);

// CUDA's works on the legacy default stream, as PyTorch and CuPy do.
opnumContext* contextOn(int32_t type, int32_t index);

nb::str deviceName(const opnumContext* context);

// DLPack's type and number.
std::pair<int32_t, int32_t> deviceCodes(const opnumContext* context);

// Refuses an array that is elsewhere. No call moves an array unless it is asked to.
void requireOn(const opnumContext* context, const Array& array);

// The arrays of one call. Numbers and lists go to the device of the others.
class Operands {
 public:
  void read(nb::handle object);
  void add(Array array) { arrays_.push_back(std::move(array)); }

  // Call it once, after the last has been added.
  std::vector<Array> gather();
  [[nodiscard]] opnumContext* context() const { return context_; }

 private:
  std::vector<Array> arrays_;
  std::vector<size_t> plain_;
  opnumContext* context_ = nullptr;
};

void defineDevices(nb::module_& module);

}  // namespace opnum::python
