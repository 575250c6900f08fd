// What arrays and traced values have in common.
#pragma once

#include <algorithm>
#include <string>

#include "bindings/python/src/call.h"
#include "bindings/python/src/device.h"

namespace opnum::python {

// Of the Array API standard. The last is the one that we follow; code for the others works too.
inline constexpr std::array kStandardVersions = {"2021.12", "2022.12", "2023.12", "2024.12",
                                                 "2025.12"};

inline nb::object namespaceFor(nb::handle /*array*/, nb::handle version) {
  const auto isWanted = [&](const char* known) { return version.equal(nb::str(known)); };
  if (!version.is_none() && std::ranges::none_of(kStandardVersions, isWanted))
    raiseError(PyExc_ValueError, "opnum follows version %s of the standard, and not %R",
               kStandardVersions.back(), version.ptr());
  return nb::module_::import_("opnum");
}

template <class Self>
void defineCommonAttributes(nb::class_<Self>& array) {
  array.def("__array_namespace__", namespaceFor, nb::kw_only(),
            nb::arg("api_version") = nb::none());
  array.def_prop_ro("dtype", [](const Self& self) { return dtypeObject(self.dtype()); });
}

template <class Self>
void defineOperators(nb::class_<Self>& array) {
  using namespace nb::literals;
  using Row = std::pair<std::string, const char*>;
  const auto define = [&](const std::string& name, const auto& function) {
    const std::string method = "__" + name + "__";
    // A method would displace the class's own slot.
    if (!nb::bool_(array.attr("__dict__").attr("__contains__")(method.c_str())))
      array.def(method.c_str(), function, "other"_a.none());
  };
  const auto defineForward = [&](const std::string& name, const opnumOpInfo& op) {
    define(name, [op](nb::handle self, nb::handle other) {
      return callOp(op, std::array{self, other}, {.isOperator = true});
    });
  };
  for (const auto& [name, opName] : {Row{"add", "add"},
                                     {"sub", "subtract"},
                                     {"mul", "multiply"},
                                     {"truediv", "divide"},
                                     {"floordiv", "floor_divide"},
                                     {"mod", "remainder"},
                                     {"pow", "pow"},
                                     {"matmul", "matmul"},
                                     {"and", "bitwise_and"},
                                     {"or", "bitwise_or"},
                                     {"xor", "bitwise_xor"},
                                     {"lshift", "bitwise_left_shift"},
                                     {"rshift", "bitwise_right_shift"}}) {
    const opnumOpInfo op = opOfFunction(opName);
    defineForward(name, op);
    define("r" + name, [op](nb::handle self, nb::handle other) {
      return callOp(op, std::array{other, self}, {.isOperator = true});
    });
    define("i" + name,
           [op](nb::handle self, nb::handle other) { return callInPlace(op, self, other); });
  }
  for (const auto& [name, opName] : {Row{"eq", "equal"},
                                     {"ne", "not_equal"},
                                     {"lt", "less"},
                                     {"le", "less_equal"},
                                     {"gt", "greater"},
                                     {"ge", "greater_equal"}}) {
    defineForward(name, opOfFunction(opName));
  }
  for (const auto& [name, opName] : {Row{"__neg__", "negative"},
                                     {"__pos__", "positive"},
                                     {"__abs__", "abs"},
                                     {"__invert__", "bitwise_invert"}}) {
    array.def(name.c_str(), [op = opOfFunction(opName)](nb::handle self) {
      return callOp(op, std::array{self}, {.isOperator = true});
    });
  }
  array.attr("__hash__") = nb::none();
  // Makes the operators of libraries that go by this defer to ours.
  array.attr("__array_priority__") = 100;
}

// Indexing, iteration and transposes.
template <class Self>
void defineViews(nb::class_<Self>& array);

}  // namespace opnum::python
