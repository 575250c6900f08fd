#include "platform/threads.h"

#include "platform/windows/system.h"

namespace opnum {
namespace {

constinit thread_local int64_t switches = 0;

}  // namespace

void onFork(void (* /*before*/)(), void (* /*inParent*/)(), void (* /*inChild*/)()) noexcept {}

int64_t threadId() noexcept { return GetCurrentThreadId(); }

// Only memory limits the threads here, and a joined one has given its stack back.
void waitUntilGone(int64_t /*thread*/) noexcept {}

void yieldProcessor() noexcept { switches += SwitchToThread() ? 1 : 0; }

int64_t switchCount() noexcept { return switches; }

}  // namespace opnum
