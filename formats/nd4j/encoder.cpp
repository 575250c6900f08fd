// The nodes for ops that compute.

#include "formats/nd4j/encoder.h"

#include <algorithm>

#include "graph/ir/named_extents.h"
#include "ops/catalogue/call_types.h"

namespace opnum {
namespace {

bool isAmong(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, name) != names.end();
}

// An op's name in the catalogue, and that of the named op which does the same.
using Synonym = std::pair<std::string_view, std::string_view>;

constexpr auto kBinaryOps = std::to_array<Synonym>({
    {"add", "add"},
    {"subtract", "subtract"},
    {"multiply", "multiply"},
    {"divide", "divide"},
    {"true_divide", "divide"},
    {"pow", "Pow"},
    {"maximum", "maximum"},
    {"minimum", "minimum"},
    {"floor_mod", "floormod"},
    {"atan2", "tf_atan2"},
    {"equal", "equals"},
    {"not_equal", "not_equals"},
    {"less", "less"},
    {"less_equal", "less_equal"},
    {"greater", "greater"},
    {"greater_equal", "greater_equal"},
});

constexpr auto kOpsOfBools = std::to_array<Synonym>({
    {"logical_and", "boolean_and"},
    {"logical_or", "boolean_or"},
    {"logical_xor", "boolean_xor"},
    {"bitwise_and", "boolean_and"},
    {"bitwise_or", "boolean_or"},
    {"bitwise_xor", "boolean_xor"},
});

// ND4J loads these named ops only in their legacy form.
constexpr auto kLegacyOnly = std::to_array<Synonym>({
    {"relu", "relu"},
    {"relu6", "relu6"},
    {"leaky_relu", "lrelu"},
    {"reduce_sum", "reduce_sum"},
    {"mean", "reduce_mean"},
    {"reduce_max", "reduce_max"},
    {"reduce_min", "reduce_min"},
    {"reduce_prod", "reduce_prod"},
    {"norm1", "reduce_norm1"},
    {"norm2", "reduce_norm2"},
    {"variance", "reduce_variance"},
    {"standard_deviation", "reduce_stdev"},
});

std::string_view synonymOf(std::span<const Synonym> table, std::string_view name) {
  const auto found = std::ranges::find(table, name, &Synonym::first);
  return found != table.end() ? found->second : std::string_view();
}

bool suitsNd4j(const OpInfo& unary) {
  return unary.number < OPNUM_FIRST_OWN_OP &&
         !isAmong(unary.name,
                  {"ones", "clip_by_value", "scaled_tanh", "affine", "tan_derivative",
                   "acosh_derivative", "asinh_derivative", "sinh_derivative",
                   "log_sigmoid_derivative", "special_derivative", "stabilize_fp16", "mish",
                   "mish_derivative", "is_inf_or_nan", "is_positive", "is_negative"});
}

std::vector<double> parametersOf(const Call& call) {
  std::vector<double> parameters;
  const ParameterValues checked = readParameters(call, DType::FLOAT64, DType::FLOAT64);
  for (int i = 0; i < std::min<int>(call.op.parameters.count, call.parameters.count); ++i) {
    parameters.push_back(i == call.op.parameters.modeIndex ? static_cast<double>(checked.condition)
                                                           : checked.values[i].as<double>());
  }
  return parameters;
}

Extents resultExtents(const Call& call, const std::vector<Extents>& operands) {
  const Family family = call.op.family;
  if (operands.empty()) return {};
  if (family == Family::MATRIX) return ExtentRules::multiplied(operands[0], operands[1]);
  const bool followsFirst = family == Family::RANDOM || isScalarFamily(family) ||
                            (!call.dims.empty() && !isReduction(family));
  Extents whole = operands[0];
  for (size_t i = 1; i < operands.size() && !followsFirst; ++i)
    whole = ExtentRules::broadcast(whole, operands[i]);
  if (!isReduction(family)) return whole;
  return ExtentRules::reduced(whole, resolveAxes(call.dims, static_cast<int>(whole.size())),
                              call.keepsDims);
}

}  // namespace

