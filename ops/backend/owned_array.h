#pragma once

#include "opnum/arrays.h"
#include "opnum/shape_info.h"
#include "ops/backend/backend.h"

namespace opnum {

// A dense array whose memory can be handed to the caller, as a Tensor's cannot.
class OwnedArray {
 public:
  // Uninitialised.
  OwnedArray(const Backend& backend, const Layout& layout)
      : layout_(layout),
        memory_(backend.allocate(layout.view(nullptr).endByte), backend.releaser()) {}

  // Valid while this object is.
  [[nodiscard]] ArrayView view() const& { return layout_.view(memory_.get()); }
  ArrayView view() const&& = delete;

  void handOver(opnumNewArray& result) {
    static_assert(std::extent_v<decltype(result.shapeInfo)> == OPNUM_MAX_SHAPE_INFO_LENGTH);
    layout_.writeShapeInfo(result.shapeInfo);
    result.data = memory_.release();
  }

 private:
  Layout layout_;
  std::unique_ptr<std::byte, Backend::Release> memory_;
};

}  // namespace opnum
