// What every entry point shares.
#pragma once

#include <span>

#include "helpers/error.h"
#include "helpers/float_environment.h"
#include "loops/cpu_backend.h"
#include "opnum/NativeOps.h"
#include "ops/call.h"

struct opnumContext {
  opnum::CpuBackend cpu;
};

namespace opnum {

inline constexpr CpuBackend kDefaultBackend{};

inline const Backend& backendOf(const opnumContext* context) {
  return context != nullptr ? context->cpu : kDefaultBackend;
}

// Call it while handling an exception. It keeps the message for this thread.
opnumStatus recordCurrentException() noexcept;

template <class Work>
opnumStatus guarded(const Work& work) noexcept {
  try {
    const StandardFloatEnvironment environment;
    work();
    return OPNUM_OK;
  } catch (...) {
    return recordCurrentException();
  }
}

template <class T>
T* nonNull(T* pointer, std::string_view argument) {
  if (pointer == nullptr) fail(OPNUM_INVALID_ARGUMENT, argument, " is null");
  return pointer;
}

template <class T>
std::span<T> listOf(T* items, int64_t count, std::string_view argument) {
  if (count < 0) fail(OPNUM_INVALID_ARGUMENT, "the length of ", argument, " is negative: ", count);
  return {count > 0 ? nonNull(items, argument) : nullptr, static_cast<size_t>(count)};
}

inline size_t checkedIndex(int64_t index, size_t count, std::string_view what) {
  if (index < 0 || static_cast<size_t>(index) >= count) {
    fail(OPNUM_OUT_OF_RANGE, "there is no ", what, " ", index, ": there are ", count);
  }
  return static_cast<size_t>(index);
}

}  // namespace opnum
