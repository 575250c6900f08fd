// ND4J's custom ops, one call at a time.

#include <nanobind/stl/vector.h>

#include "bindings/python/src/call.h"
#include "bindings/python/src/conversion.h"
#include "bindings/python/src/device.h"
#include "bindings/python/src/graph.h"
#include "bindings/python/src/tracing.h"

namespace opnum::python {
namespace {

template <class T>
int32_t countOf(const std::vector<T>& items) {
  return static_cast<int32_t>(items.size());
}

nb::list record(const Traced& traced, const char* name, const nb::tuple& inputs,
                const opnumArguments& arguments) {
  std::vector<int32_t> values;
  for (const nb::handle input : inputs) values.push_back(traced.valueOf(input));
  int32_t first = 0;
  int32_t count = 0;
  check(opnumBuilderNamedOp(traced.builder(), name, values.data(), countOf(values), &arguments,
                            &first, &count));
  nb::list results;
  for (int32_t i = 0; i < count; ++i) results.append(traced.sibling(first + i));
  return results;
}

nb::list compute(const char* name, const nb::tuple& inputs, const opnumArguments& arguments) {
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
  nb::list results;
  for (const Array& result : std::span(arrays).subspan(inputCount)) results.append(Array(result));
  return results;
}

nb::list callNamed(nb::handle name, const nb::tuple& inputs, const std::vector<double>& floats,
                   nb::handle integers, const std::vector<uint8_t>& bools,
                   const nb::tuple& dtypes) {
  const std::vector<int64_t> wholes = toIntegers(integers);
  std::vector<int32_t> codes;
  for (const nb::handle dtype : dtypes) codes.push_back(dtypeCode(dtype));
  const opnumArguments arguments{floats.data(),   wholes.data(),   bools.data(),   codes.data(),
                                 countOf(floats), countOf(wholes), countOf(bools), countOf(codes)};
  const Traced* traced = findTraced(inputs);
  return traced != nullptr ? record(*traced, toName(name), inputs, arguments)
                           : compute(toName(name), inputs, arguments);
}

}  // namespace

void defineNamedOps(nb::module_& module) {
  module.def("call_named", callNamed).def("named_ops", [] {
    nb::list names;
    for (int32_t i = 0; i < opnumNamedOpCount(); ++i) names.append(opnumNamedOpName(i));
    return names;
  });
}

}  // namespace opnum::python