int32_t Encoder::call(const Call& call, std::span<const int32_t> values,
                      std::optional<DType> dtype) {
  const OpInfo& op = call.op;
  if (call.pairsAll || op.family == Family::STATELESS ||
      (isScalarFamily(op.family) && !call.dims.empty())) {
    fail(OPNUM_UNSUPPORTED, "a graph has no node for this form of the op");
  }
  static_cast<void>(resultLayout(call));
  const CallTypes types = dtype ? resolveTypes(call, *dtype) : resolveTypes(call);
  const int32_t firstNew = builder_.valueCount();
  std::vector<Extents> operandExtents;
  operandExtents.reserve(values.size());
  for (size_t i = 0; i < values.size(); ++i) {
    operandExtents.push_back(values[i] >= 0 ? builder_.extentsOf(values[i])
                                            : constantExtents(call.inputs[i].shape));
  }
  const auto finish = [&](int32_t computed) {
    int32_t result = cast(withExtents(computed, firstNew, resultExtents(call, operandExtents)),
                          dtype.value_or(types.result));
    const bool isLiteral = call.promotes && call.literals + 1 == 1 << values.size();
    // An operand that is also the result must not change whether it is a literal.
    if (result < firstNew && builder_.isLiteral(result) != isLiteral)
      result = node("identity", {result});
    if (isLiteral) builder_.markLiteral(result);
    return result;
  };
  if (const std::optional<size_t> signedInput = signedInputOfMixedComparison(call, types))
    return finish(compareAcrossSigns(call, values, *signedInput));
  // In ND4J a sum does not widen, and the dtype of an integer's root or mean is a global setting.
  const bool widens = op.types.widensIntegers || (kindOf(types.operand) < Kind::kFloat &&
                                                  kindOf(types.result) == Kind::kFloat);
  const DType operandType = widens ? resultType(types.operand, types.result) : types.operand;

  Request request{op, {}, parametersOf(call), {call.dims.begin(), call.dims.end()}, call.keepsDims};
  for (size_t i = 0; i < values.size(); ++i) {
    const bool isCondition = i == 0 && isWhere(op);
    const DType wanted = isCondition ? DType::BOOL : operandType;
    if (values[i] >= 0) {
      request.operands.push_back(call.isLiteral(i) ? narrowed(values[i], wanted)
                                                   : cast(values[i], wanted));
      continue;
    }
    const Value literal = call.isLiteral(i) ? literalValue(call, i, types.operand) : Value();
    request.operands.push_back(constant(
        call.isLiteral(i) ? scalarView(literal.data(), literal.type()) : call.inputs[i], wanted));
  }
  return finish(compute(request));
}

int32_t Encoder::compute(const Request& request) {
  const OpInfo& op = request.op;
  if (op.family == Family::RANDOM) return legacy(request, false);
  if (op.family == Family::MATRIX) return matmul(request.operands[0], request.operands[1]);
  // The nodes count axes from the front.
  if (op.family == Family::ALONG_AXIS || isReduction(op.family)) builder_.relyOnRanks();
  if (op.family == Family::ALONG_AXIS) return alongAxis(request);
  if (isReduction(op.family)) return reduction(request);
  return op.operandCount == 1 ? unary(request)
                              : (op.operandCount == 2 ? binary(request) : ternary(request));
}

// A literal that an integer dtype cannot hold is refused, so a run checks that this one fits.
int32_t Encoder::narrowed(int32_t literal, DType dtype) {
  const int32_t result = cast(literal, dtype);
  if (result != literal && kindOf(dtype) == Kind::kInteger &&
      builder_.describe(literal).dtype != DType::BOOL) {
    const int32_t exact = cast(literal, DType::FLOAT64);
    node("Assert", {node("equals", {exact, cast(result, DType::FLOAT64)})});
  }
  return result;
}

int32_t Encoder::compareAcrossSigns(const Call& call, std::span<const int32_t> values,
                                    size_t signedInput) {
  if (!call.dims.empty()) fail(OPNUM_UNSUPPORTED, "a graph has no node for this form of the op");
  const auto operand = [&](size_t i, DType dtype) {
    return values[i] >= 0 ? cast(values[i], dtype) : constant(call.inputs[i], dtype);
  };
  const auto apply = [&](std::string_view op, int32_t x, int32_t y) {
    return binary({findOpByName(op), {x, y}, {}, {}});
  };
  const int32_t s = operand(signedInput, DType::INT64);
  const int32_t zero = constant(scalarView(Value().data(), DType::BOOL), DType::INT64);
  const int32_t isNegative = cast(apply("less", s, zero), DType::UINT64);
  std::array<int32_t, 2> exact{};
  exact[1 - signedInput] = apply("maximum", operand(1 - signedInput, DType::UINT64), isNegative);
  exact[signedInput] = cast(apply("maximum", s, zero), DType::UINT64);
  return apply(call.op.name, exact[0], exact[1]);
}

