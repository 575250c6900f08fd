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
constexpr int64_t kPiece = 4 * kLine;
constexpr int64_t kChunks = 16;

// The compiler must then compute it.
template <class T>
void keep(T value) {
  asm volatile("" : : "m"(value));
}

void storePiece(char* to, Words words, bool streams) {
#ifdef __x86_64__
  if (streams) {
#pragma GCC unroll 16
    for (int64_t i = 0; i < kPiece; i += 16)
      _mm_stream_si128(reinterpret_cast<__m128i*>(to + i), __m128i{words[0], words[1]});
    return;
  }
#endif
#pragma GCC unroll 16
  for (int64_t i = 0; i < kPiece; i += kVectorBytes) *reinterpret_cast<Words*>(to + i) = words;
}

// Reads and writes at the same pace, each in that many runs at once.
void moveChunk(const char* from, int64_t pieces, char* to, int64_t piecesOut, int64_t runs,
               bool streams) {
  const int64_t length = pieces / runs;
  const int64_t lengthOut = piecesOut / runs;
  const int64_t steps = length > lengthOut ? length : lengthOut;
  Words seen{1};
  for (int64_t step = 0, owed = 0, owedOut = 0; step < steps; ++step) {
    owed += length;
    owedOut += lengthOut;
    if (owed >= steps) {
      for (int64_t run = 0; run < runs; ++run) {
#pragma GCC unroll 4
        for (int64_t i = 0; i < kPiece; i += kLine) {
          const char* line = from + (run * length * kPiece) + i;
          __builtin_prefetch(line + (2048 / runs));
          seen ^= *reinterpret_cast<const Words*>(line);
        }
      }
      owed -= steps;
      from += kPiece;
    }
    if (owedOut >= steps) {
      for (int64_t run = 0; run < runs; ++run)
        storePiece(to + (run * lengthOut * kPiece), seen, streams);
      owedOut -= steps;
      to += kPiece;
    }
  }
  keep(seen);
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
    const int64_t pieces = bytes / kPiece / kChunks / omp_get_num_threads();
    const int64_t piecesOut = bytesOut / kPiece / kChunks / omp_get_num_threads();
    for (int64_t turn = 0; turn < kChunks; ++turn) {
      const int64_t chunk =
          (omp_get_thread_num() * kChunks) + (goesBackward ? kChunks - 1 - turn : turn);
      moveChunk(from + (chunk * pieces * kPiece), pieces, to + (chunk * piecesOut * kPiece),
                piecesOut, runs, streams != 0);
    }
  }
}

// That many float32 multiply-adds, on all cores.
void multiplyAndAdd(int64_t count) {
  constexpr int64_t kChains = 12;
#pragma omp parallel
  {
    const Floats factor = Floats{} + 0.5F;
    std::array<Floats, kChains> sums{};
    // Equal chains would be computed once.
    for (int64_t i = 0; i < kChains; ++i) sums[i] += static_cast<float>(count + i);
    for (int64_t left = count / omp_get_num_threads(); left > 0;
         left -= kChains * kVectorBytes / 4) {
#pragma GCC unroll 12
      for (Floats& sum : sums) sum = (sum * factor) + factor;
    }
    keep(sums);
  }
}
}
#pragma GCC visibility pop
