// What keeps a run of an untrusted graph within bounds.
#pragma once

#include <atomic>
#include <memory>

#include "ops/tensor.h"

namespace opnum {

class Limits {
 public:
  using ShouldStop = int32_t (*)(void* user);

  // A limit of 0 is the machine's memory.
  explicit Limits(int64_t maxBytes = 0, ShouldStop shouldStop = nullptr, void* user = nullptr);

  // Refuses if the run could not hold this much more.
  void checkRoom(int64_t bytes) const;

  // Counts until the result and its views have gone.
  [[nodiscard]] Tensor allocate(const Backend& backend, const Layout& layout);

  void checkCancelled() const {
    if (shouldStop_ != nullptr && shouldStop_(user_) != 0) failCancelled();
  }

 private:
  [[noreturn]] static void failCancelled();

  int64_t maxBytes_;
  ShouldStop shouldStop_;
  void* user_;
  std::shared_ptr<std::atomic<int64_t>> heldBytes_;  // made on first use
};

}  // namespace opnum
