#include "bindings/python/src/foreign_memory.h"

#include <algorithm>
#include <cstring>
#include <map>

namespace opnum::python {
namespace {

// The ranges of memory that have been handed out, by where they start. None lies within another, so
// their ends are in order too. Devices share the host's addresses. The GIL guards it.
class Exports {
 public:
  // Null if there is none.
  std::shared_ptr<void> ownerOf(const Array& array) {
    const auto [first, end] = rangeOf(array);
    for (auto next = ranges_.upper_bound(first); next != ranges_.begin();) {
      const auto last = std::prev(next);
      if (std::shared_ptr<void> owner = last->second.owner.lock())
        return last->second.end >= end ? owner : nullptr;
      ranges_.erase(last);
    }
    return nullptr;
  }

  void add(const Array& array) {
    if (array.layout().length == 0 || ownerOf(array)) return;
    const auto [first, end] = rangeOf(array);
    auto next = ranges_.lower_bound(first);
    while (next != ranges_.end() && next->second.end <= end) next = ranges_.erase(next);
    ranges_.insert_or_assign(next, first, Range{end, array.owner()});
    if (ranges_.size() < sweptAt_) return;
    std::erase_if(ranges_, [](const auto& entry) { return entry.second.owner.expired(); });
    sweptAt_ = 2 * (ranges_.size() + 16);
  }

 private:
  struct Range {
    intptr_t end;
    std::weak_ptr<void> owner;
  };

  std::map<intptr_t, Range> ranges_;
  size_t sweptAt_ = 0;
};

Exports& exports() {
  static Exports& all = *new Exports;
  return all;
}

int64_t wordSizeOf(int32_t dtype) { return opnumDtypeSize(dtype) / (kindOf(dtype) == 'c' ? 2 : 1); }

Array copyOf(const ForeignMemory& memory) {
  if (memory.context != nullptr)
    throw nb::buffer_error("the array is misaligned, which is supported only on the CPU");
  Array copy(memory.dtype, memory.shape);
  const int64_t bytes = copy.layout().endByte;
  if (bytes == 0) return copy;
  if (memory.data == nullptr) throw nb::buffer_error("the array has no memory");
  Py_buffer view{};
  view.buf = memory.data;
  view.len = bytes;
  view.itemsize = opnumDtypeSize(memory.dtype);
  view.ndim = copy.rank();
  view.format = const_cast<char*>("B");
  view.shape = const_cast<int64_t*>(memory.shape.data());
  view.strides = const_cast<int64_t*>(memory.byteStrides);
  if (PyBuffer_ToContiguous(copy.data(), &view, bytes, 'C') != 0) throw nb::python_error();
  const int64_t word = wordSizeOf(memory.dtype);
  for (int64_t i = 0; memory.swapsBytes && i < bytes; i += word)
    std::reverse(copy.data() + i, copy.data() + i + word);
  return copy;
}

// NumPy is optional, and has no objects until the program imports it. Null until then.
PyTypeObject* numPyType(const char* name, nb::handle& known) {
  if (!known.is_valid()) {
    PyObject* module = PyDict_GetItemString(PyImport_GetModuleDict(), "numpy");
    nb::object type = module != nullptr ? nb::getattr(module, name, nb::none()) : nb::none();
    if (type.is_type()) known = type.release();
  }
  return reinterpret_cast<PyTypeObject*>(known.ptr());
}

}  // namespace

Array adopt(const ForeignMemory& memory, bool mayCopy) {
  const auto rank = countOf(memory.shape);
  if (memory.shape.size() > OPNUM_MAX_RANK)
    raiseError(PyExc_ValueError, "an array has at most %d axes, not %d", OPNUM_MAX_RANK, rank);
  const int64_t size = opnumDtypeSize(memory.dtype);
  bool isUsable = (!memory.swapsBytes || size == 1) &&
                  reinterpret_cast<uintptr_t>(memory.data) % wordSizeOf(memory.dtype) == 0;
  std::array<int64_t, OPNUM_MAX_RANK> strides;
  for (int axis = 0; memory.byteStrides != nullptr && axis < rank; ++axis) {
    strides[axis] = memory.byteStrides[axis] / size;
    isUsable &= memory.byteStrides[axis] % size == 0 || memory.shape[axis] < 2;
  }
  if (!isUsable && !mayCopy)
    throw nb::value_error("the array is misaligned or in the other byte order, so it needs a copy");
  if (!isUsable) return copyOf(memory);

  ShapeInfo info;
  check(opnumMakeShapeInfo(memory.dtype, rank, memory.shape.data(),
                           memory.byteStrides != nullptr ? strides.data() : nullptr, info.data()));
  Array array(memory.data, info.data(), memory.owner, memory.isReadOnly, memory.context);
  if (array.layout().length == 0) {
    array.setOwner(nullptr);
  } else if (memory.data == nullptr) {
    throw nb::buffer_error("the array has no memory");
  } else if (std::shared_ptr<void> first = exports().ownerOf(array)) {
    array.setOwner(std::move(first));
  }
  return array;
}

std::pair<intptr_t, intptr_t> rangeOf(const Array& array) {
  const auto origin = reinterpret_cast<intptr_t>(array.address());
  return {origin + array.layout().firstByte, origin + array.layout().endByte};
}

void noteExport(const Array& array) {
  noteRead(array);
  array.markShared();
  exports().add(array);
}

void refuseMasked(nb::handle object) {
  static nb::handle plain;
  if (Py_TYPE(object.ptr()) == numPyType("ndarray", plain) || isNumPyScalar(object)) return;
  if (!hasAttribute(object.type(), "filled")) return;
  const nb::object mask = attributeOf(object, "mask");
  if (hasAttribute(mask, "any") && nb::bool_(callMethod(mask, "any")).is(Py_True)) {
    throw nb::type_error(
        "opnum's arrays have no mask, and this one hides some elements; "
        "use its filled(value) or compressed()");
  }
}

bool isNumPyScalar(nb::handle object) {
  static nb::handle known;
  PyTypeObject* scalar = numPyType("generic", known);
  return scalar != nullptr && PyObject_TypeCheck(object.ptr(), scalar) != 0;
}

}  // namespace opnum::python
