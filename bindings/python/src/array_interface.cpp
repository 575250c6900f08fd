// NumPy's __array_interface__, which images and older libraries have in place of a buffer.

#include <algorithm>
#include <string>

#include "bindings/python/src/conversion.h"
#include "bindings/python/src/exchange.h"
#include "bindings/python/src/foreign_memory.h"

namespace opnum::python {
namespace {

// From "<f4", say.
int32_t dtypeOfTypeString(const std::string& text) {
  for (int32_t code = 0; code <= OPNUM_COMPLEX128 && !text.empty(); ++code) {
    if (opnumDtypeSize(code) == 0 || code == OPNUM_BFLOAT16) continue;
    if (text.substr(1) == kindOf(code) + std::to_string(opnumDtypeSize(code))) return code;
  }
  raiseError(PyExc_TypeError, "opnum has no dtype for the type string '%s'", text.c_str());
}

void checkWithin(const ForeignMemory& memory, int64_t offset, int64_t bytes) {
  if (std::ranges::count(memory.shape, 0) > 0) return;
  ShapeInfo info;
  check(opnumMakeShapeInfo(memory.byteStrides != nullptr ? OPNUM_UINT8 : memory.dtype,
                           countOf(memory.shape), memory.shape.data(), memory.byteStrides,
                           info.data()));
  opnumLayout layout{};
  check(opnumDescribeShapeInfo(info.data(), &layout));
  const int64_t end =
      layout.endByte + (memory.byteStrides != nullptr ? opnumDtypeSize(memory.dtype) - 1 : 0);
  if (offset < -layout.firstByte || offset > bytes - end)
    raiseError(PyExc_ValueError, "__array_interface__ reaches beyond its %zd bytes of data", bytes);
}

}  // namespace

std::optional<Array> importArrayInterface(nb::handle object, bool mayCopy) {
  const nb::object interface = attributeOf(object, "__array_interface__");
  if (interface.is_none()) return {};
  const auto entry = [&](const char* key) {
    return callMethod(interface, "get", nb::make_tuple(key));
  };
  if (!entry("mask").is_none())
    throw nb::type_error("__array_interface__ has a mask, but opnum's arrays have no mask");
  const std::string type = nb::str(entry("typestr")).c_str();
  const std::vector<int64_t> shape = toIntegers(entry("shape"));
  const bool hasStrides = !entry("strides").is_none();
  const std::vector<int64_t> strides = hasStrides ? toIntegers(entry("strides")) : shape;
  if (strides.size() != shape.size())
    throw nb::value_error("__array_interface__ needs as many strides as sizes");
  ForeignMemory memory{.data = nullptr,
                       .dtype = dtypeOfTypeString(type),
                       .shape = shape,
                       .byteStrides = hasStrides ? strides.data() : nullptr,
                       .swapsBytes = type.starts_with('>'),
                       .isReadOnly = false,
                       .owner = {}};

  const nb::object data = entry("data");
  if (nb::isinstance<nb::tuple>(data)) {
    const std::vector<int64_t> addressAndFlag = toIntegers(data);
    if (addressAndFlag.size() != 2)
      throw nb::value_error("the data of __array_interface__ is not an address and a flag");
    memory.data = reinterpret_cast<void*>(addressAndFlag[0]);
    memory.isReadOnly = addressAndFlag[1] != 0;
    // NumPy's scalars keep their memory in the dictionary.
    memory.owner = {nb::make_tuple(object, interface).release().ptr(),
                    [](PyObject* held) { enterPython([&] { Py_DECREF(held); }); }};
    return adopt(memory, mayCopy);
  }
  const std::optional<Array> bytes = importBuffer(data, false);
  if (!bytes || bytes->layout().isRowMajor == 0)
    throw nb::type_error("the data of __array_interface__ is not a contiguous buffer");
  const int64_t offset = entry("offset").is_none() ? 0 : toIntegers(entry("offset")).at(0);
  checkWithin(memory, offset, bytes->layout().endByte);
  memory.data = bytes->address() + offset;
  memory.isReadOnly = bytes->isReadOnly();
  memory.owner = bytes->owner();
  return adopt(memory, mayCopy);
}

}  // namespace opnum::python
