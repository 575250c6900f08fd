// The derivatives of selection and counting, and which rule each algorithm has.

#include <algorithm>
#include <bit>

#include "ops/gradients/factorisations.h"

namespace opnum {
namespace {

// Zeros of shape [lines, length], with gradient[i, j] at places[i, j] of line i. No line has a
// place twice.
Ref sentToPlaces(const Term& gradient, const Ref& places, const Shape& shape) {
  ProgramBuilder& program = gradient.program();
  const Ref lines = program.copy(program.full(0, gradient.dtype, Shape{productOf(shape)}));
  program.scatter(gradient, placesInAllLines(gradient.with(places), shape[1]).withAxis(-1), lines);
  return program.reshape(lines, shape);
}

Ref selectionGradient(const AlgorithmCall& call, const Backward& step) {
  ProgramBuilder& program = step.program;
  const Ref order = program.alongAxis(findOpByName("argsort"), step.inputs[0], 1);
  const Ref ranks = program.integerVector(call.integers);
  return sentToPlaces({program, step.gradients[0]}, program.take(order, ranks, 1),
                      step.inputs[0].shape);
}

// Each weight gets its bin's gradient. A binary search finds the bins.
Ref histogramWeightsGradient(const Backward& step) {
  ProgramBuilder& program = step.program;
  const Term x(program, step.inputs[0]);
  const Ref& edges = step.inputs[1];
  const int64_t count = edges.length() - 1;
  Term bins = x.with(program.full(0, DType::INT64, x.shape));
  for (uint64_t leap = std::bit_floor(static_cast<uint64_t>(count)); leap > 0; leap /= 2) {
    const Term further = (bins + leap).apply("minimum", static_cast<double>(count - 1));
    bins = (x >= program.take(edges, further, 0)).where(further, bins);
  }
  return ((x >= edges.at(0, 0)) & (x <= edges.at(0, count)))
      .where(program.take(step.gradients[0], bins, 0), 0);
}

}  // namespace

std::vector<Ref> AlgorithmStep::derivative(const Backward& step) const {
  if (kindOf(step.inputs[0].dtype) == Kind::kComplex)
    refuseDerivative(concat(nameOf(call.algorithm), " of complex numbers"));
  switch (call.algorithm) {
    case Algorithm::kSolve:
    case Algorithm::kSolveTriangular:
      return solveGradients(call, step);
    case Algorithm::kCholesky:
      return {choleskyGradient(call, step)};
    case Algorithm::kLu:
      return {luGradient(call, step)};
    case Algorithm::kQr:
      return {qrGradient(call, step)};
    case Algorithm::kEigh:
      return {eighGradient(call, step)};
    case Algorithm::kSvd:
      return {svdGradient(call, step)};
    case Algorithm::kSelect:
      return {selectionGradient(call, step)};
    case Algorithm::kTopK:
      return {
          sentToPlaces({step.program, step.gradients[0]}, step.outputs[1], step.inputs[0].shape)};
    case Algorithm::kCount:
      return {Ref(), step.program.take(step.gradients[0], step.inputs[0], 0)};
    case Algorithm::kHistogram:
      return {Ref(), Ref(), histogramWeightsGradient(step)};
    default:
      refuseDerivative(nameOf(call.algorithm));
  }
}

}  // namespace opnum
