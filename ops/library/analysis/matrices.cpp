// ND4J's ops that make or pick diagonals, bands and triangles, and its small products.

#include <algorithm>
#include <cmath>

#include "ops/gradients/reverse_mode.h"
#include "ops/library/analysis/factorisations.h"
#include "ops/library/arrays/standard.h"

namespace opnum {
namespace {

// Each element's column less its row.
Term diagonalNumbers(ProgramBuilder& program, int64_t rows, int64_t columns) {
  return Term(program, counting(program, columns)) - counting(program, rows).withAxis(1);
}

Ref withDiagonal(ProgramBuilder& program, const Ref& x, const Ref& diagonal) {
  requireMatrices(x);
  Shape shape = x.shape;
  shape.pop_back();
  shape.back() = std::min(x.size(-2), x.size(-1));
  requireShape(diagonal, shape, "the diagonal");
  return diagonalNumbers(program, x.size(-2), x.size(-1))
      .apply("not_equal", 0)
      .where(x, diagonal.withAxis(x.size(-2) <= x.size(-1) ? -1 : -2));
}

Ref setDiagonal(const NamedCall& call) {
  return withDiagonal(call.program, call.inputs[0], call.inputs[1]);
}

Ref diagonalMatrices(const NamedCall& call) {
  const Ref& diagonal = call.inputs[0];
  Shape shape = diagonal.shape;
  shape.push_back(diagonal.size(-1));
  return withDiagonal(call.program, call.program.full(0, diagonal.dtype, shape), diagonal);
}

Ref mainDiagonals(const NamedCall& call) { return diagonalOf(call.program, call.inputs[0]); }

Ref traceOfMatrices(const NamedCall& call) {
  return Term(call.program, mainDiagonals(call)).sum({-1});
}

Ref diagonalOfHalves(const NamedCall& call) {
  const Ref& x = call.inputs[0];
  const Sizes half = Sizes(x.shape).first(x.rank() / 2);
  if (half.empty() || !std::ranges::equal(half, Sizes(x.shape).subspan(half.size())))
    fail(OPNUM_WRONG_SHAPE, "x has shape ", x.shape, ", whose two halves must be equal");
  const Ref square = call.program.reshape(x, Shape(2, productOf(half)));
  return call.program.reshape(diagonalOf(call.program, square), half);
}

Ref band(const NamedCall& call) {
  ProgramBuilder& program = call.program;
  const Ref& x = call.inputs[0];
  requireMatrices(x);
  if (call.inputs.size() == 2) fail(OPNUM_INVALID_ARGUMENT, "it has a lower count but no upper");
  const auto isWithin = [&](const Term& distance, size_t input, std::string_view attribute) {
    const Term count =
        distance.with(call.has(input) ? program.asIndexes(call.scalar(input))
                                      : program.constant(Value(call.attributes.integer(attribute)),
                                                         DType::INT64));
    return (count < 0) | (distance <= count);
  };
  const Term numbers = diagonalNumbers(program, x.size(-2), x.size(-1));
  return (isWithin(-numbers, 1, "lower") & isWithin(numbers, 2, "upper")).where(x, 0);
}

Ref upperTriangle(const NamedCall& call, Ref x) {
  if (x.rank() == 1) x = x.broadcastTo(Shape(2, x.length()));
  return lowerNamedOp(call.program, "opnum_triu", {x},
                      {{}, {call.attributes.integer("diagonal")}, {}, {}})[0];
}

Ref upperTriangleForward(const NamedCall& call) { return upperTriangle(call, call.inputs[0]); }

Refs upperTriangleBackward(const NamedCall& call) {
  const auto forward = [&](const Refs& inputs) { return Refs{upperTriangle(call, inputs[0])}; };
  return gradientsOf(call.program, call.inputs.first(1), forward, call.inputs.subspan(1));
}

Ref lowerOnes(const NamedCall& call) {
  const Attributes& attributes = call.attributes;
  const Shape shape{attributes.integer("rows"),
                    attributes.integer(attributes.has("columns") ? "columns" : "rows")};
  return lowerNamedOp(call.program, "opnum_tril",
                      {call.program.full(1, attributes.dtypeOr(DType::FLOAT32), shape)},
                      {{}, {attributes.integer("diagonal")}, {}, {}})[0];
}

Ref identities(const NamedCall& call) {
  const Attributes& attributes = call.attributes;
  Shape sizes = call.integersOr(0, "sizes");
  for (size_t input = 1; call.has(input); ++input) {
    for (const int64_t size : call.integers(input)) sizes.push_back(size);
  }
  // An order in memory, which changes no element.
  if (!sizes.empty() && (sizes[0] == -'c' || sizes[0] == -'f')) sizes.erase(sizes.begin());
  if (sizes.empty()) fail(OPNUM_INVALID_ARGUMENT, "it needs a number of rows");
  if (sizes.size() == 1) sizes.push_back(sizes[0]);
  DType dtype = attributes.dtypeOr(DType::FLOAT32);
  if (attributes.has("dtype_code")) {
    const Value code = Value(attributes.number("dtype_code")).castTo(DType::INT64);
    dtype = dtypeFromCode(code.stored<int64_t>(), "the dtype argument");
  }
  const Ref one = identityMatrix(call.program, sizes[0], sizes[1], dtype);
  std::rotate(sizes.begin(), sizes.begin() + 2, sizes.end());
  return one.broadcastTo(sizes);
}

Ref crossProduct(const NamedCall& call) {
  const Ref& x = call.inputs[0];
  requireShape(call.inputs[1], x.shape, "y");
  const Refs wide = {call.program.cast(x, withoutHalves(x.dtype)), call.inputs[1]};
  return call.term(0).with(lowerNamedOp(call.program, "opnum_cross", wide, {})[0]).cast(x.dtype);
}

// BLAS's codes count too.
bool isTransposedForGemm(const Attributes& attributes, std::string_view name) {
  const int64_t code = attributes.integer(name);
  if (code != 0 && code != 1 && code != 111 && code != 112)
    fail(OPNUM_INVALID_ARGUMENT, name, " is ", code, ", but must be 0, 1, 111 or 112");
  return code == 1 || code == 112;
}

Refs productsOfPairs(const NamedCall& call) {
  ProgramBuilder& program = call.program;
  const Attributes& attributes = call.attributes;
  const int64_t count = attributes.integer("count");
  const int64_t first = std::ssize(call.inputs) - times(2, std::max<int64_t>(count, 0));
  if (count < 1 || (first != 0 && first != 2)) {
    fail(OPNUM_INVALID_ARGUMENT, "its ", call.inputs.size(), " inputs are not ", count,
         " pairs of matrices, after perhaps the alphas and betas");
  }
  const DType dtype = call.inputs[first].dtype;
  const Ref alphas = first == 0 ? program.constant(1, dtype) : call.inputs[0];
  if (alphas.length() != 1) requireShape(alphas, Shape{count}, "the alphas");
  if (first != 0) {
    program.check(call.term(1).apply("equal", 0), OPNUM_UNSUPPORTED,
                  "a beta is not 0, but the results do not add to what their arrays held");
  }
  const auto operand = [&](int64_t input, std::string_view flag, std::string_view rows,
                           std::string_view columns) {
    const Ref x = transposedIf(isTransposedForGemm(attributes, flag), call.inputs[input]);
    requireShape(x, Shape{attributes.integer(rows), attributes.integer(columns)},
                 concat("input ", input, ", as it is multiplied,"));
    return Term(program, asComputeFloat(program, x));
  };
  Refs products;
  for (int64_t i = 0; i < count; ++i) {
    const Term product = operand(first + i, "transpose_a", "m", "k")
                             .matmul(operand(first + count + i, "transpose_b", "k", "n"));
    products.push_back(
        (product * (alphas.length() == 1 ? alphas.squeezed() : alphas.at(0, i))).cast(dtype));
  }
  return products;
}

constexpr auto kMatrixOps = std::to_array<NamedOp>({
    {"matrix_diag", "diagonal", "", "A diagonal matrix for each line along the last axis.",
     single<diagonalMatrices>},
    {"matrix_diag_part", "x", "", "The main diagonal of each matrix.", single<mainDiagonals>},
    {"matrix_set_diag MatrixSetDiag", "x diagonal", "", "Replaces each matrix's main diagonal.",
     single<setDiagonal>},
    {"diag_part DiagPart", "x", "",
     "The elements whose indexes along the first half of the axes equal those along the second.",
     single<diagonalOfHalves>},
    {"trace", "x", "", "The sum of each matrix's main diagonal.", single<traceOfMatrices>},
    {"matrix_band_part band_part", "x [lower] [upper]", "I lower upper",
     "Keeps that many diagonals below and above the main one, or all for a negative count, and "
     "makes the rest 0.",
     single<band>},
    {"triu", "x", "I diagonal=0",
     "Makes the elements below that diagonal 0. A vector counts as each row of a square matrix.",
     single<upperTriangleForward>},
    {"triu_bp", "x gradient", "I diagonal=0", "The gradient of `triu`.", upperTriangleBackward},
    {"tri", "", "I rows columns diagonal=0 D dtype",
     "A matrix with ones on and below that diagonal, by default square and float32.",
     single<lowerOnes>},
    {"eye", "sizes*", "I sizes* T dtype_code D dtype",
     "Identity matrices, by default float32. The sizes are the rows, then perhaps the columns and "
     "the shape of the batch.",
     single<identities>, staticFrom<0>},
    {"cross", "x y", "", "The cross products of vectors along the last axis.",
     single<crossProduct>},
    {"batched_gemm", "[alphas] [betas] matrices+ -> products+",
     "I transpose_a transpose_b m n k lda ldb ldc count",
     "Alpha times the product of each of `count` m by k matrices with one of as many k by n "
     "matrices, which follow them. The betas must be 0.",
     productsOfPairs},
});

}  // namespace

std::span<const NamedOp> matrixOps() { return kMatrixOps; }

}  // namespace opnum