int32_t Encoder::legacy(const Request& request, bool suitsNd4j) {
  Node node;
  node.kind = NodeKind::kLegacy;
  node.legacyOp = &request.op;
  node.opName = request.op.name;
  node.inputs = request.operands;
  node.parameters = request.parameters;
  node.dimensions = request.dims;
  if (isReduction(request.op.family)) {
    node.keepsDims = request.keepsDims;
    // No dimensions would mean all of them.
    const Layout none(DType::INT32, std::array<int64_t, 1>{0});
    if (request.dims.empty()) node.inputs.push_back(constant(none.view(nullptr), DType::INT32));
  }
  if (request.op.family == Family::SUMMARY_STATS && request.op.number < OPNUM_FIRST_OWN_OP) {
    node.isBiasCorrected = !node.parameters.empty() && node.parameters[0] != 0;
    node.parameters.clear();
  }
  if (suitsNd4j && isScalarFamily(request.op.family)) {
    node.scalar = *builder_.stored(node.inputs.back());
    node.inputs.pop_back();
  }
  node.needsOpnum = !suitsNd4j;
  return builder_.add(std::move(node));
}

int32_t Encoder::unary(const Request& request) {
  const int32_t x = request.operands[0];
  const Kind kind = kindOf(builder_.describe(x).dtype);
  const std::string_view name = request.op.name;
  if (isAmong(name, {"assign", "identity", "copy"})) return x;
  if (name == "bitwise_invert" && kind == Kind::kBool) return node("boolean_not", {x});
  if (name == "round" && kind == Kind::kFloat)
    return legacy({findOpByName("rint"), {x}, {}, {}}, true);
  return legacy(request, suitsNd4j(request.op));
}

int32_t Encoder::binary(const Request& request) {
  const Ref x = builder_.describe(request.operands[0]);
  const Ref y = builder_.describe(request.operands[1]);
  std::string_view name = synonymOf(kBinaryOps, request.op.name);
  if (x.dtype == DType::BOOL && name.empty()) name = synonymOf(kOpsOfBools, request.op.name);
  if (name.empty() || !request.dims.empty() || !request.parameters.empty()) {
    const bool isRectifier = !synonymOf(kLegacyOnly, request.op.name).empty();
    return legacy(request,
                  isRectifier && y.rank() == 0 && builder_.stored(request.operands[1]) != nullptr);
  }
  // ND4J mistakes [1, 1] for a scalar unless the ranks are equal.
  const auto mayBeSingle = [&](int32_t operand) {
    return mayHaveOneElement(builder_.extentsOf(operand));
  };
  const bool needsOneRank = !isScalarFamily(request.op.family) &&
                            std::min(x.rank(), y.rank()) > 0 &&
                            std::ranges::any_of(request.operands, mayBeSingle);
  const int rank = needsOneRank ? std::max(x.rank(), y.rank()) : 0;
  const int32_t second = isScalarFamily(request.op.family) && y.rank() > 0
                             ? reshape(request.operands[1], {})
                             : request.operands[1];
  return node(name, {withRank(request.operands[0], rank), withRank(second, rank)});
}

int32_t Encoder::ternary(const Request& request) {
  const Values& operands = request.operands;
  if (request.op.number == opnumTernaryClip) {
    const int32_t raised = binary({findOpByName("maximum"), {operands[0], operands[1]}, {}, {}});
    return binary({findOpByName("minimum"), {raised, operands[2]}, {}, {}});
  }
  if (isWhere(request.op)) return node("select", withOneShape(operands));
  return request.op.number == opnumTernaryBetainc ? node("betainc", withOneShape(operands))
                                                  : legacy(request, false);
}

