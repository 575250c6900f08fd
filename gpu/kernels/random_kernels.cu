// The generic kernels of the random and stateless families.

#include "gpu/drivers/random_kernel.h"
#include "gpu/kernels/pack.cuh"
#include "ops/backend/wide_types.h"

namespace opnum::gpu {
namespace {

namespace stateless = simdOps::stateless;

OPNUM_DEVICE const PhiloxStream& streamOf(const RandomArguments& arguments) {
  return reinterpret_cast<const PhiloxStream&>(arguments.stream);
}

template <class Op, class T>
OPNUM_KERNEL(kBlockThreads)
draw(OPNUM_ARGUMENTS(RandomArguments)) {
  const auto index = static_cast<int64_t>(threadNumber());
  if (index >= arguments.length) return;
  const DType dtype = arguments.z.dtype;
  const int64_t offset = index * arguments.elementBytes;
  const auto table = [&](int i) -> const T* {
    return arguments.tables[i] != nullptr ? global<T>(arguments.tables[i], arguments.tableLength)
                                          : nullptr;
  };
  const auto input = [&](int i) {
    return arguments.inputs[i] != nullptr ? load<T>(arguments.inputs[i] + offset, dtype) : T{};
  };
  const simdOps::random::Source<T> source{arguments.state.root,
                                          arguments.state.node,
                                          streamOf(arguments),
                                          arguments.length,
                                          arguments.inputs[0] != nullptr,
                                          table(0),
                                          table(1),
                                          arguments.tableLength};
  Parameters<Scalar<T>> parameters = parametersAs<T>(arguments.parameters);
  const simdOps::random::Draw<Scalar<T>> element{
      source, parameters, index, 2 * index >= arguments.length, input(0), input(1)};
  store(arguments.z.data + offset, dtype, Op::op(element).value);
}

// What DISPATCH_BY_OPNUM selects from.
struct RandomLoops {
  template <class Op, const TypeRule& kRule>
  static RandomKernel select(DType computeType) {
    return selectByDType<kRule>(
        computeType, []<class T>(T) { return RandomKernel{draw<Op, T>, kDTypeOf<T>, 1}; });
  }
};

// The elements that one Philox block gives.
template <class T>
using Group = Pack<T, kPackBytes / sizeof(T)>;

template <class Op, class T>
OPNUM_DEVICE Group<T> standardValues(const RandomArguments& arguments, uint64_t number) {
  using V = Scalar<T>;
  constexpr int kLength = kPackBytes / sizeof(T);
  const auto block = streamOf(arguments).block(Scalar<uint64_t>(number));
  const auto bits = bitCast<Group<BitsOf<T>>>(block);
  Group<T> values;
#pragma unroll
  for (int i = 0; i < kLength; ++i) {
    if constexpr (std::is_same_v<Op, stateless::Normal>) {
      SinCos<V> pair = Op::template op<V>(bits.items[i & ~1], bits.items[i | 1]);
      values.items[i] = (i % 2 == 0 ? pair.sin : pair.cos).value;
    } else if constexpr (std::is_same_v<Op, stateless::Uniform>) {
      values.items[i] = Op::template op<V>(bits.items[i], arguments.parameters.dtype).value;
    } else if constexpr (std::is_same_v<Op, stateless::RangedInteger>) {
      const Parameters<V> bounds = parametersAs<T>(arguments.parameters);
      values.items[i] = Op::op(V(bits.items[i]), bounds.values[0], bounds.values[1]).value;
    } else {
      values.items[i] = bits.items[i];
    }
  }
  return values;
}

template <class T>
OPNUM_DEVICE Group<T> truncatedNormals(const RandomArguments& arguments, uint64_t group) {
  using Op = stateless::TruncatedNormal;
  constexpr int kLength = kPackBytes / sizeof(T);
  Group<T> kept{};
  int count = 0;
  for (uint64_t number = group * kLength * Op::kBlocksPerElement; count < kLength; ++number) {
    const Group<T> candidates = standardValues<stateless::Normal, T>(arguments, number);
#pragma unroll
    for (const T candidate : candidates.items) {
      if (count == kLength || !(std::fabs(candidate) < T{Op::kBound})) continue;
      kept.push(candidate);
      ++count;
    }
  }
  return kept;
}

// Each step is rounded to z's dtype, as TensorFlow does it.
template <class T>
OPNUM_DEVICE T rescaled(T value, const RandomArguments& arguments) {
  const Parameters<Scalar<T>> p = parametersAs<T>(arguments.parameters);
  const DType dtype = arguments.z.dtype;
  return (roundedTo(dtype, (roundedTo(dtype, value) * p.values[1]).value) + p.values[0]).value;
}

template <class Op, class T>
OPNUM_KERNEL(kBlockThreads)
fillStateless(OPNUM_ARGUMENTS(RandomArguments)) {
  constexpr int kLength = kPackBytes / sizeof(T);
  const uint64_t group = (arguments.offset / kLength) + threadNumber();
  const int64_t first = static_cast<int64_t>(group * kLength) - arguments.offset;
  if (first >= arguments.length) return;
  Group<T> values;
  if constexpr (std::is_same_v<Op, stateless::TruncatedNormal>) {
    values = truncatedNormals<T>(arguments, group);
  } else {
    values = standardValues<Op, T>(arguments, group);
  }
  if constexpr (std::is_floating_point_v<T>) {
#pragma unroll
    for (T& value : values.items) value = arguments.rescales ? rescaled(value, arguments) : value;
  }
  std::byte* z = arguments.z.data + (first * arguments.elementBytes);
  const bool isWhole = first >= 0 && first + kLength <= arguments.length;
  if (isWhole && arguments.elementBytes == sizeof(T) &&
      reinterpret_cast<uintptr_t>(z) % kPackBytes == 0)
    return values.store(z);
#pragma unroll
  for (int i = 0; i < kLength; ++i) {
    if (first + i >= 0 && first + i < arguments.length)
      store(z + (i * arguments.elementBytes), arguments.z.dtype, values.items[i]);
  }
}

struct StatelessLoops {
  template <class Op, class T>
  static RandomKernel kernel() {
    using Word = StatelessWord<T>;
    return {fillStateless<Op, Word>, kDTypeOf<Word>, kPackBytes / sizeof(Word)};
  }

  template <class Op, const TypeRule& kRule>
  static RandomKernel select(DType computeType) {
    return selectByDType<kRule>(computeType, []<class T>(T) { return kernel<Op, T>(); });
  }
};

}  // namespace

RandomKernel randomKernel(const OpInfo& op, DType computeType) {
  if (op.family == Family::RANDOM)
    DISPATCH_BY_OPNUM(OPNUM_RANDOM_OPS, op.number, random, RandomLoops, computeType);
  DISPATCH_BY_OPNUM(OPNUM_STATELESS_OPS, op.number, stateless, StatelessLoops, computeType);
}

Element philoxStreamOf(opnumRandomState state) {
  return bitCast<Element>(PhiloxStream(state.root, state.node));
}

}  // namespace opnum::gpu
