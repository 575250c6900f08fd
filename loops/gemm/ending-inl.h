// A product's ending, applied to sums that are in registers.

// `forEachSum` visits each sum with its row and column. load(row's address, column) reads a lane,
// and `zRow` gives a row's address in z.
template <class T, class Lane, class ForEach, class Load, class ZRow>
OPNUM_INLINE void applyStage(const BoundEnding::Stage& stage, const ForEach& forEachSum,
                             const Load& load, const ZRow& zRow) {
  using enum ProductEnding::Op;
  const auto change = [&](double number, const auto& op) OPNUM_INLINE_LAMBDA {
    const Lane operand = static_cast<T>(number);
    forEachSum([&](Lane& sum, int64_t row, int64_t column)
                   OPNUM_INLINE_LAMBDA { sum = op(sum, operand, row, column); });
  };
  const auto applyFunctor = [&]<class Functor>(double number, Functor) OPNUM_INLINE_LAMBDA {
    change(number,
           [](Lane sum, Lane y, auto...) OPNUM_INLINE_LAMBDA { return Functor::op(sum, y); });
  };
  if (stage.op == kAdd) {
    // The product with 1 or -1 is exact.
    change(stage.number, [&](Lane sum, Lane sign, int64_t row, int64_t column) OPNUM_INLINE_LAMBDA {
      return fma(load(stage.rowFor(zRow(row)), column), sign, sum);
    });
  } else if (stage.hasArray) {
    forEachSum([&](Lane& sum, int64_t row, int64_t column)
                   OPNUM_INLINE_LAMBDA { sum = sum * load(stage.rowFor(zRow(row)), column); });
  } else if (stage.op == kRelu) {
    applyFunctor(stage.number, simdOps::pairwise::RELU());
  } else if (stage.op == kMaximum) {
    applyFunctor(stage.number, simdOps::pairwise::MaxPairwise());
  } else if (stage.op == kMinimum) {
    applyFunctor(stage.number, simdOps::pairwise::MinPairwise());
  } else if (stage.op == kMultiply) {
    applyFunctor(stage.number, simdOps::pairwise::Multiply());
  } else {
    forEachSum([](Lane& sum, auto...)
                   OPNUM_INLINE_LAMBDA { sum = simdOps::transform::HardSwish::op(sum); });
  }
}

template <class T, class Lane, class ForEach, class Load, class ZRow, class AddendRow>
OPNUM_INLINE void applyEnding(const BoundEnding& ending, const ForEach& forEachSum,
                              const Load& load, const ZRow& zRow, const AddendRow& addendRow) {
  if (ending.alpha != 1) {
    const Lane alpha = static_cast<T>(ending.alpha);
    forEachSum([&](Lane& sum, auto...) OPNUM_INLINE_LAMBDA { sum = sum * alpha; });
  }
  if (ending.hasAddend) {
    const Lane beta = static_cast<T>(ending.beta);
    forEachSum([&](Lane& sum, int64_t row, int64_t column)
                   OPNUM_INLINE_LAMBDA { sum = sum + (load(addendRow(row), column) * beta); });
  }
  for (int i = 0; i < ending.stageCount; ++i)
    applyStage<T, Lane>(ending.stages[i], forEachSum, load, zRow);
}
