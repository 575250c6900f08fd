// What the fuzz targets share. Besides the sanitizers' findings, a broken promise ends the process.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "opnum/NativeOps.h"

namespace opnum::fuzz {

inline void require(bool holds, const char* promise) {
  if (holds) return;
  static_cast<void>(std::fprintf(stderr, "broken: %s (%s)\n", promise, opnumLastErrorMessage()));
  std::abort();
}

inline bool succeeds(opnumStatus status) {
  require(status != OPNUM_INTERNAL_ERROR, "every refusal is deliberate");
  require(status == OPNUM_OK || std::strlen(opnumLastErrorMessage()) > 0, "a refusal has a cause");
  return status == OPNUM_OK;
}

// Reads every byte that the array addresses, which the sanitizer checks.
inline opnumLayout touch(const void* data, const int64_t* shapeInfo) {
  opnumLayout layout{};
  require(opnumDescribeShapeInfo(shapeInfo, &layout) == OPNUM_OK, "a result is well formed");
  if (layout.length == 0) return layout;
  const auto* bytes = static_cast<const volatile char*>(data);
  for (int64_t i = layout.firstByte; i < layout.endByte; i += 64) static_cast<void>(bytes[i] + 0);
  static_cast<void>(bytes[layout.endByte - 1] + 0);
  return layout;
}

}  // namespace opnum::fuzz
