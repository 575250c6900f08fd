#pragma once

#include <algorithm>
#include <vector>

#include "graph/runtime/run_context.h"
#include "helpers/shared_mutexes.h"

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

// Keeps workspaces between runs, since fresh pages would cost more than many a run does. A device's
// goes back only to the same context, whose stream orders its uses.
class WorkspacePool {
 public:
  Workspace take(const Backend& backend) {
    const std::scoped_lock lock(mutexFor(this));
    const auto found =
        std::ranges::find(idle_.rbegin(), idle_.rend(), ownerOf(backend), &Idle::owner);
    if (found == idle_.rend()) return {};
    Workspace workspace = std::move(found->workspace);
    idle_.erase(std::next(found).base());
    idleBytes_ -= workspace.capacity();
    return workspace;
  }

  void giveBack(const Backend& backend, Workspace workspace) {
    if (workspace.capacity() > kMostIdleBytes) return;
    const std::scoped_lock lock(mutexFor(this));
    try {
      idle_.push_back({ownerOf(backend), std::move(workspace)});
    } catch (const std::bad_alloc&) {
      return;  // The run has succeeded all the same.
    }
    idleBytes_ += idle_.back().workspace.capacity();
    for (; idleBytes_ > kMostIdleBytes || idle_.size() > kMostIdle; idle_.erase(idle_.begin()))
      idleBytes_ -= idle_.front().workspace.capacity();
  }

 private:
  static constexpr int64_t kMostIdleBytes = int64_t{1} << 30;
  static constexpr size_t kMostIdle = 1024;

  struct Idle {
    int32_t owner;
    Workspace workspace;
  };

  static int32_t ownerOf(const Backend& backend) {
    return backend.device() != nullptr ? backend.routineCode() : 0;
  }

  std::vector<Idle> idle_;
  int64_t idleBytes_ = 0;
};

}  // namespace opnum
