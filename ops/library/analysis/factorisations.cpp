// Our own ops that factorise matrices, and solve with their factors.

#include "ops/library/analysis/factorisations.h"

#include <algorithm>

#include "ops/library/analysis/matrix_batch.h"
#include "ops/library/arrays/standard.h"

namespace opnum {
namespace {

Ref solution(const NamedCall& call, const AlgorithmCall& how) {
  ProgramBuilder& program = call.program;
  const Ref& a = call.inputs[0];
  const int64_t n = sideOfSquare(a);
  Ref b = rightSidesOf(call);
  // One matrix is factorised once, for all the right sides as columns.
  const bool isShared = a.rank() == 2 && b.rank() > 2 && b.length() > 0;
  const Shape byRows = b.movedAxis(-2, 0).shape;
  if (isShared) b = program.reshape(b.movedAxis(-2, 0), Shape{n, -1});
  const MatrixBatch batch(program, std::array{a, b});
  const Ref x = batch.finished(batch.run(how, {a, b}, {{batch.dtype, {n, b.size(-1)}}}))[0];
  if (isShared) return program.reshape(x, byRows).movedAxis(0, -2);
  return call.inputs[1].rank() == 1 ? x.at(-1, 0) : x;
}

Ref solved(const NamedCall& call) { return solution(call, {Algorithm::kSolve}); }

Ref solvedTriangle(const NamedCall& call) {
  return solution(call, {.algorithm = Algorithm::kSolveTriangular,
                         .isUpper = !call.attributes.flag("lower"),
                         .hasUnitDiagonal = call.attributes.flag("unit_diagonal")});
}

Ref inverted(const NamedCall& call) {
  const int64_t n = sideOfSquare(call.inputs[0]);
  const MatrixBatch batch(call.program, call.inputs);
  return batch.finished(
      batch.run({Algorithm::kSolve}, {call.inputs[0]}, {{batch.dtype, {n, n}}}))[0];
}

Ref choleskyFactor(const NamedCall& call) {
  const int64_t n = sideOfSquare(call.inputs[0]);
  const bool isUpper = call.attributes.flag("upper");
  const MatrixBatch batch(call.program, call.inputs);
  const Refs lower = batch.run({Algorithm::kCholesky}, {transposedIf(isUpper, call.inputs[0])},
                               {{batch.dtype, {n, n}}});
  return transposedIf(isUpper, batch.finished(lower)[0]);
}

// p, l and u.
Refs luFactors(const NamedCall& call) {
  ProgramBuilder& program = call.program;
  const Refs packed = packedLu(program, call.inputs[0]);
  const DType dtype = packed[0].dtype;
  const int64_t m = call.inputs[0].size(-2);
  const int64_t k = std::min(m, call.inputs[0].size(-1));
  const Ref p =
      call.attributes.flag("p_indices")
          ? program.alongAxis(findOpByName("argsort"), packed[1], -1)
          : program.cast(
                program.apply("equal", {counting(program, m).withAxis(1), packed[1].withAxis(-2)}),
                partTypeOf(dtype));
  const Ref below =
      lowerNamedOp(program, "opnum_tril", {packed[0].sliced(-1, 0, k)}, {{}, {-1}, {}, {}})[0];
  const Ref ones = identityMatrix(program, m, k, dtype);
  return {p, program.apply("add", {below, ones}),
          lowerNamedOp(program, "opnum_triu", {packed[0].sliced(-2, 0, k)}, {})[0]};
}

Refs determinant(const NamedCall& call) {
  ProgramBuilder& program = call.program;
  const int64_t n = sideOfSquare(call.inputs[0]);
  const MatrixBatch batch(program, call.inputs);
  const Refs lu =
      batch.run({Algorithm::kLu}, {call.inputs[0]},
                {{batch.dtype, {n, n}}, {DType::INT64, {n}}, {batch.dtype, {}}, {batch.dtype, {}}});
  if (call.detail.empty()) return batch.finished({lu[3]});
  const Ref logs = program.apply("log", {program.apply("abs", {diagonalOf(program, lu[0])})});
  return batch.finished({lu[2], program.reduce("sum", logs, {{-1}})});
}

Refs qrFactors(const NamedCall& call) {
  enum Mode : uint8_t { kReduced, kComplete, kOnlyR };
  const MatrixBatch batch(call.program, call.inputs);
  const int64_t mode = call.attributes.choice("mode", kOnlyR);
  const int64_t m = call.inputs[0].size(-2);
  const int64_t n = call.inputs[0].size(-1);
  const int64_t k = mode == kComplete ? m : std::min(m, n);
  std::vector<MatrixBatch::Result> results = {{batch.dtype, {k, n}}};
  if (mode != kOnlyR) results.push_back({batch.dtype, {m, k}});
  Refs factors = batch.finished(batch.run({Algorithm::kQr}, {call.inputs[0]}, results));
  std::ranges::reverse(factors);
  return factors;
}

template <Algorithm kAlgorithm>
Refs eigenpairs(const NamedCall& call) {
  Ref a = call.inputs[0];
  const int64_t n = sideOfSquare(a);
  requireIterable(n);
  const MatrixBatch batch(call.program, call.inputs);
  const bool isHermitian = kAlgorithm == Algorithm::kEigh;
  if (isHermitian && call.attributes.flag("upper")) a = adjointOf(call.program, a);
  const DType vectorType = isHermitian ? batch.dtype : resultType(batch.dtype, DType::COMPLEX64);
  std::vector<MatrixBatch::Result> results = {
      {isHermitian ? partTypeOf(vectorType) : vectorType, {n}}};
  if (call.detail.empty()) results.push_back({vectorType, {n, n}});
  return batch.finished(batch.run({kAlgorithm}, {a}, results));
}

constexpr auto kFactorisationOps = std::to_array<NamedOp>({
    {"opnum_solve", "a b", "", "`linalg.solve`.", single<solved>},
    {"opnum_solve_triangular", "a b", "B lower unit_diagonal", "`linalg.solve_triangular`.",
     single<solvedTriangle>},
    {"opnum_inv", "x", "", "`linalg.inv`.", single<inverted>},
    {"opnum_cholesky", "x", "B upper", "`linalg.cholesky`.", single<choleskyFactor>},
    {"opnum_lu", "x -> p l u", "B p_indices", "`linalg.lu`.", luFactors},
    {"opnum_det", "x", "", "`linalg.det`.", determinant},
    {"opnum_slogdet", "x -> sign logarithm", "", "`linalg.slogdet`.", determinant, nullptr, 0,
     "log"},
    {"opnum_qr", "x -> q r", "I mode", "`linalg.qr`. Mode 0 is reduced, 1 complete and 2 r alone.",
     qrFactors},
    {"opnum_eigh", "x -> values vectors", "B upper", "`linalg.eigh`.",
     eigenpairs<Algorithm::kEigh>},
    {"opnum_eigvalsh", "x", "B upper", "`linalg.eigvalsh`.", eigenpairs<Algorithm::kEigh>, nullptr,
     0, "values"},
    {"opnum_eig", "x -> values vectors", "", "`linalg.eig`.", eigenpairs<Algorithm::kEig>},
    {"opnum_eigvals", "x", "", "`linalg.eigvals`.", eigenpairs<Algorithm::kEig>, nullptr, 0,
     "values"},
});

}  // namespace

int64_t sideOfSquare(const Ref& a) {
  requireMatrices(a);
  if (a.size(-1) != a.size(-2))
    fail(OPNUM_WRONG_SHAPE, "it needs square matrices, not shape ", a.shape);
  return a.size(-1);
}

Ref diagonalOf(ProgramBuilder& program, const Ref& x) {
  return lowerNamedOp(program, "opnum_diagonal", {x}, {})[0];
}

void requireIterable(int64_t side) {
  constexpr int64_t kLongestSide = 20'000;
  if (side > kLongestSide)
    fail(OPNUM_UNSUPPORTED, "a matrix has a side of ", side, ", but the limit is ", kLongestSide);
}

Ref adjointOf(ProgramBuilder& program, const Ref& x) {
  return conjugateOf(program, x).swappedLastAxes();
}

Ref rightSidesOf(const NamedCall& call) {
  const Ref& a = call.inputs[0];
  const Ref b = call.inputs[1].rank() == 1 ? call.inputs[1].withAxis(1) : call.inputs[1];
  requireMatrices(a);
  if (b.rank() == 0 || b.size(-2) != a.size(-2)) {
    fail(OPNUM_WRONG_SHAPE, "the matrices have shape ", a.shape, ", so the right side needs ",
         a.size(-2), " rows, but has shape ", call.inputs[1].shape);
  }
  return b;
}

Refs packedLu(ProgramBuilder& program, const Ref& a) {
  const MatrixBatch batch(program, {&a, 1});
  const int64_t m = a.size(-2);
  return batch.finished(
      batch.run({Algorithm::kLu}, {a}, {{batch.dtype, {m, a.size(-1)}}, {DType::INT64, {m}}}));
}

std::span<const NamedOp> factorisationOps() { return kFactorisationOps; }

}  // namespace opnum
