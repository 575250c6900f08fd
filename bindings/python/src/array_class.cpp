// The Array class: its attributes, operators and protocols.

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>

#include "bindings/python/src/call.h"
#include "bindings/python/src/conversion.h"
#include "bindings/python/src/exchange.h"
#include "bindings/python/src/operators.h"

namespace opnum::python {
namespace {

using namespace nb::literals;
using Pair = std::pair<int, int>;

nb::object item(const Array& array) {
  if (array.layout().length != 1) {
    raiseError(PyExc_ValueError, "an array of shape %R is not a single value",
               toTuple(array.shape()).ptr());
  }
  return toList(array.view(denseShapeInfo(array.dtype(), {}).data()));
}

void defineScalarConversions(nb::class_<Array>& array) {
  array.def("item", item, "The one element, as a Python number.")
      .def("tolist", toList, "Nested lists of Python numbers.")
      .def("__bool__", [](const Array& self) { return nb::bool_(item(self)); })
      .def("__int__", [](const Array& self) { return nb::int_(item(self)); })
      .def("__float__", [](const Array& self) { return nb::float_(item(self)); })
      .def("__complex__",
           [](const Array& self) {
             return nb::handle(reinterpret_cast<PyObject*>(&PyComplex_Type))(item(self));
           })
      .def("__index__", [](const Array& self) {
        if (self.rank() != 0 || !isIntegral(self.dtype()))
          throw nb::type_error("only an integer array of rank 0 can be an index");
        return item(self);
      });
}

nb::object toDLPack(const Array& self, nb::handle stream, std::optional<Pair> maxVersion,
                    std::optional<Pair> device, std::optional<bool> copy) {
  const bool moves = device && *device != deviceCodes(self.context());
  if (moves && *device != deviceCodes(nullptr))
    throw nb::buffer_error("the array can be exported only to its own device, or to the CPU");
  if (moves && copy == false) throw nb::buffer_error("copy is False, but the CPU needs a copy");
  // Not every consumer can keep an element read-only.
  const bool copies = moves || copy.value_or(self.isElement());
  return exportDLPack(copies ? self.copyAs(self.dtype(), moves ? nullptr : self.context()) : self,
                      stream, maxVersion.value_or(Pair{}).first >= 1, copies);
}

nb::object toDevice(nb::handle self, nb::handle device, nb::handle stream) {
  if (!stream.is_none())
    throw nb::value_error("opnum works on the default stream, and takes no other");
  const auto& array = nb::cast<const Array&>(self);
  opnumContext* context = contextNamed(device);
  return context == array.context() ? nb::borrow(self) : nb::cast(array.on(context));
}

nb::tuple byteStrides(const Array& self) {
  std::vector<int64_t> strides;
  for (const int64_t stride : self.strides())
    strides.push_back(stride * opnumDtypeSize(self.dtype()));
  return toTuple(strides);
}

constexpr std::array<std::pair<int, const char*>, 4> kCommonOperators = {
    {{Py_nb_add, "add"},
     {Py_nb_subtract, "subtract"},
     {Py_nb_multiply, "multiply"},
     {Py_nb_true_divide, "divide"}}};

// Looking up an operator's method takes a tenth of a small op's time, so these are type slots.
template <size_t kIndex>
PyType_Slot operatorSlot() {
  static const opnumOpInfo kOp = opOfFunction(kCommonOperators[kIndex].second);
  static const auto kApply = [](nb::handle x, nb::handle y) {
    return callOp(kOp, std::array{x, y}, {.isOperator = true});
  };
  static const nb::handle kRaising =
      nb::cpp_function(kApply, nb::arg().none(), nb::arg().none()).release();
  const binaryfunc apply = [](PyObject* x, PyObject* y) noexcept {
    try {
      return kApply(x, y).release().ptr();
    } catch (nb::python_error& error) {
      error.restore();
      return static_cast<PyObject*>(nullptr);
    } catch (...) {
      // Repeat the call through nanobind, which turns the C++ exception into Python's.
      return PyObject_CallFunctionObjArgs(kRaising.ptr(), x, y, nullptr);
    }
  };
  return {kCommonOperators[kIndex].first, reinterpret_cast<void*>(apply)};
}

}  // namespace

void defineArray(nb::module_& module) {
  static const std::array<PyType_Slot, 7> kSlots = {
      {{Py_bf_getbuffer, reinterpret_cast<void*>(exportBuffer)},
       {Py_bf_releasebuffer, reinterpret_cast<void*>(releaseBuffer)},
       operatorSlot<0>(),
       operatorSlot<1>(),
       operatorSlot<2>(),
       operatorSlot<3>(),
       {0, nullptr}}};
  nb::class_<Array> array(module, "Array", nb::type_slots(kSlots.data()), nb::is_final(),
                          nb::is_weak_referenceable(),
                          "An n-dimensional array. Make one with opnum.asarray.");
  array.def_prop_ro("shape", [](const Array& self) { return toTuple(self.shape()); })
      .def_prop_ro("ndim", &Array::rank)
      .def_prop_ro("size", [](const Array& self) { return self.layout().length; })
      .def_prop_ro("device", [](const Array& self) { return deviceName(self.context()); })
      .def_prop_ro("strides", byteStrides, "In bytes, as NumPy's are.")
      .def_prop_ro(
          "shape_info",
          [](const Array& self) {
            return toTuple({self.shapeInfo(), OPNUM_SHAPE_INFO_LENGTH(self.shape().size())});
          })
      .def("__copy__", [](const Array& self) { return self.copyAs(self.dtype()); })
      .def("__deepcopy__",
           [](const Array& self, nb::handle /*memo*/) { return self.copyAs(self.dtype()); })
      .def("__dlpack__", toDLPack, nb::kw_only(), "stream"_a = nb::none(),
           "max_version"_a = nb::none(), "dl_device"_a = nb::none(), "copy"_a = nb::none())
      .def("__dlpack_device__", [](const Array& self) { return deviceCodes(self.context()); })
      .def("to_device", toDevice, nb::arg(), nb::kw_only(), "stream"_a = nb::none(),
           "The array on that device: itself if it is there, and else a copy.");
  defineCommonAttributes(array);
  defineOperators(array);
  defineScalarConversions(array);
  defineViews(array);
}

}  // namespace opnum::python
