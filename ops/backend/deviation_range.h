#pragma once

namespace opnum {

// Floats of a magnitude from `smallest` to `largest` differ by amounts whose squares neither
// overflow nor underflow, even if only in their last bit. The factor is a power of 2 that brings
// any smaller ones there, and its reciprocal any larger ones.
struct DeviationRange {
  double smallest;
  double largest;
  double factor;
};

template <class T>
inline constexpr DeviationRange kDeviationRange =
    sizeof(T) == sizeof(float) ? DeviationRange{0x1p-35, 0x1p58, 0x1p90}
                               : DeviationRange{0x1p-450, 0x1p450, 0x1p600};

}  // namespace opnum
