// Everything that the -inl.h files of ops/ need from outside. They have no guards and include no
// headers, so that a backend can include them inside its own namespace, once for each target:
//
//   #include "ops/prelude.h"
//   namespace mine {
//   #define OPNUM_INLINE ...   // how to declare a function that is always inlined
//   #define OPNUM_OUTLINE ...  // and one that never is
//   #include "ops/lanes/scalar-inl.h"
//   ... a wider lane type with the same vocabulary, if the backend has one ...
//   #include "ops/simd_ops-inl.h"
//   }
//
// Local lane values in those files are not const: GCC 12 leaves a const aggregate in memory, which
// made sigmoid 2.6 times slower.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "helpers/convert.h"
#include "helpers/reciprocal.h"
#include "ops/backend/deviation_range.h"
#include "ops/catalogue/parameters.h"

#define OPNUM_OP OPNUM_INLINE static
#define OPNUM_RARELY(condition) __builtin_expect(static_cast<bool>(condition), 0)

#ifdef __CUDACC__
#define OPNUM_UNROLL_10 _Pragma("unroll 10")
#else
#define OPNUM_UNROLL_10 _Pragma("GCC unroll 10")
#endif

namespace opnum {

// A lane type holds one or more values of its `Element`.
template <class V>
concept Floating = std::is_floating_point_v<typename V::Element>;
template <class V>
concept Integer = std::is_integral_v<typename V::Element>;
template <class V>
concept Real = Floating<V> || Integer<V>;
template <class V>
concept SinglePrecision = std::is_same_v<typename V::Element, float>;
template <class V>
concept DoublePrecision = std::is_same_v<typename V::Element, double>;

template <class T>
struct UnsignedOf : std::make_unsigned<T> {};
template <>
struct UnsignedOf<float> : std::type_identity<uint32_t> {};
template <>
struct UnsignedOf<double> : std::type_identity<uint64_t> {};

template <class T>
using BitsOf = typename UnsignedOf<T>::type;

template <Floating V>
struct Format {
  using Limits = std::numeric_limits<typename V::Element>;
  static constexpr int kFractionBits = Limits::digits - 1;
  static constexpr int kBias = Limits::max_exponent - 1;
  static constexpr int kSignBit = (8 * sizeof(typename V::Element)) - 1;
  static constexpr double kSmallestNormal = Limits::min();
  static constexpr double kLargest = Limits::max();
  static constexpr double kEpsilon = Limits::epsilon();
  // Adding it rounds to a whole number, which then stands in the sum's low bits.
  static constexpr double kRounder = 1.5 / kEpsilon;
};

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
inline constexpr double kPi = 0x1.921fb54442d18p+1;
inline constexpr double kLn2 = 0x1.62e42fefa39efp-1;
inline constexpr double kLog2E = 0x1.71547652b82fep+0;
inline constexpr double kLog10E = 0x1.bcb7b1526e50ep-2;
inline constexpr double kSqrtHalf = 0x1.6a09e667f3bcdp-1;

// A functor's cost, in rough picoseconds an element beyond that of moving it. It decides how soon
// threads pay.
template <int kPicoseconds>
struct Costs {
  static constexpr int kCost = kPicoseconds;
};

using Cheap = Costs<0>;
using Dividing = Costs<100>;
using Transcendental = Costs<300>;
using Composite = Costs<800>;
using Iterative = Costs<10000>;

// Of integers, it only divides x by y or takes the remainder, so a loop may invert a repeated y.
struct DividingByY : Dividing {};

}  // namespace opnum
