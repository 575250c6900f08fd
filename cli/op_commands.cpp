#include <strings.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <filesystem>
#include <iostream>
#include <optional>
#include <stdexcept>

#include "cli/commands.h"
#include "cli/npy.h"
#include "cli/printing.h"

namespace opnum::cli {
namespace {

constexpr int32_t kDtypeCodes = 64;

// As an array of the given rank, 0 or 1. Nothing unless every text is a whole T.
template <class T>
std::optional<Array> parseAs(int32_t dtype, std::span<const std::string> texts, int32_t rank) {
  ShapeInfo info{};
  const int64_t length = std::ssize(texts);
  check(opnumMakeShapeInfo(dtype, rank, &length, nullptr, info.data()));
  Array array(info.data());
  for (size_t i = 0; i < texts.size(); ++i) {
    T value{};
    const char* end = texts[i].data() + texts[i].size();
    const auto parsed = std::from_chars(texts[i].data(), end, value);
    if (parsed.ec != std::errc{} || parsed.ptr != end) return std::nullopt;
    std::memcpy(array.data() + (i * sizeof(T)), &value, sizeof(T));
  }
  return array;
}

std::optional<Array> parseNumbers(std::span<const std::string> texts, int32_t rank) {
  if (auto numbers = parseAs<int64_t>(OPNUM_INT64, texts, rank)) return numbers;
  if (auto numbers = parseAs<uint64_t>(OPNUM_UINT64, texts, rank)) return numbers;
  return parseAs<double>(OPNUM_FLOAT64, texts, rank);
}

std::string dtypeNames(uint64_t codes) {
  std::string names;
  for (int32_t code = 0; code < kDtypeCodes; ++code) {
    if (((codes >> code) & 1) != 0 && opnumDtypeName(code) != nullptr)
      names.append(" ").append(opnumDtypeName(code));
  }
  return names;
}

int32_t dtypeNamed(const std::string& name) {
  for (int32_t code = 0; code < kDtypeCodes; ++code) {
    if (opnumDtypeName(code) != nullptr && name == opnumDtypeName(code)) return code;
  }
  throw std::runtime_error("there is no dtype '" + name + "'; the dtypes are" +
                           dtypeNames(~uint64_t{0}));
}

std::string kindsOf(uint64_t codes) {
  std::string kinds;
  for (const auto& [code, kind] : {std::pair{OPNUM_BOOL, "bool"},
                                   {OPNUM_INT32, "int"},
                                   {OPNUM_FLOAT32, "float"},
                                   {OPNUM_COMPLEX64, "complex"}}) {
    if (((codes >> code) & 1) != 0) kinds.append(kinds.empty() ? "" : ",").append(kind);
  }
  return kinds;
}

Table numberedOps(const std::string& family) {
  Table rows;
  for (int32_t i = 0; i < opnumOpCount(); ++i) {
    opnumOpInfo op{};
    check(opnumOpAt(i, &op));
    if (!family.empty() && family != op.familyName) continue;
    rows.push_back({op.familyName, std::to_string(op.number), op.name, op.functor,
                    kindsOf(op.dtypes), op.parameters});
  }
  return rows;
}

// "I: kernel[2] axis=-1; T: epsilon"
std::string describeAttributes(const opnumNamedOpInfo& op) {
  std::string text;
  for (const opnumAttributeInfo& each : std::span(op.attributes, op.attributeCount)) {
    if (each.first == 0)
      text.append(text.empty() ? "" : "; ").append(1, static_cast<char>(each.type)).append(":");
    text.append(" ").append(each.name);
    if (each.count < 0) text.append("*");
    if (each.count > 1) text.append("[").append(std::to_string(each.count)).append("]");
    if (*each.defaultValue != 0) text.append("=").append(each.defaultValue);
  }
  return text;
}

bool isPickedBy(const opnumNamedOpInfo& op, const std::string& filter) {
  const std::string names = std::string(" ") + op.name + " " + op.aliases + " ";
  return filter.empty() || filter == "named" || strcasecmp(filter.c_str(), op.heading) == 0 ||
         names.find(" " + filter + " ") != std::string::npos;
}

// Under their headings. Their lines are too uneven for a table.
std::string describeNamedOps(const std::string& filter) {
  std::string text;
  std::string_view heading;
  for (int32_t i = 0; i < opnumNamedOpCount(); ++i) {
    opnumNamedOpInfo op{};
    check(opnumNamedOpAt(i, &op));
    if (!isPickedBy(op, filter)) continue;
    if (heading != op.heading)
      text.append(text.empty() ? "" : "\n").append(op.heading).append(":\n");
    heading = op.heading;
    const auto add = [&](const char* before, const std::string& part, const char* after = "") {
      if (!part.empty()) text.append(before).append(part).append(after);
    };
    text.append("  ").append(op.name).append("(").append(op.inputs).append(")");
    add(" -> ", op.results);
    add("  ", describeAttributes(op));
    add("  (also ", op.aliases, ")");
    add("\n      ", op.summary);
    text.append("\n");
  }
  return text;
}

}  // namespace

void execOp(const ExecOptions& options, const Device& device) {
  opnumOpInfo op{};
  check(opnumFindOpByName(options.op.c_str(), &op));
  std::vector<Array> arrays;
  std::vector<opnumOperand> operands;
  arrays.reserve(options.operands.size());
  for (const std::string& text : options.operands) {
    const std::optional<Array> literal =
        std::filesystem::exists(text) ? std::nullopt : parseNumbers({&text, 1}, 0);
    const Array& array = arrays.emplace_back(literal ? *literal : device.send(readNpy(text)));
    operands.push_back({array.data(), array.shapeInfo(), literal ? 1 : 0});
  }
  const std::optional<Array> params = parseNumbers(options.params, 1);
  if (!params) throw std::runtime_error("--params takes numbers");
  const bool reducesAll = options.dims.empty() && op.isReduction != 0;
  const std::vector<int32_t> dims =
      reducesAll ? std::vector<int32_t>{OPNUM_ALL_AXES} : options.dims;
  opnumRandomState state{static_cast<uint64_t>(options.seed.front()),
                         static_cast<uint64_t>(options.seed.back())};
  if (op.family == OPNUM_RANDOM) check(opnumRandomSeed(&state, options.seed.front()));
  if (op.family == OPNUM_STATELESS && options.seed.size() != 2)
    throw std::runtime_error("a stateless op needs --seed S0,S1");
  const opnumCall call{op.family,
                       op.number,
                       OPNUM_PROMOTE | (options.keepsDims ? OPNUM_KEEP_DIMS : 0),
                       static_cast<int32_t>(operands.size()),
                       operands.data(),
                       dims.data(),
                       params->data(),
                       static_cast<int32_t>(dims.size()),
                       params->layout().dtype,
                       static_cast<int32_t>(params->layout().length),
                       &state,
                       0};

  ShapeInfo natural{};
  const int32_t drawnType = arrays.empty() ? OPNUM_FLOAT32 : arrays[0].layout().dtype;
  check(options.shape.empty()
            ? opnumCallResult(&call, natural.data())
            : opnumMakeShapeInfo(drawnType, static_cast<int32_t>(options.shape.size()),
                                 options.shape.data(), nullptr, natural.data()));
  ShapeInfo info = natural;
  if (!options.dtype.empty()) {
    check(opnumMakeShapeInfo(dtypeNamed(options.dtype), static_cast<int32_t>(natural[0]),
                             &natural[1], nullptr, info.data()));
  }
  Array result(info.data(), device.context());
  check(opnumExec(device.context().get(), &call, result.data(), result.shapeInfo()));
  if (device.context())
    result = Array::copyOf(result.data(), result.shapeInfo(), result.layout().dtype,
                           device.context().get());
  if (options.output.empty()) {
    std::cout << describeType(result.layout().dtype, result.shape()) << '\n';
    printValues(std::cout, result);
  } else {
    writeNpyFiles({{options.output, result}});
  }
}

void listOps(const std::string& filter) {
  Table rows = numberedOps(filter);
  const std::string named = describeNamedOps(filter);
  if (rows.empty() && named.empty()) {
    opnumOpInfo unused{};
    opnumFindOp(filter.c_str(), 0, &unused);  // for its message, which lists the families
    throw std::runtime_error(std::string(opnumLastErrorMessage()) +
                             "; and no named op has that name or heading: see 'opnum ops named'");
  }
  if (!rows.empty()) {
    rows.insert(rows.begin(), {"family", "number", "name", "functor", "dtypes", "parameters"});
    printTable(std::cout, rows);
  }
  std::cout << (rows.empty() || named.empty() ? "" : "\n") << named;
}

void printInfo() {
  const char* instructionSet = nullptr;
  check(opnumGetInstructionSet(&instructionSet));
  Table rows = {{"version", opnumVersion()},
                {"instruction set", instructionSet},
                {"threads", std::to_string(opnumGetNumThreads())},
                {"ops", std::to_string(opnumOpCount())},
                {"named ops", std::to_string(opnumNamedOpCount())},
                {"dtypes", dtypeNames(~uint64_t{0}).substr(1)}};
  std::ranges::move(describeDevices(), std::back_inserter(rows));
  printTable(std::cout, rows);
}

}  // namespace opnum::cli
