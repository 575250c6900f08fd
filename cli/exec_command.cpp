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

int32_t dtypeNamed(const std::string& name) {
  for (int32_t code = 0; code < kDtypeCodes; ++code) {
    if (opnumDtypeName(code) != nullptr && name == opnumDtypeName(code)) return code;
  }
  throw std::runtime_error("there is no dtype '" + name + "'; the dtypes are" +
                           dtypeNames(~uint64_t{0}));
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
  const std::vector<int64_t>& seed = options.seed;
  opnumRandomState state{};
  if (op.family == OPNUM_STATELESS) {
    if (seed.size() != 2) throw std::runtime_error("a stateless op needs --seed S0,S1");
    state = {static_cast<uint64_t>(seed[0]), static_cast<uint64_t>(seed[1])};
  } else if (op.family == OPNUM_RANDOM) {
    if (seed.size() > 1) throw std::runtime_error("only a stateless op takes two seeds");
    check(opnumRandomSeed(&state, seed.empty() ? 0 : seed[0]));
  } else if (!seed.empty()) {
    throw std::runtime_error("only a random op takes --seed");
  }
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

}  // namespace opnum::cli
