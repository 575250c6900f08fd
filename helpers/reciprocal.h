// Division by a constant as a multiplication and shifts (Granlund and Montgomery, 1994).
#pragma once

#include <bit>
#include <cstdint>
#include <type_traits>

namespace opnum {

// For any word n, n / divisor is (n + high word of n * multiplier) >> shift, where the sum has one
// more bit than a word.
template <class Word>
struct Reciprocal {
  __extension__ using Wide =
      std::conditional_t<sizeof(Word) == 8, unsigned __int128,
                         std::conditional_t<sizeof(Word) == 4, uint64_t, uint32_t>>;
  static constexpr int kBits = 8 * sizeof(Word);

  explicit Reciprocal(Word divisor)
      : shift(std::bit_width(static_cast<Word>(divisor - 1))),
        multiplier(static_cast<Word>(((((Wide{1} << shift) - divisor) << kBits) / divisor) + 1)) {}

  // If n's top bit is 0 and the divisor is not 1, the high word of n times this, shifted by one
  // less, does without the sum.
  [[nodiscard]] Word halved() const {
    return static_cast<Word>((Word{1} << (kBits - 1)) + (static_cast<Word>(multiplier - 1) >> 1) +
                             1);
  }

  int shift;
  Word multiplier;
};

}  // namespace opnum
