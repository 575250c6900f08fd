// Indexing and the other views. The library holds the rules.

#include <nanobind/stl/optional.h>

#include <numeric>

#include "bindings/python/src/conversion.h"
#include "bindings/python/src/operators.h"
#include "bindings/python/src/selection.h"
#include "bindings/python/src/traced_views.h"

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

Array indexed(const Array& array, nb::handle key) {
  const std::vector<opnumIndex> indexes = toIndexes(key);
  ShapeInfo info;
  int64_t offset = 0;
  check(opnumViewIndex(array.shapeInfo(), indexes.data(), countOf(indexes), info.data(), &offset));
  return array.view(info.data(), offset);
}

bool hasEllipsis(nb::handle key) {
  if (!PyTuple_Check(key.ptr())) return key.is(Py_Ellipsis);
  for (const nb::handle item : nb::borrow<nb::tuple>(key)) {
    if (item.is(Py_Ellipsis)) return true;
  }
  return false;
}

// The trace that must record a view of x with this index or shape, or null.
Trace* traceOfView(nb::handle x, nb::handle items) {
  Trace* trace = traceOf(x);
  return trace != nullptr ? trace : traceWithin(items);
}

Array gathered(nb::handle x, nb::handle key) {
  if (Trace::active() == nullptr) return selected(nb::cast<const Array&>(x), key);
  return staged([&] { return std::vector{selected(nb::cast<const Array&>(x), key)}; },
                [&](Trace& trace) { return std::vector{recordSelection(trace, x, key)}; })[0];
}

// As in NumPy, integers for all axes give an element, and with an ellipsis a view.
nb::object getItem(nb::handle x, nb::handle key) {
  if (Trace* trace = traceOfView(x, key))
    return nb::cast(itemAt(Traced::standingFor(*trace, x), key));
  Array picked = holdsArrays(key) ? gathered(x, key) : indexed(nb::cast<const Array&>(x), key);
  return nb::cast(picked.rank() > 0 || hasEllipsis(key) ? std::move(picked) : picked.asElement());
}

Array permuted(const Array& array, const std::vector<int32_t>& axes) {
  ShapeInfo info;
  check(opnumViewPermute(array.shapeInfo(), axes.data(), countOf(axes), info.data()));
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
  check(opnumViewBroadcast(array.shapeInfo(), sizes.data(), countOf(sizes), info.data()));
  return array.view(info.data());
}

nb::tuple broadcastShape(const nb::sequence& arrays) {
  const nb::tuple held(arrays);
  std::vector<const int64_t*> infos;
  for (const nb::handle array : held) infos.push_back(nb::cast<const Array&>(array).shapeInfo());
  ShapeInfo info;
  check(opnumBroadcastShapes(infos.data(), countOf(infos), info.data()));
  return toTuple(std::span(info).subspan(1, info[0]));
}

Array reshaped(const Array& array, const std::vector<int64_t>& sizes, std::optional<bool> copy) {
  ShapeInfo info;
  int32_t isView = 0;
  check(opnumViewReshape(array.shapeInfo(), sizes.data(), countOf(sizes), info.data(), &isView));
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

size_t length(const Array& array) {
  if (array.rank() == 0) throw nb::type_error("an array of rank 0 has no length");
  return static_cast<size_t>(array.shape()[0]);
}

void setItem(nb::handle x, nb::handle key, nb::handle value) {
  for (Trace* trace : {traceOfTarget(x), traceWithin(key), traceOf(value)}) {
    if (trace != nullptr) return assignAt(Traced::standingFor(*trace, x), key, value);
  }
  const auto& self = nb::cast<const Array&>(x);
  const bool isNumber = PyFloat_CheckExact(value.ptr()) || PyLong_CheckExact(value.ptr());
  const std::optional<Array> shared = isNumber ? std::nullopt : shareMemory(value, true);
  Array values = shared ? *shared : toArray(value, self.dtype());
  // As in NumPy, leading axes of size 1 need no place in the target.
  while (values.rank() > 0 && values.shape()[0] == 1) values = indexed(values, nb::int_(0));
  holdsArrays(key) ? assignSelected(self, key, values) : indexed(self, key).assign(values);
}

nb::object changeAxes(nb::handle x, int32_t change, nb::handle given) {
  const std::vector<int32_t> axes = given.is_none() ? std::vector{OPNUM_ALL_AXES} : toAxes(given);
  if (Trace* trace = traceOf(x))
    return nb::cast(withChangedAxes(Traced::standingFor(*trace, x), change, axes));
  const auto& array = nb::cast<const Array&>(x);
  ShapeInfo info;
  int64_t offset = 0;
  check(opnumViewChangeAxes(array.shapeInfo(), change, axes.data(), countOf(axes), info.data(),
                            &offset));
  return nb::cast(array.view(info.data(), offset));
}

nb::object broadcastTo(nb::handle x, nb::handle shape) {
  if (Trace* trace = traceOfView(x, shape))
    return nb::cast(broadcast(Traced::standingFor(*trace, x), shape));
  return nb::cast(broadcast(nb::cast<const Array&>(x), toIntegers(shape)));
}

nb::object reshape(nb::handle x, nb::handle shape, std::optional<bool> copy) {
  if (Trace* trace = traceOfView(x, shape))
    return nb::cast(reshaped(Traced::standingFor(*trace, x), shape, copy));
  return nb::cast(reshaped(nb::cast<const Array&>(x), toIntegers(shape), copy));
}

}  // namespace

template <class Self>
void defineViews(nb::class_<Self>& array) {
  array.def("__getitem__", getItem, nb::arg("index").none())
      .def("__setitem__", setItem, nb::arg("index").none(), nb::arg("value"))
      .def("__iter__",
           [](nb::handle self) {
             nb::len(self);
             return nb::steal(PySeqIter_New(self.ptr()));
           })
      .def_prop_ro("T", transposed<Self>, "A view with the axes reversed.")
      .def_prop_ro("mT", matrixTransposed<Self>, "A view with the last two axes swapped.");
  if constexpr (std::is_same_v<Self, Array>) array.def("__len__", length);
}

template void defineViews(nb::class_<Array>& array);
template void defineViews(nb::class_<Traced>& array);

void defineViewFunctions(nb::module_& module) {
  module.def("permute", [](const Array& x, nb::handle axes) { return permuted(x, toAxes(axes)); })
      .def("permute", [](const Traced& x, nb::handle axes) { return permuted(x, toAxes(axes)); })
      .def("change_axes", changeAxes, nb::arg(), nb::arg(), nb::arg().none())
      .def("broadcast", broadcastTo)
      .def("reshape", reshape, nb::arg(), nb::arg(), nb::arg().none())
      .def("broadcast_shape", broadcastShape)
      .def("from_shape_info", fromShapeInfo);
  module.attr("EXPAND_AXES") = int32_t{OPNUM_EXPAND_AXES};
  module.attr("SQUEEZE_AXES") = int32_t{OPNUM_SQUEEZE_AXES};
  module.attr("FLIP_AXES") = int32_t{OPNUM_FLIP_AXES};
  module.attr("MOVE_AXES") = int32_t{OPNUM_MOVE_AXES};
}

}  // namespace opnum::python
