#pragma once

#include <mutex>
#include <vector>

#include "graph/run_context.h"

namespace opnum {

// The memory for a plan's intermediate values. It only grows.
class Workspace {
 public:
  std::byte* reserve(RunContext& context, int64_t bytes) {
    context.limits.checkRoom(bytes);
    if (bytes > capacity_ || !memory_) {
      memory_ = nullptr;
      capacity_ = 0;
      memory_ = {context.backend.allocate(bytes), context.backend.releaser()};
      capacity_ = bytes;
    }
    return memory_.get();
  }

  [[nodiscard]] int64_t capacity() const { return memory_ ? capacity_ : 0; }

 private:
  std::unique_ptr<std::byte, Backend::Release> memory_{nullptr, nullptr};
  int64_t capacity_ = 0;
};

// Keeps workspaces between runs, since fresh pages would cost more than many a run does.
class WorkspacePool {
 public:
  Workspace take() {
    const std::scoped_lock lock(mutex_);
    if (idle_.empty()) return {};
    Workspace workspace = std::move(idle_.back());
    idle_.pop_back();
    idleBytes_ -= workspace.capacity();
    return workspace;
  }

  void giveBack(Workspace workspace) {
    const std::scoped_lock lock(mutex_);
    if (idleBytes_ + workspace.capacity() > kMostIdleBytes) return;
    idle_.push_back(std::move(workspace));
    idleBytes_ += idle_.back().capacity();
  }

 private:
  static constexpr int64_t kMostIdleBytes = int64_t{1} << 30;

  std::mutex mutex_;
  std::vector<Workspace> idle_;
  int64_t idleBytes_ = 0;
};

}  // namespace opnum
