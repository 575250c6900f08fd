// opnum._core: what the Python package is written over.

#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>

#include "bindings/python/src/call.h"
#include "bindings/python/src/conversion.h"
#include "bindings/python/src/device.h"
#include "bindings/python/src/exchange.h"
#include "bindings/python/src/graph.h"
#include "bindings/python/src/operators.h"
#include "bindings/python/src/selection.h"
#include "bindings/python/src/traced_views.h"

namespace opnum::python {
namespace {

nb::tuple dtypesOf(const opnumOpInfo& op) {
  nb::list dtypes;
  for (int32_t code = 0; code <= OPNUM_COMPLEX128; ++code) {
    if (((op.dtypes >> code) & 1) != 0) dtypes.append(dtypeObject(code));
  }
  return nb::tuple(dtypes);
}

nb::object call(const opnumOpInfo& op, const std::vector<nb::handle>& operands, nb::handle out,
                int32_t flags, nb::handle dims, nb::handle params, nb::handle dtype,
                opnumRandomState* state, int64_t offset) {
  std::vector<int32_t> axes;
  if (!dims.is_none()) {
    axes = toAxes(dims);
  } else if (op.isReduction != 0) {
    axes = {OPNUM_ALL_AXES};
  }
  std::optional<Array> values;
  if (!params.is_none()) values = toArray(params).on(nullptr);
  if (values && values->layout().isRowMajor == 0) values = values->copyAs(values->dtype());
  return callOp(
      op, operands,
      {out, flags, dtypeCode(dtype), axes, values ? &*values : nullptr, false, state, offset});
}

void defineCatalogue(nb::module_& module) {
  nb::class_<opnumOpInfo>(module, "Op", "One row of the catalogue.")
      .def_ro("family", &opnumOpInfo::familyName)
      .def_ro("number", &opnumOpInfo::number)
      .def_ro("name", &opnumOpInfo::name)
      .def_ro("functor", &opnumOpInfo::functor, "Its name in ND4J's native library.")
      .def_ro("operand_count", &opnumOpInfo::operandCount)
      .def_prop_ro("parameters",
                   [](const opnumOpInfo& op) {
                     return *op.parameters == 0
                                ? nb::tuple()
                                : nb::tuple(nb::str(op.parameters).attr("split")(","));
                   })
      .def_prop_ro("dtypes", dtypesOf)
      .def_prop_ro("is_reduction", [](const opnumOpInfo& op) { return op.isReduction != 0; })
      .def("__repr__", [](const opnumOpInfo& op) {
        return nb::str("<op {} {}: {}>").format(op.familyName, op.number, op.name);
      });
  module.def(
      "ops",
      [] {
        std::vector<opnumOpInfo> ops(opnumOpCount());
        for (int32_t i = 0; i < opnumOpCount(); ++i) check(opnumOpAt(i, &ops[i]));
        return ops;
      },
      "The catalogue: every op, with its family, number and name.");
  module.def("find_op", [](const char* family, int64_t number) {
    if (number != static_cast<int32_t>(number))
      raiseError(PyExc_ValueError, "unknown op number %zd in family %s", number, family);
    opnumOpInfo op{};
    check(opnumFindOp(family, static_cast<int32_t>(number), &op));
    return op;
  });
  module.def("op_named", opNamed);
  const auto any = nb::arg().none();
  module.def("call", call, nb::arg(), nb::arg(), any, nb::arg(), any, any, any,
             nb::arg("state") = nb::none(), nb::arg("offset") = 0);
  module.attr("ALL_AXES") = OPNUM_ALL_AXES;
  module.attr("PROMOTE") = int{OPNUM_PROMOTE};
  module.attr("KEEP_DIMS") = int{OPNUM_KEEP_DIMS};
  module.attr("ALL_PAIRS") = int{OPNUM_ALL_PAIRS};
}

void defineRandomState(nb::module_& module) {
  nb::class_<opnumRandomState>(module, "RandomState",
                               "The state of ND4J's generator. Each random op advances it.")
      .def(
          "__init__",
          [](opnumRandomState* self, int64_t seed) { check(opnumRandomSeed(self, seed)); },
          nb::arg("seed") = 0, "From a seed, as in Java. 0 takes the clock.")
      .def(
          "__init__",
          [](opnumRandomState* self, uint64_t root, uint64_t node) {
            check(opnumRandomSetStates(self, root, node));
          },
          nb::arg("root"), nb::arg("node"))
      .def_rw("root", &opnumRandomState::root)
      .def_rw("node", &opnumRandomState::node)
      .def("__repr__", [](const opnumRandomState& self) {
        return nb::str("RandomState(root={:#x}, node={:#x})").format(self.root, self.node);
      });
  module.def("seed_pair",
             [](uint64_t first, uint64_t second) { return opnumRandomState{first, second}; });
}

// As for a Python integer, a size that the dtype cannot hold is refused.
nb::object recordCast(Trace& trace, nb::handle object, int32_t dtype) {
  if (asTraced(object) == nullptr || asTraced(object)->kind() != Traced::Kind::kNumber ||
      kindOf(asTraced(object)->dtype()) == 'f')
    return callOp(opNamed("assign"), {&object, 1}, {.flags = 0, .dtype = dtype});
  const Traced result = allocated(trace, dtype, nb::tuple());
  result.assign(operandIn(trace, object));
  return nb::cast(result);
}

nb::object allocate(nb::handle shape, nb::handle dtype, nb::handle device) {
  if (Trace* trace = traceWithin(shape))
    return nb::cast(allocated(*trace, dtypeCode(dtype), shape));
  Array array(dtypeCode(dtype), toIntegers(shape), contextNamed(device));
  // Whatever the memory held must not get into a graph.
  if (Trace::active() != nullptr) array.assign(toArray(nb::bool_(false)));
  return nb::cast(std::move(array));
}

void defineCreation(nb::module_& module) {
  module.def(
      "as_array",
      [](nb::handle object, nb::handle dtype) {
        const int32_t code = dtypeCode(dtype);
        if (Trace* trace = traceOf(object)) {
          const Traced* traced = asTraced(object);
          const int32_t own = traced != nullptr ? traced->dtype() : asOwnArray(object)->dtype();
          if (code != 0 && code != own) return recordCast(*trace, object, code);
          return traced == nullptr || traced->kind() == Traced::Kind::kArray
                     ? nb::borrow(object)
                     : deliver(*trace, arrayIn(*trace, object), {});
        }
        const Array* own = asOwnArray(object);
        // As in NumPy, the array of an element is a new one.
        if (own != nullptr && own->isElement())
          return nb::cast(own->copyAs(code != 0 ? code : own->dtype()));
        return own != nullptr && (code == 0 || code == own->dtype())
                   ? nb::borrow(object)
                   : nb::cast(toArray(object, code));
      },
      nb::arg("obj").none(), nb::arg("dtype") = nb::none());
  module.def(
      "share",
      [](nb::handle object, bool mayCopy) {
        return asTraced(object) != nullptr ? nb::borrow(object)
                                           : nb::cast(shareMemory(object, mayCopy));
      },
      nb::arg().none(), nb::arg());
  module.def("import_dlpack", importDLPack, nb::arg(), nb::arg().none(), nb::arg().none());
  module.def("allocate", allocate, nb::arg(), nb::arg(), nb::arg("device") = nb::none());
}

void defineSettings(nb::module_& module) {
  module.attr("__version__") = opnumVersion();
  module.attr("__array_api_version__") = kStandardVersions.back();
  module.attr("MAX_RANK") = OPNUM_MAX_RANK;
  module.def("free_cached_memory", opnumFreeCachedMemory,
             "Gives the freed memory that is kept for reuse back to the system.");
  module.def("get_num_threads", opnumGetNumThreads, "The most threads that one call uses.");
  module.def(
      "set_num_threads", [](int32_t count) { check(opnumSetNumThreads(count)); },
      "Limits the threads of later calls. 0 restores the first limit.");
  module.def(
      "get_instruction_set",
      [] {
        const char* name = nullptr;
        check(opnumGetInstructionSet(&name));
        return name;
      },
      "'avx512', 'avx2', 'baseline' or 'neon'.");
  module.def("set_instruction_set", [](const char* name) { check(opnumSetInstructionSet(name)); });
}

}  // namespace
}  // namespace opnum::python

// NOLINTNEXTLINE(performance-unnecessary-value-param): the macro's
NB_MODULE(_core, module) {
  using namespace opnum::python;
  // The dtype objects are meant to outlive the module.
  nb::set_leak_warnings(false);
  defineErrors(module);
  defineDTypes(module);
  defineArray(module);
  defineDevices(module);
  defineTracing(module);
  defineGradients(module);
  defineCaptures(module);
  defineViewFunctions(module);
  defineNamedOps(module);
  defineRandomState(module);
  defineArrayOps(module);
  defineCatalogue(module);
  defineCreation(module);
  defineFunctions(module);
  defineGraph(module);
  defineSelection(module);
  defineSettings(module);
  defineStorage(module);
  defineFiles(module);
}
