// Deals a batch of matrices to lanes and threads, and names the first that has a fault.

#include "loops/linalg/matrix_driver.h"

#include <algorithm>
#include <atomic>
#include <cstring>

#include "loops/linalg/factorisations.h"
#include "loops/linalg/small_matrix_kernel.h"
#include "loops/runtime/threads.h"

namespace opnum {
namespace {

// The fault of the matrix with the lowest index, whichever thread finds it.
class FirstFault {
 public:
  void note(int64_t index, MatrixFault fault) {
    if (fault == MatrixFault::kNone) return;
    const int64_t code = (index * kKinds) + static_cast<int64_t>(fault);
    for (int64_t old = code_; code < old && !code_.compare_exchange_weak(old, code);) {
    }
  }

  [[nodiscard]] bool isBefore(int64_t index) const { return code_ / kKinds < index; }

  void raise(Sizes batchShape) const {
    if (code_ == INT64_MAX) return;
    std::vector<int64_t> place(batchShape.size());
    int64_t index = code_ / kKinds;
    for (size_t axis = place.size(); axis-- > 0; index /= batchShape[axis])
      place[axis] = index % batchShape[axis];
    constexpr std::array<const char*, 5> kCauses = {
        "", " is singular", " is not positive definite", " holds NaN or infinity",
        " could not be decomposed: the iteration did not converge"};
    fail(OPNUM_LINALG_ERROR, "the matrix", place.empty() ? "" : concat(" at ", Sizes(place)),
         kCauses[code_ % kKinds]);
  }

 private:
  static constexpr int64_t kKinds = 8;

  std::atomic<int64_t> code_ = INT64_MAX;
};

// The product of U's diagonal, which overflows only if the result does. `sign` starts as the
// order's.
template <class T>
void findDeterminant(const AlgorithmTask& task, int64_t index) {
  if (task.call.algorithm != Algorithm::kLu || task.outputs.size() < 4) return;
  using Wide = std::conditional_t<kIsComplex<T>, std::complex<double>, double>;
  const auto factors = Matrix<T>::of(task.outputs[0], index);
  T& sign = *Matrix<T>::of(task.outputs[2], index).data;
  int64_t exponent = 0;
  const auto shifted = [](Wide number, int64_t by) {
    const auto bits = static_cast<int>(std::clamp<int64_t>(by, -9999, 9999));
    if constexpr (kIsComplex<T>) {
      return Wide(std::ldexp(number.real(), bits), std::ldexp(number.imag(), bits));
    } else {
      return std::ldexp(number, bits);
    }
  };
  const auto nearOne = [&](Wide number) {
    const double size = std::max(std::abs(std::real(number)), std::abs(std::imag(number)));
    if ((size > 0x1p-400 && size < 0x1p400) || size == 0 || !std::isfinite(size)) return number;
    exponent += std::ilogb(size);
    return shifted(number, -std::ilogb(size));
  };
  Wide product = sign;
  for (int64_t i = 0; i < factors.rows; ++i) product = nearOne(product * nearOne(factors(i, i)));
  if constexpr (kIsComplex<T>) {
    sign = product == 0.0 ? T(0) : T(product / std::abs(product));
  } else {
    sign = static_cast<T>(product > 0 ? 1 : (product < 0 ? -1 : product + 0));
  }
  *Matrix<T>::of(task.outputs[3], index).data =
      T(exponent == 0 ? product : shifted(product, exponent)) + T(0);
}

// Whether to put one matrix in each lane. The batch's size plays no part, so that a matrix has the
// same results alone. Eigh and SVD use Jacobi's method there, which LAPACK beats at a smaller size.
bool fitsLanes(const AlgorithmTask& task) {
  const ArrayView& a = task.inputs[0];
  const int64_t side = std::max({a.shape[1], a.shape[2], task.inputs.back().shape[2]});
  switch (task.call.algorithm) {
    case Algorithm::kEig:
      return false;
    case Algorithm::kEigh:
      return side <= 10;
    case Algorithm::kSvd:
      return side <= 8 && a.shape[1] == a.shape[2];
    default:
      return side <= 16;
  }
}

template <class T>
class LaneWorker {
 public:
  LaneWorker(const AlgorithmTask& task, SmallMatrixKernel kernel, std::byte* memory)
      : task_(task), kernel_(kernel), operands_{.call = task.call, .faults = memory} {
    memory += elementBytes();
    const auto place = [&](const ArrayView& batch) {
      const auto item = Matrix<T>::of(batch, 0);
      const LaneMatrix tile{memory, static_cast<int>(item.rows), static_cast<int>(item.columns)};
      memory += item.rows * item.columns * elementBytes();
      return tile;
    };
    std::ranges::transform(task.inputs, operands_.inputs.begin(), place);
    std::ranges::transform(task.outputs, operands_.outputs.begin(), place);
  }

