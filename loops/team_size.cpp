#include "loops/team_size.h"

#include <omp.h>
#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

namespace opnum {
namespace {

constexpr int kCallsBetweenAttempts = 4096;

thread_local int keptTeam = 1;
thread_local int callsUntilAttempt = 0;

// Each thread starts the next, so that all are alive at once.
struct Trial {
  int threadsLeft;
  pid_t thread = 0;

  static void* run(void* argument) {
    auto* trial = static_cast<Trial*>(argument);
    trial->thread = gettid();
    return canStart(trial->threadsLeft) ? argument : nullptr;
  }

  static bool canStart(int count) {
    if (count == 0) return true;
    Trial trial{count - 1};
    pthread_t handle{};
    if (pthread_create(&handle, nullptr, run, &trial) != 0) return false;
    void* result = nullptr;
    pthread_join(handle, &result);
    // A thread counts against the limits for a moment after it is joined.
    for (int wait = 0; wait < 1000 && tgkill(getpid(), trial.thread, 0) == 0; ++wait) sched_yield();
    return result != nullptr;
  }
};

}  // namespace

int chooseTeamSize(int wanted, int most) {
  if (wanted > keptTeam) {
    if (callsUntilAttempt > 0) {
      --callsUntilAttempt;
    } else if (Trial::canStart(wanted - keptTeam)) {
      keptTeam = wanted;
    } else {
      callsUntilAttempt = kCallsBetweenAttempts;
    }
  }
  return keptTeam = std::min(keptTeam, most);
}

void releaseTeam() {
  omp_pause_resource_all(omp_pause_soft);
  keptTeam = 1;
}

}  // namespace opnum
