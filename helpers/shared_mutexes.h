#pragma once

#include <mutex>

namespace opnum {

// The mutex that guards an object. A fork waits for it, so the child never finds it held by a
// thread that it lacks. Objects share these, so hold one briefly, and never two.
std::mutex& mutexFor(const void* object);

}  // namespace opnum
