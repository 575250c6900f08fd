// The generic reduction loops, for the target being compiled.

#include "loops/simd/vocabulary-inl.h"

#include "loops/simd/access-inl.h"

using simdOps::reduce::Place;

template <class Op>
constexpr bool kOnlyCompares = std::is_same_v<typename Op::Monoid, simdOps::reduce::Maximising> ||
                               std::is_same_v<typename Op::Monoid, simdOps::reduce::Minimising>;

template <class T, bool kIsLight>
struct FoldLanes : std::type_identity<LaneOf<T>> {};
template <std::floating_point T, bool kIsLight>
struct FoldLanes<T, kIsLight> : std::conditional<kIsLight, ManyVectors<T>, TwoVectors<T>> {};
template <class T, bool kIsLight>
struct FoldLanes<ComplexOf<T>, kIsLight> : std::type_identity<Complex<TwoVectors<T>>> {};

template <class Accumulator, class T>
OPNUM_INLINE Accumulator loadAccumulator(Planes planes, int64_t index) {
  Accumulator accumulator;
#pragma GCC unroll 8
  for (int field = 0; field < Accumulator::kCount; ++field) {
    const auto* plane = reinterpret_cast<const T*>(planes.data + (field * planes.pitch));
    accumulator.fields[field] = Access<typename Accumulator::Lane>::load(plane + index);
  }
  return accumulator;
}

template <class Accumulator>
OPNUM_INLINE void storeAccumulator(Planes planes, int64_t index, Accumulator accumulator) {
  using V = typename Accumulator::Lane;
#pragma GCC unroll 8
  for (int field = 0; field < Accumulator::kCount; ++field) {
    auto* plane = reinterpret_cast<typename V::Element*>(planes.data + (field * planes.pitch));
    Access<V>::store(plane + index, accumulator.fields[field]);
  }
}

template <class Op, class T, size_t... kInput>
struct FoldLoop {
  using V = typename FoldLanes<T, Op::kCost <= 50>::type;

  // Integers have no Highway lanes. A row of scalars stands in, for the compiler to vectorise.
  static constexpr int64_t kLanes = Access<V>::kCount;
  static constexpr int64_t kGroup = Integer<V> ? kFoldColumns : 1;
  static constexpr bool kResumes = std::floating_point<T> &&
                                   std::is_same_v<typename Op::Monoid, simdOps::reduce::Adding> &&
                                   std::is_void_v<typename Op::Pivot> && Op::kCost == 0;

  const FoldArguments& arguments;
  Parameters<V>& parameters;
  int64_t column;

  [[nodiscard]] OPNUM_INLINE const T* at(size_t input, int row) const {
    return reinterpret_cast<const T*>(arguments.inputs[input] + (row * arguments.rowSteps[input])) +
           column;
  }

  template <class Reducer, class Pivot>
  OPNUM_INLINE auto lift(Pivot pivot, int row, int64_t member) const {
    return Reducer::lift(Place<V, Pivot>{parameters, row, arguments.rows, pivot},
                         Access<V>::load(at(kInput, row) + member)...);
  }

  OPNUM_INLINE void prefetchRow(int row) const {
    constexpr int64_t kBytes = kLanes * kGroup * sizeof(T);
    if (arguments.readsMemoryInOrder) {
      (prefetchAcrossPages(at(kInput, row), kBytes), ...);
    } else if (arguments.lookAhead != 0) {
      (prefetch(at(kInput, row), arguments.lookAhead, kBytes), ...);
    }
  }

  OPNUM_INLINE void prefetchFourRows(int row) const {
#pragma GCC unroll 4
    for (int i = 0; i < 4; ++i) prefetchRow(row + i);
  }

  // Searches and integers give the same result in any grouping, so need not wait for each row in
  // turn.
  OPNUM_INLINE auto fourRows(int row, int64_t member) const {
    return Op::combine(
        Op::combine(lift<Op>(nullptr, row, member), lift<Op>(nullptr, row + 1, member)),
        Op::combine(lift<Op>(nullptr, row + 2, member), lift<Op>(nullptr, row + 3, member)));
  }

  template <class Reducer, class Pivot>
  OPNUM_INLINE auto foldColumn(Pivot pivot) const {
    // The last pass has the time to spare.
    constexpr bool kPrefetches = std::is_same_v<Reducer, Op> && kLanes > 1;
    if constexpr (kPrefetches) prefetchRow(0);
    auto accumulator = lift<Reducer>(pivot, 0, 0);
    if constexpr (kResumes) {
      using Accumulator = decltype(accumulator);
      using Field = typename Accumulator::Lane::Element;
      if (arguments.begun.data != nullptr)
        accumulator =
            Op::combine(loadAccumulator<Accumulator, Field>(arguments.begun, column), accumulator);
    }
    int row = 1;
    if constexpr (Op::kHasPosition || kOnlyCompares<Op>) {
      for (; row + 4 <= arguments.rows; row += 4) {
        if constexpr (kPrefetches) prefetchFourRows(row);
        accumulator = Op::combine(accumulator, fourRows(row, 0));
      }
    }
    for (; row < arguments.rows; ++row) {
      if constexpr (kPrefetches) prefetchRow(row);
      accumulator = Reducer::combine(accumulator, lift<Reducer>(pivot, row, 0));
    }
    return Reducer::seal(accumulator, Place<V, Pivot>{parameters, 0, arguments.rows, pivot});
  }

