#include "bindings/python/src/tracing.h"

#include <nanobind/stl/shared_ptr.h>

#include "bindings/python/src/call.h"
#include "bindings/python/src/conversion.h"
#include "bindings/python/src/graph.h"
#include "bindings/python/src/operators.h"

namespace opnum::python {
namespace {

// A TypeError. It lives as long as the process.
PyObject* traceError = nullptr;

opnumBuilder* builderOf(const Trace& trace) {
  if (!trace.builder)
    raiseError(traceError, "%s",
               "this value was traced in a call of a fused function that has ended");
  return trace.builder.get();
}

int32_t valueIn(opnumBuilder* builder, nb::handle object) {
  if (const Traced* traced = asTraced(object)) {
    if (traced->builder() != builder)
      raiseError(traceError, "%s",
                 "values from two fused functions cannot meet; pass one as an argument");
    return traced->value();
  }
  const Array array = toArray(object).on(nullptr);
  int32_t value = 0;
  check(opnumBuilderConstant(builder, array.data(), array.shapeInfo(), &value));
  return value;
}

void start(Trace* self) {
  opnumBuilder* builder = nullptr;
  check(opnumBuilderCreate(&builder));
  (new (self) Trace)->builder.reset(builder);
}

Traced addInput(const std::shared_ptr<Trace>& self, nb::handle name, const Array& example,
                uint32_t freeAxes) {
  int32_t value = 0;
  check(opnumBuilderInput(builderOf(*self), toName(name), example.shapeInfo(), freeAxes, &value));
  return {self, value};
}

LoadedGraph finish(const Trace& self, const nb::tuple& names, const nb::tuple& results) {
  std::vector<const char*> texts;
  std::vector<int32_t> values;
  for (size_t i = 0; i < names.size(); ++i) {
    texts.push_back(toName(names[i]));
    values.push_back(valueIn(builderOf(self), results[i]));
  }
  opnumGraph* graph = nullptr;
  check(opnumBuilderFinish(builderOf(self), texts.data(), values.data(),
                           static_cast<int32_t>(values.size()), &graph));
  return LoadedGraph(graph);
}

void defineRefusals(nb::class_<Traced>& traced) {
  const auto refuse = [&](const char* method, const char* message) {
    traced.def(method,
               [message](nb::handle /*self*/, const nb::args& /*args*/,
                         const nb::kwargs& /*kwargs*/) { raiseError(traceError, "%s", message); });
  };
  refuse("__bool__",
         "cannot branch on a traced value, which has no elements yet; use where(condition, a, b)");
  refuse("__setitem__", "a traced value cannot be changed in place; use where or concat");
  for (const char* method : {"__int__", "__float__", "__complex__", "__index__", "__array__",
                             "__dlpack__", "item", "tolist"}) {
    refuse(method, "a traced value has no elements yet, so only opnum's functions can work on it");
  }
}

}  // namespace

Traced::Traced(std::shared_ptr<Trace> trace, int32_t value)
    : trace_(std::move(trace)), value_(value) {
  check(opnumBuilderDescribe(builder(), value, shapeInfo_.data()));
  check(opnumDescribeShapeInfo(shapeInfo_.data(), &layout_));
}

opnumBuilder* Traced::builder() const { return builderOf(*trace_); }

int32_t Traced::valueOf(nb::handle object) const { return valueIn(builder(), object); }

const Traced* asTraced(nb::handle object) {
  static const nb::handle kType = nb::type<Traced>();
  return object.type().is(kType) && nb::inst_ready(object) ? nb::inst_ptr<Traced>(object) : nullptr;
}

void refuseToTrace(const char* functions) {
  raiseError(traceError, "%s cannot be traced", functions);
}

void refuseTracedOut(nb::handle out) {
  if (out.is_valid() && !out.is_none())
    raiseError(traceError, "%s", "out cannot be used while tracing; give it to the fused function");
}

void defineTracing(nb::module_& module) {
  traceError = PyErr_NewExceptionWithDoc("opnum.TraceError",
                                         "A fused function did something that cannot be recorded.",
                                         PyExc_TypeError, nullptr);
  module.attr("TraceError") = nb::handle(traceError);
  nb::class_<Traced> traced(module, "Traced", nb::is_final(),
                            "What a fused function sees in place of an array.");
  traced.def("__repr__", [](const Traced& self) {
    return nb::str("<traced {} {}>").format(opnumDtypeName(self.dtype()), toTuple(self.shape()));
  });
  defineAttributes(traced);
  defineOperators(traced);
  defineViews(traced);
  defineRefusals(traced);
  nb::class_<Trace>(module, "Trace")
      .def("__init__", start)
      .def("add_input", addInput)
      .def("finish", finish)
      .def("close", [](Trace& self) { self.builder = nullptr; });
}

}  // namespace opnum::python
