#include "ops/program/limits.h"

#include <algorithm>
#include <cmath>

#include "helpers/error.h"
#include "platform/resources.h"

namespace opnum {

Limits::Limits(const opnumRunOptions& options, int64_t availableBytes)
    : maxBytes_(options.maxBytes > 0 ? options.maxBytes : availableBytes),
      boundsWork_(options.maxBytes > 0),
      shouldStop_(options.shouldStop),
      user_(options.user) {
  if (maxBytes_ == 0) maxBytes_ = usableMemoryBytes();
}

void Limits::checkRoom(int64_t bytes) const {
  const int64_t held = heldBytes_ ? heldBytes_->load(std::memory_order_relaxed) : 0;
  if (bytes > maxBytes_ - held) {
    fail(OPNUM_OUT_OF_MEMORY, "the run holds ", held, " bytes and needs ", bytes,
         " more, which passes its memory limit of ", maxBytes_);
  }
}

Limits::Charge Limits::charge(int64_t bytes) {
  checkRoom(bytes);
  if (!heldBytes_) heldBytes_ = std::make_shared<std::atomic<int64_t>>(0);
  *heldBytes_ += bytes;
  return {nullptr, [held = heldBytes_, bytes](void* /*nothing*/) { *held -= bytes; }};
}

Tensor Limits::allocate(const Backend& backend, const Layout& layout) {
  const int64_t bytes = layout.view(nullptr).endByte;
  Charge counted = charge(bytes + kBookkeepingBytes);
  return {layout,
          {backend.allocate(bytes), [release = backend.releaser(), counted = std::move(counted)](
                                        std::byte* owned) { release(owned); }}};
}

void Limits::checkWork(int64_t elements, int64_t operandBytes, bool isProduct) const {
  constexpr double kElementsPerByte = 64;
  if (!boundsWork_) return;
  const auto bytes = static_cast<double>(std::max(maxBytes_, operandBytes));
  const double most = bytes * std::max(kElementsPerByte, isProduct ? std::sqrt(bytes) : 0);
  if (static_cast<double>(elements) > most) {
    fail(OPNUM_OUT_OF_MEMORY, "a step would cover ", elements,
         " elements, which passes the work limit of ", static_cast<int64_t>(most),
         " that follows from the memory limit");
  }
}

void Limits::failCancelled() { fail(OPNUM_CANCELLED, "the run was cancelled"); }

}  // namespace opnum
