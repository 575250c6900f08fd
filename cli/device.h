#pragma once

#include <vector>

#include "cli/array.h"

namespace opnum::cli {

// Where a command computes.
class Device {
 public:
  explicit Device(const std::string& name);

  // Null for the CPU.
  [[nodiscard]] const Context& context() const { return context_; }

  // The host's array itself, or a copy on the device.
  [[nodiscard]] Array send(const Array& array) const;

 private:
  Context context_;
};

// A line for each CUDA device, or one that says why there is none.
std::vector<std::vector<std::string>> describeCudaDevices();

}  // namespace opnum::cli
