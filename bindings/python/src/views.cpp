// Indexing and the other views. The library holds the rules.

#include <nanobind/stl/optional.h>

#include <numeric>

#include "bindings/python/src/conversion.h"
#include "bindings/python/src/operators.h"
#include "bindings/python/src/selection.h"
#include "bindings/python/src/tracing.h"

namespace opnum::python {
namespace {

std::vector<opnumIndex> toIndexes(nb::handle key) {
  std::vector<opnumIndex> indexes;
  if (PyTuple_Check(key.ptr())) {
    for (const nb::handle item : nb::borrow<nb::tuple>(key)) indexes.push_back(toIndex(item));
  } else {
    indexes.push_back(toIndex(key));
  }
  return indexes;
}

Traced indexed(const Traced& x, nb::handle key) {
  const std::vector<opnumIndex> indexes = toIndexes(key);
  return x.derive(opnumBuilderIndex, indexes.data(), static_cast<int32_t>(indexes.size()));
}

Traced permuted(const Traced& x, const std::vector<int32_t>& axes) {
  return x.derive(opnumBuilderPermute, axes.data(), static_cast<int32_t>(axes.size()));
}

Traced broadcast(const Traced& x, const std::vector<int64_t>& sizes) {
  return x.derive(opnumBuilderBroadcast, sizes.data(), static_cast<int32_t>(sizes.size()));
}

Traced reshaped(const Traced& x, const std::vector<int64_t>& sizes, std::optional<bool> /*copy*/) {
  return x.derive(opnumBuilderReshape, sizes.data(), static_cast<int32_t>(sizes.size()));
}

Array indexed(const Array& array, nb::handle key) {
  if (holdsArrays(key)) return selected(array, key);
  const std::vector<opnumIndex> indexes = toIndexes(key);
  ShapeInfo info;
  int64_t offset = 0;
  check(opnumViewIndex(array.shapeInfo(), indexes.data(), static_cast<int32_t>(indexes.size()),
                       info.data(), &offset));
  return array.view(info.data(), offset);
}

Traced itemAt(const Traced& x, nb::handle key) { return indexed(x, key); }

// As in NumPy, integers for all axes give an element, and with an ellipsis a view.
Array itemAt(const Array& array, nb::handle key) {
  Array picked = indexed(array, key);
  if (picked.rank() > 0 || key.is(Py_Ellipsis)) return picked;
  if (PyTuple_Check(key.ptr())) {
    for (const nb::handle item : nb::borrow<nb::tuple>(key)) {
      if (item.is(Py_Ellipsis)) return picked;
    }
  }
  return picked.asElement();
}

Array permuted(const Array& array, const std::vector<int32_t>& axes) {
  ShapeInfo info;
  check(opnumViewPermute(array.shapeInfo(), axes.data(), static_cast<int32_t>(axes.size()),
                         info.data()));
  return array.view(info.data());
}

template <class Self>
Self transposed(const Self& array) {
  std::vector<int32_t> axes(array.rank());
  std::iota(axes.rbegin(), axes.rend(), 0);
  return permuted(array, axes);
}

template <class Self>
Self matrixTransposed(const Self& array) {
  if (array.rank() < 2) throw nb::value_error("mT needs at least two axes");
  std::vector<int32_t> axes(array.rank());
  std::iota(axes.begin(), axes.end(), 0);
  std::swap(axes[axes.size() - 2], axes.back());
  return permuted(array, axes);
}

Array broadcast(const Array& array, const std::vector<int64_t>& sizes) {
  ShapeInfo info;
  check(opnumViewBroadcast(array.shapeInfo(), sizes.data(), static_cast<int32_t>(sizes.size()),
                           info.data()));
  return array.view(info.data());
}

nb::tuple broadcastShape(const nb::sequence& arrays) {
  const nb::tuple held(arrays);
  std::vector<const int64_t*> infos;
  for (const nb::handle array : held) {
    const Traced* traced = asTraced(array);
    infos.push_back(traced != nullptr ? traced->shapeInfo()
                                      : nb::cast<const Array&>(array).shapeInfo());
  }
  ShapeInfo info;
  check(opnumBroadcastShapes(infos.data(), static_cast<int32_t>(infos.size()), info.data()));
  return toTuple(std::span(info).subspan(1, info[0]));
}

Array reshaped(const Array& array, const std::vector<int64_t>& sizes, std::optional<bool> copy) {
  ShapeInfo info;
  int32_t isView = 0;
  check(opnumViewReshape(array.shapeInfo(), sizes.data(), static_cast<int32_t>(sizes.size()),
                         info.data(), &isView));
  if (isView != 0 && copy != true) return array.view(info.data());
  if (copy == false) throw nb::value_error("this reshape needs a copy");
  return reshaped(array.copyAs(array.dtype()), sizes, false);
}

Array fromShapeInfo(const Array& buffer, nb::handle shapeInfo, int64_t offset) {
  const std::vector<int64_t> info = toIntegers(shapeInfo);
  if (info.empty() || (info[0] >= 0 && info[0] <= OPNUM_MAX_RANK &&
                       std::ssize(info) != OPNUM_SHAPE_INFO_LENGTH(info[0]))) {
    throw nb::value_error("a shapeInfo has 2 * rank + 4 values");
  }
  if (buffer.layout().isRowMajor == 0) throw nb::value_error("the buffer must be contiguous");
  opnumLayout layout{};
  check(opnumDescribeShapeInfo(info.data(), &layout));
  const int64_t size = buffer.layout().endByte;
  if (offset < -layout.firstByte || offset > size - layout.endByte) {
    raiseError(PyExc_ValueError,
               "the shapeInfo addresses bytes %zd to %zd around offset %zd, but the buffer has %zd",
               layout.firstByte, layout.endByte, offset, size);
  }
  return buffer.view(info.data(), offset);
}

template <class Self>
size_t length(const Self& array) {
  if (array.rank() == 0) throw nb::type_error("an array of rank 0 has no length");
  return static_cast<size_t>(array.shape()[0]);
}

void assignAt(const Array& self, nb::handle key, nb::handle value) {
  const std::optional<Array> shared = shareMemory(value, true);
  Array values = shared ? *shared : toArray(value, self.dtype());
  // As in NumPy, leading axes of size 1 need no place in the target.
  while (values.rank() > 0 && values.shape()[0] == 1) values = indexed(values, nb::int_(0));
  holdsArrays(key) ? assignSelected(self, key, values) : indexed(self, key).assign(values);
}

template <class Self>
void defineFunctionsOf(nb::module_& module) {
  module.def("permute", [](const Self& x, nb::handle axes) { return permuted(x, toAxes(axes)); })
      .def("broadcast",
           [](const Self& x, nb::handle shape) { return broadcast(x, toIntegers(shape)); })
      .def(
          "reshape",
          [](const Self& x, nb::handle shape, std::optional<bool> copy) {
            return reshaped(x, toIntegers(shape), copy);
          },
          nb::arg(), nb::arg(), nb::arg().none());
}

}  // namespace

template <class Self>
void defineViews(nb::class_<Self>& array) {
  array
      .def(
          "__getitem__", [](const Self& self, nb::handle key) { return itemAt(self, key); },
          nb::arg("index").none())
      .def("__len__", length<Self>)
      .def("__iter__",
           [](nb::handle self) {
             length(nb::cast<const Self&>(self));
             return nb::steal(PySeqIter_New(self.ptr()));
           })
      .def_prop_ro("T", transposed<Self>, "A view with the axes reversed.")
      .def_prop_ro("mT", matrixTransposed<Self>, "A view with the last two axes swapped.");
  if constexpr (std::is_same_v<Self, Array>)
    array.def("__setitem__", assignAt, nb::arg("index").none(), nb::arg("value"));
}

template void defineViews(nb::class_<Array>& array);
template void defineViews(nb::class_<Traced>& array);

void defineViewFunctions(nb::module_& module) {
  defineFunctionsOf<Array>(module);
  defineFunctionsOf<Traced>(module);
  module.def("broadcast_shape", broadcastShape).def("from_shape_info", fromShapeInfo);
}

}  // namespace opnum::python
