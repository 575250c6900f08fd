#include "loops/gemm/large_products.h"

#include "helpers/elements.h"

namespace opnum {
namespace {

// Each a + bi becomes the block [[a, b], [-b, a]]. A complex product is then a real one, with the
// parts of x and z side by side, and takes no more multiplications.
template <class T>
void expandComplex(const Product& p, std::byte* to) {
  auto* row = reinterpret_cast<ComplexOf<T>*>(to);
  for (int64_t k = 0; k < p.depth; ++k, row += 2 * p.columns) {
    for (int64_t i = 0; i < p.columns; ++i) {
      row[i] =
          *reinterpret_cast<const ComplexOf<T>*>(p.y + (k * p.ySteps.row) + (i * p.ySteps.column));
      row[p.columns + i] = {-row[i].im, row[i].re};
    }
  }
}

}  // namespace

LargeProducts::LargeProducts(const Backend& backend, const Product& like, DType dtype)
    : backend_(backend) {
  const DType real = partTypeOf(dtype);
  const int64_t size = sizeOf(real);
  const int64_t parts = sizeOf(dtype) / size;
  Layout x(real);
  x.addAxis(like.rows, like.xSteps.row / size);
  x.addAxis(like.depth, like.xSteps.column / size);
  x.addAxis(parts, 1);
  Layout y(real);
  y.addAxis(like.rows, 0);
  y.addAxis(parts * like.depth, parts == 1 ? like.ySteps.row / size : parts * like.columns);
  y.addAxis(parts * like.columns, parts == 1 ? like.ySteps.column / size : 1);
  Layout z(real);
  z.addAxis(like.rows, like.zRowStep / size);
  z.addAxis(parts * like.columns, 1);
  if (parts > 1) realY_ = Tensor(backend, Layout(real, y.shape().subspan(1)));
  routine_ =
      backend.compile(ContractionTask{x.view(like.x), y.view(like.y), z.view(like.z), 2, nullptr});
}

void LargeProducts::multiply(const Product& product) const {
  if (realY_.exists()) {
    (realY_.view().dtype == DType::FLOAT32 ? expandComplex<float>
                                           : expandComplex<double>)(product, realY_.data());
  }
  const std::array data = {product.x, realY_.exists() ? realY_.data() : product.y, product.z};
  routine_->run(backend_, data.data());
}

}  // namespace opnum
