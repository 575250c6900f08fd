// Every sort is a sort of unsigned words, which Highway's vqsort does fast and NaN cannot upset. A
// word holds a key's rank order, and for a stable sort also its position.

#include "loops/sort/sort_driver.h"

#include <algorithm>
#include <cstring>
#include <limits>

#include "loops/elementwise/staging.h"
#include "loops/runtime/memory.h"
#include "loops/runtime/threads.h"
#include "loops/sort/network_kernel.h"
#include "loops/sort/quicksort_kernel.h"
#include "ops/backend/key_order.h"

namespace opnum {
namespace {

using Mode = SortTask::Mode;

constexpr int64_t kShortLine = 48;
// Lines of up to this many bytes are sorted faster side by side, though with more comparisons.
constexpr int64_t kNetworkLineBytes = 2048;
constexpr int64_t kLongLine = 1 << 19;
constexpr int kMostBuckets = 8;

// Each word goes after as many as are smaller. Counting those is vectorised.
template <class Word>
void sortByRanks(Word* words, int64_t count) {
  using Signed = std::make_signed_t<Word>;
  constexpr Signed kSign = std::numeric_limits<Signed>::min();
  std::array<Signed, kShortLine> keys{};
  std::array<Signed, kShortLine> ranks{};
  for (int64_t i = 0; i < count; ++i) keys[i] = static_cast<Signed>(words[i] ^ kSign);
  for (int64_t other = 0; other < count; ++other) {
    const Signed key = keys[other];
    for (int64_t i = 0; i < kShortLine; ++i) ranks[i] += key < keys[i] ? 1 : 0;
  }
  std::array<uint8_t, kShortLine> equalsPlaced{};
  for (int64_t i = 0; i < count; ++i)
    words[ranks[i] + equalsPlaced[ranks[i]]++] = static_cast<Word>(keys[i] ^ kSign);
}

// An insertion sort without branches to mispredict.
template <class Word>
void sortShortLine(Word* words, int64_t count) {
  if constexpr (sizeof(Word) <= 4) {
    if (count > 12) return sortByRanks(words, count);
  }
  for (int64_t i = 1; i < count; ++i) {
    Word moving = words[i];
    for (int64_t j = i; j > 0; --j) {
      const Word other = words[j - 1];
      words[j] = other < moving ? moving : other;
      moving = other < moving ? other : moving;
    }
    words[0] = moving;
  }
}

template <class Word>
void sortWords(Word* words, int64_t count) {
  count <= kShortLine ? sortShortLine(words, count) : quicksortKernel(sizeof(Word))(words, count);
}

// Each thread picks the words of its own range out of all of them, and sorts those.
template <class Word>
void sortInBuckets(int threads, const Word* from, Word* to, int64_t count) {
  const int buckets = std::min(threads, kMostBuckets);
  std::array<Word, 511> sample;
  for (size_t i = 0; i < sample.size(); ++i)
    sample[i] = from[(i * 0x9E3779B97F4A7C15 >> 8) % count];
  sortWords(sample.data(), sample.size());
  parallelFor(buckets, buckets, [&](int64_t first, int64_t end, int /*worker*/) {
    for (int64_t bucket = first; bucket < end; ++bucket) {
      const auto bound = [&](int64_t i) {
        return i == 0 ? Word{0} : sample[(i * sample.size() / buckets) - 1];
      };
      const bool isLast = bucket + 1 == buckets;
      const Word low = bound(bucket);
      const auto below = [&](Word limit) {
        return std::count_if(from, from + count, [=](Word word) { return word < limit; });
      };
      Word* start = to + (bucket == 0 ? 0 : below(low));
      Word* stop = to + (isLast ? count : below(bound(bucket + 1)));
      const Word width = (isLast ? Word{0} : bound(bucket + 1)) - low - 1;
      const Word* source = from;
      for (Word* next = start; next != stop; ++source) {
        const Word word = *source;
        *next = word;
        next += static_cast<Word>(word - low) <= width ? 1 : 0;
      }
      sortWords(start, stop - start);
    }
  });
}

// A Word has room for a position as well as the key if the sort is stable.
template <class Bits, class Word, bool kIsStable>
class LineSorter {
 public:
  explicit LineSorter(const SortTask& task)
      : task_(task),
        order_(task.plan.dtypes[1], task.isDescending),
        keys_(Staging::forInput(task.plan.dtypes[1], task.plan.dtypes[1])),
        output_(Staging::forOutput(
            task.plan.dtypes[0], task.mode == Mode::kIndexes ? DType::INT64 : task.plan.dtypes[1])),
        lineBytes_(roundUp(
            task.length *
                std::max<int64_t>({sizeof(Word), sizeOf(task.plan.dtypes[0]), kIsStable ? 8 : 0}),
            kCacheLine)) {}