int32_t Encoder::reduction(Request request) {
  const std::string_view name = request.op.name;
  const Ref x = builder_.describe(request.operands[0]);
  if (request.operands.size() > 1 || request.dims.empty()) return legacy(request, false);
  // ND4J needs them sorted, and counted from the front.
  const AxisSet axes = resolveAxes(request.dims, x.rank());
  if (x.rank() > 0) request.dims.clear();
  for (int32_t axis = 0; axis < x.rank(); ++axis) {
    if (axes[axis]) request.dims.push_back(axis);
  }
  const Shape listed(request.dims.begin(), request.dims.end());
  const Arguments arguments{{request.keepsDims ? 1.0 : 0.0}, listed, {request.keepsDims}, {}};
  if (request.op.family == Family::SUMMARY_STATS) return summaryStatistic(request);
  if (name == "logsumexp")
    return builder_.add(namedNode("reduce_logsumexp", request.operands, arguments));
  if (isAmong(name, {"argmax", "argmin"}) && x.rank() > 0 &&
      (listed.size() == 1 || (std::ssize(listed) == x.rank() && !request.keepsDims))) {
    return builder_.add(
        namedNode(name, request.operands,
                  {{}, listed.size() == 1 ? listed : Shape(), {request.keepsDims}, {}}));
  }
  const OpInfo& op =
      request.op.types.widensIntegers ? findOpByName(concat("reduce_", name)) : request.op;
  const bool isKnown =
      !synonymOf(kLegacyOnly, op.name).empty() || isAmong(name, {"any", "all", "count_nonzero"});
  return legacy({op, request.operands, request.parameters, request.dims, request.keepsDims},
                isKnown);
}

// ND4J corrects by 0 or 1, and gives 0 for the variance of one element.
int32_t Encoder::summaryStatistic(const Request& request) {
  const Ref x = builder_.describe(request.operands[0]);
  const bool isOurs = request.op.number >= OPNUM_FIRST_OWN_OP;
  const double correction = request.parameters.empty() ? 0 : request.parameters[0];
  const Extents extents = builder_.extentsOf(request.operands[0]);
  const auto isOne = [&](int32_t axis) { return x.shape[axis] == 1; };
  const auto mayBeOne = [&](int32_t axis) { return isOne(axis) || extents[axis].varies(); };
  const bool isSingle = x.rank() == 0 || std::ranges::all_of(request.dims, isOne);
  if (isOurs && correction != 0 && (correction != 1 || isSingle)) return legacy(request, false);
  const bool isVariance = isAmong(request.op.name, {"var", "variance"});
  if (isVariance && correction == 0) {
    const Arguments arguments{{request.keepsDims ? 1.0 : 0.0},
                              {request.dims.begin(), request.dims.end()},
                              {request.keepsDims},
                              {}};
    return builder_.add(namedNode("moments", request.operands, arguments)) + 1;
  }
  const int32_t result = legacy({findOpByName(isVariance ? "variance" : "standard_deviation"),
                                 request.operands,
                                 {correction},
                                 request.dims,
                                 request.keepsDims},
                                true);
  if (!isOurs || correction == 0 || !std::ranges::all_of(request.dims, mayBeOne)) return result;
  // A factor of (n - 1) / (n - 1) makes that 0 a NaN, and changes nothing else.
  int32_t count = integer(1);
  for (const int32_t axis : request.dims)
    count = node("multiply", {count, sizeAt(request.operands[0], axis)});
  const int32_t freedom = cast(node("subtract", {count, integer(1)}), DType::FLOAT64);
  return node("multiply",
              {result, cast(node("divide", {freedom, freedom}), builder_.describe(result).dtype)});
}

int32_t Encoder::alongAxis(const Request& request) {
  const std::string_view name = request.op.name;
  const int rank = builder_.describe(request.operands[0]).rank();
  if (rank == 0 || isAmong(name, {"sort", "argsort"})) return legacy(request, false);
  const int64_t axis = resolveAxis(request.dims.empty() ? -1 : request.dims[0], rank);
  if (isAmong(name, {"softmax", "log_softmax"})) return node(name, request.operands, {axis});
  const auto flag = [&](size_t i) -> int64_t {
    return i < request.parameters.size() && request.parameters[i] != 0 ? 1 : 0;
  };
  Node scan = namedNode(name == "cumulative_sum" ? "cumsum" : "cumprod", request.operands,
                        {{}, {flag(0), flag(1), axis}, {}, {}});
  // ND4J's cumsum gives only floats.
  scan.needsOpnum = name == "cumulative_sum" &&
                    kindOf(builder_.describe(request.operands[0]).dtype) != Kind::kFloat;
  return builder_.add(std::move(scan));
}

