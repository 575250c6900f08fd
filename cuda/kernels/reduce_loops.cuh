// The generic reduction kernel.
#pragma once

#include "cuda/drivers/reduce_kernel.h"
#include "cuda/kernels/pack.cuh"
#include "ops/backend/backend.h"
#include "ops/backend/wide_types.h"

namespace opnum::cuda {

using simdOps::reduce::Accumulator;
using simdOps::reduce::Place;
using ReduceOffsets = Offsets<kMaxOperands>;

// The accumulator of the thread that is `distance` further on. Every thread of the block must call.
// A thread gives its accumulator away only once, so no later write can spoil a read.
template <class Wide>
OPNUM_DEVICE Wide accumulatorOfLater(Wide own, unsigned distance, bool isInWarp, bool gives,
                                     bool takes) {
  using Words = Pack<unsigned long long, sizeof(Wide) / 8>;
  __shared__ Words posted[kMostReduceThreads];
  auto words = bitCast<Words>(own);
  if (isInWarp) {
#pragma unroll
    for (unsigned long long& word : words.items) word = __shfl_down_sync(~0U, word, distance);
  } else {
    if (gives) posted[threadIdx.x] = words;
    __syncthreads();
    if (takes) words = posted[threadIdx.x + distance];
  }
  return bitCast<Wide>(words);
}

template <class Op, class T, int... kInput>
struct Fold {
  using V = LaneOf<T>;
  static constexpr int kBatch = Op::kCost <= Transcendental::kCost ? 8 : 1;

  template <class Reducer, class Pivot>
  using AccumulatorOf =
      decltype(Reducer::lift(std::declval<Place<V, Pivot>>(), toLane(convert<T>(kInput))...));

  static auto pivotType() {
    if constexpr (std::is_void_v<typename Op::Pivot>) {
      return nullptr;
    } else {
      return AccumulatorOf<typename Op::Pivot, std::nullptr_t>{};
    }
  }

  using Block = AccumulatorOf<Op, decltype(pivotType())>;
  using W = Widened<typename Block::Lane::Element>;
  using Wide = Accumulator<LaneOf<W>, Block::kCount>;

  template <class Reducer, class Pivot>
  OPNUM_DEVICE static auto pass(const ReduceArguments& arguments, const ReduceOffsets& at, int rows,
                                Pivot pivot) {
    Parameters<V> parameters = parametersAs<T>(arguments.foldParameters);
    AccumulatorOf<Reducer, Pivot> accumulator{};
#pragma unroll 1
    for (int first = 0; first < rows; first += kBatch) {
      const auto batchOf = [&](const Operand& input, int operand) {
        const int64_t step = arguments.rowStep.of[operand];
        return loadSpaced<T, kBatch>(input.data + at.of[operand] + (first * step), step,
                                     rows - first, input.dtype);
      };
      const Pack<T, kBatch> batches[] = {
          batchOf(kInput == 0 ? arguments.x : arguments.y, kInput)...};
#pragma unroll
      for (int i = 0; i < kBatch; ++i) {
        const auto lifted = Reducer::lift(Place<V, Pivot>{parameters, first + i, rows, pivot},
                                          toLane(batches[kInput].items[i])...);
        if (first + i < rows)
          accumulator = first + i == 0 ? lifted : Reducer::combine(accumulator, lifted);
      }
    }
    return Reducer::seal(accumulator, Place<V, Pivot>{parameters, 0, rows, pivot});
  }

  OPNUM_DEVICE static Wide step(const ReduceArguments& arguments, const ReduceOffsets& at,
                                int rows) {
    Block block;
    if constexpr (std::is_void_v<typename Op::Pivot>) {
      block = pass<Op>(arguments, at, rows, nullptr);
    } else {
      block = pass<Op>(arguments, at, rows, pass<typename Op::Pivot>(arguments, at, rows, nullptr));
    }
    Wide wide;
#pragma unroll
    for (int i = 0; i < Wide::kCount; ++i)
      wide.fields[i] = toLane(convert<W>(fromLane<W>(block[i])));
    if constexpr (Op::kHasPosition) {
      auto& row = wide.fields[Wide::kCount - 1];
      row = (row * arguments.rowStep.of[ReductionTask::kPosition]) +
            (arguments.firstPosition + at.of[ReductionTask::kPosition]);
    }
    return wide;
  }
};

// Where a thread stands in its block.
struct ReduceSeat {
  uint64_t stepBlock;
  uint64_t step;
  uint64_t output;
  unsigned group;
  unsigned height;
  unsigned level;  // among the block's steps
  bool isActive;

