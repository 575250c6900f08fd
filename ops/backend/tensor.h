#pragma once

#include <memory>
#include <vector>

#include "helpers/array_view.h"
#include "ops/backend/backend.h"

namespace opnum {

// An array that owns its shape and shares its memory.
class Tensor {
 public:
  Tensor() = default;

  // Uninitialised. The layout is dense.
  Tensor(const Backend& backend, const Layout& layout);

  Tensor(const Layout& layout, std::shared_ptr<std::byte> memory);

  // Of memory that someone else keeps alive.
  explicit Tensor(const ArrayView& borrowed);

  [[nodiscard]] ArrayView view() const { return readArray(data_, shapeInfo_.data(), "a tensor"); }
  [[nodiscard]] std::byte* data() const { return data_; }
  [[nodiscard]] const int64_t* shapeInfo() const { return shapeInfo_.data(); }
  [[nodiscard]] bool exists() const { return !shapeInfo_.empty(); }
  [[nodiscard]] const std::shared_ptr<std::byte>& memory() const { return memory_; }
  [[nodiscard]] bool isSoleOwner() const { return memory_.use_count() == 1; }

  // The same memory, from `shift` bytes on.
  [[nodiscard]] Tensor viewedAs(const Layout& layout, int64_t shift = 0) const;

 private:
  void setLayout(const Layout& layout);

  std::shared_ptr<std::byte> memory_;
  std::byte* data_ = nullptr;
  std::vector<int64_t> shapeInfo_;
};

}  // namespace opnum
