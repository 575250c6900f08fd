#pragma once

#include "ops/library/arrays/standard.h"

namespace opnum {

// The matrices along the leading axes of some operands, as one batch in one dtype.
class MatrixBatch {
 public:
  MatrixBatch(ProgramBuilder& program, std::span<const Ref> operands) : program_(program) {
    std::vector<ArrayView> batches;
    DType common = DType::BOOL;
    for (const Ref& x : operands) {
      requireMatrices(x);
      batches.push_back(
          checkedView(nullptr, x.dtype, leadingAxesOf(x.shape), leadingAxesOf(x.strides)));
      common = resultType(common, x.dtype);
    }
    const Layout together = broadcastTogether(batches, DType::BOOL);
    shape_.assign(together.shape().begin(), together.shape().end());
    given_ = inexactTypeOf(common);
    dtype = withoutHalves(given_);
  }

  [[nodiscard]] Shape shapeWith(const Shape& item) const {
    Shape shape = shape_;
    shape.insert(shape.end(), item.begin(), item.end());
    return shape;
  }

  // The dtype and shape of one item of a result.
  using Result = std::pair<DType, Shape>;

  [[nodiscard]] Refs run(AlgorithmCall call, Refs inputs,
                         const std::vector<Result>& results) const {
    const int64_t count = productOf(shape_);
    Refs outputs;
    if (count == 0 || inputs[0].length() == 0) {
      for (const Result& result : results) outputs.push_back(ofEmptyMatrix(result));
      return outputs;
    }
    for (Ref& x : inputs) {
      const Shape item{x.size(-2), x.size(-1)};
      x = program_.reshape(program_.cast(x, dtype).broadcastTo(shapeWith(item)),
                           Shape{count, item[0], item[1]});
    }
    std::vector<Layout> layouts;
    for (auto [type, shape] : results) {
      shape.insert(shape.begin(), count);
      layouts.emplace_back(type, shape);
    }
    call.integers = shape_;
    for (const Ref& z : program_.algorithm(std::move(call), std::move(inputs), layouts))
      outputs.push_back(program_.reshape(z, shapeWith(results[outputs.size()].second)));
    return outputs;
  }

  // Halves are computed in float32, and rounded at the end.
  [[nodiscard]] Refs finished(Refs results) const {
    for (Ref& z : results) z = z.dtype == dtype ? program_.cast(z, given_) : z;
    return results;
  }

  DType dtype;

 private:
  static Sizes leadingAxesOf(Sizes all) { return all.first(all.size() - 2); }

  // Its determinant is 1, its rows stay in order, and its complete bases are identities.
  [[nodiscard]] Ref ofEmptyMatrix(const Result& result) const {
    const auto& [type, item] = result;
    const Shape shape = shapeWith(item);
    if (item.empty() || productOf(shape) == 0) return program_.full(1, type, shape);
    if (item.size() == 1) return counting(program_, item[0]).broadcastTo(shape);
    return identityMatrix(program_, item[0], item[1], type).broadcastTo(shape);
  }

  ProgramBuilder& program_;
  Shape shape_;
  DType given_;
};

}  // namespace opnum