  OPNUM_DEVICE explicit ReduceSeat(const ReduceArguments& arguments) {
    stepBlock = arguments.columnBlocks.quotient(uint32_t{blockIdx.x});
    const uint64_t columnBlock = blockIdx.x - (stepBlock * arguments.columnBlocks.value());
    height = blockDim.x >> arguments.widthBits;
    level = threadIdx.x >> arguments.widthBits;
    const uint64_t column =
        (columnBlock << arguments.widthBits) + threadIdx.x - (level << arguments.widthBits);
    step = (stepBlock * height) + level;
    output = column >> arguments.groupBits;
    group = static_cast<unsigned>(column - (output << arguments.groupBits));
    isActive = output < arguments.outputs.length() && static_cast<int>(group) < arguments.groups &&
               step < arguments.steps.length();
  }
};

// Merges steps, then groups, then leftovers. One loop does all three, so the merge is compiled
// once.
template <class Monoid, class Wide, class V>
OPNUM_DEVICE Wide mergeBlock(const ReduceArguments& arguments, const ReduceSeat& seat,
                             Wide accumulator, const Parameters<V>& parameters) {
  unsigned reach = 1;
  unsigned groups = arguments.groups;
  for (bool hasLeftovers = arguments.leftovers != nullptr;
       reach < seat.height || groups > 1 || hasLeftovers;) {
    bool takes = seat.isActive;
    Wide later = accumulator;
    if (reach < seat.height) {
      const unsigned distance = reach << arguments.widthBits;
      const unsigned phase = seat.level & ((2 * reach) - 1);
      takes &= phase == 0 && seat.step + reach < arguments.steps.length();
      later =
          accumulatorOfLater(accumulator, distance, distance < kWarpSize, phase == reach, takes);
      reach *= 2;
    } else if (groups > 1) {
      const unsigned kept = groups - (groups / 2);
      const bool gives = seat.level == 0 && seat.group >= kept && seat.group < groups;
      takes &= seat.level == 0 && seat.group + kept < groups;
      later = accumulatorOfLater(accumulator, kept, groups <= kWarpSize, gives, takes);
      groups = kept;
    } else {
      takes &= seat.level == 0 && seat.group == 0;
      if (takes) later = *global<Wide>(arguments.leftovers + (seat.output * sizeof(Wide)));
      hasLeftovers = false;
    }
    if (takes) accumulator = Monoid::merge(accumulator, later, parameters);
  }
  return accumulator;
}

template <class Op, class T, int... kInput>
__global__ void __launch_bounds__(kMostReduceThreads)
    reduce(const __grid_constant__ ReduceArguments arguments) {
  using Folding = Fold<Op, T, kInput...>;
  using W = typename Folding::W;
  using Wide = typename Folding::Wide;
  const ReduceSeat seat(arguments);
  ReduceOffsets at{};
  Wide accumulator{};
  if (seat.isActive) {
#pragma unroll
    for (int i = 0; i < kMaxOperands; ++i)
      at.of[i] = int64_t{seat.group} * arguments.groupStep.of[i];
    arguments.outputs.advance(at, seat.output);
    arguments.steps.advance(at, seat.step);
    const uint64_t rowBlocks = arguments.rowBlocks.value();
    const bool isLast = seat.step + 1 == (arguments.rowBlocks.quotient(seat.step) + 1) * rowBlocks;
    accumulator = arguments.readsAccumulators
                      ? *global<Wide>(arguments.x.data + at.of[ReductionTask::kX])
                      : Folding::step(arguments, at, isLast ? arguments.lastRows : arguments.rows);
  }
  const Parameters<LaneOf<W>> parameters = parametersAs<W>(arguments.wideParameters);
  accumulator = mergeBlock<typename Op::Monoid>(arguments, seat, accumulator, parameters);
  if (!seat.isActive || seat.level != 0 || seat.group != 0) return;
  std::byte* z = arguments.z.data + at.of[ReductionTask::kZ];
  if (arguments.finishes) {
    store(z, arguments.z.dtype,
          fromLane<W>(
              Op::finish(accumulator, toLane(convert<W>(arguments.reducedLength)), parameters)));
  } else {
    *global<Wide>(z + (seat.stepBlock * arguments.zBlockStep)) = accumulator;
  }
}

// What DISPATCH_BY_OPNUM selects from.
template <int... kInput>
struct ReduceLoops {
  template <class Op, class T>
  static ReduceKernel kernel() {
    using Folding = Fold<Op, T, kInput...>;
    return {reduce<Op, T, kInput...>, sizeof(typename Folding::Wide),
            kDTypeOf<typename Folding::W>};
  }

  template <class Op, const TypeRule& kRule>
  static ReduceKernel select(DType computeType) {
    return selectByDType<kRule>(computeType, []<class T>(T) { return kernel<Op, T>(); });
  }
};

using SingleReduceLoops = ReduceLoops<0>;
using PairedReduceLoops = ReduceLoops<0, 1>;

}  // namespace opnum::cuda
