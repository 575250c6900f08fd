#include "ops/program/limits.h"

#include <unistd.h>

#include "helpers/error.h"

namespace opnum {
namespace {

// So that a list of very many tiny arrays is counted fairly.
constexpr int64_t kBookkeepingBytes = 256;

int64_t machineBytes() {
  static const int64_t kBytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  return kBytes > 0 ? kBytes : INT64_MAX;
}

}  // namespace

Limits::Limits(int64_t maxBytes, ShouldStop shouldStop, void* user)
    : maxBytes_(maxBytes > 0 ? maxBytes : machineBytes()), shouldStop_(shouldStop), user_(user) {}

void Limits::checkRoom(int64_t bytes) const {
  const int64_t held = heldBytes_ ? heldBytes_->load(std::memory_order_relaxed) : 0;
  if (bytes > maxBytes_ - held) {
    fail(OPNUM_OUT_OF_MEMORY, "the run holds ", held, " bytes and needs ", bytes,
         " more, which passes its memory limit of ", maxBytes_);
  }
}

Tensor Limits::allocate(const Backend& backend, const Layout& layout) {
  const int64_t bytes = layout.view(nullptr).endByte;
  const int64_t counted = bytes + kBookkeepingBytes;
  checkRoom(counted);
  if (!heldBytes_) heldBytes_ = std::make_shared<std::atomic<int64_t>>(0);
  std::byte* memory = backend.allocate(bytes);
  *heldBytes_ += counted;
  return {layout,
          {memory, [release = backend.releaser(), held = heldBytes_, counted](std::byte* owned) {
             release(owned);
             *held -= counted;
           }}};
}

void Limits::failCancelled() { fail(OPNUM_CANCELLED, "the run was cancelled"); }

}  // namespace opnum
