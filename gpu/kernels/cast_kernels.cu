// Casts among all dtypes, and the transposing copy.

#include "gpu/kernels/transform_operands.cuh"

namespace opnum::gpu {
namespace {

constexpr int kTransposeRows = kBlockThreads / kTransposeTile;

template <class To, class From>
OPNUM_KERNEL(kBlockThreads)
castPacked(OPNUM_ARGUMENTS(PackedArguments)) {
  const uint64_t index = threadNumber();
  if (index >= arguments.indexer.length()) return;
  const Addresses at = addressesAt(arguments, index);
  loadOwnPack<From, kPackLength<To, From>, 0>(arguments, at.items[1])
      .template castTo<To>()
      .store(at.items[0]);
}

template <class From>
OPNUM_KERNEL(kBlockThreads)
castStrided(OPNUM_ARGUMENTS(StridedArguments)) {
  const uint64_t index = threadNumber();
  if (index >= arguments.indexer.length()) return;
  const Addresses at = addressesAt(arguments, index);
  const bool isLiteral = arguments.operands[1].data == nullptr;
  store(at.items[0], arguments.operands[0].dtype,
        isLiteral ? as<From>(arguments.literals[0]) : *global<From>(at.items[1]));
}

// A warp reads along a column and writes along a row. The spare column keeps the words of a column
// of the tile in different banks.
template <class T>
OPNUM_KERNEL(kBlockThreads)
transpose(OPNUM_ARGUMENTS(TransposeArguments)) {
  __shared__ T tile[kTransposeTile][kTransposeTile + 1];
  const Offsets<4> corner = arguments.tiles.offsetsAt(blockIdx.x);
  const int64_t rows = arguments.rows - corner.of[2];
  const int64_t columns = arguments.columns - corner.of[3];
  const int lane = threadIdx.x % kTransposeTile;
  const int first = threadIdx.x / kTransposeTile;
#pragma unroll
  for (int i = 0; i < kTransposeTile; i += kTransposeRows) {
    const int column = first + i;
    if (lane < rows && column < columns)
      tile[column][lane] = *global<T>(arguments.x + corner.of[1] +
                                      (column * arguments.xColumnStep) + (lane * sizeof(T)));
  }
  __syncthreads();
#pragma unroll
  for (int i = 0; i < kTransposeTile; i += kTransposeRows) {
    const int row = first + i;
    if (row < rows && lane < columns)
      *global<T>(arguments.z + corner.of[0] + (row * arguments.zRowStep) + (lane * sizeof(T))) =
          tile[lane][row];
  }
}

}  // namespace

TransformKernel castKernel(DType from, DType to) {
  return visitDType(from, [&]<class From>(From) {
    return visitDType(to, []<class To>(To) -> TransformKernel {
      if constexpr (std::is_same_v<To, From> && !contains(kWords.accepted, kDTypeOf<To>)) {
        fail(OPNUM_INTERNAL_ERROR, "a copy of ", kDTypeOf<To>, " must be one of words");
      } else {
        return {castPacked<To, From>,
                castStrided<From>,
                kPackLength<To, From>,
                {kDTypeOf<To>, kDTypeOf<From>},
                false};
      }
    });
  });
}

Kernel<TransposeArguments> transposeKernel(DType dtype) {
  return selectByDType<kWords>(
      wordTypeOf(dtype), []<class T>(T) -> Kernel<TransposeArguments> { return transpose<T>; });
}

}  // namespace opnum::gpu
