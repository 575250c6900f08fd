// Prints a hash of each element-wise op's results for each real dtype, to compare processors by.
// The operands are made with integer arithmetic and exact scaling, so they are the same everywhere.

#include <array>
#include <cmath>
#include <iostream>
#include <random>
#include <string_view>
#include <vector>

#include "cli/array.h"
#include "opnum/NativeOps.h"

namespace {

using opnum::cli::Array;
using opnum::cli::check;

constexpr int64_t kLength = 3001;

opnum::cli::ShapeInfo vectorOf(int32_t dtype) {
  opnum::cli::ShapeInfo info{};
  check(opnumMakeShapeInfo(dtype, 1, &kLength, nullptr, info.data()));
  return info;
}

Array operand(int32_t dtype, uint64_t seed) {
  constexpr std::array kSpecial = {0.0, -0.0, 1.0, -1.0, 0.5, HUGE_VAL, -HUGE_VAL, double{NAN}};
  std::mt19937_64 random(seed);
  std::vector<double> values(kLength);
  for (double& value : values) {
    const uint64_t kind = random() % 16;
    const uint64_t spread = kind == 1 ? 2200 : (kind == 2 ? 300 : 14);
    const auto exponent = static_cast<int>(random() % spread) - static_cast<int>(spread / 2);
    const auto digits = static_cast<double>(static_cast<int64_t>(random()) >> 11);
    value = kind == 0 ? kSpecial[random() % kSpecial.size()] : std::ldexp(digits, exponent - 52);
  }
  return Array::copyOf(values.data(), vectorOf(OPNUM_FLOAT64).data(), dtype);
}

// The payloads of NaNs may differ.
size_t hashOf(const Array& z) {
  const int64_t size = opnumDtypeSize(z.layout().dtype);
  const Array wide = z.as(OPNUM_FLOAT64);
  std::string bytes(z.data(), z.layout().endByte);
  for (int64_t i = 0; i < kLength; ++i) {
    if (std::isnan(reinterpret_cast<const double*>(wide.data())[i]))
      bytes.replace(i * size, size, size, '?');
  }
  return std::hash<std::string>()(bytes);
}

void printDigest(const opnumOpInfo& op, int32_t dtype) {
  const std::array inputs = {operand(dtype, 1), operand(dtype, 2), operand(dtype, 3)};
  std::vector<opnumOperand> operands(op.operandCount);
  for (size_t i = 0; i < operands.size(); ++i)
    operands[i] = {inputs[i].data(), inputs[i].shapeInfo(), 0};
  opnum::cli::ShapeInfo scalar{};
  check(opnumMakeShapeInfo(dtype, 0, nullptr, nullptr, scalar.data()));
  if (std::string_view(op.familyName).starts_with("scalar")) operands[1].shapeInfo = scalar.data();
  const std::array<int64_t, 4> params = {1, 9, 3, 4};
  opnumRandomState seeds{1, 2};
  const opnumCall call{
      op.family,     op.number, 0,           op.operandCount, operands.data(), nullptr,
      params.data(), 0,         OPNUM_INT64, params.size(),   &seeds,          0};
  opnum::cli::ShapeInfo info = vectorOf(dtype);
  if (op.family != OPNUM_STATELESS) check(opnumCallResult(&call, info.data()));
  const Array z(info.data());
  check(opnumExec(nullptr, &call, z.data(), z.shapeInfo()));
  std::cout << op.familyName << '.' << op.name << ' ' << opnumDtypeName(dtype) << ' ' << hashOf(z)
            << '\n';
}

void printDigests() {
  for (int32_t dtype = 0; dtype < OPNUM_COMPLEX64; ++dtype) {
    if (opnumDtypeSize(dtype) == 0) continue;
    std::cout << "cast " << opnumDtypeName(dtype) << ' ' << hashOf(operand(dtype, 1)) << '\n';
    for (int32_t index = 0; index < opnumOpCount(); ++index) {
      opnumOpInfo op{};
      check(opnumOpAt(index, &op));
      const bool isOther = op.isReduction != 0 || op.family == OPNUM_ALONG_AXIS ||
                           op.family == OPNUM_MATRIX || op.family == OPNUM_RANDOM;
      if (!isOther && (op.dtypes >> dtype & 1) != 0) printDigest(op, dtype);
    }
  }
}

}  // namespace

int main() {
  try {
    printDigests();
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
