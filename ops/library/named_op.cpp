#include "ops/library/named_op.h"

#include <algorithm>
#include <array>
#include <unordered_map>
#include <utility>

#include "helpers/lasting.h"
#include "ops/catalogue/call_types.h"
#include "ops/library/subjects.h"
#include "ops/library/tables.h"
#include "ops/planners/elementwise.h"

namespace opnum {

#define OPNUM_ROW(table, title) std::span<const NamedOp> table();
OPNUM_NAMED_OP_TABLES(OPNUM_ROW)
#undef OPNUM_ROW

std::vector<OpSubject> namedOpsBySubject() {
#define OPNUM_ROW(table, title) {title, table()},
  return {OPNUM_NAMED_OP_TABLES(OPNUM_ROW)};
#undef OPNUM_ROW
}

namespace {

struct Index {
  Index() {
    for (const OpSubject& subject : namedOpsBySubject()) {
      for (const NamedOp& op : subject.ops) add(op);
    }
  }

  void add(const NamedOp& op) {
    all.push_back(&op);
    for (std::string_view rest = op.names; !rest.empty();) {
      const std::string_view name = rest.substr(0, rest.find(' '));
      rest.remove_prefix(std::min(rest.size(), name.size() + 1));
      byName.emplace(name, &op);
      byHash.emplace(hashOfOpName(name), &op);
    }
  }

