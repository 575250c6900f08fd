#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <span>
#include <vector>

#include "bindings/python/src/errors.h"
#include "bindings/python/src/interpreter.h"

namespace opnum::python {

struct DType {
  int32_t code;
};

// The one Python object for that code.
nb::handle dtypeObject(int32_t code);

// From one of ours, or anything with a matching name: NumPy's, or a string. None gives 0.
int32_t dtypeCode(nb::handle dtype);

// 'b', 'i', 'u', 'f' or 'c'
char kindOf(int32_t dtype);
inline bool isIntegral(int32_t dtype) { return kindOf(dtype) == 'i' || kindOf(dtype) == 'u'; }
inline bool isInexact(int32_t dtype) { return kindOf(dtype) == 'f' || kindOf(dtype) == 'c'; }

void defineDTypes(nb::module_& module);

using ShapeInfo = std::array<int64_t, OPNUM_MAX_SHAPE_INFO_LENGTH>;

ShapeInfo denseShapeInfo(int32_t dtype, std::span<const int64_t> shape);

class Array;

// While a function is traced, its trace learns of each use of an array's memory: see trace.h.
inline std::atomic<int> activeTraceCount = 0;
void noteAllocation(const Array& array);
void noteRead(const Array& array);
void noteWrite(const Array& array);

class Array {
 public:
  // Uninitialised. The shapeInfo is dense.
  explicit Array(const int64_t* shapeInfo, opnumContext* context = nullptr);
  Array(int32_t dtype, std::span<const int64_t> shape, opnumContext* context = nullptr);

  // Takes ownership of memory that the library has allocated.
  Array(const opnumNewArray& made, opnumContext* context);

  // `owner` keeps the memory alive. It is released while the GIL is held.
  Array(void* data, const int64_t* shapeInfo, std::shared_ptr<void> owner, bool isReadOnly,
        opnumContext* context = nullptr);

  [[nodiscard]] Array view(const int64_t* shapeInfo, int64_t byteOffset = 0) const {
    return {data_ + byteOffset, shapeInfo, owner_, isReadOnly_, context_};
  }

  // The same bits as another dtype of the same size.
  [[nodiscard]] Array viewAs(int32_t dtype) const;

  // Both give the first element's address. `data` also tells an active trace that it is read.
  [[nodiscard]] char* data() const {
    if (activeTraceCount.load(std::memory_order_relaxed) != 0) noteRead(*this);
    return data_;
  }
  [[nodiscard]] char* address() const { return data_; }
  [[nodiscard]] const int64_t* shapeInfo() const {
    return longInfo_.empty() ? shortInfo_.data() : longInfo_.data();
  }
  [[nodiscard]] opnumArray raw() const { return {data(), shapeInfo()}; }
  [[nodiscard]] const opnumLayout& layout() const { return layout_; }
  [[nodiscard]] int32_t dtype() const { return layout_.dtype; }
  [[nodiscard]] int32_t rank() const { return layout_.rank; }
  [[nodiscard]] std::span<const int64_t> shape() const {
    return {shapeInfo() + 1, static_cast<size_t>(rank())};
  }
  [[nodiscard]] std::span<const int64_t> strides() const {
    return {shapeInfo() + 1 + rank(), static_cast<size_t>(rank())};
  }
  [[nodiscard]] opnumContext* context() const { return context_; }  // null for the CPU
  [[nodiscard]] bool isReadOnly() const { return isReadOnly_; }
  [[nodiscard]] const std::shared_ptr<void>& owner() const { return owner_; }
  void setOwner(std::shared_ptr<void> owner) { owner_ = std::move(owner); }

  // Whether another library may write to its memory.
  [[nodiscard]] bool isShared() const;
  void markShared() const;

  // As NumPy's scalars are, an element is a copy that never changes. This array has rank 0.
  [[nodiscard]] Array asElement() const;
  [[nodiscard]] bool isElement() const { return isElement_; }
  void markReadOnly() { isReadOnly_ = true; }
  void markElement() { isReadOnly_ = isElement_ = true; }

  // The data pointer, or an error if the array is read-only.
  [[nodiscard]] char* writableData() const;

  // Casts and broadcasts, from any device.
  void assign(const Array& source) const;

  // Dense and row-major.
  [[nodiscard]] Array copyAs(int32_t dtype) const { return copyAs(dtype, context_); }
  [[nodiscard]] Array copyAs(int32_t dtype, opnumContext* context) const;

  // A copy on that device, or this array if it is there already.
  [[nodiscard]] Array on(opnumContext* context) const {
    return context == context_ ? *this : copyAs(dtype(), context);
  }

 private:
  void setLayout(const int64_t* shapeInfo);

  char* data_;
  std::shared_ptr<void> owner_;
  opnumContext* context_;
  opnumLayout layout_;
  bool isReadOnly_ = false;
  bool isElement_ = false;
  // Room for every rank would make the object too large for Python's own, faster allocator.
  std::array<int64_t, OPNUM_SHAPE_INFO_LENGTH(6)> shortInfo_;
  std::vector<int64_t> longInfo_;
};

[[noreturn]] void refuseWriteToElement();

template <class Items>
int32_t countOf(const Items& items) {
  return static_cast<int32_t>(items.size());
}

// Null if the object is not one of ours.
const Array* asOwnArray(nb::handle object);

// Calls `work` and checks its status. The GIL is released, unless the work is on so few elements
// that it ends before another thread would wake.
template <class Work>
void runNative(int64_t elements, const Work& work, const char* function = nullptr) {
  constexpr int64_t kSmallWork = 4096;
  opnumStatus status = OPNUM_OK;
  if (elements <= kSmallWork) {
    status = work();
  } else {
    const ReleasedGil released;
    status = work();
  }
  check(status, function);
}

nb::tuple toTuple(std::span<const int64_t> values);

// Decodes UTF-8, and replaces invalid bytes, which a name from a file may hold.
nb::str toText(const char* text);

}  // namespace opnum::python
