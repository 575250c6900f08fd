// Counter-based generators: a draw is a pure function of a key and an index.

// A float in [0, 1) from the low bits.
template <Floating V>
OPNUM_INLINE V unitFromBits(typename V::Bits bits) {
  return V::fromBits((bits & ((uint64_t{1} << Format<V>::kFractionBits) - 1)) | toBits(V(1))) - 1;
}

// ND4J's u(i), which has 23 random bits. Only the low 32 bits of its 64-bit arithmetic matter.
template <Floating V>
OPNUM_INLINE V nd4jUniform(uint64_t root, uint64_t node, typename V::Bits index) {
  auto a = multiplyWords(index + 2, node + 24243287) | root;
  auto b = multiplyWords(index + 2, a + 723829) ^ node;
  auto mixed = multiplyWords(a ^ b, 0x9E3779BB) & 0xFFFFFFFF;
  auto rotated = (mixed << 5) | (mixed >> 27);
  return unitFromBits<V>(((rotated + (rotated << 2)) >> 9) << (Format<V>::kFractionBits - 23));
}

// Four 32-bit words, in pairs with the earlier one low.
template <class Bits>
struct PhiloxBlock {
  Bits first;
  Bits second;
};

// Philox4x32-10 (Salmon, Moraes, Dror and Shaw), on lanes of 64 bits. Whatever gathers above the
// low 32 bits of a word is never read.
template <class Bits>
OPNUM_INLINE PhiloxBlock<Bits> philox(PhiloxBlock<Bits> counter, uint64_t key) {
  Bits c0 = counter.first;
  Bits c1 = counter.first >> 32;
  Bits c2 = counter.second;
  Bits c3 = counter.second >> 32;
  OPNUM_UNROLL_10
  for (uint64_t round = 0; round < 10; ++round) {
    Bits p = multiplyWords(c0, 0xD2511F53);
    Bits q = multiplyWords(c2, 0xCD9E8D57);
    c0 = (q >> 32) ^ (c1 ^ (key + (round * 0x9E3779B9)));
    c2 = (p >> 32) ^ (c3 ^ ((key >> 32) + (round * 0xBB67AE85)));
    c1 = q;
    c3 = p;
  }
  return {(c0 & 0xFFFFFFFF) | (c1 << 32), (c2 & 0xFFFFFFFF) | (c3 << 32)};
}

// TensorFlow's stream for a seed pair.
class PhiloxStream {
 public:
  OPNUM_INLINE PhiloxStream(uint64_t seed0, uint64_t seed1) {
    auto scrambled = philox<Scalar<uint64_t>>({seed0, seed1}, 0x02461E293EC8F720);
    key_ = scrambled.first.value;
    upperCounter_ = scrambled.second.value;
  }

  // Each `branch` is a stream of its own. TensorFlow's is 0.
  template <class Bits>
  [[nodiscard]] OPNUM_INLINE PhiloxBlock<Bits> block(Bits number, uint64_t branch = 0) const {
    return philox<Bits>({number, upperCounter_ + branch}, key_);
  }

 private:
  uint64_t key_;
  uint64_t upperCounter_;
};

// Box and Muller's pair of normal deviates, from a uniform u > 0 and an angle of at most a turn.
template <Floating V>
OPNUM_INLINE SinCos<V> normalPair(V u, V angle) {
  V radius = sqrt(-2 * log(u));
  SinCos<V> turn = sinCos<true>(angle);
  return {radius * turn.sin, radius * turn.cos};
}
