// What this machine can do at best, for the scoreboard. It compiles this for the processor at hand.

#include <omp.h>

#include <array>
#include <cstdint>

#ifdef __x86_64__
#include <emmintrin.h>
#endif

namespace {

#ifdef __AVX512F__
constexpr int64_t kVectorBytes = 64;
#elif defined(__AVX__)
constexpr int64_t kVectorBytes = 32;
#else
constexpr int64_t kVectorBytes = 16;
#endif
using Floats = float __attribute__((vector_size(kVectorBytes)));
using Words = int64_t __attribute__((vector_size(kVectorBytes)));

constexpr int64_t kLine = 64;
constexpr int64_t kBites = 16;

void storeLine(char* to, Words words, bool streams) {
#ifdef __x86_64__
  if (streams) {
    for (int64_t i = 0; i < kLine; i += 16)
      _mm_stream_si128(reinterpret_cast<__m128i*>(to + i), __m128i{words[0], words[1]});
    return;
  }
#endif
  for (int64_t i = 0; i < kLine; i += kVectorBytes) *reinterpret_cast<Words*>(to + i) = words;
}

// Reads and writes at the same pace, each in that many runs at once.
void moveBite(const char* from, int64_t lines, char* to, int64_t linesOut, int64_t runs,
              bool streams) {
  const int64_t length = lines / runs;
  const int64_t lengthOut = linesOut / runs;
  const int64_t steps = length > lengthOut ? length : lengthOut;
  Words seen{1};
  for (int64_t step = 0, owed = 0, owedOut = 0; step < steps; ++step) {
    if ((owed += length) >= steps) {
      for (int64_t run = 0; run < runs; ++run) {
        __builtin_prefetch(from + (((run * length) + 8) * kLine));
        seen ^= *reinterpret_cast<const Words*>(from + (run * length * kLine));
      }
      owed -= steps;
      from += kLine;
    }
    if ((owedOut += lengthOut) >= steps) {
      for (int64_t run = 0; run < runs; ++run)
        storeLine(to + (run * lengthOut * kLine), seen, streams);
      owedOut -= steps;
      to += kLine;
    }
  }
  [[maybe_unused]] const volatile int64_t used = seen[0];
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

// Both buffers start on a cache line. Calls go forward and backward in turn, as suits the caches.
void moveBytes(const char* from, int64_t bytes, char* to, int64_t bytesOut, int64_t runs,
               int64_t streams) {
  static bool goesBackward = false;
  goesBackward = !goesBackward;
#pragma omp parallel
  {
    const int64_t lines = bytes / kLine / kBites / omp_get_num_threads();
    const int64_t linesOut = bytesOut / kLine / kBites / omp_get_num_threads();
    for (int64_t turn = 0; turn < kBites; ++turn) {
      const int64_t bite =
          (omp_get_thread_num() * kBites) + (goesBackward ? kBites - 1 - turn : turn);
      moveBite(from + (bite * lines * kLine), lines, to + (bite * linesOut * kLine), linesOut, runs,
               streams != 0);
    }
  }
}

// That many float32 multiply-adds, on all cores.
void multiplyAndAdd(int64_t count) {
  constexpr int64_t kChains = 12;
#pragma omp parallel
  {
    const volatile float half = 0.5F;
    const Floats factor = Floats{} + half;
    std::array<Floats, kChains> sums{};
    // Equal chains would be computed once.
    for (int64_t i = 0; i < kChains; ++i) sums[i] += half * static_cast<float>(i);
    for (int64_t left = count / omp_get_num_threads(); left > 0;
         left -= kChains * kVectorBytes / 4) {
#pragma GCC unroll 12
      for (Floats& sum : sums) sum = (sum * factor) + factor;
    }
    [[maybe_unused]] volatile float used = 0;
    for (const Floats& sum : sums) used = sum[0];
  }
}
}
#pragma GCC visibility pop
