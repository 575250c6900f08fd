// All matrices here are [batch, rows, columns], and x' is the transpose of x.

#include "ops/gradients/factorisations.h"

#include <algorithm>
#include <limits>

namespace opnum {
namespace {

Term transposeOf(const Term& x) { return x.with(x.swappedLastAxes()); }
Term rowsOf(const Term& x, int64_t first, int64_t count) {
  return x.with(x.sliced(1, first, count));
}
Term columnsOf(const Term& x, int64_t first, int64_t count) {
  return x.with(x.sliced(2, first, count));
}

Term multiplesOf(ProgramBuilder& program, int64_t step, int64_t count) {
  return {program, program.table(count, DType::INT64, [&](int64_t i) { return i * step; })};
}

// Each element's row index minus its column index.
Term depthBelowDiagonal(const Term& x) {
  return multiplesOf(x.program(), 1, x.shape[1]).withAxis(1) -
         multiplesOf(x.program(), 1, x.shape[2]);
}

Term lowerPart(const Term& x, bool hasDiagonal = true) {
  return (depthBelowDiagonal(x) >= (hasDiagonal ? 0 : 1)).where(x, 0);
}

Term upperPart(const Term& x, bool hasDiagonal = true) {
  return transposeOf(lowerPart(transposeOf(x), hasDiagonal));
}

Term lowerWithHalfDiagonal(const Term& x) { return (lowerPart(x) + lowerPart(x, false)) * 0.5; }

// `values` broadcasts to the square x.
Term plusOnDiagonal(const Term& x, const Ref& values) {
  return x + depthBelowDiagonal(x).apply("equal", 0).where(values, 0);
}

// The gradient of that output, which is 0 if it has none.
Term seedOf(const Backward& step, size_t output, const Ref& like) {
  const bool exists = output < step.gradients.size() && step.gradients[output].exists();
  return {step.program,
          exists ? step.gradients[output] : step.program.full(0, like.dtype, like.shape)};
}

Term solvedBy(const AlgorithmCall& call, const Term& a, const Term& b) {
  const Layout layout(b.dtype, b.shape);
  return a.with(a.program().algorithm(call, {a, b}, {&layout, 1})[0]);
}

// Solves upper x = b. `of` gives the batch's shape, for error messages.
Term solvedByUpper(const AlgorithmCall& of, const Term& upper, const Term& b,
                   bool hasUnitDiagonal = false) {
  return solvedBy({.algorithm = Algorithm::kSolveTriangular,
                   .integers = of.integers,
                   .isUpper = true,
                   .hasUnitDiagonal = hasUnitDiagonal},
                  upper, b);
}

// Solves x upper' = b.
Term overTransposeOf(const AlgorithmCall& of, const Term& b, const Term& upper) {
  return transposeOf(solvedByUpper(of, upper, transposeOf(b)));
}

// 0 / 0 counts as 0, so that equal values do no harm if their vectors are not used.
Term overGaps(const Term& x, const Term& gaps) {
  return x / (x.apply("equal", 0) & gaps.apply("equal", 0)).where(1, gaps);
}

// The step's results, or if it left the vectors out, those of one that has them.
std::vector<Ref> withVectors(const AlgorithmCall& call, const Backward& step,
                             std::initializer_list<Shape> shapes) {
  if (step.outputs.size() > 1) return step.outputs;
  std::vector<Layout> layouts = {Layout(step.outputs[0].dtype, step.outputs[0].shape)};
  for (const Shape& shape : shapes) layouts.emplace_back(step.inputs[0].dtype, shape);
  return step.program.algorithm(call, step.inputs, layouts);
}

// The further vectors of a complete basis are arbitrary, so they have no derivative.
void requireThin(const AlgorithmCall& call, const Backward& step, size_t output) {
  const int64_t k = std::min(step.inputs[0].shape[1], step.inputs[0].shape[2]);
  if (output < step.outputs.size() && step.gradients[output].exists() &&
      std::min(step.outputs[output].shape[1], step.outputs[output].shape[2]) > k)
    refuseDerivative(concat(nameOf(call.algorithm), " with complete factors"));
}

// U with its pivots of 0 made tiny. The determinant times the inverse is then still close to the
// adjugate (Stewart, "On the adjugate matrix"), which a singular matrix has too.
struct RegularUpper {
  explicit RegularUpper(const Term& packed)
      : isZeroPivot(depthBelowDiagonal(packed).apply("equal", 0) & packed.apply("equal", 0)),
        matrix(upperPart(packed)) {
    const double epsilon = packed.dtype == DType::FLOAT32 ? std::numeric_limits<float>::epsilon()
                                                          : std::numeric_limits<double>::epsilon();
    const Term largest =
        packed.with(packed.program().detach(matrix)).reduce("norm_max", {1, 2}, true);
    matrix = matrix + isZeroPivot.where((largest > 0).where(largest, epsilon) * epsilon, 0);
  }

