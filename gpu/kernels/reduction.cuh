// The generic reduction kernel.
#pragma once

#include "gpu/drivers/reduce_kernel.h"
#include "gpu/kernels/pack.cuh"
#include "ops/backend/backend.h"
#include "ops/backend/wide_types.h"

namespace opnum::gpu {

using simdOps::reduce::Accumulator;
using simdOps::reduce::Place;
using ReduceOffsets = Offsets<kMaxOperands>;

// Of the first row that a thread folds.
struct StepStart {
  const std::byte* inputs[2];
  int64_t position;
};

// The accumulator of the thread that is `distance` further on. Every thread of the block must call.
// A thread gives its accumulator away only once, so no later write can spoil a read.
template <class Wide>
OPNUM_DEVICE Wide accumulatorOfLater(Wide own, unsigned distance, bool isInWarp, bool gives,
                                     bool takes) {
  using Words = Pack<unsigned long long, sizeof(Wide) / 8>;
  __shared__ Words posted[kMostReduceThreads];
  auto words = bitCast<Words>(own);
  if constexpr (kHasWarps) {
    if (isInWarp) {
#pragma unroll
      for (auto& word : words.items) word = __shfl_down_sync(~0U, word, distance);
      return bitCast<Wide>(words);
    }
  }
  if (gives) posted[threadIdx.x] = words;
  __syncthreads();
  if (takes) words = posted[threadIdx.x + distance];
  return bitCast<Wide>(words);
}

// What the kernel does that depends on the functor.
template <class Op, class T, int... kInput>
struct Reduction {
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
  OPNUM_DEVICE static auto pass(const ReduceArguments& arguments, const StepStart& at, int rows,
                                Pivot pivot) {
    Parameters<V> parameters = parametersAs<T>(arguments.foldParameters);
    AccumulatorOf<Reducer, Pivot> accumulator{};
#pragma unroll 1
    for (int first = 0; first < rows; first += kBatch) {
      const auto batchOf = [&](int input) {
        const int64_t step = arguments.rowStep.of[input];
        return loadSpaced<T, kBatch>(at.inputs[input] + (first * step), step, rows - first,
                                     (input == 0 ? arguments.x : arguments.y).dtype);
      };
      const Pack<T, kBatch> batches[] = {batchOf(kInput)...};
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

  OPNUM_DEVICE static Wide fold(const ReduceArguments& arguments, const StepStart& at, int rows) {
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
      row = (row * arguments.rowStep.of[ReductionTask::kPosition]) + at.position;
    }
    return wide;
  }

  OPNUM_DEVICE static Wide merge(const ReduceArguments& arguments, Wide first, Wide later) {
    return Op::Monoid::merge(first, later, parametersAs<W>(arguments.wideParameters));
  }

  OPNUM_DEVICE static void finish(const ReduceArguments& arguments, Wide total, std::byte* z) {
    store(z, arguments.z.dtype,
          fromLane<W>(Op::finish(total, toLane(convert<W>(arguments.reducedLength)),
                                 parametersAs<W>(arguments.wideParameters))));
  }
};

// Where a thread stands in its block.
struct ReduceSeat {
  uint64_t stepBlock;
  uint64_t step;
  uint64_t firstColumn;  // of the block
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
    firstColumn = columnBlock << arguments.widthBits;
    const uint64_t column = firstColumn + threadIdx.x - (level << arguments.widthBits);
    step = (stepBlock * height) + level;
    output = column >> arguments.groupBits;
    group = static_cast<unsigned>(column - (output << arguments.groupBits));
    isActive = output < arguments.outputs.length() && static_cast<int>(group) < arguments.groups &&
               step < arguments.steps.length();
  }
};

// Merges steps, then groups, then leftovers. One loop does all three, so the merge is compiled
// once.
template <class Reducer, class Wide>
OPNUM_DEVICE Wide mergeBlock(const ReduceArguments& arguments, const ReduceSeat& seat,
                             Wide accumulator) {
  unsigned reach = 1;
  unsigned groups = arguments.groups;
  for (bool hasLeftovers = arguments.leftovers != nullptr;
       reach < seat.height || groups > 1 || hasLeftovers;) {
    unsigned distance = 0;
    bool isInWarp = true;
    bool gives = false;
    bool takes = seat.isActive;
    if (reach < seat.height) {
      const unsigned phase = seat.level & ((2 * reach) - 1);
      distance = reach << arguments.widthBits;
      isInWarp = distance < kWarpSize;
      gives = phase == reach;
      takes &= phase == 0 && seat.step + reach < arguments.steps.length();
      reach *= 2;
    } else if (groups > 1) {
      distance = groups - (groups / 2);
      isInWarp = groups <= kWarpSize;
      gives = seat.level == 0 && seat.group >= distance && seat.group < groups;
      takes &= seat.level == 0 && seat.group + distance < groups;
      groups = distance;
    } else {
      takes &= seat.level == 0 && seat.group == 0;
      hasLeftovers = false;
    }
    Wide later = accumulatorOfLater(accumulator, distance, isInWarp, gives, takes && distance > 0);
    if (!takes) continue;
    if (distance == 0) later = *global<Wide>(arguments.leftovers + (seat.output * sizeof(Wide)));
    accumulator = Reducer::merge(arguments, accumulator, later);
  }
  return accumulator;
}

OPNUM_DEVICE void stageRows(const ReduceArguments& arguments, const ReduceSeat& seat,
                            std::byte* shared) {
  using Word = StagedRows::Word;
  const auto rowWords = static_cast<uint32_t>(arguments.staged.words.value());
  const auto rows = static_cast<uint32_t>(
      std::min<uint64_t>(1U << arguments.widthBits, arguments.outputs.length() - seat.firstColumn));
  const std::byte* first = arguments.x.data + (seat.firstColumn * rowWords * sizeof(Word));
  for (uint32_t word = threadIdx.x; word < rows * rowWords; word += blockDim.x) {
    const uint32_t row = arguments.staged.words.quotient(word);
    reinterpret_cast<Word*>(shared + (row * arguments.staged.pitch))[word - (row * rowWords)] =
        *global<Word>(first + (word * sizeof(Word)));
  }
}

template <class Reducer>
OPNUM_KERNEL(kMostReduceThreads)
reduce(OPNUM_ARGUMENTS(ReduceArguments)) {
  using Wide = typename Reducer::Wide;
  const ReduceSeat seat(arguments);
  const bool isStaged = arguments.staged.pitch != 0;
  if (isStaged) stageRows(arguments, seat, sharedAs<std::byte>(dynamicShared));
  __syncthreads();
  ReduceOffsets at{};
  Wide accumulator{};
  if (seat.isActive) {
#pragma unroll
    for (int i = 0; i < kMaxOperands; ++i)
      at.of[i] = int64_t{seat.group} * arguments.groupStep.of[i];
    arguments.steps.advance(at, seat.step);
    const int64_t inRow = at.of[ReductionTask::kX];
    arguments.outputs.advance(at, seat.output);
    const StepStart start{
        {isStaged ? sharedAs<std::byte>(dynamicShared) + inRow +
                        ((seat.output - seat.firstColumn) * arguments.staged.pitch)
                  : arguments.x.data + at.of[ReductionTask::kX],
         arguments.y.data + at.of[ReductionTask::kY]},
        arguments.firstPosition + at.of[ReductionTask::kPosition]};
    const uint64_t rowBlocks = arguments.rowBlocks.value();
    const bool isLast = seat.step + 1 == (arguments.rowBlocks.quotient(seat.step) + 1) * rowBlocks;
    accumulator =
        arguments.readsAccumulators
            ? *global<Wide>(start.inputs[0])
            : Reducer::fold(arguments, start, isLast ? arguments.lastRows : arguments.rows);
  }
  accumulator = mergeBlock<Reducer>(arguments, seat, accumulator);
  if (!seat.isActive || seat.level != 0 || seat.group != 0) return;
  std::byte* z = arguments.z.data + at.of[ReductionTask::kZ];
  if (arguments.finishes) {
    Reducer::finish(arguments, accumulator, z);
  } else {
    *global<Wide>(z + (seat.stepBlock * arguments.zBlockStep)) = accumulator;
  }
}

}  // namespace opnum::gpu
