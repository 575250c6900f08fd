// The two searches have a loop for the host, and are made of whole ops on a device.

#include "ops/selection/searching.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <vector>

#include "helpers/rounding.h"
#include "ops/backend/key_order.h"
#include "ops/backend/transfer.h"
#include "ops/catalogue/call_types.h"
#include "ops/planners/elementwise.h"

namespace opnum {
namespace {

// Calls work(first, end) on parts of [0, length), with threads if there are several parts.
template <class Work>
void inBlocks(const Backend& host, int64_t length, int64_t block, const Work& work) {
  const int64_t count = divideUp(length, block);
  host.forEachBlock(count, static_cast<int>(std::clamp<int64_t>(count / 2, 1, host.workerLimit())),
                    [&](const Backend& /*alone*/, int64_t index, int /*worker*/) {
                      work(index * block, std::min(length, (index + 1) * block));
                    });
}

// For each set of eight flags, the places of those that are set, one in each byte.
constexpr auto kPlacesOfFlags = [] {
  std::array<std::array<uint8_t, 9>, 256> table{};  // the last byte counts them
  for (size_t bits = 0; bits < table.size(); ++bits) {
    for (uint8_t place = 0; place < 8; ++place) {
      if (((bits >> place) & 1) != 0) table[bits][table[bits][8]++] = place;
    }
  }
  return table;
}();

// Bit i tells whether byte i is not 0.
uint64_t bitsOfFlags(const uint8_t* flags) {
  constexpr uint64_t kLowBits = 0x7F7F7F7F7F7F7F7F;
  uint64_t word = 0;
  std::memcpy(&word, flags, sizeof(word));
  return ((((word & kLowBits) + kLowBits) | word) & ~kLowBits) * 0x0002040810204081 >> 56;
}

// `allocate(count)` gives the array for the list.
template <class Allocate>
auto listFlagsOnHost(const Eager& eager, const uint8_t* flags, int64_t length,
                     const Allocate& allocate) {
  constexpr int64_t kBlock = 1 << 15;
  std::vector<int64_t> starts(divideUp(length, kBlock) + 1);
  inBlocks(eager.backend, length, kBlock, [&](int64_t first, int64_t end) {
    uint16_t count = 0;
    for (int64_t i = first; i < end; ++i) count += flags[i] != 0 ? 1 : 0;
    starts[(first / kBlock) + 1] = count;
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  auto positions = allocate(starts.back());
  auto* listed = reinterpret_cast<int64_t*>(positions.view().data);
  inBlocks(eager.backend, length, kBlock, [&](int64_t first, int64_t end) {
    int64_t* next = listed + starts[first / kBlock];
    int64_t* const last = listed + starts[(first / kBlock) + 1];
    // Each position is written, and kept only if its flag is set: a branch would be mispredicted.
    int64_t i = first;
    for (; i + 8 <= end && last - next >= 8; i += 8) {
      const auto& places = kPlacesOfFlags[bitsOfFlags(flags + i)];
      if (places[8] == 0) continue;
      for (int j = 0; j < 8; ++j) next[j] = i + places[j];
      next += places[8];
    }
    for (; i < end && next != last; ++i) {
      *next = i;
      next += flags[i] != 0 ? 1 : 0;
    }
    // Nothing, unless another thread has cleared a flag meanwhile.
    std::fill(next, last, first);
  });
  return positions;
}

Tensor listFlagsOnDevice(const Eager& eager, const Tensor& flags) {
  const Tensor total = eager.apply("count_nonzero", {flags});
  const auto count = readElement(eager.backend, total.view()).as<int64_t>();
  // The positions of cleared flags all go to one spare last element.
  const Tensor places =
      eager.apply("where", {flags, eager.apply("cumulative_sum", {flags}, {1}), total});
  const Tensor positions = eager.blank(DType::INT64, count + 1);
  eager.scatter(eager.counting(lengthOf(flags)), places, positions.view());
  return partOf(positions, 0, count);
}

// Several searches go in step and without branches, so that their cache misses overlap.
template <class Bits>
void searchOnHost(const Backend& host, const ArrayView& sorted, const ArrayView& values,
                  bool isRight, int64_t* z) {
  constexpr int64_t kTogether = 8;
  const KeyOrder<Bits> order(sorted.dtype, false);
  const auto keyAt = [&](const ArrayView& vector, int64_t i) {
    return order.template encode<true>(
        reinterpret_cast<const Bits*>(vector.data)[i * vector.strides[0]]);
  };
  // With many values to search for, it pays to encode each sorted element only once.
  std::vector<Bits> sortedKeys(values.length >= sorted.length / 4 ? sorted.length : 0);
  for (size_t i = 0; i < sortedKeys.size(); ++i)
    sortedKeys[i] = keyAt(sorted, static_cast<int64_t>(i));
  const auto sortedKeyAt = [&](int64_t i) {
    return sortedKeys.empty() ? keyAt(sorted, i) : sortedKeys[i];
  };
  inBlocks(host, values.length, 1024, [&](int64_t first, int64_t end) {
    for (; first < end; first += kTogether) {
      std::array<Bits, kTogether> keys;
      std::array<int64_t, kTogether> places{};
      for (int64_t i = 0; i < kTogether; ++i) keys[i] = keyAt(values, std::min(first + i, end - 1));
      for (int64_t left = sorted.length; left > 0; left /= 2) {
        const int64_t step = (left + 1) / 2;
#pragma GCC unroll 8
        for (int64_t i = 0; i < kTogether; ++i) {
          const Bits key = sortedKeyAt(places[i] + step - 1);
          places[i] += step & -int64_t{isRight ? key <= keys[i] : key < keys[i]};
        }
      }
      std::copy_n(places.begin(), std::min(kTogether, end - first), z + first);
    }
  });
}

Tensor searchOnDevice(const Eager& eager, const Tensor& sorted, const Tensor& values,
                      bool isRight) {
  const auto isBefore = [&](const Tensor& a, const Tensor& b) {
    const Tensor onlyLastIsNan =
        eager.apply("less", {eager.apply("isnan", {a}), eager.apply("isnan", {b})});
    return eager.apply("logical_or", {eager.apply("less", {a, b}), onlyLastIsNan});
  };
  Tensor places = eager.blank(DType::INT64, lengthOf(values));
  fill(eager.backend, places.view(), Value(0.0));
  for (int64_t left = lengthOf(sorted); left > 0; left /= 2) {
    const int64_t step = (left + 1) / 2;
    const Tensor keys = eager.gather(sorted, eager.apply("add", {places, eager.number(step - 1)}));
    const Tensor moved = eager.apply("add", {places, eager.number(step)});
    places = isRight ? eager.apply("where", {isBefore(values, keys), places, moved})
                     : eager.apply("where", {isBefore(keys, values), moved, places});
  }
  return places;
}

// A value whose top bit is set lies beyond one end. The others are the same in both dtypes.
OwnedArray searchAcrossSigns(const Eager& eager, const Tensor& sorted, const Tensor& values,
                             bool isRight) {
  const bool isUnsigned = sorted.view().dtype == DType::UINT64;
  OwnedArray z = searchSorted(
      eager, sorted, eager.cast(values, isUnsigned ? DType::UINT64 : DType::INT64), isRight);
  const Tensor isBeyond = eager.apply("less", {eager.cast(values, DType::INT64), eager.number(0)});
  const Tensor end = eager.number(isUnsigned ? 0 : lengthOf(sorted));
  assign(eager.backend, eager.apply("where", {isBeyond, end, Tensor(z.view())}).view(), z.view());
  return z;
}

// Which slice each one of the result comes from.
Tensor originsOfRepeats(const Eager& eager, const Tensor& counts) {
  const auto valueOf = [&](std::string_view op, const Tensor& x) {
    return readElement(eager.backend, eager.apply(op, {x}).view());
  };
  if (lengthOf(counts) > 0 && valueOf("reduce_min", counts).as<int64_t>() < 0)
    fail(OPNUM_INVALID_ARGUMENT, "a count is negative");
  if (valueOf("norm1", eager.cast(counts, DType::FLOAT64)).as<double>() > 0x1p56)
    fail(OPNUM_INVALID_ARGUMENT, "the counts add up to too many elements");
  const Tensor places = eager.counting(valueOf("sum", counts).as<int64_t>());
  const OwnedArray origins =
      searchSorted(eager, eager.apply("cumulative_sum", {counts}), places, true);
  return copyOf(eager.backend, origins.view(), DType::INT64);
}

}  // namespace

Tensor positionsOfNonzero(const Eager& eager, const Tensor& x) {
  const ArrayView view = x.view();
  const bool isReady = view.dtype == DType::BOOL && view.isRowMajor();
  const Tensor flags = isReady ? x : copyOf(eager.backend, view, DType::BOOL);
  if (eager.backend.device() != nullptr) return listFlagsOnDevice(eager, eager.flatten(flags));
  return listFlagsOnHost(eager, reinterpret_cast<const uint8_t*>(flags.data()), view.length,
                         [&](int64_t count) { return eager.blank(DType::INT64, count); });
}

void writeCoordinates(const Eager& eager, Tensor positions, Sizes shape, const ArrayView& z) {
  if (z.length == 0) return;
  for (int64_t axis = std::ssize(shape) - 1; axis > 0; --axis) {
    const Tensor size = eager.number(shape[axis]);
    const Tensor outer = eager.apply("floor_divide", {positions, size});
    assign(eager.backend,
           eager.apply("subtract", {positions, eager.apply("multiply", {outer, size})}).view(),
           partOf(Tensor(z), axis, 1).view());
    positions = outer;
  }
  assign(eager.backend, positions.view(), partOf(Tensor(z), 0, 1).view());
}

OwnedArray nonzero(const Eager& eager, const Tensor& x) {
  const ArrayView view = x.view();
  if (view.rank() == 0) fail(OPNUM_WRONG_SHAPE, "x needs at least one axis");
  if (view.rank() == 1 && view.dtype == DType::BOOL && view.isRowMajor() &&
      eager.backend.device() == nullptr) {
    return listFlagsOnHost(
        eager, reinterpret_cast<const uint8_t*>(view.data), view.length, [&](int64_t count) {
          return OwnedArray(eager.backend, Layout(DType::INT64, std::array<int64_t, 2>{1, count}));
        });
  }
  const Tensor positions = positionsOfNonzero(eager, x);
  OwnedArray z(eager.backend,
               Layout(DType::INT64, std::array<int64_t, 2>{view.rank(), lengthOf(positions)}));
  writeCoordinates(eager, positions, view.shape, z.view());
  return z;
}

OwnedArray searchSorted(const Eager& eager, const Tensor& sorted, const Tensor& values,
                        bool isRight) {
  if (sorted.view().rank() != 1)
    fail(OPNUM_WRONG_SHAPE, "the sorted array must be a vector, but has shape ",
         sorted.view().shape);
  if (differInSign(sorted, values)) return searchAcrossSigns(eager, sorted, values, isRight);
  const DType dtype = resultType(sorted.view().dtype, values.view().dtype);
  if (kindOf(dtype) == Kind::kComplex)
    refuseDType(findOpByName("sort"), "the operands have", dtype);
  const Tensor keys = eager.cast(sorted, dtype);
  const Tensor wanted = eager.flatten(eager.cast(values, dtype));
  OwnedArray z(eager.backend, Layout(DType::INT64, values.view().shape));
  if (eager.backend.device() != nullptr) {
    assign(eager.backend, searchOnDevice(eager, keys, wanted, isRight).view(),
           eager.flatten(Tensor(z.view())).view());
    return z;
  }
  const auto search = sizeOf(dtype) <= 2
                          ? (sizeOf(dtype) == 1 ? searchOnHost<uint8_t> : searchOnHost<uint16_t>)
                          : (sizeOf(dtype) == 4 ? searchOnHost<uint32_t> : searchOnHost<uint64_t>);
  search(eager.backend, keys.view(), wanted.view(), isRight,
         reinterpret_cast<int64_t*>(z.view().data));
  return z;
}

OwnedArray repeatSlices(const Eager& eager, const Tensor& x, const Tensor& counts, int32_t axis) {
  const ArrayView view = x.view();
  const int along = resolveAxis(axis, view.rank());
  const Tensor each = eager.asIndexes(counts, "the counts");
  if (!broadcastsTo(each.view().shape, view.shape.subspan(along, 1))) {
    fail(OPNUM_WRONG_SHAPE, "the counts have shape ", each.view().shape, ", but there are ",
         view.shape[along], " slices");
  }
  std::vector<int64_t> shape(view.shape.begin(), view.shape.end());
  if (lengthOf(each) != 1) {
    const Tensor origins = originsOfRepeats(eager, each);
    shape[along] = lengthOf(origins);
    OwnedArray z(eager.backend, Layout(view.dtype, shape));
    const Tensor listed = Tensor(z.view()).viewedAs(withAxisFirst(z.view(), along));
    eager.gather(x.viewedAs(withAxisFirst(view, along)).view(), origins, listed.view());
    return z;
  }
  const auto count = readElement(eager.backend, each.view()).as<int64_t>();
  if (count < 0) fail(OPNUM_INVALID_ARGUMENT, "the count is negative: ", count);
  Layout repeated(view.dtype);
  for (int other = 0; other < view.rank(); ++other) {
    repeated.addAxis(view.shape[other], view.strides[other]);
    if (other == along) repeated.addAxis(count, 0);
  }
  const Tensor source = x.viewedAs(repeated);
  shape[along] *= count;
  OwnedArray z(eager.backend, Layout(view.dtype, shape));
  assign(eager.backend, source.view(), eager.reshape(Tensor(z.view()), repeated.shape()).view());
  return z;
}

}  // namespace opnum
