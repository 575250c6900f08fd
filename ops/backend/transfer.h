// Moving arrays between the host and devices.
#pragma once

#include "ops/backend/device.h"
#include "ops/backend/tensor.h"

namespace opnum {

// Refuses an array that a device cannot reach. The CPU takes any pointer on trust.
inline void checkPlace(const Backend& backend, const ArrayView& array, std::string_view argument) {
  if (backend.device() != nullptr && array.length != 0)
    backend.device()->checkHolds(array, argument);
}

// As `assign`, with each array in its own backend's memory.
void transfer(const Backend& from, const ArrayView& x, const Backend& to, const ArrayView& z);

// The first element, for the host to read.
Value readElement(const Backend& backend, const ArrayView& array);

inline bool isTrue(const Backend& backend, const ArrayView& array) {
  return readElement(backend, array).as<Bool>().byte != 0;
}

// Fills `memory` with the bytes that a host's array addresses, and gives the same view of it.
Tensor uploadInto(const Device& device, std::shared_ptr<std::byte> memory, const ArrayView& array);

}  // namespace opnum
