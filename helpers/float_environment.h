#pragma once

#include <cstdint>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace opnum {

// While it lives, this thread rounds to nearest, keeps subnormals and traps nothing, whatever the
// host has set. Any library built with -ffast-math switches subnormals off for a whole process.
class StandardFloatEnvironment {
 public:
  StandardFloatEnvironment() : saved_(read()) {
    if (differs()) write(kStandard);
  }

  ~StandardFloatEnvironment() {
    if (differs()) write(saved_);
  }

  StandardFloatEnvironment(const StandardFloatEnvironment&) = delete;
  StandardFloatEnvironment& operator=(const StandardFloatEnvironment&) = delete;

 private:
  [[nodiscard]] bool differs() const { return (saved_ & kControlBits) != kStandard; }

#ifdef __x86_64__
  static constexpr uint64_t kControlBits = 0xFFC0;
  static constexpr uint64_t kStandard = 0x1F80;
  static uint64_t read() { return _mm_getcsr(); }
  static void write(uint64_t bits) { _mm_setcsr(static_cast<unsigned>(bits)); }
#elif defined(__aarch64__)
  static constexpr uint64_t kControlBits = ~uint64_t{0};
  static constexpr uint64_t kStandard = 0;
  static uint64_t read() {
    uint64_t bits = 0;
    asm volatile("mrs %0, fpcr" : "=r"(bits));
    return bits;
  }
  static void write(uint64_t bits) { asm volatile("msr fpcr, %0" : : "r"(bits) : "memory"); }
#else
#error "opnum runs on x86-64 and AArch64"
#endif

  uint64_t saved_;
};

}  // namespace opnum
