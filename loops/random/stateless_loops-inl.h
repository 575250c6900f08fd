// TensorFlow's streams, a tile at a time: first the Philox blocks, then a pass that turns their
// bits into values.

// Block i is number numbers[i], or first + i if there is no list. Counts round up to whole vectors.
OPNUM_OUTLINE void writeBlocks(std::byte* output, const PhiloxStream stream,
                               const uint64_t* numbers, uint64_t first, int64_t count) {
  using Bits = TwoVectors<uint64_t>;
  Bits next = laneNumbers<uint64_t>() + first;
  for (int64_t i = 0; i < count; i += Access<Bits>::kCount) {
    PhiloxBlock<Bits> block =
        stream.block(numbers != nullptr ? Access<Bits>::load(numbers + i) : next);
    uint64_t words[2 * Access<Bits>::kCount];
    Access<Bits>::storePairs(words, block.first, block.second);
    std::memcpy(output + (16 * i), words, sizeof(words));
    next = next + Access<Bits>::kCount;
  }
}

// What DISPATCH_BY_OPNUM selects from.
struct StatelessLoops {
  template <class T>
  static constexpr int64_t kPerBlock = 16 / sizeof(T);

  template <class T>
  OPNUM_OUTLINE static void bitsToNormals(T* values, const BitsOf<T>* bits, int64_t count) {
    using V = TwoVectors<T>;
    for (int64_t i = 0; i < count; i += 2 * Access<V>::kCount) {
      typename V::Bits first;
      typename V::Bits second;
      Access<typename V::Bits>::loadPairs(bits + i, first, second);
      SinCos<V> pair = simdOps::stateless::Normal::op<V>(first, second);
      Access<V>::storePairs(values + i, pair.sin, pair.cos);
    }
  }

  template <class Op, class T>
  static void run(const RandomArguments& arguments) {
    using Word = BitsOf<T>;
    const PhiloxStream stream(arguments.state.root, arguments.state.node);
    const int64_t count = (arguments.count + 63) / 64 * 64;
    auto* output = reinterpret_cast<T*>(arguments.output);
    Word bits[kRandomTile];
    writeBlocks(reinterpret_cast<std::byte*>(bits), stream, nullptr, arguments.first / kPerBlock<T>,
                count / kPerBlock<T>);
    if constexpr (std::is_same_v<Op, simdOps::stateless::Normal>) {
      bitsToNormals(output, bits, count);
    } else if constexpr (std::is_same_v<Op, simdOps::stateless::Uniform>) {
      using V = TwoVectors<T>;
      const DType dtype = arguments.parameters->dtype;
      for (int64_t i = 0; i < count; i += Access<V>::kCount) {
        Access<V>::store(output + i,
                         Op::template op<V>(Access<typename V::Bits>::load(bits + i), dtype));
      }
    } else if constexpr (std::is_same_v<Op, simdOps::stateless::RangedInteger>) {
      const Scalar<T> low = arguments.parameters->values[0].stored<T>();
      const Scalar<T> high = arguments.parameters->values[1].stored<T>();
      for (int64_t i = 0; i < count; ++i) output[i] = Op::op(Scalar<T>(bits[i]), low, high).value;
    } else {
      std::copy_n(bits, count, output);
    }
  }

  // Every group's first block is made in one go, and most are kept whole. The groups that are still
  // short then get their next, and so on.
  template <class Op, class T>
  static void runTruncated(const RandomArguments& arguments) {
    constexpr int64_t kGroup = kPerBlock<T>;
    constexpr int kStepBits = std::countr_zero(Op::kBlocksPerElement * kGroup);
    constexpr int64_t kMostGroups = kRandomTile / kGroup;
    const PhiloxStream stream(arguments.state.root, arguments.state.node);
    const uint64_t firstBlock = static_cast<uint64_t>(arguments.first / kGroup) << kStepBits;
    const auto groupOf = [&](uint64_t number) { return (number - firstBlock) >> kStepBits; };
    auto* output = reinterpret_cast<T*>(arguments.output);
    uint64_t numbers[kMostGroups];
    for (int64_t i = 0; i < kMostGroups; ++i) numbers[i] = firstBlock + (i << kStepBits);
    const int64_t groups = divideUp(arguments.count, kGroup);
    drawNormals(output, stream, numbers, groups);

    T candidates[kRandomTile];
    uint8_t isOutside[kRandomTile];
    for (int64_t first = 0; first < arguments.count; first += 64) {
      for (int i = 0; i < 64; ++i)
        isOutside[first + i] = std::fabs(output[first + i]) < T{Op::kBound} ? 0 : 1;
    }
    int64_t waiting = 0;
    for (int64_t group = 0; group < groups; ++group) {
      uint32_t outside = 0;
      std::memcpy(&outside, isOutside + (group * kGroup), kGroup);
      numbers[waiting] = numbers[group];
      waiting += outside != 0 ? 1 : 0;
    }
    for (int64_t i = 0; i < waiting; ++i)
      std::memcpy(candidates + (i * kGroup), output + (groupOf(numbers[i]) * kGroup), 16);

    T kept[kMostGroups][2 * kGroup];
    uint8_t counts[kMostGroups] = {};
    uint64_t reworked[kMostGroups];
    const std::span toCopy(reworked, std::copy_n(numbers, waiting, reworked));
    while (waiting > 0) {
      int64_t stillWaiting = 0;
      for (int64_t i = 0; i < waiting; ++i) {
        const uint64_t number = numbers[i];
        const uint64_t group = groupOf(number);
        int have = counts[group];
#pragma GCC unroll 4
        for (int slot = 0; slot < kGroup; ++slot) {
          const T candidate = candidates[(i * kGroup) + slot];
          kept[group][have] = candidate;
          have += std::fabs(candidate) < T{Op::kBound} ? 1 : 0;
        }
        counts[group] = static_cast<uint8_t>(have);
        numbers[stillWaiting] = number + 1;
        stillWaiting += have < kGroup ? 1 : 0;
      }
      waiting = stillWaiting;
      drawNormals(candidates, stream, numbers, waiting);
    }
    for (const uint64_t number : toCopy)
      std::memcpy(output + (groupOf(number) * kGroup), kept[groupOf(number)], 16);
  }

  template <class T>
  OPNUM_OUTLINE static void drawNormals(T* values, const PhiloxStream& stream,
                                        const uint64_t* numbers, int64_t blocks) {
    const int64_t count = roundUp(blocks * kPerBlock<T>, 64);
    BitsOf<T> bits[kRandomTile];
    writeBlocks(reinterpret_cast<std::byte*>(bits), stream, numbers, 0, count / kPerBlock<T>);
    bitsToNormals(values, bits, count);
  }

  template <class Op, const TypeRule& kRule>
  static RandomKernel select(DType computeType) {
    return selectByDType<kRule>(computeType, []<class T>(T) {
      if constexpr (std::is_same_v<Op, simdOps::stateless::TruncatedNormal>) {
        return RandomKernel{runTruncated<Op, T>, kDTypeOf<T>, Op::kCost};
      } else {
        using Wide = StatelessWord<T>;
        return RandomKernel{run<Op, Wide>, kDTypeOf<Wide>, Op::kCost};
      }
    });
  }
};