  std::vector<const NamedOp*> all;
  std::unordered_map<std::string_view, const NamedOp*> byName;
  std::unordered_map<int64_t, const NamedOp*> byHash;
};

const Index& theIndex() {
  return lastingObject([] { return Index(); });
}

template <class Map>
const NamedOp* lookUp(const Map& map, const typename Map::key_type& key) {
  const auto found = map.find(key);
  return found != map.end() ? found->second : nullptr;
}

}  // namespace

Term NamedCall::floats(size_t input) const {
  return {program, asComputeFloat(program, inputs[input])};
}

Shape NamedCall::integers(size_t input) const {
  const Ref& ref = inputs[input];
  const Tensor values = program.contents(ref, DType::INT64);
  const auto* first = reinterpret_cast<const int64_t*>(values.data());
  return {first, first + ref.length()};
}

Shape NamedCall::integersOr(size_t input, std::string_view attribute) const {
  if (has(input)) return integers(input);
  const Sizes listed = attributes.integers(attribute);
  return {listed.begin(), listed.end()};
}

int64_t NamedCall::integer(size_t input) const {
  return Value(program.contents(scalar(input), DType::INT64).data(), DType::INT64)
      .stored<int64_t>();
}

double NamedCall::number(size_t input) const {
  return Value(program.contents(scalar(input), DType::FLOAT64).data(), DType::FLOAT64)
      .stored<double>();
}

Ref NamedCall::scalar(size_t input) const {
  if (inputs[input].length() != 1) {
    fail(OPNUM_WRONG_SHAPE, "input ", input, " must have one element, but has shape ",
         inputs[input].shape);
  }
  return inputs[input].squeezed();
}

const NamedOp* findNamedOp(std::string_view name) { return lookUp(theIndex().byName, name); }
const NamedOp* findNamedOp(int64_t hash) { return lookUp(theIndex().byHash, hash); }
std::span<const NamedOp* const> allNamedOps() { return theIndex().all; }

int64_t hashOfOpName(std::string_view name) {
  static constexpr auto kTable = [] {
    std::array<uint64_t, 256> table{};
    uint64_t state = 0x544B2FBACAAF1684;
    for (uint64_t& entry : table) {
      for (int round = 0; round < 31; ++round) {
        state ^= state >> 7;
        state ^= state << 11;
        state ^= state >> 10;
      }
      entry = state;
    }
    return table;
  }();
  constexpr uint64_t kMultiplier = 7664345821815920749;
  uint64_t hash = 0xBB40E64DA205B064;
  for (const char letter : name) {
    hash = (hash * kMultiplier) ^ kTable[static_cast<uint8_t>(letter)];
    hash = (hash * kMultiplier) ^ kTable[0];
  }
  return static_cast<int64_t>(hash);
}

void NamedOp::checkInputCount(size_t count) const {
  const auto [text, leastInputs, mostInputs] = operands;
  if (std::cmp_less(count, leastInputs) || std::cmp_greater(count, mostInputs)) {
    const std::string most = mostInputs == kAnyCount ? " or more" : concat(" to ", mostInputs);
    fail(OPNUM_INVALID_ARGUMENT, "it takes ", leastInputs, mostInputs > leastInputs ? most : "",
         " input(s), not ", count);
  }
}

Refs lowerNamedOp(const NamedOp& op, NamedCall call) {
  op.checkInputCount(call.inputs.size());
  call.detail = op.detail;
  if (op.coefficients != nullptr && !call.coefficients.exists()) {
    std::vector<Tensor> statics;
    for (const Ref& input : call.inputs.subspan(op.operands.leastInputs))
      statics.push_back(call.program.contents(input, DType::FLOAT64));
    call.coefficients = call.program.constant(
        coefficientsOf(op, call.attributes, statics, call.inputs[0].dtype, call.program.host()));
  }
  return op.lower(call);
}

Refs lowerNamedOp(ProgramBuilder& program, std::string_view name, const Refs& inputs,
                  Arguments arguments) {
  const NamedOp& op = *findNamedOp(name);
  return lowerNamedOp(op, {program, inputs, Attributes(op.signature, std::move(arguments))});
}

Tensor coefficientsOf(const NamedOp& op, const Attributes& attributes,
                      std::span<const Tensor> statics, DType dtype, const Backend& host) {
  const auto withStaticInputs = [&] {
    Arguments given = attributes.byPosition();
    given.floats.clear();
    for (const Tensor& input : statics) {
      if (input.view().length != 1) {
        fail(OPNUM_WRONG_SHAPE, "a hyperparameter has shape ", input.view().shape,
             ", not one element");
      }
      given.floats.push_back(Value(input.data(), DType::FLOAT64).stored<double>());
    }
    return Attributes(op.signature, std::move(given));
  };
  const std::vector<double> values =
      statics.empty() ? op.coefficients(attributes) : op.coefficients(withStaticInputs());
  const Layout layout(DType::FLOAT64, std::array<int64_t, 1>{std::ssize(values)});
  return copyOf(host, layout.view(values.data()), dtype == DType::FLOAT64 ? dtype : DType::FLOAT32);
}

std::vector<int32_t> axesFrom(Sizes axes) {
  std::vector<int32_t> narrow;
  for (const int64_t axis : axes) {
    if (axis != static_cast<int32_t>(axis))
      fail(OPNUM_OUT_OF_RANGE, "axis ", axis, " is out of range");
    narrow.push_back(static_cast<int32_t>(axis));
  }
  return narrow;
}

void requireRank(const Ref& x, int rank, std::string_view name) {
  if (x.rank() != rank)
    fail(OPNUM_WRONG_SHAPE, name, " must have ", rank, " axes, but has shape ", x.shape);
}

void requireShape(const Ref& x, Sizes shape, std::string_view name) {
  if (!std::ranges::equal(x.shape, shape))
    fail(OPNUM_WRONG_SHAPE, name, " must have shape ", shape, ", not ", x.shape);
}

void requireIntegers(const Ref& x, std::string_view name) {
  if (kindOf(x.dtype) != Kind::kInteger && x.length() > 0)
    fail(OPNUM_WRONG_DTYPE, name, " must be integers, not ", x.dtype);
}

Ref asComputeFloat(ProgramBuilder& program, const Ref& x) {
  if (kindOf(x.dtype) != Kind::kFloat)
    fail(OPNUM_WRONG_DTYPE, "x has dtype ", x.dtype, ", but must be a float");
  return program.cast(x, rules::Float.computeType(x.dtype));
}

void matchForComparison(ProgramBuilder& program, const OpInfo& op, Refs& operands) {
  if (!isComparison(op)) return;
  const DType x = operands[0].dtype;
  const DType y = operands[1].dtype;
  const DType common = resultType(x, y);
  const bool isNumber = operands[1].rank() == 0;
  if (common == x || (isNumber && kindOf(x) >= std::max(kindOf(y), Kind::kFloat))) return;
  if (!isNumber || kindOf(common) > std::max(kindOf(x), kindOf(y)))
    fail(OPNUM_WRONG_DTYPE, "y has dtype ", y, ", but must have x's, ", x);
  operands[0] = program.cast(operands[0], common);
}

Ref spreadAlong(const Ref& values, Sizes axes, const Ref& x) {
  return values.viewedAs(
      viewAlongAxes(values.view(), resolveAxes(axesFrom(axes), x.rank()), x.shape));
}

}  // namespace opnum
