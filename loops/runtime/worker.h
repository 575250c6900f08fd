// How a caller hands work to one thread of the team.
#pragma once

#include <semaphore.h>

#include <atomic>
#include <chrono>
#include <cstdint>

#include "helpers/function_ref.h"

namespace opnum {

// std::counting_semaphore spins before it sleeps, and loses wake-ups in GCC 12.
class Semaphore {
 public:
  Semaphore() noexcept { sem_init(&count_, 0, 0); }

  void post() { sem_post(&count_); }
  void wait() {
    // It fails only if a signal interrupts it.
    while (sem_wait(&count_) != 0) {
    }
  }

 private:
  sem_t count_{};
};

// Takes the thread's number among those that share the job.
using Job = FunctionRef<int>;

// A caller hires a worker, offers it a job, does the job itself too, and then finishes. It waits
// only for a worker that has begun, so one that gets no processor costs it nothing.
class alignas(128) Worker {
 public:
  using Clock = std::chrono::steady_clock;

  // How long it waits for the next job before it sleeps.
  static constexpr std::chrono::milliseconds kLongestSpin{2};

  // For callers, in this order. An offer is declined while the worker rests.
  [[nodiscard]] bool tryHire() { return !isHired_.exchange(true, std::memory_order_acquire); }
  [[nodiscard]] bool offer(const Job& job, int number);
  void finish(Clock::time_point offeredAt);
  void release() { isHired_.store(false, std::memory_order_release); }

  [[nodiscard]] bool isAsleep() const {
    return state_.load(std::memory_order_relaxed) == State::kAsleep;
  }

  // For the worker's thread. After setting the flag, call wake().
  void serve(const std::atomic<bool>& isDismissed);
  void wake() { workerWakeUp_.post(); }

 private:
  enum class State : uint8_t { kAwake, kAsleep, kOffered, kWorking, kAwaited };

  bool change(State from, State to) { return state_.compare_exchange_strong(from, to); }

  std::atomic<State> state_ = State::kAwake;
  std::atomic<bool> isHired_ = false;

  // These belong to the caller that has hired it.
  const Job* job_ = nullptr;
  int number_ = 0;
  bool isResting_ = false;
  int restFactor_ = 1;
  Clock::time_point restsUntil_;
  bool wasInterrupted_ = false;  // the worker sets it before it wakes that caller

  Semaphore workerWakeUp_;
  Semaphore callerWakeUp_;
};

}  // namespace opnum
