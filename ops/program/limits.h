// What keeps a run of an untrusted graph within bounds.
#pragma once

#include <atomic>
#include <memory>

#include "opnum/graph.h"
#include "ops/backend/tensor.h"

namespace opnum {

// Roughly what a step takes in a program or a plan, and a view or a small array beyond its
// elements.
inline constexpr int64_t kBytesPerStep = 2048;
inline constexpr int64_t kBookkeepingBytes = 256;

class Limits {
 public:
  // Memory that counts as held while this lives.
  using Charge = std::shared_ptr<void>;

  // `availableBytes` applies if the options set no limit. If it is 0 too, the host's memory does.
  explicit Limits(const opnumRunOptions& options = {}, int64_t availableBytes = 0);

  // Refuses if the run could not hold this much more.
  void checkRoom(int64_t bytes) const;

  [[nodiscard]] Charge charge(int64_t bytes);

  // Counts until the result and its views have gone.
  [[nodiscard]] Tensor allocate(const Backend& backend, const Layout& layout);

  // Broadcasting costs no memory, and a step cannot be cancelled. So a memory limit that the caller
  // has set also bounds a step's elements. `operandBytes` is its largest input or constant.
  void checkWork(int64_t elements, int64_t operandBytes, bool isProduct) const;

  void checkCancelled() const {
    if (shouldStop_ != nullptr && shouldStop_(user_) != 0) failCancelled();
  }

 private:
  [[noreturn]] static void failCancelled();

  int64_t maxBytes_;
  bool boundsWork_;
  int32_t (*shouldStop_)(void* user);
  void* user_;
  std::shared_ptr<std::atomic<int64_t>> heldBytes_;  // made on first use
};

}  // namespace opnum
