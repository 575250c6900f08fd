#include "bindings/python/src/array.h"

#include <algorithm>
#include <cstring>

namespace opnum::python {
namespace {

struct OwnMemory {
  opnumContext* context;
  bool isShared = false;

  void operator()(void* memory) const { opnumFree(context, memory); }
};

}  // namespace

ShapeInfo denseShapeInfo(int32_t dtype, std::span<const int64_t> shape) {
  ShapeInfo info;
  check(opnumMakeShapeInfo(dtype, countOf(shape), shape.data(), nullptr, info.data()));
  return info;
}

Array::Array(const int64_t* shapeInfo, opnumContext* context) : context_(context) {
  setLayout(shapeInfo);
  void* memory = nullptr;
  check(opnumAllocate(context, layout_.endByte, &memory));
  owner_ = {memory, OwnMemory{context}};
  data_ = static_cast<char*>(memory);
  if (activeTraceCount.load(std::memory_order_relaxed) != 0) noteAllocation(*this);
}

Array::Array(int32_t dtype, std::span<const int64_t> shape, opnumContext* context)
    : Array(denseShapeInfo(dtype, shape).data(), context) {}

Array::Array(const opnumNewArray& made, opnumContext* context)
    : Array(made.data, made.shapeInfo, {made.data, OwnMemory{context}}, false, context) {
  noteAllocation(*this);
}

Array::Array(void* data, const int64_t* shapeInfo, std::shared_ptr<void> owner, bool isReadOnly,
             opnumContext* context)
    : data_(static_cast<char*>(data)),
      owner_(std::move(owner)),
      context_(context),
      isReadOnly_(isReadOnly) {
  setLayout(shapeInfo);
}

void Array::setLayout(const int64_t* shapeInfo) {
  check(opnumDescribeShapeInfo(shapeInfo, &layout_));
  if (layout_.rank == 0 && layout_.length == 0) {
    // Python has no array of rank 0 without an element.
    const int64_t none = 0;
    setLayout(denseShapeInfo(layout_.dtype, {&none, 1}).data());
    return;
  }
  const size_t length = OPNUM_SHAPE_INFO_LENGTH(layout_.rank);
  if (length > shortInfo_.size()) longInfo_.resize(length);
  std::copy_n(shapeInfo, length, longInfo_.empty() ? shortInfo_.data() : longInfo_.data());
}

Array Array::viewAs(int32_t dtype) const {
  ShapeInfo info;
  check(opnumMakeShapeInfo(dtype, rank(), shape().data(), strides().data(), info.data()));
  return view(info.data());
}

bool Array::isShared() const {
  const auto* own = std::get_deleter<OwnMemory>(owner_);
  return own == nullptr || own->isShared;
}

void Array::markShared() const {
  if (auto* own = std::get_deleter<OwnMemory>(owner_)) own->isShared = true;
}

void refuseWriteToElement() {
  throw nb::value_error(
      "an element such as x[0] is a read-only copy; assign with x[0] = value, or take the view "
      "x[0, ...]");
}

char* Array::writableData() const {
  if (isElement_) refuseWriteToElement();
  if (isReadOnly_) throw nb::value_error("the output array is read-only");
  if (activeTraceCount.load(std::memory_order_relaxed) != 0) noteWrite(*this);
  return data_;
}

Array Array::asElement() const {
  Array element(shapeInfo(), context_);
  if (context_ == nullptr) {
    std::memcpy(element.data_, data(), layout_.endByte);
  } else {
    element.assign(*this);
  }
  element.markElement();
  return element;
}

void Array::assign(const Array& source) const {
  char* target = writableData();
  // A copy between devices waits for their earlier work.
  runNative(
      source.context_ == context_ ? layout_.length : INT64_MAX,
      [&] {
        return opnumCopy(source.context_, source.data(), source.shapeInfo(), context_, target,
                         shapeInfo());
      },
      "assignment");
}

Array Array::copyAs(int32_t dtype, opnumContext* context) const {
  Array copy(dtype, shape(), context);
  copy.assign(*this);
  return copy;
}

const Array* asOwnArray(nb::handle object) {
  static const nb::handle kType = nb::type<Array>();
  const bool isOurs = object.type().is(kType) && nb::inst_ready(object);
  return isOurs ? nb::inst_ptr<Array>(object) : nullptr;
}

nb::tuple toTuple(std::span<const int64_t> values) {
  auto tuple = nb::steal<nb::tuple>(PyTuple_New(std::ssize(values)));
  if (!tuple.is_valid()) throw nb::python_error();
  for (Py_ssize_t i = 0; i < std::ssize(values); ++i)
    PyTuple_SetItem(tuple.ptr(), i, nb::int_(values[i]).release().ptr());
  return tuple;
}

nb::str toText(const char* text) {
  PyObject* decoded =
      PyUnicode_DecodeUTF8(text, static_cast<Py_ssize_t>(std::strlen(text)), "replace");
  if (decoded == nullptr) throw nb::python_error();
  return nb::steal<nb::str>(decoded);
}

}  // namespace opnum::python
