// Element-wise kernels that serve every functor of a compute type. Large work gets a copy with its
// own functor alone: see Branches.

#include "gpu/kernels/functor_table.cuh"
#include "gpu/kernels/transform_operands.cuh"

namespace opnum::gpu {
namespace {

// All kernels share one copy of each functor.
template <class T>
__device__ __attribute__((noinline)) T applyToElement(int functor,
                                                      const KernelParameters& parameters, T x, T y,
                                                      T w) {
  using One = Pack<T, 1>;
  return applyNumbered(functor, parameters, One{x}, One{y}, One{w}).items[0];
}

template <class T, int kLength>
OPNUM_DEVICE Pack<T, kLength> applyToEach(int functor, const KernelParameters& parameters,
                                          Pack<T, kLength> x, Pack<T, kLength> y,
                                          Pack<T, kLength> w) {
  for (int i = 0; i < kLength; ++i)
    x.items[i] = applyToElement(functor, parameters, x.items[i], y.items[i], w.items[i]);
  return x;
}

template <class T>
inline constexpr int kElementsInPack =
    kPackLength<std::conditional_t<std::is_same_v<T, float>, Float16, T>>;

template <class T>
OPNUM_KERNEL(kBlockThreads)
transformPacked(OPNUM_ARGUMENTS(PackedArguments)) {
  constexpr int kLength = kElementsInPack<T>;
  const uint64_t index = threadNumber();
  if (index >= arguments.indexer.length()) return;
  const Addresses at = addressesAt(arguments, index);
  const auto x = loadPack<T, kLength, 0>(arguments, at.items[1]);
  const auto y = arguments.inputCount > 1 ? loadPack<T, kLength, 1>(arguments, at.items[2]) : x;
  const auto w = arguments.inputCount > 2 ? loadPack<T, kLength, 2>(arguments, at.items[3]) : x;
  storePack(at.items[0], arguments.operands[0].dtype,
            applyToEach(arguments.functor, arguments.parameters, x, y, w));
}

template <class T>
OPNUM_KERNEL(kBlockThreads)
transformStrided(OPNUM_ARGUMENTS(StridedArguments)) {
  const uint64_t index = threadNumber();
  if (index >= arguments.indexer.length()) return;
  const Addresses at = addressesAt(arguments, index);
  const T x = loadInput<T>(arguments, at, 0);
  const T y = arguments.inputCount > 1 ? loadInput<T>(arguments, at, 1) : x;
  const T w = arguments.inputCount > 2 ? loadInput<T>(arguments, at, 2) : x;
  store(at.items[0], arguments.operands[0].dtype,
        applyToElement(arguments.functor, arguments.parameters, x, y, w));
}

}  // namespace

template <class T>
__device__ Element applyInstruction(const FusedInstruction* instruction, Element x, Element y,
                                    Element w) {
  return elementOf(applyToEach(instruction->functor, instruction->parameters, as<Slot<T>>(x),
                               as<Slot<T>>(y), as<Slot<T>>(w)));
}

TransformKernel functorKernel(const OpInfo& op, DType computeType) {
  return selectByDType<rules::All>(computeType, [&]<class T>(T) {
    TransformKernel kernel{transformPacked<T>,       transformStrided<T>,
                           kElementsInPack<T>,       {},
                           std::is_same_v<T, float>, functorNumber(op, computeType)};
    kernel.types.fill(computeType);
    return kernel;
  });
}

}  // namespace opnum::gpu
