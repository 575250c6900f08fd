#pragma once

#include <array>
#include <memory>
#include <span>

#include "opnum/NativeOps.h"

namespace opnum::cli {

// Throws the library's message.
void check(opnumStatus status);

using ShapeInfo = std::array<int64_t, OPNUM_MAX_SHAPE_INFO_LENGTH>;

using Context = std::shared_ptr<opnumContext>;

// A dense array that owns its elements.
class Array {
 public:
  // Uninitialised.
  explicit Array(const int64_t* shapeInfo, const Context& context = {});

  // Takes over host memory from the library.
  Array(void* memory, const int64_t* shapeInfo);

  // Row-major, and on the host.
  static Array copyOf(const void* data, const int64_t* shapeInfo, int32_t dtype,
                      opnumContext* from = nullptr);
  [[nodiscard]] Array as(int32_t dtype) const { return copyOf(data(), shapeInfo(), dtype); }

  [[nodiscard]] char* data() const { return memory_.get(); }
  [[nodiscard]] const int64_t* shapeInfo() const { return shapeInfo_.data(); }
  [[nodiscard]] const opnumLayout& layout() const { return layout_; }
  [[nodiscard]] std::span<const int64_t> shape() const {
    return std::span(shapeInfo_).subspan(1, layout_.rank);
  }

 private:
  void setShape(const int64_t* shapeInfo);
  ShapeInfo shapeInfo_{};
  opnumLayout layout_{};
  std::shared_ptr<char> memory_;
};

}  // namespace opnum::cli