// ND4J's matmul does not broadcast.
int32_t Encoder::matmul(int32_t x, int32_t y) {
  const Ref left = builder_.describe(x);
  const Ref right = builder_.describe(y);
  if (left.rank() <= 2 && right.rank() <= 2) return node("matmul", {x, y});
  builder_.relyOnRanks();
  if (right.rank() <= 2 || left.rank() == 1)
    return node("tensordot", {x, y}, {1, left.rank() - 1, 1, std::max(right.rank() - 2, 0)});
  const Values batch = broadcastSizes({x, y}, 2);
  const auto withBatch = [&](int32_t value) {
    Values sizes = batch;
    for (const int64_t axis : {-2, -1}) sizes.push_back(sizeAt(value, axis));
    return broadcast(value, sizes);
  };
  const int32_t first = withBatch(x);
  return node("matmul", {first, withBatch(y)});
}

std::optional<int32_t> Encoder::namedAsLegacy(std::string_view name, const Values& inputs,
                                              const Attributes& attributes) {
  const auto* found = std::ranges::find(kLegacyOnly, name, &Synonym::second);
  if (found == kLegacyOnly.end() || inputs.size() != 1) return {};
  const OpInfo& op = findOpByName(found->first);
  const Extents x = builder_.extentsOf(inputs[0]);
  if (!isReduction(op.family)) {
    const double alpha = attributes.number("alpha");
    const int32_t operand =
        constant(scalarView(&alpha, DType::FLOAT64), builder_.describe(inputs[0]).dtype);
    return withExtents(binary({op, {inputs[0], operand}, {}, {}}), 0, x);
  }
  builder_.relyOnRanks();
  const bool isCorrected = op.family == Family::SUMMARY_STATS && attributes.flag("bias_corrected");
  const std::vector<int32_t> axes = !attributes.has("axes") ? std::vector<int32_t>{OPNUM_ALL_AXES}
                                                            : axesFrom(attributes.integers("axes"));
  const int32_t result =
      reduction({op, inputs, std::vector<double>(op.parameters.count, isCorrected ? 1 : 0), axes,
                 attributes.flag("keep_dims")});
  return withExtents(result, 0,
                     ExtentRules::reduced(x, resolveAxes(axes, static_cast<int>(x.size())),
                                          attributes.flag("keep_dims")));
}

int32_t Encoder::named(const NamedOp& op, std::vector<int32_t> inputs, Arguments arguments) {
  withSubject([&] { return op.name(); }, [&] { op.signature.refuseSurplus(arguments); });
  if (const std::optional<int32_t> result =
          namedAsLegacy(op.name(), inputs, Attributes(op.signature, arguments)))
    return *result;
  for (const int64_t code : arguments.dtypes) dtypeFromCode(code, "a dtype argument");
  if (op.name() == "gather" && inputs.size() == 2) {
    const int64_t axis = Attributes(op.signature, arguments).integer("axis");
    inputs[1] = withSubject([&] { return op.name(); },
                            [&] { return countedFromFront(inputs[1], inputs[0], axis); });
  }
  // These two go by their aliases in Java.
  const bool usesAlias = isAmong(op.name(), {"clipbyvalue", "tensormmul"});
  const std::string_view name = usesAlias ? op.names.substr(op.name().size() + 1) : op.name();
  const bool isLegacyOnly = std::ranges::count(kLegacyOnly, name, &Synonym::second) > 0;
  Node node = namedNode(name, inputs, std::move(arguments));
  node.needsOpnum |= isLegacyOnly;
  const int32_t first = builder_.add(node);
  if (const std::optional<int32_t> result = spelledOut(name, inputs, node.attributes))
    return *result;
  withSubject([&] { return op.name(); }, [&] { inferNamedExtents(builder_, first); });
  return first;
}

}  // namespace opnum