  void run(int threadLimit) const {
    const int64_t lines = task_.plan.length;
    const int most = threadsFor(static_cast<double>(lines * task_.length) * 4, threadLimit);
    if (sizeof(Word) <= 8 && lines >= kLinesAtOnce / 2 && task_.length > 1 &&
        task_.length * int64_t{sizeof(Word)} <= kNetworkLineBytes)
      return runSideBySide(most);
    const bool sharesLines = lines < most && task_.length >= kLongLine;
    const int threads = sharesLines ? 1 : static_cast<int>(std::min<int64_t>(most, lines));
    const Scratch scratch(3 * lineBytes_ * threads);
    parallelFor(lines, threads, [&](int64_t first, int64_t end, int worker) {
      for (int64_t line = first; line < end; ++line) {
        sortLine(task_.plan.dataAt(line), scratch.data() + (3 * lineBytes_ * worker),
                 sharesLines ? most : 1);
      }
    });
  }

 private:
  static constexpr int kPositionBits = kIsStable ? 4 * sizeof(Word) : 0;

  static constexpr int64_t kLinesAtOnce = kNetworkRowBytes / sizeof(Word);

  void runSideBySide(int threads) const {
    const int64_t length = task_.length;
    const int64_t workerBytes = ((kLinesAtOnce + 2) * lineBytes_) + (length * kNetworkRowBytes);
    const Scratch scratch(threads * workerBytes);
    const NetworkKernel sortColumns = networkKernel(sizeof(Word));
    const GridCopy copy = gridCopyFor(sizeof(Word));
    parallelFor(divideUp(task_.plan.length, kLinesAtOnce), threads,
                [&](int64_t batch, int64_t end, int worker) {
                  std::byte* buffer = scratch.data() + (worker * workerBytes);
                  const Grid lines{buffer + (2 * lineBytes_), lineBytes_, sizeof(Word)};
                  const Grid columns{lines.shifted(kLinesAtOnce, 0).data, sizeof(Word),
                                     kNetworkRowBytes};
                  const auto wordsOf = [&](int64_t i) {
                    return reinterpret_cast<Word*>(lines.shifted(i, 0).data);
                  };
                  for (; batch < end; ++batch) {
                    const int64_t count =
                        std::min(kLinesAtOnce, task_.plan.length - (batch * kLinesAtOnce));
                    std::array<PerOperand<std::byte*>, kLinesAtOnce> data;
                    for (int64_t i = 0; i < count; ++i) {
                      data[i] = task_.plan.dataAt((batch * kLinesAtOnce) + i);
                      encode(readKeys(data[i], buffer), wordsOf(i));
                    }
                    copy(columns, lines, count, length);
                    sortColumns(columns.data, length);
                    copy(lines, columns, count, length);
                    for (int64_t i = 0; i < count; ++i) writeResults(data[i], wordsOf(i), buffer);
                  }
                });
  }

  void sortLine(const PerOperand<std::byte*>& data, std::byte* memory, int threads) const {
    auto* words = reinterpret_cast<Word*>(memory);
    std::byte* buffer = memory + lineBytes_;
    const Bits* keys = readKeys(data, buffer);
    const bool isInOrder = kIsStable && areInOrder(keys);
    if (!isInOrder) sortKeys(keys, words, reinterpret_cast<Word*>(buffer + lineBytes_), threads);
    writeResults(data, isInOrder ? nullptr : words, buffer);
  }

  // `buffer` holds two lines.
  const Bits* readKeys(const PerOperand<std::byte*>& data, std::byte* buffer) const {
    if (keys_.isDirect(task_.steps[1])) return reinterpret_cast<const Bits*>(data[1]);
    keys_.read(buffer, 0, {data[1], 0, task_.steps[1]}, 1, task_.length, buffer + lineBytes_);
    return reinterpret_cast<const Bits*>(buffer);
  }

