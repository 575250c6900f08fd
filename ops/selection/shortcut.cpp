#include "ops/selection/shortcut.h"

#include <algorithm>
#include <cstring>

namespace opnum {
namespace {

// Beyond this, threads repay the planning.
constexpr int64_t kMostElements = 8192;

bool isSmallAndDense(const Backend& backend, const ArrayView& array) {
  return backend.device() == nullptr && array.rank() > 0 && array.length > 0 &&
         array.length <= kMostElements && array.isRowMajor();
}

bool isMaskOf(const Backend& backend, const ArrayView& mask, const ArrayView& x) {
  return mask.dtype == DType::BOOL && isSmallAndDense(backend, mask) && x.isRowMajor() &&
         std::ranges::equal(mask.shape, x.shape);
}

std::span<const uint8_t> flagsOf(const ArrayView& mask) {
  return {reinterpret_cast<const uint8_t*>(mask.data), static_cast<size_t>(mask.length)};
}

int64_t countOf(std::span<const uint8_t> flags) {
  uint16_t count = 0;
  for (const uint8_t flag : flags) count += flag != 0 ? 1 : 0;
  return count;
}

// Calls work(Word{}) for the unsigned type of that size, if there is one. complex64 is left out,
// since it may be less aligned than uint64.
template <class Work>
bool withWordOf(DType dtype, const Work& work) {
  const int64_t size = dtype == DType::COMPLEX64 ? 0 : sizeOf(dtype);
  if (size == 1) return work(uint8_t{});
  if (size == 2) return work(uint16_t{});
  return size == 4 ? work(uint32_t{}) : size == 8 && work(uint64_t{});
}

// Each element is written, and kept only if its flag is set: a branch would be mispredicted. False
// if another thread has cleared a flag meanwhile.
template <class Word, class Element>
bool compress(std::span<const uint8_t> flags, const ArrayView& z, const Element& element) {
  Word* next = reinterpret_cast<Word*>(z.data);
  Word* const end = next + z.length;
  for (size_t i = 0; i < flags.size() && next != end; ++i) {
    *next = element(i);
    next += flags[i] != 0 ? 1 : 0;
  }
  return next == end;
}

std::optional<OwnedArray> selectByMask(const Backend& backend, const ArrayView& x,
                                       const ArrayView& mask) {
  std::optional<OwnedArray> z(std::in_place, backend,
                              Layout(x.dtype, std::array{countOf(flagsOf(mask))}));
  const bool isDone = withWordOf(x.dtype, [&]<class Word>(Word) {
    const auto* words = reinterpret_cast<const Word*>(x.data);
    return compress<Word>(flagsOf(mask), z->view(), [words](size_t i) { return words[i]; });
  });
  if (!isDone) z.reset();
  return z;
}

std::optional<OwnedArray> selectByList(const Backend& backend, const ArrayView& x,
                                       const ArrayView& list) {
  std::optional<OwnedArray> z(std::in_place, backend, Layout(x.dtype, list.shape));
  const bool isDone = withWordOf(x.dtype, [&]<class Word>(Word) {
    const auto* words = reinterpret_cast<const Word*>(x.data);
    auto* next = reinterpret_cast<Word*>(z->view().data);
    const int64_t stride = x.strides[0];
    const auto length = static_cast<uint64_t>(x.length);
    for (uint64_t index : std::span(reinterpret_cast<const uint64_t*>(list.data), list.length)) {
      if (index >= length) index += length;
      if (index >= length) return false;
      *next++ = words[static_cast<int64_t>(index) * stride];
    }
    return true;
  });
  if (!isDone) z.reset();
  return z;
}

}  // namespace

std::optional<OwnedArray> trySelect(const Backend& backend, const ArrayView& x,
                                    const ArrayView& index) {
  if (isMaskOf(backend, index, x)) return selectByMask(backend, x, index);
  const bool isList =
      index.dtype == DType::INT64 && x.rank() == 1 && isSmallAndDense(backend, index);
  return isList ? selectByList(backend, x, index) : std::nullopt;
}

bool tryAssignByMask(const Backend& backend, const ArrayView& z, const ArrayView& mask,
                     const ArrayView& values) {
  if (!isMaskOf(backend, mask, z) || values.rank() > 0 || values.dtype != z.dtype ||
      mayOverlap(mask, z))
    return false;
  return withWordOf(z.dtype, [&]<class Word>(Word value) {
    std::memcpy(&value, values.data, sizeof(value));
    // The other elements are not written, since other threads may be using them.
    Word spare = 0;
    auto* next = reinterpret_cast<Word*>(z.data);
    for (const uint8_t flag : flagsOf(mask)) *std::array{&spare, next++}[flag != 0 ? 1 : 0] = value;
    return true;
  });
}

std::optional<OwnedArray> tryNonzero(const Backend& backend, const ArrayView& mask) {
  if (mask.rank() != 1 || !isMaskOf(backend, mask, mask)) return {};
  std::optional<OwnedArray> z(
      std::in_place, backend,
      Layout(DType::INT64, std::array<int64_t, 2>{1, countOf(flagsOf(mask))}));
  if (!compress<uint64_t>(flagsOf(mask), z->view(), [](size_t i) { return i; })) z.reset();
  return z;
}

}  // namespace opnum
