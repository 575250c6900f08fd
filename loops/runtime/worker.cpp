#include "loops/runtime/worker.h"

#include <algorithm>
#include <utility>

#include "helpers/float_environment.h"
#include "platform/threads.h"

namespace opnum {
namespace {

using namespace std::chrono_literals;

// Waking a thread costs tens of microseconds, so a wait first spins: for a moment without a system
// call, and then for as long as no other thread wants the processor.
constexpr auto kBusySpin = 30us;

// A worker that has held up a caller by losing its processor rests for as long as that took, and
// twice as long each time that it soon happens again. That bounds the share of a program's time
// that such waits can take, and costs little where they are rare.
constexpr int kMostRestFactor = 32;
constexpr Worker::Clock::duration kLongestRest = 100ms;

void relax() {
#ifdef __x86_64__
  __builtin_ia32_pause();
#else
  asm volatile("yield");
#endif
}

// False if it is time to sleep instead.
template <class Condition>
bool spinUntil(const Condition& isMet) {
  constexpr int kLooksPerClockReading = 16;
  const Worker::Clock::time_point start = Worker::Clock::now();
  while (Worker::Clock::now() - start < kBusySpin) {
    for (int look = 0; look < kLooksPerClockReading; ++look, relax()) {
      if (isMet()) return true;
    }
  }
  const int64_t switches = switchCount();
  while (!isMet() && Worker::Clock::now() - start < Worker::kLongestSpin &&
         switchCount() == switches)
    yieldProcessor();
  return isMet();
}

}  // namespace

bool Worker::offer(const Job& job, int number) {
  isResting_ = isResting_ && Clock::now() < restsUntil_;
  if (isResting_) return false;
  job_ = &job;
  number_ = number;
  if (state_.exchange(State::kOffered) == State::kAsleep) wake();
  return true;
}

void Worker::finish(Clock::time_point offeredAt) {
  if (state_ == State::kOffered && change(State::kOffered, State::kAwake)) return;
  const auto isDone = [&] { return state_ != State::kWorking; };
  if (isDone()) return;
  const Clock::time_point start = Clock::now();
  if (spinUntil(isDone) || !change(State::kWorking, State::kAwaited)) return;
  callerWakeUp_.wait();
  const Clock::time_point now = Clock::now();
  // A shorter wait is no longer than the work that the worker has saved.
  if (!wasInterrupted_ || now - start <= start - offeredAt) return;
  restFactor_ = now - restsUntil_ < kLongestRest ? std::min(2 * restFactor_, kMostRestFactor) : 1;
  restsUntil_ = now + std::min(restFactor_ * (now - start), kLongestRest);
  isResting_ = true;
}

void Worker::serve(const std::atomic<bool>& isDismissed) {
  const StandardFloatEnvironment environment;
  int64_t switches = switchCount();
  while (!isDismissed) {
    if (!spinUntil([&] { return state_ == State::kOffered || isDismissed; })) {
      if (change(State::kAwake, State::kAsleep)) workerWakeUp_.wait();
      change(State::kAsleep, State::kAwake);
    }
    if (!change(State::kOffered, State::kWorking)) continue;
    (*job_)(number_);
    if (state_.exchange(State::kAwake) != State::kAwaited) continue;
    const int64_t before = std::exchange(switches, switchCount());
    wasInterrupted_ = switches != before;
    callerWakeUp_.post();
  }
}

}  // namespace opnum
