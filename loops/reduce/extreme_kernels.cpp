// Searches for extremes, on Highway's own vectors, since those of integers are needed too.

#include "loops/reduce/extreme_kernel.h"
#include "loops/simd/prelude.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "loops/reduce/extreme_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace opnum::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128
ExtremeKernel findKernel(DType /*dtype*/, bool /*seeksLargest*/, bool /*givesPosition*/) {
  return nullptr;
}
ColumnSearchKernel findColumnKernel(DType /*dtype*/, bool /*seeksLargest*/) { return nullptr; }
#else

template <class T, bool kSeeksLargest>
void searchColumns(const std::byte* x, int64_t rowStep, int64_t rows, int64_t columns, int64_t* z) {
  using Tag = hn::CappedTag<T, kShortestRunBytes / sizeof(T)>;
  using PlaceTag = hn::RebindToSigned<Tag>;
  constexpr int64_t kLanes = hn::MaxLanes(Tag());
  for (int64_t next = 0; next < columns; next += kLanes) {
    // The last columns step back to fit.
    const int64_t column = std::min(next, columns - kLanes);
    const auto rowAt = [&](int64_t row) {
      return reinterpret_cast<const T*>(x + (row * rowStep)) + column;
    };
    auto best = hn::LoadU(Tag(), rowAt(0));
    auto place = hn::Zero(PlaceTag());
    auto current = place;
    for (int64_t row = 1; row < rows; ++row) {
      const auto value = hn::LoadU(Tag(), rowAt(row));
      const auto wins =
          hn::AndNot(kSeeksLargest ? hn::Le(value, best) : hn::Ge(value, best), hn::Eq(best, best));
      current = hn::Add(current, hn::Set(PlaceTag(), 1));
      best = hn::IfThenElse(wins, value, best);
      place = hn::IfThenElse(hn::RebindMask(PlaceTag(), wins), current, place);
    }
    if constexpr (sizeof(T) == sizeof(int64_t)) {
      hn::StoreU(place, PlaceTag(), z + column);
    } else {
      const hn::Half<PlaceTag> half;
      const hn::Repartition<int64_t, PlaceTag> wide;
      hn::StoreU(hn::PromoteTo(wide, hn::LowerHalf(half, place)), wide, z + column);
      hn::StoreU(hn::PromoteTo(wide, hn::UpperHalf(half, place)), wide, z + column + (kLanes / 2));
    }
  }
}

ColumnSearchKernel findColumnKernel(DType dtype, bool seeksLargest) {
  if (dtype == DType::FLOAT32)
    return seeksLargest ? searchColumns<float, true> : searchColumns<float, false>;
  return seeksLargest ? searchColumns<double, true> : searchColumns<double, false>;
}

template <class Stored, bool kSeeksLargest>
struct Search {
  static constexpr bool kIsBool = std::is_same_v<Stored, Bool>;
  using T = std::conditional_t<kIsBool, uint8_t, Stored>;
  using Tag = hn::ScalableTag<T>;
  using V = hn::Vec<Tag>;
  static constexpr bool kIsFloat = std::is_floating_point_v<T>;
  static constexpr int64_t kLanes = hn::MaxLanes(Tag());
  static constexpr int64_t kBlock = 4096 / sizeof(T);

  static HWY_INLINE V load(const T* from) {
    const V x = hn::LoadU(Tag(), from);
    if constexpr (kIsBool) return hn::Min(x, hn::Set(Tag(), 1));
    return x;
  }

  static HWY_INLINE V better(V a, V b) { return kSeeksLargest ? hn::Max(a, b) : hn::Min(a, b); }

  static HWY_INLINE T bestLane(V lanes) {
    if constexpr (sizeof(T) >= 4) {
      return hn::GetLane(kSeeksLargest ? hn::MaxOfLanes(Tag(), lanes)
                                       : hn::MinOfLanes(Tag(), lanes));
    } else {
      T all[kLanes];
      hn::StoreU(lanes, Tag(), all);
      T best = all[0];
      for (const T each : all) best = kSeeksLargest ? std::max(best, each) : std::min(best, each);
      return best;
    }
  }

  // The last vector steps back to fit, even before `x`.
  static HWY_INLINE V scan(const T* x, int64_t count, bool& hasNan) {
    V best = load(x + count - kLanes);
    V other = best;
    auto areNumbers = hn::Eq(best, best);
    int64_t i = 0;
    for (; i + (4 * kLanes) < count; i += 4 * kLanes) {
      const V a = load(x + i);
      const V b = load(x + i + kLanes);
      const V c = load(x + i + (2 * kLanes));
      const V d = load(x + i + (3 * kLanes));
      best = better(best, better(a, b));
      other = better(other, better(c, d));
      if constexpr (kIsFloat) {
        // Infinities can make this NaN too, which only costs a search.
        const V total = hn::Add(hn::Add(a, b), hn::Add(c, d));
        areNumbers = hn::And(areNumbers, hn::Eq(total, total));
      }
    }
    for (; i + kLanes < count; i += kLanes) {
      const V a = load(x + i);
      best = better(best, a);
      if constexpr (kIsFloat) areNumbers = hn::And(areNumbers, hn::Eq(a, a));
    }
    hasNan = kIsFloat && !hn::AllTrue(Tag(), areNumbers);
    return better(best, other);
  }

