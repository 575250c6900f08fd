// Transposing in registers, for vectors of one or two 16-byte blocks. Include it inside namespace
// opnum::HWY_NAMESPACE.

// Takes 16 bytes from each of as many rows as a vector has lanes. Vector i gets element i of each.
template <class Tag, size_t kPerBlock>
HWY_INLINE void loadTransposed(Tag tag, const std::byte* first, int64_t rowStep,
                               hn::Vec<Tag> (&lines)[kPerBlock]) {
  const auto rowAt = [=](size_t row) {
    return reinterpret_cast<const hn::TFromD<Tag>*>(first + (static_cast<int64_t>(row) * rowStep));
  };
#pragma GCC unroll 16
  for (size_t i = 0; i < kPerBlock; ++i) {
    if constexpr (hn::MaxLanes(Tag()) == kPerBlock) {
      lines[i] = hn::LoadU(tag, rowAt(i));
    } else {
      const hn::Half<Tag> half;
      lines[i] = hn::Combine(tag, hn::LoadU(half, rowAt(i + kPerBlock)), hn::LoadU(half, rowAt(i)));
    }
  }
  // log2(n) perfect shuffles of n vectors transpose each of their blocks.
#pragma GCC unroll 4
  for (size_t round = 1; round < kPerBlock; round *= 2) {
    hn::Vec<Tag> mixed[kPerBlock];
#pragma GCC unroll 8
    for (size_t i = 0; i < kPerBlock / 2; ++i) {
      mixed[2 * i] = hn::InterleaveLower(tag, lines[i], lines[i + (kPerBlock / 2)]);
      mixed[(2 * i) + 1] = hn::InterleaveUpper(tag, lines[i], lines[i + (kPerBlock / 2)]);
    }
#pragma GCC unroll 16
    for (size_t i = 0; i < kPerBlock; ++i) lines[i] = mixed[i];
  }
}
