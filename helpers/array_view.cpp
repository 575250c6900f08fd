#include "helpers/array_view.h"

#include <algorithm>

#include "helpers/error.h"

namespace opnum {
namespace {

constexpr int64_t kEmptyFlag = 8;
constexpr int64_t kHarmlessFlags = kEmptyFlag | 0x200000 /* extras */ | 0x2000000 /* padded */;
constexpr int64_t kStringFlags = 0x100000 | 0x400000 | 0x1000000;
constexpr int64_t kNotDenseFlags = 2 | 4 | 16 | 32 | 64 | 128 | 1024;

// No machine addresses more, and sums of a few such offsets cannot overflow.
constexpr int64_t kMaxBytes = int64_t{1} << 56;

DType dtypeFromFlags(int64_t flags, std::string_view argument) {
  switch (flags & ~kHarmlessFlags) {
#define OPNUM_ROW(constant, code, name, bytes, bits) \
  case bits:                                         \
    return DType::constant;
    OPNUM_DTYPES(OPNUM_ROW)
#undef OPNUM_ROW
    default:
      break;
  }
  if (flags > 0 && (flags & kStringFlags) != 0) {
    fail(OPNUM_WRONG_DTYPE, argument, " holds strings, which opnum does not compute on");
  }
  if (flags > 0 && (flags & kNotDenseFlags) != 0) {
    fail(OPNUM_UNSUPPORTED, argument, " is sparse, compressed, ragged or quantized (flags ", flags,
         ")");
  }
  fail(OPNUM_INVALID_ARGUMENT, "the shapeInfo of ", argument, " has flags ", flags,
       ", which name no dtype");
}

// Fills in the length and the extent.
[[gnu::always_inline]] inline void measure(ArrayView& view, std::string_view argument) {
  const int64_t elementSize = sizeOf(view.dtype);
  int64_t length = 1;
  int64_t lowest = 0;
  int64_t highest = 0;
  bool isEmpty = false;
  bool isTooLong = false;
  bool isTooWide = false;
  for (size_t axis = 0; axis < view.shape.size(); ++axis) {
    const int64_t size = view.shape[axis];
    if (size < 0) {
      fail(OPNUM_INVALID_ARGUMENT, argument, " has a negative size: shape ", view.shape);
    }
    // Even one that is never taken is turned into bytes.
    isTooWide |= view.strides[axis] > kMaxBytes || view.strides[axis] < -kMaxBytes;
    if (size == 0) {
      isEmpty = true;
      continue;
    }
    int64_t reach = 0;
    isTooLong |= __builtin_mul_overflow(length, size, &length);
    isTooWide |= __builtin_mul_overflow(size - 1, view.strides[axis], &reach);
    isTooWide |= reach < 0 ? __builtin_add_overflow(lowest, reach, &lowest)
                           : __builtin_add_overflow(highest, reach, &highest);
  }
  if (isTooLong || length > kMaxBytes) {
    fail(OPNUM_INVALID_ARGUMENT, argument, " has too many elements: shape ", view.shape);
  }
  if (isTooWide || highest > kMaxBytes || lowest < -kMaxBytes) {
    fail(OPNUM_INVALID_ARGUMENT, argument, " reaches beyond any address: shape ", view.shape,
         ", strides ", view.strides);
  }
  view.length = isEmpty ? 0 : length;
  view.firstByte = isEmpty ? 0 : lowest * elementSize;
  view.endByte = isEmpty ? 0 : (highest + 1) * elementSize;
}

bool isDense(const ArrayView& view, int firstAxis, int direction) {
  if (view.length == 0) return true;
  int64_t expected = 1;
  for (int i = 0, axis = firstAxis; i < view.rank(); ++i, axis += direction) {
    if (view.shape[axis] != 1 && view.strides[axis] != expected) return false;
    expected *= view.shape[axis];
  }
  return true;
}

std::byte* asBytes(const void* data) { return static_cast<std::byte*>(const_cast<void*>(data)); }

}  // namespace

bool ArrayView::isRowMajor() const { return isDense(*this, rank() - 1, -1); }
bool ArrayView::isColumnMajor() const { return isDense(*this, 0, 1); }

ArrayView readLayout(const int64_t* shapeInfo, std::string_view argument) {
  if (shapeInfo == nullptr) fail(OPNUM_INVALID_ARGUMENT, "the shapeInfo of ", argument, " is null");
  if (shapeInfo[0] < 0 || shapeInfo[0] > kMaxRank) {
    fail(OPNUM_INVALID_ARGUMENT, "the shapeInfo of ", argument, " has rank ", shapeInfo[0],
         "; ranks are 0 to ", kMaxRank);
  }
  const auto rank = static_cast<size_t>(shapeInfo[0]);
  const int64_t flags = shapeInfo[(2 * rank) + 1];
  const bool isFlaggedEmpty = (flags & kEmptyFlag) != 0;

  ArrayView view;
  view.data = nullptr;
  view.shape = {shapeInfo + 1, rank};
  view.strides = {shapeInfo + 1 + rank, rank};
  view.dtype = dtypeFromFlags(flags, argument);
  view.isShapeless = isFlaggedEmpty && rank == 0;
  if (view.isShapeless) {
    static constexpr int64_t kZero = 0;
    view.shape = view.strides = {&kZero, 1};
  }
  measure(view, argument);
  if (isFlaggedEmpty && view.length != 0) {
    fail(OPNUM_INVALID_ARGUMENT, argument, " is flagged empty but has shape ", view.shape);
  }
  return view;
}

ArrayView readArray(const void* data, const int64_t* shapeInfo, std::string_view argument) {
  ArrayView view = readLayout(shapeInfo, argument);
  view.attach(data, argument);
  return view;
}

void ArrayView::refuseData(std::string_view argument) const {
  if (data == nullptr) fail(OPNUM_INVALID_ARGUMENT, "the data pointer of ", argument, " is null");
  fail(OPNUM_INVALID_ARGUMENT, "the data pointer of ", argument, " is not aligned to ",
       sizeOf(partTypeOf(dtype)), " bytes, as ", dtype, " needs");
}

ArrayView checkedView(const void* data, DType dtype, Sizes shape, Sizes strides) {
  ArrayView view{asBytes(data), shape, strides, 0, 0, 0, dtype, false};
  measure(view, "the array");
  return view;
}

ArrayView scalarView(const void* element, DType dtype) {
  return {asBytes(element), {}, {}, 1, 0, sizeOf(dtype), dtype, false};
}

Layout::Layout(const ArrayView& view) : dtype_(view.dtype), rank_(view.rank()) {
  std::ranges::copy(view.shape, shape_.begin());
  std::ranges::copy(view.strides, strides_.begin());
}

Layout::Layout(DType dtype, Sizes shape) : dtype_(dtype) {
  for (const int64_t size : shape) addAxis(size, 0);
  // Wraps for a shape that is too large, which view() then refuses.
  uint64_t stride = 1;
  for (int axis = rank_ - 1; axis >= 0; --axis) {
    strides_[axis] = static_cast<int64_t>(stride);
    stride *= static_cast<uint64_t>(std::max<int64_t>(shape[axis], 1));
  }
}

void Layout::addAxis(int64_t size, int64_t stride) {
  if (rank_ == kMaxRank) fail(OPNUM_WRONG_SHAPE, "an array has at most ", kMaxRank, " axes");
  shape_[rank_] = size;
  strides_[rank_++] = stride;
}

ArrayView Layout::view(const void* data) const& {
  return checkedView(data, dtype_, shape(), strides());
}

void Layout::writeShapeInfo(int64_t* shapeInfo) const {
  const ArrayView checked = view(nullptr);
  const bool isRowMajor = checked.isRowMajor();
  const bool isColumnMajor = !isRowMajor && checked.isColumnMajor();
  *shapeInfo++ = rank_;
  for (const int64_t size : shape()) *shapeInfo++ = size;
  for (const int64_t stride : strides()) *shapeInfo++ = stride;
  *shapeInfo++ = kDTypeFacts[codeOf(dtype_)].flags | (checked.length == 0 ? kEmptyFlag : 0);
  *shapeInfo++ = isRowMajor || isColumnMajor ? 1 : 0;
  *shapeInfo = isColumnMajor ? 'f' : 'c';
}

}  // namespace opnum
