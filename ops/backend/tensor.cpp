#include "ops/backend/tensor.h"

namespace opnum {

Tensor::Tensor(const Backend& backend, const Layout& layout) {
  setLayout(layout);
  data_ = backend.allocate(layout.view(nullptr).endByte);
  memory_ = {data_, backend.releaser()};
}

Tensor::Tensor(const Layout& layout, std::shared_ptr<std::byte> memory)
    : memory_(std::move(memory)), data_(memory_.get()) {
  setLayout(layout);
}

Tensor::Tensor(const ArrayView& borrowed) : data_(borrowed.data) { setLayout(Layout(borrowed)); }

Tensor Tensor::viewedAs(const Layout& layout, int64_t shift) const {
  Tensor other = *this;
  other.data_ += shift;
  other.setLayout(layout);
  return other;
}

void Tensor::setLayout(const Layout& layout) {
  shapeInfo_.resize(OPNUM_SHAPE_INFO_LENGTH(layout.rank()));
  layout.writeShapeInfo(shapeInfo_.data());
}

}  // namespace opnum
