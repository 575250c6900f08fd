// The generic element-wise loop, for the target being compiled.

#include "loops/simd/vocabulary-inl.h"

#include "loops/simd/access-inl.h"

#include "loops/elementwise/divisor-inl.h"

// Float and complex results are computed on Highway vectors. Integer and bool results are computed
// on scalars in a loop of fixed length, which the compiler vectorises: Highway lacks too many
// integer operations, and the compiler packs narrow results well.
template <class Op, class T, class Result>
struct LanesFor : std::type_identity<LaneOf<T>> {};

// The compiler may load a pair's second vector first, which slows cheap ops from the L2 cache.
template <class Op, std::floating_point T>
struct LanesFor<Op, T, T> : std::conditional<Op::kCost == 0, OneVector<T>, TwoVectors<T>> {};

template <class Op, class T, class Result>
  requires(!std::is_same_v<Result, Bool>)
struct LanesFor<Op, ComplexOf<T>, Result> : std::type_identity<Complex<OneVector<T>>> {};

template <class Op, class T, size_t... kInput>
struct FunctorLoop {
  template <size_t>
  using Lane = LaneOf<T>;
  using Result =
      decltype(fromLane<T>(applyFunctor<Op>(Parameters<LaneOf<T>>{}, Lane<kInput>{}...)));
  using V = typename LanesFor<Op, T, Result>::type;

  static constexpr int64_t kLookAhead = 1024;
  static constexpr int64_t kBeyondFirstCache = (24 << 10) / sizeof(T);
  static constexpr int64_t kLanes = Access<V>::kCount;
  static constexpr bool kTakesTwoTurns = kLanes > 1 && Op::kCost == 0 && std::floating_point<T>;
  static constexpr int64_t kGranule =
      kLanes == 1 && Op::kCost <= Dividing::kCost ? kMaxGranule : (kTakesTwoTurns ? 2 : 1) * kLanes;

  // A long formula leaves the processor no room to look ahead by itself.
  static constexpr bool kFetchesAhead = kLanes > 1 && Op::kCost > Dividing::kCost &&
                                        sizeof(Result) == sizeof(T);

  OPNUM_INLINE static const void* addressToFetch(const std::byte* given, const std::byte* own) {
    return given != nullptr ? given : addressAhead(own, kLookAhead);
  }

  OPNUM_INLINE static bool wantsHints(const KernelArguments& arguments, int64_t count) {
    if (kFetchesAhead)
      return cacheParameters().wantsHints || arguments.upcoming[0] != nullptr ||
             ((arguments.upcoming[kInput + 1] != nullptr) || ...);
    return kTakesTwoTurns && cacheParameters().wantsHints &&
           (arguments.isPartOfLarge || count >= kBeyondFirstCache);
  }

  template <class... Inputs>
  OPNUM_INLINE static void apply(Result* output, Parameters<V>& parameters, Inputs... inputs) {
    auto result = applyFunctor<Op>(parameters, Access<V>::load(inputs)...);
    Access<std::remove_const_t<decltype(result)>>::store(output, result);
  }

  // A load waits for any queued store to the same place in a page, so a repeated operand stays in a
  // register.
  template <size_t kRepeated>
  OPNUM_INLINE static void runRepeating(const KernelArguments& arguments, Parameters<V>& parameters,
                                        int64_t count) {
    const V repeated = Access<V>::load(reinterpret_cast<const T*>(arguments.inputs[kRepeated]));
    const auto* moving = reinterpret_cast<const T*>(arguments.inputs[1 - kRepeated]);
    auto* output = reinterpret_cast<T*>(arguments.output);
    const auto applyAt = [&](int64_t i) HWY_ATTR {
      const V x = Access<V>::load(moving + i);
      Access<V>::store(output + i,
                       applyFunctor<Op>(parameters, (kInput == kRepeated ? repeated : x)...));
    };
    for (int64_t i = 0; i < count; i += kGranule) {
      applyAt(i);
      applyAt(i + kLanes);
    }
  }

  OPNUM_INLINE static void runDividing(const T* x, Divisor<T> y, T* output, int64_t count) {
    for (const T* end = x + count; x != end; x += kGranule, output += kGranule) {
      OPNUM_INDEPENDENT_ITERATIONS
      for (int64_t i = 0; i < kGranule; ++i) output[i] = Op::op(V(x[i]), y).value;
    }
  }

  static void run(const KernelArguments& arguments, int64_t count) {
    if constexpr (std::derived_from<Op, DividingByY> && std::integral<T>) {
      const T y = *reinterpret_cast<const T*>(arguments.inputs[1]);
      if (arguments.positionMasks[0] != 0 && arguments.positionMasks[1] == 0 &&
          y >= Divisor<T>::kLeast) {
        return runDividing(reinterpret_cast<const T*>(arguments.inputs[0]), Divisor<T>(y),
                           reinterpret_cast<T*>(arguments.output), count);
      }
    }
    Parameters<V> parameters = splatParameters<V, T>(*arguments.parameters);
    const bool hints = wantsHints(arguments, count);
    if constexpr (kTakesTwoTurns && sizeof...(kInput) == 2) {
      if (!hints && arguments.positionMasks[0] != arguments.positionMasks[1]) {
        return arguments.positionMasks[0] == 0 ? runRepeating<0>(arguments, parameters, count)
                                               : runRepeating<1>(arguments, parameters, count);
      }
    }
    const T* inputs[] = {reinterpret_cast<const T*>(arguments.inputs[kInput])...};
    const int64_t steps[] = {(kGranule & arguments.positionMasks[kInput])...};
    auto* output = reinterpret_cast<Result*>(arguments.output);
    const void* upcoming[] = {
        addressToFetch(arguments.upcoming[0], arguments.output),
        addressToFetch(arguments.upcoming[kInput + 1], arguments.positionMasks[kInput] != 0
                                                           ? arguments.inputs[kInput]
                                                           : arguments.output)...};
    int64_t fetched = 0;
    for (const Result* end = output + count; output != end; output += kGranule) {
      if (hints) {
        prefetch(upcoming[0], fetched, kGranule * sizeof(T));
        (prefetch(upcoming[kInput + 1], fetched, kGranule * sizeof(T)), ...);
        fetched += kGranule * sizeof(T);
      }
      if constexpr (kTakesTwoTurns) {
        apply(output, parameters, inputs[kInput]...);
        apply(output + kLanes, parameters, inputs[kInput] + kLanes...);
      } else {
        OPNUM_INDEPENDENT_ITERATIONS
        for (int64_t i = 0; i < kGranule; i += kLanes)
          apply(output + i, parameters, inputs[kInput] + i...);
      }
      ((inputs[kInput] += steps[kInput]), ...);
    }
  }

  static constexpr Kernel kKernel{run,
                                  kGranule,
                                  sizeof...(kInput),
                                  kDTypeOf<T>,
                                  kDTypeOf<Result>,
                                  Op::kCost* static_cast<int>(std::max<size_t>(sizeof(T) / 4, 1)),
                                  kFetchesAhead};
};

// What DISPATCH_BY_OPNUM selects from. A functor that several families list is one instantiation.
template <size_t... kInput>
struct TransformLoops {
  template <class Op, const TypeRule& kRule>
  static Kernel select(DType computeType) {
    return selectByDType<kRule>(computeType,
                                []<class T>(T) { return FunctorLoop<Op, T, kInput...>::kKernel; });
  }
};

using UnaryLoops = TransformLoops<0>;
using BinaryLoops = TransformLoops<0, 1>;
using TernaryLoops = TransformLoops<0, 1, 2>;
