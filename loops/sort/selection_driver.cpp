#include "loops/sort/selection_driver.h"

#include <algorithm>
#include <bit>
#include <limits>

#include "loops/runtime/memory.h"
#include "loops/runtime/threads.h"
#include "ops/backend/key_order.h"

namespace opnum {
namespace {

// Lomuto's partition, without a branch to mispredict. The keys up to `greatest` move to the front,
// and it returns their count.
template <class Bits>
int64_t partitionKeys(Bits* keys, int64_t count, Bits greatest) {
  int64_t moved = 0;
  for (int64_t i = 0; i < count; ++i) {
    const Bits key = keys[i];
    keys[i] = keys[moved];
    keys[moved] = key;
    moved += key <= greatest ? 1 : 0;
  }
  return moved;
}

// A sample's guess at the key of that rank. It errs toward the middle, so that the rank is then
// near the end of the smaller part.
template <class Bits>
Bits pivotFor(const Bits* keys, int64_t count, int64_t rank) {
  std::array<Bits, 255> sample;
  const int64_t size = count > 16384 ? 255 : (count > 512 ? 15 : 3);
  for (int64_t i = 0; i < size; ++i) sample[i] = keys[((i * 0x9E3779B1) + 7) % count];
  const int64_t margin = (rank < count / 2 ? 1 : -1) * ((size + 16) / 24);
  const int64_t place =
      size == 3 ? 1 : std::clamp<int64_t>((rank * size / count) + margin, 0, size - 1);
  std::nth_element(sample.begin(), sample.begin() + place, sample.begin() + size);
  return sample[place];
}

// Quickselect: puts each of the ascending ranks in its place among keys [first, end).
template <class Bits>
void placeRanks(Bits* keys, int64_t first, int64_t end, Sizes ranks, int triesLeft) {
  const int64_t count = end - first;
  if (ranks.empty()) return;
  if (count <= 8 || triesLeft == 0) return std::sort(keys + first, keys + end);
  const Bits pivot = pivotFor(keys + first, count, ranks[ranks.size() / 2] - first);
  const int64_t above = first + partitionKeys(keys + first, count, pivot);
  // If none is larger, the pivot's equals are set apart, so that each round makes headway.
  const int64_t below =
      above < end ? above
                  : first + (pivot == 0 ? 0 : partitionKeys<Bits>(keys + first, count, pivot - 1));
  placeRanks(keys, first, below, {ranks.begin(), std::ranges::lower_bound(ranks, below)},
             triesLeft - 1);
  placeRanks(keys, above, end, {std::ranges::lower_bound(ranks, above), ranks.end()},
             triesLeft - 1);
}

template <class Bits>
class LineSelector {
 public:
  explicit LineSelector(const AlgorithmTask& task)
      : task_(task),
        x_(task.inputs[0]),
        length_(x_.shape[1]),
        wanted_(task.outputs[0].shape[1]),
        order_(x_.dtype, task.call.isDescending) {}

  void run(int threadLimit) const {
    const bool isTopK = task_.call.algorithm == Algorithm::kTopK;
    const int threads = static_cast<int>(std::min<int64_t>(
        threadsFor(static_cast<double>(x_.length) * (isTopK ? 1 : 3), threadLimit), x_.shape[0]));
    const int64_t bytes =
        isTopK ? candidateCapacity() * int64_t{sizeof(Candidate)} : length_ * kSize;
    const int64_t workerBytes = workerStride(roundUp(bytes, kCacheLine));
    const Scratch scratch(threads * workerBytes);
    parallelFor(x_.shape[0], threads, [&](int64_t line, int64_t end, int worker) {
      std::byte* buffer = scratch.data() + (worker * workerBytes);
      for (; line < end; ++line) {
        isTopK ? findTopK(line, reinterpret_cast<Candidate*>(buffer))
               : select(line, reinterpret_cast<Bits*>(buffer));
      }
    });
  }

