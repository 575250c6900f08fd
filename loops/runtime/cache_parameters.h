// What suits the caches of each kind of processor, as measured on Ice Lake and Zen 3, 4 and 5.
#pragma once

namespace opnum {

struct CacheParameters {
  // A loop over data in the outer caches gains more from hints than their instructions cost.
  bool wantsHints = false;
  // Aligning the stores pays even for a row of a few kilobytes.
  bool wantsAlignedRows = false;
  // A plain stream from main memory is fastest without any hint.
  bool followsStreamsAlone = false;
  // A vector of 512 bits takes as long as two of 256.
  bool splitsWideVectors = false;
};

[[gnu::always_inline]] inline CacheParameters cacheParameters() {
#ifdef __x86_64__
  if (__builtin_cpu_is("intel")) return {.wantsHints = true, .wantsAlignedRows = true};
  if (__builtin_cpu_is("amdfam19h")) {
    const bool isZen4 = __builtin_cpu_supports("avx512f");
    return {.wantsAlignedRows = true, .followsStreamsAlone = isZen4, .splitsWideVectors = isZen4};
  }
#endif
  return {};
}

}  // namespace opnum
