#include "ops/library/onnx/call.h"

#include <algorithm>
#include <numeric>

#include "ops/program/formulas.h"

namespace opnum::onnx {
namespace {

template <class T>
const std::vector<T>* listOf(const NodeDescription& node, std::string_view name,
                             std::vector<T> Attribute::* member) {
  const auto found = node.attributes.find(name);
  if (found == node.attributes.end()) return nullptr;
  const Attribute& given = found->second;
  const size_t count = given.integers.size() + given.floats.size() + given.texts.size() +
                       (given.tensor.exists() ? 1 : 0);
  require((given.*member).size() == count, "attribute '", name, "' has the wrong type");
  return &(given.*member);
}

template <class T>
const T* singleOf(const NodeDescription& node, std::string_view name,
                  std::vector<T> Attribute::* member, bool isRequired) {
  const std::vector<T>* list = listOf(node, name, member);
  require(list != nullptr || !isRequired, "attribute '", name, "' is missing");
  require(list == nullptr || list->size() == 1, "attribute '", name, "' must be one value");
  return list != nullptr ? list->data() : nullptr;
}

}  // namespace

std::optional<DType> dtypeOfCode(int64_t code) {
  using enum DType;
  constexpr std::array<std::optional<DType>, 17> kByCode = {
      std::nullopt, FLOAT32, UINT8,   INT8,   UINT16, INT16,     INT32,      INT64,   std::nullopt,
      BOOL,         FLOAT16, FLOAT64, UINT32, UINT64, COMPLEX64, COMPLEX128, BFLOAT16};
  return code >= 0 && code < std::ssize(kByCode) ? kByCode[code] : std::nullopt;
}

std::string nameOfTypeCode(int64_t code) {
  constexpr int64_t kString = 8;
  constexpr int64_t kFirstNarrow = 17;
  constexpr std::array kNarrow = {
      "float8e4m3fn", "float8e4m3fnuz", "float8e5m2", "float8e5m2fnuz", "uint4",
      "int4",         "float4e2m1",     "float8e8m0", "uint2",          "int2"};
  if (const std::optional<DType> dtype = dtypeOfCode(code)) return nameOf(*dtype);
  if (code >= kFirstNarrow && code < kFirstNarrow + std::ssize(kNarrow))
    return kNarrow[code - kFirstNarrow];
  return code == kString ? "string" : concat("type ", code);
}

int64_t NodeDescription::integer(std::string_view name, std::optional<int64_t> fallback) const {
  const int64_t* value = singleOf(*this, name, &Attribute::integers, !fallback);
  return value != nullptr ? *value : fallback.value_or(0);
}

int64_t NodeDescription::positive(std::string_view name, std::optional<int64_t> fallback) const {
  const int64_t value = integer(name, fallback);
  require(value > 0, name, " is ", value, ", but must be at least 1");
  return value;
}

double NodeDescription::number(std::string_view name, double fallback) const {
  const double* value = singleOf(*this, name, &Attribute::floats, false);
  // A default is a float32, as a given one is.
  return value != nullptr ? *value : static_cast<float>(fallback);
}

std::string_view NodeDescription::text(std::string_view name) const {
  return *singleOf(*this, name, &Attribute::texts, true);
}

DType NodeDescription::dtype(std::string_view name, std::optional<DType> fallback) const {
  if (fallback && integer(name, 0) == 0) return *fallback;
  const std::optional<DType> found = dtypeOfCode(integer(name));
  if (!found)
    fail(OPNUM_UNSUPPORTED, name, " is ", nameOfTypeCode(integer(name)),
         ", which is none of opnum's dtypes");
  return *found;
}

std::string_view NodeDescription::choice(std::string_view name, std::string_view words) const {
  if (!isSet(name)) return words.substr(0, words.find(' '));
  const std::string_view given = text(name);
  require(given.find(' ') == std::string_view::npos && hasWord(words, given), name, " is '", given,
          "', but must be one of: ", words);
  return given;
}

Shape NodeDescription::integers(std::string_view name) const {
  const auto* list = listOf(*this, name, &Attribute::integers);
  return list != nullptr ? Shape(*list) : Shape();
}

std::vector<double> NodeDescription::numbers(std::string_view name) const {
  const auto* list = listOf(*this, name, &Attribute::floats);
  return list != nullptr ? *list : std::vector<double>();
}

std::vector<std::string> NodeDescription::texts(std::string_view name) const {
  const auto* list = listOf(*this, name, &Attribute::texts);
  return list != nullptr ? *list : std::vector<std::string>();
}

Term Call::term(size_t input) const {
  require(has(input), "input ", input, " is missing");
  return term(inputs[input]);
}

Term Call::scalar(size_t input) const {
  const Term given = term(input);
  if (given.length() != 1)
    fail(OPNUM_WRONG_SHAPE, "input ", input, " must have one element, but has shape ", given.shape);
  return term(given.squeezed());
}

Shape Call::integers(size_t input) const {
  const Term given = term(input);
  requireIntegers(given, concat("input ", input));
  const Tensor values = program.contents(given, DType::INT64);
  const auto* first = reinterpret_cast<const int64_t*>(values.data());
  return {first, first + given.length()};
}

std::vector<double> Call::numbers(size_t input) const {
  const Tensor values = program.contents(term(input), DType::FLOAT64);
  const auto* first = reinterpret_cast<const double*>(values.data());
  return {first, first + inputs[input].length()};
}

int64_t Call::integer(size_t input) const {
  return Value(program.contents(scalar(input), DType::INT64).data(), DType::INT64)
      .stored<int64_t>();
}

double Call::number(size_t input) const {
  return Value(program.contents(scalar(input), DType::FLOAT64).data(), DType::FLOAT64)
      .stored<double>();
}

Shape Call::integersOr(size_t input, std::string_view attribute) const {
  require(!has(input) || !node.isSet(attribute), attribute, " is both an input and an attribute");
  return has(input) ? integers(input) : node.integers(attribute);
}

Term Call::index(int64_t value) const { return term(indexes({&value, 1}).at(0, 0)); }

Term Call::indexes(Sizes values) const { return term(program.integerVector(values)); }

void requireLeastRank(const Ref& x, int rank, std::string_view name) {
  if (x.rank() < rank)
    fail(OPNUM_WRONG_SHAPE, name, " needs at least ", rank, " axes, but has shape ", x.shape);
}

void requireOneDType(std::span<const Ref> inputs) {
  for (const Ref& input : inputs) {
    if (input.exists() && input.dtype != inputs[0].dtype)
      fail(OPNUM_WRONG_DTYPE, "its inputs have both dtypes ", inputs[0].dtype, " and ",
           input.dtype);
  }
}

std::vector<int32_t> axesFromOn(int first, int rank) {
  std::vector<int32_t> axes(std::max(rank - first, 0));
  std::iota(axes.begin(), axes.end(), first);
  return axes;
}

Term splitAxis(const Term& x, int64_t axis, int64_t outer) {
  const int along = resolveAxis(axis, x.rank());
  if (outer < 1 || x.shape[along] % outer != 0)
    fail(OPNUM_WRONG_SHAPE, "axis ", along, " of shape ", x.shape, " does not split into ", outer,
         " equal parts");
  Shape shape = x.shape;
  shape[along] /= outer;
  shape.insert(shape.begin() + along, outer);
  return x.reshaped(shape);
}

Term joinedAxes(const Term& x, int first, int end) {
  Shape shape(x.shape.begin(), x.shape.begin() + first);
  shape.push_back(productOf(Sizes(x.shape).subspan(first, end - first)));
  shape.insert(shape.end(), x.shape.begin() + end, x.shape.end());
  return x.reshaped(shape);
}

Term alongAxisOf(const Term& values, int64_t axis, const Ref& x) {
  requireShape(values, Shape{x.size(axis)}, "an input for each channel");
  return values.with(spreadAlong(values, {&axis, 1}, x));
}

}  // namespace opnum::onnx