 private:
  using Candidate = std::pair<Bits, int64_t>;  // a key and its place
  static constexpr int64_t kSize = sizeof(Bits);
  static constexpr int64_t kBlock = 64;

  [[nodiscard]] const Bits* elementAt(int64_t line, int64_t i) const {
    return reinterpret_cast<const Bits*>(x_.data) + (line * x_.strides[0]) + (i * x_.strides[1]);
  }
  template <class T>
  [[nodiscard]] T* outputOf(size_t output, int64_t line) const {
    return reinterpret_cast<T*>(task_.outputs[output].data) + (line * wanted_);
  }

  template <bool kIsStable>
  void readKeys(Bits* keys, int64_t line, int64_t first, int64_t count) const {
    const KeyOrder<Bits> order = order_;
    const Bits* elements = elementAt(line, first);
    if (const int64_t stride = x_.strides[1]; stride != 1) {
      for (int64_t i = 0; i < count; ++i) keys[i] = elements[i * stride];
      elements = keys;
    }
    for (int64_t i = 0; i < count; ++i) keys[i] = order.template encode<kIsStable>(elements[i]);
  }

  void select(int64_t line, Bits* keys) const {
    readKeys<false>(keys, line, 0, length_);
    const Sizes ranks = task_.call.integers;
    placeRanks(keys, 0, length_, ranks, 3 * static_cast<int>(std::bit_width<uint64_t>(length_)));
    // A NaN is last, and so no earlier than the last rank.
    Bits greatest = 0;
    for (int64_t i = ranks.back(); i < length_; ++i) greatest = std::max(greatest, keys[i]);
    const bool hasNan = order_.isNan(order_.decode(greatest));
    for (int64_t i = 0; i < wanted_; ++i)
      outputOf<Bits>(0, line)[i] = order_.decode(hasNan ? greatest : keys[ranks[i]]);
  }

  [[nodiscard]] int64_t candidateCapacity() const {
    return std::min(length_, (2 * wanted_) + kBlock) + 1;
  }

  // Only keys below the last of the best so far are candidates, and those soon become rare.
  void findTopK(int64_t line, Candidate* candidates) const {
    int64_t count = 0;
    Bits greatest = std::numeric_limits<Bits>::max();
    for (int64_t first = 0; first < length_; first += kBlock) {
      const int64_t size = std::min(kBlock, length_ - first);
      std::array<Bits, kBlock> keys;
      readKeys<true>(keys.data(), line, first, size);
      Bits hits = 0;
      for (int64_t i = 0; i < size; ++i) hits |= keys[i] <= greatest ? 1 : 0;
      for (int64_t i = 0; i < size && hits != 0; ++i) {
        candidates[count] = {keys[i], first + i};
        count += keys[i] <= greatest ? 1 : 0;
      }
      if (count < 2 * wanted_ && first + size < length_) continue;
      std::nth_element(candidates, candidates + wanted_ - 1, candidates + count);
      count = wanted_;
      if (candidates[wanted_ - 1].first == 0) break;
      greatest = candidates[wanted_ - 1].first - 1;
    }
    std::sort(candidates, candidates + wanted_);
    for (int64_t i = 0; i < wanted_; ++i) {
      outputOf<Bits>(0, line)[i] = *elementAt(line, candidates[i].second);
      outputOf<int64_t>(1, line)[i] = candidates[i].second;
    }
  }

  const AlgorithmTask& task_;
  const ArrayView& x_;
  int64_t length_;
  int64_t wanted_;
  KeyOrder<Bits> order_;
};

}  // namespace

void runSelection(const CpuBackend& backend, const AlgorithmTask& task) {
  const int64_t size = sizeOf(task.inputs[0].dtype);
  if (size == 1) LineSelector<uint8_t>(task).run(backend.threadLimit());
  if (size == 2) LineSelector<uint16_t>(task).run(backend.threadLimit());
  if (size == 4) LineSelector<uint32_t>(task).run(backend.threadLimit());
  if (size == 8) LineSelector<uint64_t>(task).run(backend.threadLimit());
}

}  // namespace opnum