  // The first place in [first, end) at which the test holds, or `end`. It holds at no earlier one.
  template <class Test>
  static HWY_INLINE int64_t find(const T* x, int64_t first, int64_t end, const Test& test) {
    for (; first < end; first += kLanes) {
      const int64_t start = std::min(first, end - kLanes);
      const intptr_t lane = hn::FindFirstTrue(Tag(), test(load(x + start)));
      if (lane >= 0) return start + lane;
    }
    return end;
  }

  static HWY_NOINLINE int64_t findNan(const T* x, int64_t first, int64_t end) {
    return find(x, first, end, [](V a) HWY_ATTR { return hn::Not(hn::Eq(a, a)); });
  }

  static HWY_NOINLINE bool hasOtherZero(const T* x, int64_t length, T zero) {
    const hn::RebindToUnsigned<Tag> bits;
    const auto other = hn::BitCast(bits, hn::Set(Tag(), -zero));
    return length != find(x, 0, length, [&](V a) HWY_ATTR {
             return hn::RebindMask(Tag(), hn::Eq(hn::BitCast(bits, a), other));
           });
  }

  // The best element, and the start of the first block that has it.
  static HWY_INLINE std::pair<T, int64_t> bestOf(const T* x, int64_t length) {
    using Limits = std::numeric_limits<T>;
    constexpr T kUnbeaten = kSeeksLargest ? (kIsBool ? 1 : Limits::max()) : Limits::lowest();
    T best{};
    int64_t place = 0;
    for (int64_t first = 0; first < length; first += kBlock) {
      const int64_t end = std::min(first + kBlock, length);
      bool hasNan = false;
      const V lanes = scan(x + first, end - first, hasNan);
      if (HWY_UNLIKELY(hasNan)) {
        if (const int64_t nan = findNan(x, first, end); nan != end) return {x[nan], nan};
      }
      const V held = hn::Set(Tag(), best);
      if (first > 0 && hn::AllTrue(Tag(), hn::Eq(better(lanes, held), held))) continue;
      best = bestLane(lanes);
      place = first;
      if (!kIsFloat && best == kUnbeaten) break;
    }
    return {best, place};
  }

  template <bool kGivesPosition>
  static bool run(const ExtremeRuns& given) {
    const ExtremeRuns runs = given;
    for (int64_t i = 0; i < runs.count; ++i) {
      const T* x = reinterpret_cast<const T*>(runs.x + (i * runs.xStep));
      std::byte* z = runs.z + (i * runs.zStep);
      const auto [best, place] = bestOf(x, runs.length);
      if constexpr (kGivesPosition) {
        const V wanted = hn::Set(Tag(), best);
        const auto isWanted = [&](V a) HWY_ATTR { return hn::Eq(a, wanted); };
        // Another thread may have changed the element meanwhile.
        *reinterpret_cast<int64_t*>(z) =
            best == best ? std::min(find(x, place, runs.length, isWanted), runs.length - 1) : place;
      } else {
        if constexpr (kIsFloat) {
          if (HWY_UNLIKELY(best == 0) && hasOtherZero(x, runs.length, best)) return false;
        }
        *reinterpret_cast<T*>(z) = best;
      }
    }
    return true;
  }
};

ExtremeKernel findKernel(DType dtype, bool seeksLargest, bool givesPosition) {
  return selectByDType<rules::Real>(dtype, [&]<class T>(T) -> ExtremeKernel {
    using Largest = Search<T, true>;
    using Smallest = Search<T, false>;
    if (givesPosition)
      return seeksLargest ? Largest::template run<true> : Smallest::template run<true>;
    return seeksLargest ? Largest::template run<false> : Smallest::template run<false>;
  });
}

#endif

}  // namespace
}  // namespace opnum::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
opnum::ColumnSearchKernel opnum::columnSearchKernel(DType dtype, bool seeksLargest) {
  return OPNUM_FOR_NARROW_VECTORS(findColumnKernel)(dtype, seeksLargest);
}

opnum::ExtremeKernel opnum::extremeKernel(DType dtype, int64_t length, bool seeksLargest,
                                          bool givesPosition) {
  if (!rules::Real.computesIn(dtype)) return nullptr;
  const auto find = length * sizeOf(dtype) < 8 * kShortestRunBytes
                        ? OPNUM_FOR_NARROW_VECTORS(findKernel)
                        : OPNUM_FOR_CURRENT_TARGET(findKernel);
  return find(dtype, seeksLargest, givesPosition);
}
#endif
