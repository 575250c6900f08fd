// ND4J's factorisations and solvers, over our own.

#include <cmath>

#include "ops/library/analysis/factorisations.h"
#include "ops/library/arrays/standard.h"

namespace opnum {
namespace {

// The same as the op that the row's detail names.
Refs asOurOwn(const NamedCall& call) {
  return lowerNamedOp(call.program, call.detail, {call.inputs[0]}, {});
}

// So that the further steps of an op round halves only once.
Term widened(const NamedCall& call, size_t input) {
  requireMatrices(call.inputs[input]);
  return call.floats(input);
}

Ref logOfAbsDeterminant(const NamedCall& call) {
  return lowerNamedOp(call.program, "opnum_slogdet", {call.inputs[0]}, {})[1];
}

Ref logOfPositiveDeterminant(const NamedCall& call) {
  const Ref factor = lowerNamedOp(call.program, "opnum_cholesky", {widened(call, 0)}, {})[0];
  const Term diagonal(call.program, diagonalOf(call.program, factor));
  return (diagonal.apply("log").sum({-1}) * 2).cast(call.inputs[0].dtype);
}

Refs luAndRows(const NamedCall& call) {
  const DType dtype = call.attributes.dtypeOr(DType::INT32);
  if (dtype != DType::INT32 && dtype != DType::INT64)
    fail(OPNUM_WRONG_DTYPE, "the rows must be int32 or int64, not ", dtype);
  const Refs packed = packedLu(call.program, call.inputs[0]);
  return {packed[0], call.program.cast(packed[1], dtype)};
}

Refs qAndR(const NamedCall& call) {
  return lowerNamedOp(call.program, "opnum_qr", {call.inputs[0]},
                      {{}, {call.attributes.flag("full_matrices") ? 1 : 0}, {}, {}});
}

Refs singularValuesFirst(const NamedCall& call) {
  const Attributes& attributes = call.attributes;
  if (!attributes.flag("compute_uv"))
    return lowerNamedOp(call.program, "opnum_svdvals", {call.inputs[0]}, {});
  const Refs factors = lowerNamedOp(call.program, "opnum_svd", {call.inputs[0]},
                                    {{}, {}, {attributes.flag("full_matrices")}, {}});
  return {factors[1], factors[0], adjointOf(call.program, factors[2])};
}

Refs eigenpairsInParts(const NamedCall& call) {
  ProgramBuilder& program = call.program;
  Refs results = lowerNamedOp(program, "opnum_eig", {widened(call, 0)}, {});
  for (Ref& z : results) {
    const Refs parts = {program.apply("real", {z}).withAxis(-1),
                        program.apply("imag", {z}).withAxis(-1)};
    z = program.cast(program.join(parts, -1), call.inputs[0].dtype);
  }
  return results;
}

Ref squareRootOfMatrices(const NamedCall& call) {
  return call.program.cast(principalSquareRoot(call.program, widened(call, 0)),
                           call.inputs[0].dtype);
}

bool flagOfSystem(const NamedCall& call, size_t input, std::string_view attribute) {
  return call.has(input) ? call.number(input) != 0 : call.attributes.flag(attribute);
}

Refs linearSystem(const NamedCall& call, bool usesAdjoint) {
  const Ref& a = call.inputs[0];
  requireMatrices(call.inputs[1]);
  return {usesAdjoint ? adjointOf(call.program, a) : a, call.inputs[1]};
}

Refs solveSystem(const NamedCall& call) {
  return lowerNamedOp(call.program, "opnum_solve",
                      linearSystem(call, flagOfSystem(call, 2, "adjoint")), {});
}

Refs solveTriangularSystem(const NamedCall& call) {
  const bool usesAdjoint = flagOfSystem(call, 3, "adjoint");
  return lowerNamedOp(call.program, "opnum_solve_triangular", linearSystem(call, usesAdjoint),
                      {{}, {}, {flagOfSystem(call, 2, "lower") != usesAdjoint}, {}});
}

Term scaledIdentity(const Term& like, int64_t side, double scale) {
  return like.with(identityMatrix(like.program(), side, side, like.dtype)) * scale;
}

// Solves (a a' + l2 I) x = b.
Ref solveGram(const Term& a, double l2, const Ref& b) {
  ProgramBuilder& program = a.program();
  const Term gram = a.matmul(a.swappedLastAxes()) + scaledIdentity(a, a.size(-2), l2);
  const Ref factor = lowerNamedOp(program, "opnum_cholesky", {gram}, {})[0];
  const Ref half =
      lowerNamedOp(program, "opnum_solve_triangular", {factor, b}, {{}, {}, {true}, {}})[0];
  return lowerNamedOp(program, "opnum_solve_triangular", {factor.swappedLastAxes(), half}, {})[0];
}

// By the smaller of the two Gram matrices.
Ref byNormalEquations(const Term& a, const Ref& b, double l2) {
  const Term transposed = a.with(a.swappedLastAxes());
  return a.size(-2) < a.size(-1) ? transposed.matmul(solveGram(a, l2, b))
                                 : solveGram(transposed, l2, transposed.matmul(b));
}

// The penalty is that of further equations, which say that sqrt(l2) x is 0.
Ref bySingularValues(const Term& a, const Ref& b, double l2) {
  ProgramBuilder& program = a.program();
  Refs system = {a, b};
  if (l2 > 0) {
    const int64_t n = a.size(-1);
    const Refs added = {scaledIdentity(a, n, std::sqrt(l2)), program.constant(0, b.dtype)};
    for (const int i : {0, 1}) {
      Shape shape = system[i].shape;
      shape[shape.size() - 2] = n;
      system[i] = program.join(Refs{system[i], added[i].broadcastTo(shape)}, -2);
    }
  }
  return lowerNamedOp(program, "opnum_lstsq", system, {})[0];
}

Ref regularisedLeastSquares(const NamedCall& call) {
  const Term a = widened(call, 0);
  const Term b = widened(call, 1).cast(a.dtype);
  if (a.size(-2) != b.size(-2))
    fail(OPNUM_WRONG_SHAPE, "a has ", a.size(-2), " rows, but b has ", b.size(-2));
  const double l2 = call.attributes.number("l2");
  if (!(l2 >= 0)) fail(OPNUM_INVALID_ARGUMENT, "l2 is ", l2, ", but must be at least 0");
  return call.program.cast(
      (call.attributes.flag("fast") ? byNormalEquations : bySingularValues)(a, b, l2),
      call.inputs[0].dtype);
}

constexpr auto kSolverOps = std::to_array<NamedOp>({
    {"cholesky", "x", "",
     "The lower Cholesky factor of positive definite matrices, from their lower triangles.",
     asOurOwn, nullptr, 0, "opnum_cholesky"},
    {"lu", "x -> lu rows", "I dtype D dtype",
     "L, without its unit diagonal, and U in one matrix, and the row of x that each row of their "
     "product is.",
     luAndRows},
    {"qr", "x -> q r", "B full_matrices", "The QR factors of each matrix.", qAndR},
    {"svd", "x -> s u v", "B full_matrices compute_uv I full_matrices compute_uv switch_size",
     "Descending singular values, and perhaps the u and v for which x is u diag(s) v'.",
     singularValuesFirst},
    {"eig", "x -> values vectors", "",
     "Eigenvalues, and unit eigenvectors as columns. A last axis holds real and imaginary parts.",
     eigenpairsInParts},
    {"sqrtm", "x", "", "The principal square root of each matrix, which must be real.",
     single<squareRootOfMatrices>},
    {"matrix_inverse", "x", "", "The inverse of each matrix.", asOurOwn, nullptr, 0, "opnum_inv"},
    {"matrix_determinant", "x", "", "The determinant of each matrix.", asOurOwn, nullptr, 0,
     "opnum_det"},
    {"log_matrix_determinant", "x", "", "The logarithm of each determinant's magnitude.",
     single<logOfAbsDeterminant>},
    {"logdet", "x", "",
     "The logarithm of the determinant of positive definite matrices, from their lower triangles.",
     single<logOfPositiveDeterminant>},
    {"solve", "a b [adjoint]", "B adjoint", "The x for which a, or its transpose, times x is b.",
     solveSystem, staticFrom<2>},
    {"triangular_solve", "a b [lower] [adjoint]", "B lower=1 adjoint",
     "`solve`, which reads one triangle of a.", solveTriangularSystem, staticFrom<2>},
    {"lstsq solve_ls MatrixSolveLs", "a b", "T l2=0 B fast=1",
     "The x of least norm that minimises the squares of a x - b plus l2 times its own. The fast "
     "way, by Cholesky's factors, needs full rank or an l2 above 0.",
     single<regularisedLeastSquares>},
});

}  // namespace

std::span<const NamedOp> solverOps() { return kSolverOps; }

}  // namespace opnum