  static int64_t bytesFor(const AlgorithmTask& task, SmallMatrixKernel kernel) {
    int64_t elements = 1;
    for (const auto views : {task.inputs, task.outputs}) {
      for (const ArrayView& batch : views) elements += batch.length / batch.shape[0];
    }
    return roundUp(elements * kernel.lanes * kSize, kCacheLine);
  }

  void run(int64_t first, int64_t count, FirstFault& fault) const {
    for (size_t i = 0; i < task_.inputs.size(); ++i)
      gather(task_.inputs[i], first, count, operands_.inputs[i]);
    kernel_.run(operands_);
    for (size_t i = 0; i < task_.outputs.size(); ++i)
      scatter(operands_.outputs[i], task_.outputs[i], first, count);
    for (int64_t lane = 0; lane < count; ++lane) {
      const auto code = static_cast<int>(reinterpret_cast<const T*>(operands_.faults)[lane]);
      fault.note(first + lane, static_cast<MatrixFault>(code));
      findDeterminant<T>(task_, first + lane);
    }
  }

 private:
  static constexpr int64_t kSize = sizeof(T);

  [[nodiscard]] int64_t elementBytes() const { return kernel_.lanes * kSize; }

  void gather(const ArrayView& batch, int64_t first, int64_t count, const LaneMatrix& tile) const {
    const auto item = Matrix<T>::of(batch, first);
    if (item.isEmpty()) return;
    if (count < kernel_.lanes) std::memset(tile.data, 0, item.rows * item.columns * elementBytes());
    const int64_t runs = item.rowStride == item.columns * item.columnStride ? 1 : item.rows;
    const int64_t length = item.rows * item.columns / runs;
    for (int64_t run = 0; run < runs; ++run) {
      copy_({tile.data + (run * length * elementBytes()), elementBytes(), kSize},
            {item.grid().shifted(run, 0).data, item.columnStride * kSize, batch.strides[0] * kSize},
            length, count);
    }
  }

  void scatter(const LaneMatrix& tile, const ArrayView& batch, int64_t first, int64_t count) const {
    const int64_t length = int64_t{tile.rows} * tile.columns;
    if (batch.dtype == DType::INT64) {
      auto* order = reinterpret_cast<int64_t*>(batch.data) + (first * length);
      for (int64_t lane = 0; lane < count; ++lane) {
        for (int64_t i = 0; i < length; ++i)
          *order++ = static_cast<int64_t>(
              reinterpret_cast<const T*>(tile.data)[(i * kernel_.lanes) + lane]);
      }
    } else if (length > 0) {
      copy_({batch.data + (first * length * kSize), length * kSize, kSize},
            {tile.data, kSize, elementBytes()}, count, length);
    }
  }

