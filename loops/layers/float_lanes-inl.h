// What the kernels of layers share.

using V = OneVector<float>;
constexpr int64_t kLanes = Access<V>::kCount;

// Three quarters of the vector registers.
[[maybe_unused]] constexpr int kSums = HWY_TARGET == HWY_AVX3 || HWY_ARCH_ARM ? 24 : 12;

[[maybe_unused]] OPNUM_INLINE V load(const float* from) { return Access<V>::load(from); }
[[maybe_unused]] OPNUM_INLINE void store(float* to, V lanes) { Access<V>::store(to, lanes); }

// Unrolled, so that an array which it indexes stays in registers.
template <int kCount, class Visit>
OPNUM_INLINE void unrolled(const Visit& visit) {
#pragma GCC unroll 32
  for (int i = 0; i < kCount; ++i) visit(i);
}
