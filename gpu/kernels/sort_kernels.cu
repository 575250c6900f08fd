#include "gpu/drivers/sort_kernel.h"
#include "gpu/drivers/transform_kernel.h"
#include "gpu/kernels/access.cuh"

namespace opnum::gpu {
namespace {

template <class Bits>
using WordOf = std::conditional_t<sizeof(Bits) == 8, uint64_t, uint32_t>;

// One thread's element.
struct Key {
  uint64_t number = threadNumber();
  int64_t position;
  bool exists;
  std::byte* z;
  const std::byte* xLine;

  OPNUM_DEVICE explicit Key(const SortArguments& arguments) {
    const Lines& lines = arguments.lines;
    const uint64_t line = arguments.length.quotient(number);
    position = static_cast<int64_t>(number - (line * lines.length));
    exists = line < lines.starts.length();
    const Offsets<2> start = lines.starts.offsetsAt(exists ? line : 0);
    z = lines.z.data + start.of[0] + (position * lines.zStep);
    xLine = lines.x.data + start.of[1];
  }

  template <class T>
  OPNUM_DEVICE T& in(std::byte* dense) const {
    return *global<T>(dense + (number * sizeof(T)));
  }
};

template <class Bits>
OPNUM_DEVICE const KeyOrder<Bits>& orderOf(const SortArguments& arguments) {
  return reinterpret_cast<const KeyOrder<Bits>&>(arguments.order);
}

template <class Bits>
OPNUM_KERNEL(kBlockThreads)
encodeKeys(OPNUM_ARGUMENTS(SortArguments)) {
  const Key key(arguments);
  if (!key.exists) return;
  const KeyOrder<Bits> order = orderOf<Bits>(arguments);
  const Bits bits = *global<Bits>(key.xLine + (key.position * arguments.lines.xStep));
  const bool isStable = arguments.positions != nullptr;
  key.in<WordOf<Bits>>(arguments.words) =
      isStable ? order.template encode<true>(bits) : order.template encode<false>(bits);
  if (isStable) key.in<uint32_t>(arguments.positions) = static_cast<uint32_t>(key.position);
}

template <class Bits>
OPNUM_KERNEL(kBlockThreads)
decodeKeys(OPNUM_ARGUMENTS(SortArguments)) {
  const Key key(arguments);
  if (!key.exists) return;
  if (arguments.positions != nullptr) {
    store(key.z, arguments.lines.z.dtype, int64_t{key.in<uint32_t>(arguments.positions)});
  } else {
    *global<Bits>(key.z) =
        orderOf<Bits>(arguments).decode(static_cast<Bits>(key.in<WordOf<Bits>>(arguments.words)));
  }
}

template <class T>
OPNUM_KERNEL(kBlockThreads)
permute(OPNUM_ARGUMENTS(SortArguments)) {
  const Key key(arguments);
  if (!key.exists) return;
  *global<T>(key.z) =
      *global<T>(key.xLine + (key.in<uint32_t>(arguments.positions) * arguments.lines.xStep));
}

}  // namespace

SortKernels sortKernels(DType keyType) {
  return selectByDType<kKeyWords>(wordTypeOf(keyType), []<class Bits>(Bits) {
    return SortKernels{encodeKeys<Bits>, decodeKeys<Bits>};
  });
}

Kernel<SortArguments> permuteKernel(DType dtype) {
  return selectByDType<kWords>(wordTypeOf(dtype),
                               []<class T>(T) -> Kernel<SortArguments> { return permute<T>; });
}

}  // namespace opnum::gpu
