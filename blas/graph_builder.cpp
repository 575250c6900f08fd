// Entry points that build graphs.

#include "blas/graph_handles.h"
#include "blas/request.h"
#include "formats/nd4j/encoder.h"
#include "formats/nd4j/writer.h"

using namespace opnum;

struct opnumBuilder {
  GraphBuilder graph{kDefaultBackend};
};

namespace {

// `encode` returns the new value.
template <class Encode>
opnumStatus addValue(opnumBuilder* builder, int32_t* value, const Encode& encode) {
  return guarded([&] {
    nonNull(value, "value");
    Encoder encoder(nonNull(builder, "builder")->graph);
    *value = encode(encoder);
  });
}

}  // namespace

opnumStatus opnumBuilderCreate(opnumBuilder** builder) {
  return guarded([&] {
    nonNull(builder, "builder");
    *builder = new opnumBuilder;
  });
}

void opnumBuilderDestroy(opnumBuilder* builder) { delete builder; }

opnumStatus opnumBuilderInput(opnumBuilder* builder, const char* name,
                              const int64_t* exampleShapeInfo, uint32_t freeAxes, int32_t* value) {
  return addValue(builder, value, [&](Encoder& /*encoder*/) {
    return builder->graph.input(nonNull(name, "name"), readLayout(exampleShapeInfo, "the example"),
                                freeAxes);
  });
}

opnumStatus opnumBuilderConstant(opnumBuilder* builder, const void* data, const int64_t* shapeInfo,
                                 int32_t* value) {
  return addValue(builder, value, [&](Encoder& encoder) {
    const ArrayView array = readArray(data, shapeInfo, "the constant");
    return encoder.constant(array, array.dtype);
  });
}

opnumStatus opnumBuilderCall(opnumBuilder* builder, const opnumCall* call, const int32_t* operands,
                             int32_t dtype, int32_t* value) {
  return addValue(builder, value, [&](Encoder& encoder) {
    const OpInfo& op = findOp(nonNull(call, "call")->family, call->opNum);
    return withSubject(
        [&] { return describe(op, (call->flags & OPNUM_PROMOTE) != 0); },
        [&] {
          checkOperandCount(op, call->operandCount);
          const std::span values = listOf(operands, call->operandCount, "operands");
          std::array<std::array<int64_t, OPNUM_MAX_SHAPE_INFO_LENGTH>, kMaxInputs> shapeInfos{};
          std::array<opnumOperand, kMaxInputs> described{};
          for (size_t i = 0; i < values.size(); ++i) {
            if (values[i] < 0) {
              described[i] = nonNull(call->operands, "the call's operands")[i];
              readArray(described[i].data, described[i].shapeInfo, kInputNames[i]);
              continue;
            }
            const Ref known = builder->graph.describe(values[i]);
            Layout(known.dtype, known.shape).writeShapeInfo(shapeInfos[i].data());
            described[i].shapeInfo = shapeInfos[i].data();
          }
          opnumCall whole = *call;
          whole.operands = described.data();
          return encoder.call(
              Request(op, whole, false).call, values,
              dtype != 0 ? std::optional(dtypeFromCode(dtype, "dtype")) : std::nullopt);
        });
  });
}

opnumStatus opnumBuilderNamedOp(opnumBuilder* builder, const char* name, const int32_t* inputs,
                                int32_t inputCount, const opnumArguments* arguments, int32_t* first,
                                int32_t* count) {
  return addValue(builder, first, [&](Encoder& encoder) {
    nonNull(count, "count");
    const std::span values = listOf(inputs, inputCount, "inputs");
    const int32_t result =
        encoder.named(requireNamedOp(nonNull(name, "name"), 0), {values.begin(), values.end()},
                      arguments != nullptr ? readArguments(*arguments) : Arguments());
    *count = builder->graph.valueCount() - result;
    return result;
  });
}

opnumStatus opnumBuilderIndex(opnumBuilder* builder, int32_t x, const opnumIndex* indexes,
                              int32_t indexCount, int32_t* value) {
  return addValue(builder, value, [&](Encoder& encoder) {
    return encoder.index(x, listOf(indexes, indexCount, "indexes"));
  });
}

opnumStatus opnumBuilderPermute(opnumBuilder* builder, int32_t x, const int32_t* axes,
                                int32_t axisCount, int32_t* value) {
  return addValue(builder, value, [&](Encoder& encoder) {
    return encoder.permute(x, listOf(axes, axisCount, "axes"));
  });
}

opnumStatus opnumBuilderBroadcast(opnumBuilder* builder, int32_t x, const int64_t* shape,
                                  int32_t rank, int32_t* value) {
  return addValue(builder, value, [&](Encoder& encoder) {
    return encoder.broadcast(x, listOf(shape, rank, "shape"));
  });
}

opnumStatus opnumBuilderReshape(opnumBuilder* builder, int32_t x, const int64_t* shape,
                                int32_t rank, int32_t* value) {
  return addValue(builder, value, [&](Encoder& encoder) {
    return encoder.reshape(x, listOf(shape, rank, "shape"));
  });
}

opnumStatus opnumBuilderConcat(opnumBuilder* builder, const int32_t* inputs, int32_t inputCount,
                               int32_t axis, int32_t* value) {
  return addValue(builder, value, [&](Encoder& encoder) {
    return encoder.join(listOf(inputs, inputCount, "inputs"), axis);
  });
}

opnumStatus opnumBuilderDescribe(const opnumBuilder* builder, int32_t value, int64_t* shapeInfo) {
  return guarded([&] {
    const Ref known = nonNull(builder, "builder")->graph.describe(value);
    Layout(known.dtype, known.shape).writeShapeInfo(nonNull(shapeInfo, "shapeInfo"));
  });
}

opnumStatus opnumBuilderFinish(const opnumBuilder* builder, const char* const* outputNames,
                               const int32_t* outputs, int32_t outputCount, opnumGraph** graph) {
  return guarded([&] {
    nonNull(graph, "graph");
    std::vector<std::string_view> names;
    for (const char* name : listOf(outputNames, outputCount, "outputNames"))
      names.emplace_back(nonNull(name, "an output's name"));
    // By way of its file, so that what runs is what would be saved.
    const std::vector<std::byte> file = writeGraph(
        nonNull(builder, "builder")->graph.finish(names, listOf(outputs, outputCount, "outputs")));
    *graph = new opnumGraph(readGraph(kDefaultBackend, file));
  });
}
