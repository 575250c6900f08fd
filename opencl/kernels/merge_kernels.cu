#include "gpu/kernels/access.cuh"
#include "opencl/merge_sort.h"

namespace opnum::gpu {
namespace {

template <class Word>
class MergedLine {
 public:
  OPNUM_DEVICE MergedLine(const WordSort& sort, uint64_t line)
      : words_(global<Word>(sort.words) + (line * sort.length)),
        sorted_(global<Word>(sort.sortedWords) + (line * sort.length)),
        positions_(global<uint32_t>(sort.positions) + (line * sort.length)),
        sortedPositions_(global<uint32_t>(sort.sortedPositions) + (line * sort.length)),
        hasPositions_(sort.positions != nullptr) {}

  // By insertion, which works in place too.
  OPNUM_DEVICE void sortPiece(int64_t first, int64_t end) const {
    for (int64_t next = first; next < end; ++next) {
      const Word word = words_[next];
      const uint32_t position = hasPositions_ ? positions_[next] : 0;
      int64_t place = next;
      for (; place > first && sorted_[place - 1] > word; --place) {
        sorted_[place] = sorted_[place - 1];
        if (hasPositions_) sortedPositions_[place] = sortedPositions_[place - 1];
      }
      sorted_[place] = word;
      if (hasPositions_) sortedPositions_[place] = position;
    }
  }

  // Writes [first, end) of the merge of [start, middle) and [middle, limit).
  OPNUM_DEVICE void mergePiece(int64_t first, int64_t end, int64_t start, int64_t middle,
                               int64_t limit) const {
    // A search finds how far each run has been used up by then ("merge path").
    const int64_t sum = middle + first;
    int64_t left = std::max(start, sum - limit);
    for (int64_t most = std::min(middle, first); left < most;) {
      const int64_t probe = (left + most) / 2;
      if (words_[probe] <= words_[sum - probe - 1]) {
        left = probe + 1;
      } else {
        most = probe;
      }
    }
    for (int64_t right = sum - left, place = first; place < end; ++place) {
      const bool takesLeft = right == limit || (left < middle && words_[left] <= words_[right]);
      const int64_t taken = takesLeft ? left : right;
      left += takesLeft ? 1 : 0;
      right += takesLeft ? 0 : 1;
      sorted_[place] = words_[taken];
      if (hasPositions_) sortedPositions_[place] = positions_[taken];
    }
  }

 private:
  const Word* words_;
  Word* sorted_;
  const uint32_t* positions_;
  uint32_t* sortedPositions_;
  bool hasPositions_;
};

template <class Word>
OPNUM_KERNEL(kBlockThreads)
mergePieces(OPNUM_ARGUMENTS(MergeArguments)) {
  const uint64_t number = arguments.pieces.quotient(threadNumber());
  if (number >= static_cast<uint64_t>(arguments.sort.lines)) return;
  const MergedLine<Word> line(arguments.sort, number);
  const auto clipped = [&](int64_t place) { return std::min(place, arguments.sort.length); };
  const int64_t first =
      static_cast<int64_t>(threadNumber() - (number * arguments.pieces.value())) * kMergePiece;
  const int64_t end = clipped(first + kMergePiece);
  if (arguments.run == 0) return line.sortPiece(first, end);
  const int64_t start = first & -(2 * arguments.run);
  line.mergePiece(first, end, start, clipped(start + arguments.run),
                  clipped(start + (2 * arguments.run)));
}

}  // namespace

Kernel<MergeArguments> mergeKernel(int64_t wordBytes) {
  if (wordBytes == sizeof(uint32_t)) return mergePieces<uint32_t>;
  return mergePieces<uint64_t>;
}

}  // namespace opnum::gpu
