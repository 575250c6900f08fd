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

  // Every group's first block is made in one go. Those still short then get their next, and so on.
  template <class Op, class T>
  static void runTruncated(const RandomArguments& arguments) {
    constexpr int64_t kGroup = kPerBlock<T>;
    constexpr int kStepBits = std::countr_zero(Op::kBlocksPerElement * kGroup);
    constexpr int64_t kMostGroups = kRandomTile / kGroup;
    const PhiloxStream stream(arguments.state.root, arguments.state.node);
    const uint64_t firstBlock = static_cast<uint64_t>(arguments.first / kGroup) << kStepBits;
    BitsOf<T> bits[kRandomTile];
    T candidates[kRandomTile];
    T kept[kMostGroups][2 * kGroup];
    uint8_t counts[kMostGroups] = {};
    uint64_t numbers[kMostGroups] = {};
    const int64_t groups = (arguments.count + kGroup - 1) / kGroup;
    for (int64_t i = 0; i < groups; ++i) numbers[i] = firstBlock + (i << kStepBits);

    for (int64_t waiting = groups; waiting > 0;) {
      const int64_t count = (waiting * kGroup + 63) / 64 * 64;
      writeBlocks(reinterpret_cast<std::byte*>(bits), stream, numbers, 0, count / kGroup);
      bitsToNormals(candidates, bits, count);
      int64_t stillWaiting = 0;
      for (int64_t i = 0; i < waiting; ++i) {
        const uint64_t number = numbers[i];
        const uint64_t group = (number - firstBlock) >> kStepBits;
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
    }
    for (int64_t group = 0; group < groups; ++group)
      std::memcpy(arguments.output + (16 * group), kept[group], 16);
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
