// Values that are made on first use and last as long as the process.
//
// A local static would do that with two risks. Its destructor runs at exit, while the host's other
// threads may still be calling. And a child that is forked while another thread makes it waits for
// that thread for ever. Here nobody waits: threads that come together each make one, and one wins.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <type_traits>

namespace opnum {

// There is one for each lambda in the source.
template <class Make>
auto& lastingObject(const Make& make) {
  using T = std::invoke_result_t<Make>;
  static constinit std::atomic<T*> slot = nullptr;
  T* known = slot.load(std::memory_order_acquire);
  if (known != nullptr) return *known;
  // NOLINTNEXTLINE(modernize-make-unique): T need not be movable
  std::unique_ptr<T> made(new T(make()));
  return slot.compare_exchange_strong(known, made.get()) ? *made.release() : *known;
}

// The same for a number, without allocating.
template <class Make>
int64_t lastingNumber(const Make& make) {
  constexpr int64_t kUnknown = INT64_MIN;
  static constinit std::atomic<int64_t> slot = kUnknown;
  if (slot.load(std::memory_order_relaxed) == kUnknown)
    slot.store(make(), std::memory_order_relaxed);
  return slot.load(std::memory_order_relaxed);
}

}  // namespace opnum
