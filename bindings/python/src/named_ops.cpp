// ND4J's custom ops, one call at a time.

#include <nanobind/stl/vector.h>

#include "bindings/python/src/call.h"
#include "bindings/python/src/conversion.h"
#include "bindings/python/src/device.h"
#include "bindings/python/src/traced.h"

namespace opnum::python {
namespace {

std::vector<Array> compute(const char* name, const nb::tuple& inputs,
                           const opnumArguments& arguments) {
  Operands operands;
  for (const nb::handle input : inputs) operands.read(input);
  std::vector<Array> arrays = operands.gather();
  opnumContext* context = operands.context();
  const size_t inputCount = arrays.size();
  std::vector<opnumArray> raw;
  const auto describe = [&] {
    raw.clear();
    for (const Array& array : arrays) raw.push_back(array.raw());
    return opnumNamedCall{name, 0, raw.data(), static_cast<int32_t>(inputCount), arguments};
  };
  opnumNamedCall call = describe();
  // Few ops have more results, and only those are asked twice.
  std::vector<ShapeInfo> shapes(4);
  for (bool isWhole = false; !isWhole;) {
    int32_t count = 0;
    check(opnumNamedOpResults(context, &call, shapes[0].data(), countOf(shapes), &count));
    isWhole = count <= countOf(shapes);
    shapes.resize(count);
  }
  for (const ShapeInfo& shape : shapes) arrays.emplace_back(shape.data(), context);
  call = describe();
  runNative(INT64_MAX, [&] {
    return opnumExecNamedOp(context, &call, raw.data() + inputCount, countOf(shapes));
  });
  arrays.erase(arrays.begin(), arrays.end() - countOf(shapes));
  return arrays;
}

bool isRandom(const std::string& name) {
  for (int32_t i = 0; i < opnumNamedOpCount(); ++i) {
    opnumNamedOpInfo op{};
    check(opnumNamedOpAt(i, &op));
    if (op.isRandom == 0) continue;
    const std::string names = std::string(" ") + op.name + " " + op.aliases + " ";
    if (names.find(" " + name + " ") != std::string::npos) return true;
  }
  return false;
}

nb::list callNamed(nb::handle name, const nb::tuple& inputs, const std::vector<double>& floats,
                   nb::handle integers, const std::vector<uint8_t>& bools,
                   const nb::tuple& dtypes) {
  const std::vector<int64_t> wholes = toIntegers(integers);
  std::vector<int32_t> codes;
  for (const nb::handle dtype : dtypes) codes.push_back(dtypeCode(dtype));
  const opnumArguments arguments{floats.data(),   wholes.data(),   bools.data(),   codes.data(),
                                 countOf(floats), countOf(wholes), countOf(bools), countOf(codes)};
  const char* op = toName(name);
  const auto record = [&](Trace& trace) {
    std::vector<int32_t> values;
    for (const nb::handle input : inputs) values.push_back(arrayIn(trace, input));
    return trace.named(op, values, arguments);
  };
  // It draws anew in each call, whatever its inputs are.
  if (Trace* trace = Trace::active(); trace != nullptr && isRandom(op)) {
    nb::list results;
    for (const int32_t value : record(*trace)) results.append(Traced::holding(*trace, value));
    return results;
  }
  return computeOrRecord(inputs, [&] { return compute(op, inputs, arguments); }, record);
}

nb::tuple describeNamed(int32_t index) {
  opnumNamedOpInfo op{};
  check(opnumNamedOpAt(index, &op));
  nb::list attributes;
  for (const opnumAttributeInfo& each : std::span(op.attributes, op.attributeCount)) {
    attributes.append(
        nb::make_tuple(each.name, static_cast<char>(each.type), each.count, each.defaultValue));
  }
  return nb::make_tuple(op.name, op.aliases, op.heading, op.inputs, op.results, attributes,
                        op.summary);
}

}  // namespace

void defineNamedOps(nb::module_& module) {
  module.def("describe_named", describeNamed);
  module.def("call_named", callNamed).def("named_ops", [] {
    nb::list names;
    for (int32_t i = 0; i < opnumNamedOpCount(); ++i) names.append(opnumNamedOpName(i));
    return names;
  });
}

}  // namespace opnum::python
