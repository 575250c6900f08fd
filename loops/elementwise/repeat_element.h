#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace opnum {

// Fills `bytes`, a multiple of 32, with one element.
inline void repeatElement(std::byte* to, const std::byte* element, int64_t size, int64_t bytes) {
  const auto fill = [&]<class Word>(Word word) {
    std::memcpy(&word, element, sizeof(Word));
    for (int64_t done = 0; done < bytes; done += 32) {
      for (size_t i = 0; i < 32; i += sizeof(Word)) std::memcpy(to + done + i, &word, sizeof(Word));
    }
  };
  if (size == 4) return fill(uint32_t{});
  if (size == 8) return fill(uint64_t{});
  for (int64_t done = 0; done < bytes; done += size) std::memcpy(to + done, element, size);
}

}  // namespace opnum