  const AlgorithmTask& task_;
  SmallMatrixKernel kernel_;
  LaneOperands operands_;
  GridCopy copy_ = gridCopyFor(kSize);
};

// A rough guess, for one matrix without lanes.
double nanosecondsOf(const AlgorithmTask& task) {
  const auto rows = static_cast<double>(task.inputs[0].shape[1]);
  const auto columns = static_cast<double>(task.inputs.back().shape[2]);
  const bool iterates = task.call.algorithm >= Algorithm::kEigh;
  return rows * columns * (8 + (std::min(rows, columns) / 4)) * (iterates ? 10 : 1);
}

template <class T>
void runAcrossLanes(const CpuBackend& backend, const AlgorithmTask& task, FirstFault& fault) {
  const SmallMatrixKernel kernel = smallMatrixKernel(task.inputs[0].dtype);
  const int64_t batch = task.inputs[0].shape[0];
  const int64_t groups = divideUp(batch, kernel.lanes);
  const int threads =
      threadsFor(static_cast<double>(groups - 1) * nanosecondsOf(task), backend.threadLimit());
  const int64_t workerBytes = workerStride(LaneWorker<T>::bytesFor(task, kernel));
  const Scratch scratch(threads * workerBytes);
  parallelFor(groups, threads, [&](int64_t group, int64_t end, int worker) {
    const LaneWorker<T> lanes(task, kernel, scratch.data() + (worker * workerBytes));
    for (; group < end; ++group)
      lanes.run(group * kernel.lanes, std::min(kernel.lanes, batch - (group * kernel.lanes)),
                fault);
  });
}

template <class T>
MatrixFault factorise(const Backend& backend, const AlgorithmTask& task, int64_t index) {
  using Real = RealOf<T>;
  // Threads would lose more by passing a small matrix between their caches than they gain.
  const int64_t bytes = task.inputs[0].shape[1] *
                        std::max(task.inputs[0].shape[2], task.inputs.back().shape[2]) *
                        int64_t{sizeof(T)};
  const Factorisations<T> lapack(bytes <= 300 << 10 ? kSingleThreadBackend : backend);
  const auto output = [&]<class Element = T>(size_t i, Element /*type*/ = {}) {
    return i < task.outputs.size() ? Matrix<Element>::of(task.outputs[i], index)
                                   : Matrix<Element>();
  };
  const auto a = Matrix<T>::of(task.inputs[0], index);
  const auto b = Matrix<T>::of(task.inputs.back(), index);
  T sign = 0;
  switch (task.call.algorithm) {
    case Algorithm::kSolve:
      return task.inputs.size() == 1 ? lapack.invert(a, output(0)) : lapack.solve(a, b, output(0));
    case Algorithm::kSolveTriangular:
      return lapack.solveTriangular({a, task.call.isUpper, task.call.hasUnitDiagonal}, b,
                                    output(0));
    case Algorithm::kCholesky:
      return lapack.cholesky(a, output(0));
    case Algorithm::kLu:
      lapack.lu(a, output(0), output(1, int64_t()).data,
                task.outputs.size() > 2 ? output(2)(0) : sign);
      findDeterminant<T>(task, index);
      return MatrixFault::kNone;
    case Algorithm::kQr:
      lapack.qr(a, output(0), output(1));
      return MatrixFault::kNone;
    case Algorithm::kEigh:
      return lapack.eigh(a, output(0, Real()).data, output(1));
    case Algorithm::kEig:
      return lapack.eig(a, output(0, std::complex<Real>()).data, output(1, std::complex<Real>()));
    default:
      return lapack.svd(a, output(0, Real()).data, output(1), output(2));
  }
}

template <class T>
void runBatch(const CpuBackend& backend, const AlgorithmTask& task, FirstFault& fault) {
  if constexpr (!kIsComplex<T>) {
    if (fitsLanes(task)) return runAcrossLanes<T>(backend, task, fault);
  }
  const int64_t batch = task.inputs[0].shape[0];
  const auto block = static_cast<int64_t>(kNanosecondsPerBlock / (nanosecondsOf(task) + 1000)) + 1;
  backend.forEachBlock(divideUp(batch, block), backend.workerLimit(),
                       [&](const Backend& own, int64_t number, int /*worker*/) {
                         const int64_t end = std::min((number + 1) * block, batch);
                         for (int64_t i = number * block; i < end && !fault.isBefore(i); ++i)
                           fault.note(i, factorise<T>(own, task, i));
                       });
}

}  // namespace

void runOnMatrices(const CpuBackend& backend, const AlgorithmTask& task) {
  const DType dtype = task.inputs[0].dtype;
  FirstFault fault;
  if (dtype == DType::FLOAT32) runBatch<float>(backend, task, fault);
  if (dtype == DType::FLOAT64) runBatch<double>(backend, task, fault);
  if (dtype == DType::COMPLEX64) runBatch<std::complex<float>>(backend, task, fault);
  if (dtype == DType::COMPLEX128) runBatch<std::complex<double>>(backend, task, fault);
  fault.raise(task.call.integers);
}

}  // namespace opnum
