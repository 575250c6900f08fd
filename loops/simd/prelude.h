// What a file of per-target kernels includes before <hwy/foreach_target.h>.
#pragma once

#include <algorithm>
#include <bit>
#include <concepts>
#include <cstring>
#include <limits>

#include "helpers/rounding.h"
#include "loops/elementwise/kernel.h"
#include "loops/runtime/prefetch.h"
#include "loops/simd/targets.h"
#include "ops/catalogue/dispatch.h"
#include "ops/prelude.h"

#ifdef __clang__
#define OPNUM_INDEPENDENT_ITERATIONS _Pragma("clang loop vectorize(assume_safety)")
#else
#define OPNUM_INDEPENDENT_ITERATIONS _Pragma("GCC ivdep")
#endif
