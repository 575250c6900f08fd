// What every entry point shares.
#pragma once

#include <span>

#include "helpers/error.h"
#include "helpers/float_environment.h"
#include "loops/cpu_backend.h"
#include "opnum/NativeOps.h"
#include "ops/backend/transfer.h"
#include "ops/catalogue/call.h"

struct opnumContext {
  opnum::CpuBackend cpu;
  std::unique_ptr<opnum::Device> device;  // null for the CPU
};

namespace opnum {

inline constexpr CpuBackend kDefaultBackend{};

inline const Backend& backendOf(const opnumContext* context) {
  if (context == nullptr) return kDefaultBackend;
  return context->device ? static_cast<const Backend&>(*context->device) : context->cpu;
}

inline ArrayView readArrayOn(const opnumContext* context, const void* data,
                             const int64_t* shapeInfo, std::string_view argument) {
  const ArrayView array = readArray(data, shapeInfo, argument);
  checkPlace(backendOf(context), array, argument);
  return array;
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

template <class Work>
opnumStatus guardedAs(const char* name, const Work& work) noexcept {
  return guarded([&] { withSubject([&] { return name; }, work); });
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
