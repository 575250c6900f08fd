#pragma once

#include <string>

#include "cli/array.h"
#include "cli/printing.h"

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

// A line for each device, and for each kind that has none a line that says why.
Table describeDevices();

}  // namespace opnum::cli
