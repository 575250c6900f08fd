// The generic element-wise loop, for the target being compiled.

#include "loops/simd/vocabulary-inl.h"

#include "loops/simd/access-inl.h"

// Float and complex results are computed on Highway vectors. Integer and bool results are computed
// on scalars in a loop of fixed length, which the compiler vectorises: Highway lacks too many
// integer operations, and the compiler packs narrow results well.
template <class Op, class T, class Result>
struct LanesFor : std::type_identity<LaneOf<T>> {};

template <class Op, std::floating_point T>
struct LanesFor<Op, T, T> : std::type_identity<TwoVectors<T>> {};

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

  static constexpr int64_t kLanes = Access<V>::kCount;
  static constexpr int64_t kGranule =
      kLanes == 1 && Op::kCost <= Dividing::kCost ? kMaxGranule : kLanes;

  static void run(const KernelArguments& arguments, int64_t count) {
    Parameters<V> parameters = splatParameters<V, T>(*arguments.parameters);
    const T* inputs[] = {reinterpret_cast<const T*>(arguments.inputs[kInput])...};
    const int64_t steps[] = {(kGranule & arguments.positionMasks[kInput])...};
    auto* output = reinterpret_cast<Result*>(arguments.output);
    for (const Result* end = output + count; output != end; output += kGranule) {
      OPNUM_INDEPENDENT_ITERATIONS
      for (int64_t i = 0; i < kGranule; i += kLanes) {
        auto result = applyFunctor<Op>(parameters, Access<V>::load(inputs[kInput] + i)...);
        Access<std::remove_const_t<decltype(result)>>::store(output + i, result);
      }
      ((inputs[kInput] += steps[kInput]), ...);
    }
  }

  static constexpr Kernel kKernel{run,
                                  kGranule,
                                  sizeof...(kInput),
                                  kDTypeOf<T>,
                                  kDTypeOf<Result>,
                                  Op::kCost* static_cast<int>(std::max<size_t>(sizeof(T) / 4, 1))};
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
