// A backend whose memory the host cannot touch. It queues its work on a stream, in the order of the
// calls, and its memory is allocated and released in that order too.
#pragma once

#include <algorithm>
#include <string_view>

#include "opnum/devices.h"
#include "ops/backend/backend.h"

namespace opnum {

struct DeviceKind {
  opnumDeviceType type;
  const char* name;        // as in "cuda:1"
  std::string_view title;  // in messages
};

inline constexpr std::array kDeviceKinds = {DeviceKind{OPNUM_DEVICE_CUDA, "cuda", "CUDA"},
                                            DeviceKind{OPNUM_DEVICE_OPENCL, "opencl", "OpenCL"}};

inline const DeviceKind& kindOf(opnumDeviceType type) {
  return *std::ranges::find(kDeviceKinds, type, &DeviceKind::type);
}

class Device : public Backend {
 public:
  virtual ~Device() = default;

  [[nodiscard]] opnumDeviceType type() const { return type_; }
  [[nodiscard]] int32_t index() const { return index_; }
  [[nodiscard]] bool sharesMemoryWith(const Device& other) const {
    return type_ == other.type_ && index_ == other.index_;
  }

  [[nodiscard]] virtual void* stream() const = 0;
  [[nodiscard]] virtual int64_t memoryBytes() const = 0;

  // Refuses an array that is not in this device's memory.
  virtual void checkHolds(const ArrayView& array, std::string_view argument) const = 0;

  // For any stream of this device to use. Releasing it waits for them all.
  [[nodiscard]] virtual std::byte* allocateShared(int64_t bytes) const = 0;

  // All three return once the stream has done its work.
  virtual void upload(std::byte* to, const std::byte* from, int64_t bytes) const = 0;
  virtual void download(std::byte* to, const std::byte* from, int64_t bytes) const = 0;
  virtual void synchronize() const = 0;

  // Waits for every stream of the device, those of other libraries too.
  virtual void synchronizeAllStreams() const = 0;

  // What `later` is given from now on waits for what `earlier` has been given so far.
  virtual void orderStreams(void* earlier, void* later) const = 0;

 protected:
  Device(const Backend& host, opnumDeviceType type, int32_t index)
      : Backend(host, this), type_(type), index_(index) {}

 private:
  opnumDeviceType type_;
  int32_t index_;
};

}  // namespace opnum