  OPNUM_INLINE auto fold() const {
    if constexpr (std::is_void_v<typename Op::Pivot>) {
      return foldColumn<Op>(nullptr);
    } else {
      return foldColumn<Op>(foldColumn<typename Op::Pivot>(nullptr));
    }
  }

  template <class Accumulator>
  OPNUM_INLINE void foldGroup(Planes accumulators) const {
    using Field = typename Accumulator::Lane::Element;
    Field fields[Accumulator::kCount][kGroup];
    const Planes local{reinterpret_cast<std::byte*>(fields), sizeof(fields[0])};
    for (int64_t i = 0; i < kGroup; ++i) storeAccumulator(local, i, lift<Op>(nullptr, 0, i));
    int row = 1;
    if constexpr (sizeof...(kInput) == 1 && (Op::kCost == 0 || Op::kHasPosition)) {
      for (; row + 4 <= arguments.rows; row += 4) {
        prefetchFourRows(row);
        for (int64_t i = 0; i < kGroup; ++i)
          storeAccumulator(
              local, i,
              Op::combine(loadAccumulator<Accumulator, Field>(local, i), fourRows(row, i)));
      }
    }
    for (; row < arguments.rows; ++row) {
      prefetchRow(row);
      for (int64_t i = 0; i < kGroup; ++i) {
        storeAccumulator(
            local, i,
            Op::combine(loadAccumulator<Accumulator, Field>(local, i), lift<Op>(nullptr, row, i)));
      }
    }
    for (int field = 0; field < Accumulator::kCount; ++field) {
      std::memcpy(accumulators.data + (field * accumulators.pitch) + (column * sizeof(Field)),
                  fields[field], sizeof(fields[0]));
    }
  }

  static void run(const FoldArguments& given, Planes accumulators) {
    const FoldArguments arguments = given;
    Parameters<V> parameters = splatParameters<V, T>(*arguments.parameters);
    for (int64_t next = 0; next < arguments.columns; next += kLanes * kGroup) {
      // A last group that does not fit steps back.
      FoldLoop loop{arguments, parameters, std::min(next, arguments.columns - (kLanes * kGroup))};
      if constexpr (kGroup == 1) {
        storeAccumulator(accumulators, loop.column, loop.fold());
      } else {
        loop.template foldGroup<decltype(loop.fold())>(accumulators);
      }
    }
  }
};

template <class W>
struct WideLanes : std::type_identity<LaneOf<W>> {};
template <>
struct WideLanes<double> : std::type_identity<OneVector<double>> {};

template <>
struct WideLanes<Complex128> : std::type_identity<Complex<OneVector<double>>> {};

template <class Monoid, class W, int kFields>
void mergeAccumulators(Planes into, Planes later, int64_t count, const ParameterValues& given) {
  using V = typename WideLanes<W>::type;
  using Accumulator = simdOps::reduce::Accumulator<V, kFields>;
  Parameters<V> parameters = splatParameters<V, W>(given);
  for (int64_t first = 0; first < count; first += kAccumulatorGranule) {
    OPNUM_INDEPENDENT_ITERATIONS
    for (int64_t i = 0; i < kAccumulatorGranule; i += Access<V>::kCount) {
      storeAccumulator(
          into, first + i,
          Monoid::merge(loadAccumulator<Accumulator, W>(into, first + i),
                        loadAccumulator<Accumulator, W>(later, first + i), parameters));
    }
  }
}

template <class Op, class W, int kFields>
struct FinishLoop {
  using V = typename WideLanes<W>::type;
  using Accumulator = simdOps::reduce::Accumulator<V, kFields>;
  using Result = decltype(Op::finish(Accumulator{}, V{}, Parameters<V>{}));

  static void run(std::byte* results, Planes accumulators, int64_t count, int64_t reducedLength,
                  const ParameterValues& given) {
    Parameters<V> parameters = splatParameters<V, W>(given);
    V length = Access<V>::splat(convert<W>(reducedLength));
    for (int64_t i = 0; i < count; i += Access<V>::kCount) {
      Access<Result>::store(
          reinterpret_cast<typename Result::Element*>(results) + i,
          Op::finish(loadAccumulator<Accumulator, W>(accumulators, i), length, parameters));
    }
  }
};

// What DISPATCH_BY_OPNUM selects from.
template <size_t... kInput>
struct ReduceLoops {
  template <class Op, class T>
  static ReduceKernel kernel() {
    using Fold = FoldLoop<Op, T, kInput...>;
    using Accumulator = decltype(std::declval<Fold>().fold());
    using Field = typename Accumulator::Lane::Element;
    using W = Widened<Field>;
    using Finish = FinishLoop<Op, W, Accumulator::kCount>;
    return {Fold::run,        mergeAccumulators<typename Op::Monoid, W, Accumulator::kCount>,
            Finish::run,      Accumulator::kCount,
            Op::kCost,        kDTypeOf<Field>,
            kDTypeOf<W>,      kDTypeOf<typename Finish::Result::Element>,
            Op::kHasPosition, kOnlyCompares<Op>,
            Fold::kResumes};
  }

  template <class Op, const TypeRule& kRule>
  static ReduceKernel select(DType computeType) {
    return selectByDType<kRule>(computeType, []<class T>(T) HWY_ATTR { return kernel<Op, T>(); });
  }
};

using SingleReduceLoops = ReduceLoops<0>;
using PairedReduceLoops = ReduceLoops<0, 1>;
