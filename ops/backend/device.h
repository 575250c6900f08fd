// A backend whose memory the host cannot touch. It queues its work on a stream, in the order of the
// calls, and its memory is allocated and released in that order too.
#pragma once

#include <string_view>

#include "ops/backend/backend.h"

namespace opnum {

class Device : public Backend {
 public:
  virtual ~Device() = default;

  [[nodiscard]] virtual int32_t index() const = 0;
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
  explicit Device(const Backend& host) : Backend(host, this) {}
};

}  // namespace opnum
