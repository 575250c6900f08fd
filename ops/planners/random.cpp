#include "ops/planners/random.h"

#include <algorithm>
#include <bit>
#include <cfloat>
#include <chrono>
#include <cmath>

#include "ops/backend/transfer.h"
#include "ops/catalogue/call_types.h"
#include "ops/planners/elementwise.h"

namespace opnum {
namespace {

// The values that a parameter may take.
struct Range {
  double low;
  double high;
  const char* wording;
  bool isWhole = false;

  template <class... Parts>
  void check(double value, Parts... name) const {
    const bool fits = value >= low && value <= high && (!isWhole || value == std::floor(value));
    if (!fits) fail(OPNUM_INVALID_ARGUMENT, name..., " is ", value, ", but must be ", wording);
  }
};

constexpr Range kFinite{-DBL_MAX, DBL_MAX, "finite"};
constexpr Range kNotNegative{0, DBL_MAX, "finite and at least 0"};
constexpr Range kPositive{DBL_TRUE_MIN, DBL_MAX, "finite and above 0"};
constexpr Range kProbability{0, 1, "from 0 to 1"};
constexpr Range kMeanCount{0, 0x1p52, "from 0 to 2^52"};
constexpr Range kCount{0, 0x1p52, "a whole number from 0 to 2^52", true};

// What a random op takes beyond its row.
struct RandomSignature {
  int leastInputs;
  int mostInputs;
  int replacedParameter;  // by an input, or -1
  std::array<const Range*, 2> ranges;
};

RandomSignature signatureOf(const OpInfo& op) {
  switch (op.number) {
    case opnumRandomDropOut:
    case opnumRandomDropOutInverted:
    case opnumRandomAlphaDropOut:
      return {1, 1, -1, {&kProbability, &kFinite}};
    case opnumRandomProbablisticMerge:
    case opnumRandomChoice:
      return {2, 2, -1, {&kProbability}};
    case opnumRandomGaussianDistribution:
    case opnumRandomLogNormalDistribution:
    case opnumRandomTruncatedNormalDistribution:
      return {0, 1, 0, {&kFinite, &kNotNegative}};
    case opnumRandomBernoulliDistribution:
      return {0, 1, 0, {&kProbability}};
    case opnumRandomBinomialDistribution:
    case opnumRandomBinomialDistributionEx:
      return {0, 1, 1, {&kCount, &kProbability}};
    case opnumRandomExponentialDistribution:
    case opnumRandomExponentialDistributionInv:
      return {0, 1, -1, {&kPositive}};
    case opnumRandomPoissonDistribution:
      return {0, 1, 0, {&kMeanCount}};
    case opnumRandomGammaDistribution:
      return {0, 1, 0, {&kPositive, &kPositive}};
    case opnumStatelessNormal:
    case opnumStatelessTruncatedNormal:
      return {0, 0, -1, {&kFinite, &kNotNegative}};
    default:
      return {0, 0, -1, {&kFinite, &kFinite}};
  }
}

std::string_view parameterName(const OpInfo& op, int index) {
  std::string_view rest = op.parameters.names;
  for (; index > 0; --index) rest.remove_prefix(rest.find(',') + 1);
  return rest.substr(0, rest.find(','));
}

void checkParameters(const OpInfo& op, const ParameterValues& parameters, int skipped) {
  const RandomSignature signature = signatureOf(op);
  for (int i = 0; i < op.parameters.count; ++i) {
    if (i != skipped)
      (i < 2 ? *signature.ranges[i] : kFinite)
          .check(parameters.values[i].as<double>(), parameterName(op, i));
  }
}

void checkElements(const Backend& backend, const ArrayView& array, const Range& range,
                   std::string_view name) {
  static constexpr int32_t kAll = OPNUM_ALL_AXES;
  for (const int number : {opnumReduceSameMin, opnumReduceSameMax}) {
    if (array.length == 0) return;
    const Tensor extreme =
        evaluate(backend, {findOp(Family::REDUCE_SAME, number), {&array, 1}, {&kAll, 1}});
    range.check(readElement(backend, extreme.view()).as<double>(), "an element of ", name);
  }
}

DType checkedComputeType(const Call& call, const ArrayView& z) {
  if (call.state == nullptr) fail(OPNUM_INVALID_ARGUMENT, "the random state is null");
  if (!contains(call.op.types.accepted, z.dtype)) refuseDType(call.op, "the output z has", z.dtype);
  checkOutputLayout(z);
  return call.op.types.computeType(z.dtype);
}

// Java fills the operands that an op lacks with z, and passes an optional one as y.
std::span<const ArrayView> givenInputs(const Call& call, const RandomSignature& signature,
                                       const ArrayView& z) {
  std::span<const ArrayView> inputs = call.inputs;
  const auto isZ = [&](const ArrayView& view) {
    return view.data == z.data && std::ranges::equal(view.shape, z.shape);
  };
  if (signature.leastInputs == 0 && inputs.size() == 2)
    inputs = isZ(inputs[1]) ? inputs.first(0) : inputs.last(1);
  if (std::ssize(inputs) > signature.mostInputs && isZ(inputs.back()))
    inputs = inputs.first(inputs.size() - 1);
  if (std::ssize(inputs) < signature.leastInputs || std::ssize(inputs) > signature.mostInputs) {
    fail(OPNUM_INVALID_ARGUMENT, "it takes ",
         signature.leastInputs < signature.mostInputs ? "at most " : "", signature.mostInputs,
         " input(s), not ", inputs.size());
  }
  for (const ArrayView& input : inputs) {
    if (input.dtype != z.dtype)
      fail(OPNUM_WRONG_DTYPE, "an input has dtype ", input.dtype, ", but must have the output's, ",
           z.dtype);
  }
  return inputs;
}

// The input with its elements in the memory order of `target`, which is dense.
Tensor laidOutLike(const Backend& backend, const ArrayView& input, const ArrayView& target) {
  const bool matches = std::ranges::equal(input.shape, target.shape) &&
                       std::ranges::equal(input.strides, target.strides);
  if (matches && (input.data == target.data || !mayOverlap(input, target))) return Tensor(input);
  Tensor copy(backend, Layout(target));
  assign(backend, input, copy.view());
  return copy;
}

std::array<Tensor, 2> tablesOf(const Backend& backend, const OpInfo& op,
                               std::span<const ArrayView> inputs, double trials) {
  const ArrayView& weights = inputs.back();
  const Tensor dense = copyOf(backend, weights, weights.dtype);
  if (op.number == opnumRandomChoice) {
    if (weights.length != inputs[0].length || weights.length == 0) {
      fail(OPNUM_WRONG_SHAPE, "it needs some values and a probability for each, but has ",
           inputs[0].length, " and ", weights.length);
    }
    checkElements(backend, weights, kNotNegative, "the probabilities");
    return {copyOf(backend, inputs[0], weights.dtype), dense};
  }
  const auto count = static_cast<int64_t>(trials);
  if (weights.length < count)
    fail(OPNUM_WRONG_SHAPE, "it needs a probability for each of ", count, " trials, but has ",
         weights.length);
  return {dense.viewedAs(Layout(weights.dtype, {&count, 1})), {}};
}

void advance(opnumRandomState& state, int64_t steps) {
  const auto low = static_cast<uint32_t>(state.node);
  const uint32_t mixed = static_cast<uint32_t>(state.node >> 32) ^ low;
  const uint64_t node =
      (uint64_t{std::rotl(mixed, 13)} << 32) | (std::rotl(low, 26) ^ mixed ^ (mixed << 9));
  state.node = node ^ static_cast<uint64_t>(steps) ^ 0xDEADBEEF;
}

void checkIntegerRange(const Call& call, DType dtype) {
  const ParameterList& given = call.parameters;
  const auto type = static_cast<DType>(given.dtypeCode);
  const Value low(given.values, type);
  const Value high(static_cast<const std::byte*>(given.values) + sizeOf(type), type);
  if (kindOf(type) > Kind::kInteger)
    fail(OPNUM_WRONG_DTYPE, "minval and maxval must be integers, not ", type);
  if (type == DType::UINT64 ? low.as<uint64_t>() >= high.as<uint64_t>()
                            : low.as<int64_t>() >= high.as<int64_t>()) {
    fail(OPNUM_INVALID_ARGUMENT, "minval is ", low.as<double>(), ", but must be below maxval, ",
         high.as<double>());
  }
  const Value last =
      type == DType::UINT64 ? Value(high.as<uint64_t>() - 1) : Value(high.as<int64_t>() - 1);
  if (!low.fitsInteger(dtype) || !last.fitsInteger(dtype))
    fail(OPNUM_OVERFLOW, "minval and maxval are out of range for ", dtype);
}

}  // namespace

opnumRandomState randomStateFrom(uint64_t root, uint64_t node) {
  const auto now =
      std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds(1);
  return {root != 0 ? root : static_cast<uint64_t>(now), node != 0 ? node : 1298567341};
}

Layout randomLayout(const Call& call) {
  if (call.inputs.empty() || call.op.number == opnumRandomChoice ||
      call.op.number == opnumRandomBinomialDistribution) {
    fail(OPNUM_INVALID_ARGUMENT,
         "the result's shape does not follow from the inputs, so it must be given");
  }
  return broadcastTogether(call.inputs, call.inputs[0].dtype);
}

void executeRandom(const Backend& backend, const Call& call, const ArrayView& z) {
  const DType compute = checkedComputeType(call, z);
  const RandomSignature signature = signatureOf(call.op);
  const std::span<const ArrayView> inputs = givenInputs(call, signature, z);
  const int replaced = inputs.empty() ? -1 : signature.replacedParameter;
  const bool needsParameters = replaced != 0 || call.op.parameters.count > 1;
  const ParameterValues parameters =
      needsParameters ? readParameters(call, compute, compute) : ParameterValues{};
  checkParameters(call.op, parameters, replaced);
  if (replaced >= 0)
    checkElements(backend, inputs[0], *signature.ranges[replaced],
                  parameterName(call.op, replaced));

  // ND4J numbers the elements of a dense array by their place in memory.
  const bool isDense = z.isRowMajor() || z.isColumnMajor();
  const Tensor target = isDense ? Tensor(z) : Tensor(backend, Layout(z.dtype, z.shape));
  const bool hasTable = !inputs.empty() && (call.op.number == opnumRandomChoice ||
                                            call.op.number == opnumRandomBinomialDistribution);
  std::array<Tensor, 2> prepared;
  if (hasTable) prepared = tablesOf(backend, call.op, inputs, parameters.values[0].as<double>());
  for (size_t i = 0; !hasTable && i < inputs.size(); ++i)
    prepared[i] = laidOutLike(backend, inputs[i], target.view());

  RandomTask task{call.op, compute, parameters, *call.state, 0, target.view(), {}, hasTable};
  for (size_t i = 0; i < inputs.size(); ++i) task.inputs[i] = prepared[i].view();
  if (z.length > 0) backend.random(task);
  if (!isDense) assign(backend, task.z, z);
  advance(*call.state, z.length);
}

void executeStateless(const Backend& backend, const Call& call, const ArrayView& z) {
  const DType compute = checkedComputeType(call, z);
  const bool isFloat = kindOf(z.dtype) == Kind::kFloat;
  const ParameterValues parameters = isFloat ? readParameters(call, z.dtype, compute)
                                             : readParameters(call, DType::INT64, DType::INT64);
  if (isFloat) checkParameters(call.op, parameters, -1);
  if (call.op.number == opnumStatelessUniform) {
    const Value width(parameters.values[1].as<double>() - parameters.values[0].as<double>());
    kNotNegative.check(width.castTo(z.dtype).as<double>(), "maxval - minval, in ", z.dtype, ",");
  }
  constexpr int64_t kLongestStream = int64_t{1} << 62;
  if (call.offset < 0 || call.offset > kLongestStream)
    fail(OPNUM_INVALID_ARGUMENT, "offset is ", call.offset, ", but must be from 0 to 2^62");
  if (z.length == 0) return;
  if (call.op.number == opnumStatelessRangedInteger) checkIntegerRange(call, z.dtype);

  const Tensor apart = z.isRowMajor() ? Tensor() : Tensor(backend, Layout(z.dtype, z.shape));
  backend.random({call.op,
                  compute,
                  parameters,
                  *call.state,
                  call.offset,
                  apart.exists() ? apart.view() : z,
                  {},
                  false});
  if (apart.exists()) assign(backend, apart.view(), z);
}

}  // namespace opnum
