// Calls into reference LAPACK, which is linked statically and hidden. Its BLAS is lapack_blas.cpp.
// Where there is no such archive, as for MinGW, lapack_loader.cpp loads the user's LAPACK instead.
#pragma once

#include <cmath>
#include <limits>

#include "loops/linalg/blas.h"

#ifdef OPNUM_LOADS_LAPACK
#define OPNUM_FORTRAN(name) #name
#else
#define OPNUM_FORTRAN(name) name
#endif

// Declares the routines with that name for real numbers and for complex ones, as kName<T>.
#define OPNUM_LAPACK(kName, real, complex)                                             \
  extern "C" void s##real##_(), d##real##_(), c##complex##_(), z##complex##_();        \
  template <class T>                                                                   \
  inline constexpr LapackRoutine kName =                                               \
      sizeof(RealOf<T>) == sizeof(float)                                               \
          ? (kIsComplex<T> ? OPNUM_FORTRAN(c##complex##_) : OPNUM_FORTRAN(s##real##_)) \
          : (kIsComplex<T> ? OPNUM_FORTRAN(z##complex##_) : OPNUM_FORTRAN(d##real##_));

namespace opnum {

using FortranFunction = void (*)();
#ifdef OPNUM_LOADS_LAPACK
using LapackRoutine = const char*;
#else
using LapackRoutine = FortranFunction;
#endif

OPNUM_LAPACK(kGetrf, getrf, getrf)
OPNUM_LAPACK(kGetf2, getf2, getf2)
OPNUM_LAPACK(kPotf2, potf2, potf2)
OPNUM_LAPACK(kGeqr2, geqr2, geqr2)
OPNUM_LAPACK(kUng2r, org2r, ung2r)
OPNUM_LAPACK(kPotrf, potrf, potrf)
OPNUM_LAPACK(kGeqrt, geqrt, geqrt)
OPNUM_LAPACK(kHeevd, syevd, heevd)
OPNUM_LAPACK(kGesdd, gesdd, gesdd)
OPNUM_LAPACK(kGeev, geev, geev)
#undef OPNUM_LAPACK
#undef OPNUM_FORTRAN

// Makes the routine ready for this thread to call.
FortranFunction prepareLapack(const Backend& backend, LapackRoutine routine);

inline int32_t lapackInteger(int64_t size) {
  if (size > INT32_MAX) fail(OPNUM_UNSUPPORTED, "the matrix is too large for LAPACK");
  return static_cast<int32_t>(size);
}

// Gives the routine's `info`, which is not negative. Numbers and letters are passed by value.
template <class... Arguments>
int32_t callLapack(const Backend& backend, LapackRoutine routine, Arguments... arguments) {
  const auto narrowed = []<class Value>(Value value) {
    if constexpr (std::is_same_v<Value, int64_t>) {
      return lapackInteger(value);
    } else {
      return value;
    }
  };
  const auto addressOf = []<class Value>(Value& value) -> const void* {
    if constexpr (std::is_pointer_v<Value>) {
      return value;
    } else {
      return &value;
    }
  };
  int32_t info = 0;
  const FortranFunction function = prepareLapack(backend, routine);
  [&](auto... held) {
    // Fortran expects the length of each text after the arguments. None here has more than two.
    using Typed = void (*)(decltype(addressOf(held))..., int32_t*, size_t, size_t);
    reinterpret_cast<Typed>(function)(addressOf(held)..., &info, 1, 1);
  }(narrowed(arguments)...);
  if (info < 0) fail(OPNUM_LINALG_ERROR, "LAPACK refused its argument ", -info);
  return info;
}

// What a query for the size of a workspace has left. A float may have rounded it down.
template <class T>
int64_t workspaceSize(T answer) {
  const auto size = static_cast<double>(std::real(answer));
  return static_cast<int64_t>(size * (1 + std::numeric_limits<RealOf<T>>::epsilon())) + 1;
}

}  // namespace opnum
