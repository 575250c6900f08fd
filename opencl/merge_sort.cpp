#include "opencl/merge_sort.h"

namespace opnum::gpu {

void mergeSort(const GpuBackend& device, const WordSort& sort) {
  const int64_t pieces = divideUp(sort.length, kMergePiece);
  const int merges = std::countr_zero(static_cast<uint64_t>(powerOfTwoFor(pieces)));
  const Kernel<MergeArguments> kernel = mergeKernel(sort.wordBytes);
  MergeArguments arguments{sort, 0, Divisor(pieces)};
  WordSort& pass = arguments.sort;
  // Each merge moves to the other buffer. The pieces are sorted into whichever makes the last one
  // end in the right place.
  if (merges % 2 == 1) {
    pass.sortedWords = sort.words;
    pass.sortedPositions = sort.positions;
  }
  device.launch(kernel, Grid::covering(sort.lines * pieces), arguments);
  for (int merge = 0; merge < merges; ++merge) {
    pass = sort;
    if ((merges - merge) % 2 == 0) {
      std::swap(pass.words, pass.sortedWords);
      if (sort.positions != nullptr) std::swap(pass.positions, pass.sortedPositions);
    }
    arguments.run = kMergePiece << merge;
    device.launch(kernel, Grid::covering(sort.lines * pieces), arguments);
  }
}

}  // namespace opnum::gpu