  [[nodiscard]] Term determinant(const Ref& rows, const Ref& unlessSingular) const {
    const Term later = matrix.with(rows.withAxis(2));
    const Term swaps = ((depthBelowDiagonal(matrix) > 0) & (later < rows.withAxis(1)))
                           .reduce("count_nonzero", {1, 2});
    const Term pivots = depthBelowDiagonal(matrix).apply("equal", 0).where(matrix, 0).sum({2});
    const Term product = pivots.reduce("reduce_prod", {1});
    return isZeroPivot.reduce("any", {1, 2})
        .where((swaps.apply("floor_mod", 2) > 0).where(-product, product), unlessSingular);
  }

  Term isZeroPivot;
  Term matrix;
};

}  // namespace

Term placesInAllLines(const Term& places, int64_t length) {
  return places + multiplesOf(places.program(), length, places.shape[0]).withAxis(1);
}

std::vector<Ref> solveGradients(const AlgorithmCall& call, const Backward& step) {
  const Term a(step.program, step.inputs[0]);
  const Term x = a.with(step.outputs[0]);
  const Term gradient = seedOf(step, 0, x);
  if (step.inputs.size() == 1) return {-transposeOf(x).matmul(gradient).matmul(transposeOf(x))};
  const bool isTriangular = call.algorithm == Algorithm::kSolveTriangular;
  AlgorithmCall transposed = call;
  transposed.isUpper = isTriangular && !call.isUpper;
  const Term ofB = solvedBy(transposed, transposeOf(a), gradient);
  if (!step.isWanted[0]) return {Ref(), ofB};
  const Term ofA = -ofB.matmul(transposeOf(x));
  if (!isTriangular) return {ofA, ofB};
  return {(call.isUpper ? upperPart : lowerPart)(ofA, !call.hasUnitDiagonal), ofB};
}

// Murray, "Differentiation of the Cholesky decomposition".
Ref choleskyGradient(const AlgorithmCall& call, const Backward& step) {
  const Term upper(step.program, step.outputs[0].swappedLastAxes());
  const Term middle = lowerWithHalfDiagonal(upper.matmul(lowerPart(seedOf(step, 0, upper))));
  const Term whole = overTransposeOf(call, solvedByUpper(call, upper, middle), upper);
  return lowerWithHalfDiagonal(whole + transposeOf(whole));
}

// The leading square of the permuted matrix is l u. The rest follows from those factors.
Ref luGradient(const AlgorithmCall& call, const Backward& step) {
  ProgramBuilder& program = step.program;
  const Term packed(program, step.outputs[0]);
  const int64_t m = packed.shape[1];
  const int64_t n = packed.shape[2];
  const int64_t k = std::min(m, n);
  const Term square = columnsOf(rowsOf(packed, 0, k), 0, k);
  const Term lTransposed = transposeOf(plusOnDiagonal(lowerPart(square, false), square.with(1)));
  const RegularUpper u(square);
  const Term seed = seedOf(step, 0, packed);
  Term ofSquare = columnsOf(rowsOf(seed, 0, k), 0, k);
  std::vector<Ref> parts(1);
  if (n > k) {
    const Term rest = solvedByUpper(call, lTransposed, columnsOf(seed, k, n - k), true);
    ofSquare = ofSquare - lowerPart(rest.matmul(transposeOf(columnsOf(packed, k, n - k))), false);
    parts.push_back(rest);
  } else if (m > k) {
    const Term rest = overTransposeOf(call, rowsOf(seed, k, m - k), u.matrix);
    ofSquare = ofSquare - upperPart(transposeOf(rowsOf(packed, k, m - k)).matmul(rest));
    parts.push_back(rest);
  }
  Term middle = ofSquare;
  if (step.gradients[0].exists()) {
    middle = lowerPart(lTransposed.matmul(lowerPart(ofSquare, false)), false) +
             upperPart(upperPart(ofSquare).matmul(transposeOf(u.matrix)));
  }
  if (step.outputs.size() > 3 && step.gradients[3].exists()) {
    const Term scale = u.determinant(step.outputs[1], step.outputs[3]) * step.gradients[3];
    middle = plusOnDiagonal(middle, scale.withAxis(1).withAxis(2));
  }
  parts[0] = overTransposeOf(call, solvedByUpper(call, lTransposed, middle, true), u.matrix);
  const Ref rows = program.reshape(program.join(parts, n > k ? 2 : 1), Shape{-1, n});
  const Term order(program, program.alongAxis(findOpByName("argsort"), step.outputs[1], 1));
  return program.take(rows, placesInAllLines(order, m), 0);
}

// Seeger and others, "Auto-differentiating linear algebra". The columns beyond the leading square
// are q times those of r.
Ref qrGradient(const AlgorithmCall& call, const Backward& step) {
  requireThin(call, step, 1);
  const Term a(step.program, step.inputs[0]);
  const int64_t n = a.shape[2];
  const int64_t k = std::min(a.shape[1], n);
  const std::vector<Ref> factors = withVectors(call, step, {{a.shape[0], a.shape[1], k}});
  const Term r = columnsOf(rowsOf(a.with(factors[0]), 0, k), 0, k);
  const Term q = columnsOf(a.with(factors[1]), 0, k);
  const Term ofR = upperPart(rowsOf(seedOf(step, 0, factors[0]), 0, k));
  const Term ofRest = columnsOf(ofR, k, n - k);
  Term ofQ = seedOf(step, 1, q);
  if (n > k) ofQ = ofQ + columnsOf(a, k, n - k).matmul(transposeOf(ofRest));
  const Term half = lowerWithHalfDiagonal(r.matmul(transposeOf(columnsOf(ofR, 0, k))) -
                                          transposeOf(ofQ).matmul(q));
  Term ofSquare = overTransposeOf(call, ofQ + q.matmul(half + transposeOf(half)), r);
  if (n == k) return ofSquare;
  return step.program.join(std::vector<Ref>{ofSquare, q.matmul(ofRest)}, 2);
}

Ref eighGradient(const AlgorithmCall& call, const Backward& step) {
  const Term values(step.program, step.outputs[0]);
  const Term v = values.with(withVectors(call, step, {step.inputs[0].shape})[1]);
  Term scaled = v * seedOf(step, 0, values).withAxis(1);
  if (step.outputs.size() > 1 && step.gradients[1].exists()) {
    const Term turn = transposeOf(v).matmul(step.gradients[1]);
    const Term gaps = values.with(values.withAxis(1)) - values.withAxis(2);
    scaled = scaled + v.matmul(overGaps(turn - transposeOf(turn), gaps * 2));
  }
  return lowerWithHalfDiagonal(scaled.matmul(transposeOf(v)) * 2);
}

// Townsend, "Differentiating the singular value decomposition".
Ref svdGradient(const AlgorithmCall& call, const Backward& step) {
  requireThin(call, step, 1);
  requireThin(call, step, 2);
  const Term s(step.program, step.outputs[0]);
  const int64_t m = step.inputs[0].shape[1];
  const int64_t n = step.inputs[0].shape[2];
  const int64_t k = s.shape[1];
  const std::vector<Ref> factors =
      withVectors(call, step, {{s.shape[0], m, k}, {s.shape[0], k, n}});
  const Term u = columnsOf(s.with(factors[1]), 0, k);
  const Term vh = rowsOf(s.with(factors[2]), 0, k);
  const Term scaled = u * seedOf(step, 0, s).withAxis(1);
  if (std::none_of(step.gradients.begin() + 1, step.gradients.end(), std::mem_fn(&Ref::exists)))
    return scaled.matmul(vh);
  const Term ofU = seedOf(step, 1, u);
  const Term ofVh = seedOf(step, 2, vh);
  const Term left = transposeOf(u).matmul(ofU);
  const Term right = ofVh.matmul(transposeOf(vh));
  const Term ofColumn = s.with(s.withAxis(1));
  const Term ofRow = s.with(s.withAxis(2));
  const Term leftTurn = left - transposeOf(left);
  const Term rightTurn = transposeOf(right) - right;
  const Term middle = overGaps(leftTurn + rightTurn, ofColumn - ofRow) +
                      overGaps(leftTurn - rightTurn, ofColumn + ofRow);
  Term beforeVh = scaled + u.matmul(middle * 0.5);
  if (m > k) beforeVh = beforeVh + overGaps(ofU - u.matmul(left), ofColumn);
  const Term gradient = beforeVh.matmul(vh);
  return n > k ? gradient + u.matmul(overGaps(ofVh - right.matmul(vh), ofRow)) : gradient;
}

}  // namespace opnum
