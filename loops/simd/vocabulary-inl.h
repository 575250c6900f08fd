// Defines the lane vocabulary for the target being compiled, and then the functors over it. Include
// it inside namespace opnum::HWY_NAMESPACE.

namespace hn = hwy::HWY_NAMESPACE;

#undef OPNUM_INLINE
#undef OPNUM_INLINE_LAMBDA
#undef OPNUM_OUTLINE
#undef OPNUM_HAS_VECTORS
#define OPNUM_INLINE inline __attribute__((always_inline)) HWY_ATTR
#define OPNUM_INLINE_LAMBDA __attribute__((always_inline)) HWY_ATTR
#define OPNUM_OUTLINE __attribute__((noinline)) HWY_ATTR

// The baseline has no fused multiply-add to build on, so it runs the scalar vocabulary.
#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128
#define OPNUM_HAS_VECTORS 0
#else
#define OPNUM_HAS_VECTORS 1
#endif

#include "ops/lanes/scalar-inl.h"

#if OPNUM_HAS_VECTORS
#include "loops/simd/lanes-inl.h"

template <class T>
using OneVector = Lanes<T, 0>;
template <class T>
using TwoVectors = Lanes<T, 0, 1>;
// As many as keep the adders busy, but no more than a granule.
template <class T>
using ManyVectors = std::conditional_t<(4 * OneVector<T>::kCount <= kMaxGranule),
                                       Lanes<T, 0, 1, 2, 3>, TwoVectors<T>>;
#else
template <class T>
using OneVector = Scalar<T>;
template <class T>
using TwoVectors = Scalar<T>;
template <class T>
using ManyVectors = Scalar<T>;
#endif

#include "ops/simd_ops-inl.h"
