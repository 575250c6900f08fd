#include "bindings/python/src/traced.h"

#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "bindings/python/src/conversion.h"
#include "bindings/python/src/foreign_memory.h"
#include "bindings/python/src/graph.h"
#include "bindings/python/src/operators.h"

namespace opnum::python {
namespace {

const Traced* asTracedIn(const Trace& trace, nb::handle object) {
  const Traced* traced = asTraced(object);
  if (traced == nullptr || traced->trace().builder() == trace.builder()) return traced;
  throw TraceError("values from two traces cannot be used together; pass one as an argument");
}

LoadedGraph finish(Trace& self, const nb::tuple& names, const nb::tuple& results) {
  std::vector<const char*> texts;
  std::vector<int32_t> values;
  for (size_t i = 0; i < names.size(); ++i) {
    texts.push_back(toName(names[i]));
    values.push_back(operandIn(self, results[i]));
  }
  self.checkInputsUnchanged();
  opnumGraph* graph = nullptr;
  check(opnumBuilderFinish(self.builder(), texts.data(), values.data(), countOf(values), &graph));
  return LoadedGraph(graph);
}

void defineRefusals(nb::class_<Traced>& traced) {
  const auto refuse = [&](const char* method, const char* ofArray, const char* ofNumber) {
    traced.def(method,
               [=](const Traced& self, const nb::args& /*args*/, const nb::kwargs& /*kwargs*/) {
                 throw TraceError(self.kind() == Traced::Kind::kNumber ? ofNumber : ofArray);
               });
  };
  refuse("__bool__",
         "cannot branch on a traced value, which has no elements yet; use where(condition, a, b)",
         "cannot branch on the size of a free axis; use where, minimum or maximum");
  for (const char* method : {"__int__", "__float__", "__complex__", "__index__", "__array__",
                             "__dlpack__", "item", "tolist"}) {
    refuse(method, "a traced value has no elements yet, so only opnum's functions can work on it",
           "the size of a free axis is not known yet, so it cannot be a Python number; it works in "
           "operators, shapes, slices and opnum's functions");
  }
}

void defineTrace(nb::module_& module) {
  nb::class_<Trace>(module, "Trace")
      .def(nb::new_([](bool isSnapshot) { return std::make_shared<Trace>(isSnapshot); }))
      .def("__enter__", &Trace::enter)
      .def("__exit__", [](Trace& self, const nb::args& /*exception*/) { self.leave(); })
      .def("add_input",
           [](Trace& self, nb::handle name, const Array& example, uint32_t freeAxes,
              bool isElement) {
             return Traced::holding(self, self.input(toName(name), example, freeAxes),
                                    isElement ? Traced::Kind::kElement : Traced::Kind::kArray);
           })
      .def("finish", finish)
      .def("captured_inputs", &Trace::capturedInputs)
      .def("read_arrays", &Trace::readArrays)
      .def("has_escaped_array", &Trace::hasEscapedArray)
      .def("close", [](Trace& self) { self.close(); });
  module.def("is_tracing", [] { return Trace::active() != nullptr; })
      .def(
          "is_traced", [](nb::handle object) { return traceOf(object) != nullptr; },
          nb::arg().none())
      .def("is_element",
           [](nb::handle object) {
             const Array* own = asOwnArray(object);
             return own != nullptr ? own->isElement() : isNumPyScalar(object);
           })
      .def("byte_range", rangeOf)
      .def("digest", [](const nb::tuple& arrays) {
        nb::list digests;
        for (const nb::handle array : arrays) digests.append(digestOf(toArray(array)));
        return digests;
      });
}

}  // namespace

Traced::Traced(Trace& trace, int32_t cell, Kind kind)
    : trace_(trace.shared_from_this()),
      cell_(cell),
      kind_(kind),
      description_(trace.describe(value())) {}

Traced Traced::holding(Trace& trace, int32_t value, Kind kind) {
  return {trace, trace.cells.add(value), kind};
}

Traced Traced::standingFor(Trace& trace, nb::handle object) {
  if (const Traced* traced = asTracedIn(trace, object))
    return traced->kind() == Kind::kNumber ? holding(trace, arrayIn(trace, object)) : *traced;
  const Array array = toArray(object);
  return {trace, trace.cellOf(array), array.isElement() ? Kind::kElement : Kind::kArray};
}

void Traced::assign(int32_t values, std::span<const opnumBuilderSelector> selectors) const {
  if (kind_ != Kind::kArray) refuseWriteToElement();
  trace_->cells.write(cell_, trace_->add(opnumBuilderAssign, value(), selectors.data(),
                                         countOf(selectors), values));
}

nb::tuple Traced::sizes(bool onlyFreeAreSymbols) const {
  const uint32_t symbols =
      onlyFreeAreSymbols || !trace_->isSnapshot() ? trace_->freeAxes(value()) : UINT32_MAX;
  nb::list sizes;
  for (int32_t axis = 0; axis < rank(); ++axis) {
    if (((symbols >> axis) & 1) == 0) {
      sizes.append(exampleShape()[axis]);
    } else {
      sizes.append(holding(*trace_, trace_->add(opnumBuilderSize, value(), axis), Kind::kNumber));
    }
  }
  check(opnumBuilderRelyOnShape(trace_->builder(), value(), 0));
  return nb::tuple(sizes);
}

const Traced* asTraced(nb::handle object) {
  static const nb::handle kType = nb::type<Traced>();
  return object.type().is(kType) && nb::inst_ready(object) ? nb::inst_ptr<Traced>(object) : nullptr;
}

Trace* traceOf(nb::handle object) {
  if (const Traced* traced = asTraced(object)) return &traced->trace();
  Trace* trace = Trace::active();
  const Array* array = trace != nullptr ? asOwnArray(object) : nullptr;
  return array != nullptr && trace->isOutdated(*array) ? trace : nullptr;
}

Trace* traceWithin(nb::handle items) {
  const auto ofItem = [](nb::handle item) {
    if (!PySlice_Check(item.ptr())) return traceOf(item);
    static const std::array kParts = {PyUnicode_InternFromString("start"),
                                      PyUnicode_InternFromString("stop"),
                                      PyUnicode_InternFromString("step")};
    return findTrace(std::array{nb::getattr(item, kParts[0]), nb::getattr(item, kParts[1]),
                                nb::getattr(item, kParts[2])});
  };
  const bool isTuple = PyTuple_Check(items.ptr());
  if (!isTuple && !PyList_Check(items.ptr())) return ofItem(items);
  const auto itemAt = isTuple ? PyTuple_GetItem : PyList_GetItem;
  for (Py_ssize_t i = 0; i < Py_SIZE(items.ptr()); ++i) {
    if (Trace* trace = ofItem(itemAt(items.ptr(), i))) return trace;
  }
  return nullptr;
}

Trace* traceOfTarget(nb::handle object) {
  if (!object.is_valid()) return nullptr;
  if (const Traced* traced = asTraced(object)) return &traced->trace();
  Trace* trace = Trace::active();
  const Array* array = trace != nullptr ? asOwnArray(object) : nullptr;
  return array != nullptr && trace->hasCell(*array) ? trace : nullptr;
}

int32_t operandIn(Trace& trace, nb::handle object) {
  const Traced* traced = asTracedIn(trace, object);
  return traced != nullptr ? traced->value() : trace.valueOf(toArray(object));
}

int32_t arrayIn(Trace& trace, nb::handle object) {
  const int32_t value = operandIn(trace, object);
  const Traced* traced = asTraced(object);
  return traced != nullptr && traced->kind() == Traced::Kind::kNumber
             ? trace.named("identity", {value})
             : value;
}

nb::object deliver(Trace& trace, int32_t value, nb::handle out) {
  if (!out.is_valid() || out.is_none()) return nb::cast(Traced::holding(trace, value));
  Traced::standingFor(trace, out).assign(value);
  return nb::borrow(out);
}

void defineTracing(nb::module_& module) {
  nb::class_<Traced> traced(module, "Traced", nb::is_final(),
                            "What a fused function sees in place of an array or a free size.");
  traced
      .def("__repr__",
           [](const Traced& self) {
             nb::list shape(toTuple(self.exampleShape()));
             for (int32_t axis = 0; axis < self.rank(); ++axis) {
               if (((self.trace().freeAxes(self.value()) >> axis) & 1) != 0) shape[axis] = -1;
             }
             return self.kind() == Traced::Kind::kNumber
                        ? nb::str("<traced number>")
                        : nb::str("<traced {} {}>")
                              .format(opnumDtypeName(self.dtype()), nb::tuple(shape));
           })
      .def("__copy__",
           [](const Traced& self) {
             return Traced::holding(self.trace(), self.value(), self.kind());
           })
      .def_prop_ro("ndim",
                   [](const Traced& self) {
                     check(opnumBuilderRelyOnShape(self.trace().builder(), self.value(), 0));
                     return self.rank();
                   })
      .def_prop_ro("device", [](const Traced& /*self*/) { return deviceName(nullptr); })
      .def_prop_ro("_is_number",
                   [](const Traced& self) { return self.kind() == Traced::Kind::kNumber; })
      .def_prop_ro("_has_changed",
                   [](const Traced& self) { return self.trace().cells.hasChanged(self.cell()); })
      .def("_is_same",
           [](const Traced& self, const Traced& other) {
             return &self.trace() == &other.trace() && self.value() == other.value();
           })
      .def("_free_sizes", [](const Traced& self) { return self.sizes(true); })
      .def("_rely_on", [](const Traced& self, int32_t axis) {
        const uint32_t fixed = ~self.trace().freeAxes(self.value()) & (uint32_t{1} << (axis & 31));
        check(opnumBuilderRelyOnShape(self.trace().builder(), self.value(), fixed));
      });
  defineCommonAttributes(traced);
  defineOperators(traced);
  defineViews(traced);
  defineRefusals(traced);
  defineTrace(module);
  module.def("sizes", [](nb::handle x) {
    const Traced* stand = asTraced(x);
    return stand != nullptr ? stand->sizes(false) : toTuple(nb::cast<const Array&>(x).shape());
  });
}

}  // namespace opnum::python
