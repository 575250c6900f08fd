// One reduction kernel for each compute type, which serves every functor.

#include "gpu/kernels/functor_table.cuh"
#include "gpu/kernels/reduction.cuh"
#include "ops/catalogue/family_dispatch.h"

namespace opnum::gpu {
namespace {

#define OPNUM_SINGLE(number, functor, name, dtypes, parameters) \
  , FunctorRow<simdOps::reduce::functor, rules::dtypes, 1>
#define OPNUM_PAIRED(number, functor, name, dtypes, parameters) \
  , FunctorRow<simdOps::reduce::functor, rules::dtypes, 2>

// clang-format off
using ReductionTable = FunctorRows<void
    OPNUM_REDUCE_SAME_OPS(OPNUM_SINGLE) OPNUM_REDUCE_FLOAT_OPS(OPNUM_SINGLE)
    OPNUM_SUMMARY_STATS_OPS(OPNUM_SINGLE) OPNUM_REDUCE_BOOL_OPS(OPNUM_SINGLE)
    OPNUM_REDUCE_LONG_OPS(OPNUM_SINGLE) OPNUM_INDEX_REDUCE_OPS(OPNUM_SINGLE)
    OPNUM_REDUCE3_OPS(OPNUM_PAIRED)>;
// clang-format on

#undef OPNUM_SINGLE
#undef OPNUM_PAIRED

// A Reduction whose functor is chosen by its number. Its functions stay apart from the kernel,
// whose own variables PoCL must copy for each thread.
template <class T>
struct NumberedReduction {
  // It holds the accumulator of any of them.
  using Wide = Pack<uint64_t, 5>;

  __device__ __attribute__((noinline)) static Wide fold(const ReduceArguments& arguments,
                                                        const StepStart& at, int rows) {
    Wide wide{};
    visit(arguments, [&]<class Own>(Own) { wide = padded(Own::fold(arguments, at, rows)); });
    return wide;
  }

  __device__ __attribute__((noinline)) static Wide merge(const ReduceArguments& arguments,
                                                         Wide first, Wide later) {
    visit(arguments, [&]<class Own>(Own) {
      first = padded(Own::merge(arguments, unpadded<Own>(first), unpadded<Own>(later)));
    });
    return first;
  }

  __device__ __attribute__((noinline)) static void finish(const ReduceArguments& arguments,
                                                          Wide total, std::byte* z) {
    visit(arguments, [&]<class Own>(Own) { Own::finish(arguments, unpadded<Own>(total), z); });
  }

 private:
  template <class Visitor>
  OPNUM_DEVICE static void visit(const ReduceArguments& arguments, const Visitor& visitor) {
    ReductionTable::visit<T>(arguments.functor, [&]<class Row>(Row) {
      if constexpr (Row::kInputs == 1) {
        visitor(Reduction<typename Row::Functor, T, 0>{});
      } else {
        visitor(Reduction<typename Row::Functor, T, 0, 1>{});
      }
    });
  }

  template <class Accumulator>
  OPNUM_DEVICE static Wide padded(const Accumulator& accumulator) {
    static_assert(sizeof(accumulator) <= sizeof(Wide));
    Wide wide{};
    memcpy(&wide, &accumulator, sizeof(accumulator));
    return wide;
  }

  template <class Own>
  OPNUM_DEVICE static auto unpadded(const Wide& wide) {
    typename Own::Wide accumulator;
    memcpy(&accumulator, &wide, sizeof(accumulator));
    return accumulator;
  }
};

// What DISPATCH_BY_OPNUM selects from.
template <int... kInput>
struct ReduceLoops {
  template <class Op, class T>
  static ReduceKernel kernel() {
    constexpr int kNumber = ReductionTable::numberOf<Op>(kDTypeOf<T>);
    static_assert(kNumber >= 0, "ReductionTable must list this functor's family");
    return {reduce<NumberedReduction<T>>, sizeof(typename NumberedReduction<T>::Wide),
            kDTypeOf<typename Reduction<Op, T, kInput...>::W>, kNumber};
  }

  template <class Op, const TypeRule& kRule>
  static ReduceKernel select(DType computeType) {
    return selectByDType<kRule>(computeType, []<class T>(T) { return kernel<Op, T>(); });
  }
};

using SingleReduceLoops = ReduceLoops<0>;
using PairedReduceLoops = ReduceLoops<0, 1>;

}  // namespace

ReduceKernel reduceKernel(const OpInfo& op, DType computeType) {
  DISPATCH_BY_FAMILY(OPNUM_REDUCE_FAMILIES, op, computeType);
}

}  // namespace opnum::gpu