  // A stable sort has no words if its keys were in order.
  void writeResults(const PerOperand<std::byte*>& data, const Word* words,
                    std::byte* buffer) const {
    if (task_.mode == Mode::kByKey) {
      if (words == nullptr) return;
      for (const int operand : {0, 1}) permute(data[operand], operand, words, buffer);
      return;
    }
    const int64_t length = task_.length;
    const KeyOrder<Bits> order = order_;
    std::byte* results = output_.isDirect(task_.steps[0]) ? data[0] : buffer;
    for (int64_t i = 0; i < length; ++i) {
      if constexpr (kIsStable) {
        reinterpret_cast<int64_t*>(results)[i] = words == nullptr ? i : positionIn(words[i]);
      } else {
        reinterpret_cast<Bits*>(results)[i] = order.decode(static_cast<Bits>(words[i]));
      }
    }
    if (results == buffer)
      output_.write({data[0], 0, task_.steps[0]}, buffer, 0, 1, length, buffer + lineBytes_);
  }

  void encode(const Bits* keys, Word* words) const {
    const KeyOrder<Bits> order = order_;
    for (int64_t i = 0, length = task_.length; i < length; ++i) {
      words[i] = (Word{order.template encode<kIsStable>(keys[i])} << kPositionBits) |
                 static_cast<Word>(kIsStable ? i : 0);
    }
  }

  // In blocks without branches, which are vectorised.
  [[nodiscard]] bool areInOrder(const Bits* keys) const {
    constexpr int64_t kBlock = 64;
    const KeyOrder<Bits> order = order_;
    for (int64_t first = 0; first + 1 < task_.length; first += kBlock - 1) {
      const int64_t count = std::min(kBlock, task_.length - first);
      std::array<Bits, kBlock> ranks;
      for (int64_t i = 0; i < count; ++i) ranks[i] = order.template encode<true>(keys[first + i]);
      Bits descents = 0;
      for (int64_t i = 1; i < count; ++i) descents |= ranks[i] < ranks[i - 1] ? 1 : 0;
      if (descents != 0) return false;
    }
    return true;
  }

  void sortKeys(const Bits* keys, Word* words, Word* spare, int threads) const {
    const int64_t length = task_.length;
    Word* encoded = threads > 1 ? spare : words;
    encode(keys, encoded);
    if (threads > 1) return sortInBuckets(threads, encoded, words, length);
    if (std::is_sorted(words, words + length, std::greater()))
      return std::reverse(words, words + length);
    sortWords(words, length);
  }

  static int64_t positionIn(Word word) {
    return static_cast<int64_t>(word & ((Word{1} << kPositionBits) - 1));
  }

  void permute(std::byte* data, int operand, const Word* words, std::byte* line) const {
    const int64_t step = task_.steps[operand];
    const int64_t size = sizeOf(task_.plan.dtypes[operand]);
    for (int64_t i = 0; i < task_.length; ++i)
      std::memcpy(line + (i * size), data + (positionIn(words[i]) * step), size);
    gridCopyFor(size)({data, 0, step}, {line, 0, size}, 1, task_.length);
  }

  const SortTask& task_;
  KeyOrder<Bits> order_;
  Staging keys_;
  Staging output_;
  int64_t lineBytes_;
};

template <class Bits>
void sortKeys(const SortTask& task, int threadLimit) {
  if (task.mode == Mode::kValues) {
    // vqsort has no 8-bit form.
    LineSorter<Bits, std::conditional_t<sizeof(Bits) == 1, uint16_t, Bits>, false>(task).run(
        threadLimit);
    return;
  }
  if constexpr (sizeof(Bits) <= 4) {
    if (task.length <= UINT32_MAX) {
      LineSorter<Bits, uint64_t, true>(task).run(threadLimit);
      return;
    }
  }
  LineSorter<Bits, Word128, true>(task).run(threadLimit);
}

}  // namespace

void runSort(const SortTask& task, int threadLimit) {
  const int64_t size = sizeOf(task.plan.dtypes[1]);
  if (size == 1) sortKeys<uint8_t>(task, threadLimit);
  if (size == 2) sortKeys<uint16_t>(task, threadLimit);
  if (size == 4) sortKeys<uint32_t>(task, threadLimit);
  if (size == 8) sortKeys<uint64_t>(task, threadLimit);
}

}  // namespace opnum
