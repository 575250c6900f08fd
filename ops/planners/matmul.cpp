#include "ops/planners/matmul.h"

#include <algorithm>

#include "helpers/error.h"
#include "ops/catalogue/call_types.h"
#include "ops/planners/elementwise.h"

namespace opnum {
namespace {

// An array as a batch of matrices. An axis that it lacks has size 1.
struct Matrices {
  Matrices(const ArrayView& array, bool hasRows, bool hasColumns)
      : batch(array.dtype), data(array.data) {
    const int64_t size = sizeOf(array.dtype);
    int axis = array.rank();
    if (hasColumns) {
      columns = array.shape[--axis];
      if (columns > 1) steps.column = array.strides[axis] * size;
    }
    if (hasRows) {
      rows = array.shape[--axis];
      if (rows > 1) steps.row = array.strides[axis] * size;
    }
    for (int i = 0; i < axis; ++i) batch.addAxis(array.shape[i], array.strides[i]);
  }

  void transpose() {
    std::swap(rows, columns);
    std::swap(steps.row, steps.column);
  }

  Layout batch;
  std::byte* data;
  int64_t rows = 1;
  int64_t columns = 1;
  MatrixSteps steps{sizeOf(batch.dtype()), sizeOf(batch.dtype())};
};

Layout productLayout(const ArrayView& x, const ArrayView& y, DType dtype) {
  if (x.rank() == 0 || y.rank() == 0) {
    fail(OPNUM_WRONG_SHAPE, "operands need at least one axis, but have shapes ", x.shape, " and ",
         y.shape);
  }
  const Matrices left(x, x.rank() > 1, true);
  const Matrices right(y, true, y.rank() > 1);
  if (left.columns != right.rows) {
    fail(OPNUM_WRONG_SHAPE, "the inner sizes differ: ", left.columns, " in x's shape ", x.shape,
         " and ", right.rows, " in y's shape ", y.shape);
  }
  const std::array batches = {left.batch.view(nullptr), right.batch.view(nullptr)};
  Layout sizes = withSubject([] { return "the batch axes"; },
                             [&] { return broadcastTogether(batches, dtype); });
  if (x.rank() > 1) sizes.addAxis(left.rows, 0);
  if (y.rank() > 1) sizes.addAxis(right.columns, 0);
  return {dtype, sizes.shape()};
}

// A batch of matrices times one matrix is one tall product, if the rows line up.
void joinBatchIntoRows(IterationPlan& batch, Matrices& x, Matrices& z) {
  const IterationPlan::Axis& inner = batch.axes[0];
  if (inner.size == 1 || inner.strides[2] != 0) return;
  if (x.rows == 1) {
    z.steps.row = inner.strides[0];
    x.steps.row = inner.strides[1];
  } else if (inner.strides[0] != z.rows * z.steps.row || inner.strides[1] != x.rows * x.steps.row) {
    return;
  }
  x.rows = z.rows = x.rows * inner.size;
  batch.length /= inner.size;
  batch.axes[0].size = 1;
}

// z has the compute type, and so have x and y unless both are halves. False if the layout does not
// suit.
bool multiply(const Backend& backend, const ArrayView& x, const ArrayView& y, const ArrayView& z) {
  Matrices left(x, x.rank() > 1, true);
  Matrices right(y, true, y.rank() > 1);
  Matrices result(z, x.rank() > 1, y.rank() > 1);
  const int64_t size = sizeOf(z.dtype);
  if (result.steps.column != size) {
    std::swap(left, right);
    for (Matrices* each : {&left, &right, &result}) each->transpose();
  }
  if (result.steps.column != size) return false;
  const std::array others = {left.batch.view(left.data), right.batch.view(right.data)};
  IterationPlan batch(result.batch.view(result.data), others);
  joinBatchIntoRows(batch, left, result);
  const MatmulTask task{batch,      result.rows, result.columns,  left.columns,
                        left.steps, right.steps, result.steps.row};
  if (x.dtype != z.dtype) return backend.tryToMultiplyHalves(task);
  backend.matmul(task);
  return true;
}

Tensor inType(const Backend& backend, const ArrayView& x, DType dtype) {
  return x.dtype == dtype ? Tensor(x) : snapshot(backend, x, dtype);
}

}  // namespace

Layout matmulLayout(const Call& call) {
  return productLayout(call.inputs[0], call.inputs[1], resolveTypes(call).result);
}

void executeMatmul(const Backend& backend, const Call& call, const ArrayView& z) {
  const CallTypes types = resolveTypes(call, z.dtype);
  // Bools count their matches, in a type that cannot wrap back to 0.
  const DType compute = types.compute == DType::BOOL ? DType::FLOAT32 : types.compute;
  const ArrayView& x = call.inputs[0];
  const ArrayView& y = call.inputs[1];
  const Layout product = productLayout(x, y, compute);
  if (!std::ranges::equal(product.shape(), z.shape)) {
    fail(OPNUM_WRONG_SHAPE, "the output z has shape ", z.shape, ", but the product has shape ",
         product.shape());
  }
  checkOutputLayout(z);
  if (z.length == 0) return;
  if (x.length == 0) {
    fill(backend, z, Value(0.0));
    return;
  }
  const bool isPlain = x.dtype == compute && y.dtype == compute;
  const bool suitsZ = z.dtype == compute && !mayOverlap(x, z) && !mayOverlap(y, z);
  if (isPlain && suitsZ && multiply(backend, x, y, z)) return;

  if (backend.multipliesHalves() && contains(kHalves, x.dtype) && y.dtype == x.dtype &&
      z.dtype == x.dtype) {
    const Tensor sums(backend, product);
    if (multiply(backend, x, y, sums.view())) return assign(backend, sums.view(), z);
  }
  const Tensor left = inType(backend, x, compute);
  const Tensor right = inType(backend, y, compute);
  if (suitsZ && multiply(backend, left.view(), right.view(), z)) return;
  const Tensor dense(backend, product);
  multiply(backend, left.view(), right.view(), dense.view());
  const bool needsBools = types.result == DType::BOOL && z.dtype != DType::BOOL;
  assign(backend, (needsBools ? copyOf(backend, dense.view(), DType::BOOL) : dense).view(), z);
}

}  // namespace opnum
