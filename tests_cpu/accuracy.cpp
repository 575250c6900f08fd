// Measures the largest error of each float op against its reference, and fails if a bound is
// broken. An op of one operand is also measured on complex numbers, if it accepts them.
//
//   opnum_accuracy [--full] [NAME...]
//
// One-operand ops meet every float16 and bfloat16 value, and with --full every float32 value.
// Everything else is a seeded sample, 20 times as large with --full. The table is Markdown.

#include <algorithm>
#include <bit>
#include <cfloat>
#include <cstdio>
#include <set>

#include "tests_cpu/support/elementwise_cases.h"

namespace opnum::test {
namespace {

constexpr int64_t kBatch = 1 << 12;

struct Worst {
  double error = 0;
  std::array<Number, 3> inputs{};

  void meet(double other, const std::array<Number, 3>& at) {
    if (other > error) *this = {other, at};
  }
};

void execute(const opnumOpInfo& op, std::span<const TestArray> inputs, const TestArray& z,
             const std::vector<double>& parameters) {
  std::vector<opnumOperand> operands;
  for (const TestArray& input : inputs) operands.push_back({input.data(), input.shapeInfo(), 0});
  // A scalar op takes one y for each element if its sub-arrays span only an axis of size 1.
  const int32_t axis = 1;
  const opnumCall call{op.family,
                       op.number,
                       0,
                       op.operandCount,
                       operands.data(),
                       &axis,
                       parameters.data(),
                       op.family == OPNUM_SCALAR ? 1 : 0,
                       OPNUM_FLOAT64,
                       static_cast<int32_t>(parameters.size()),
                       nullptr,
                       0};
  if (opnumExec(nullptr, &call, z.data(), z.shapeInfo()) != OPNUM_OK)
    throw std::runtime_error(opnumLastErrorMessage());
}

template <class Batch>
Worst worstOver(int64_t batches, const Batch& measure) {
  Worst worst;
#pragma omp parallel for schedule(dynamic)
  for (int64_t batch = 0; batch < batches; ++batch) {
    const Worst own = measure(batch);
#pragma omp critical
    worst.meet(own.error, own.inputs);
  }
  return worst;
}

Worst measureSample(const opnumOpInfo& op, const Type& type, int64_t batches, bool isEveryHalf) {
  const std::vector<double> parameters = parametersFor(op, 1);
  const Judge judge(op, type, type, parameters);
  return worstOver(isEveryHalf ? 65536 / kBatch : batches, [&](int64_t batch) {
    std::mt19937_64 random(batch);
    std::vector<TestArray> inputs;
    std::array<std::vector<Number>, 3> values;
    values.fill(std::vector<Number>(kBatch));
    for (int operand = 0; operand < op.operandCount; ++operand) {
      for (int64_t i = 0; i < kBatch; ++i) {
        const auto bits = static_cast<uint16_t>((batch * kBatch) + i);
        values[operand][i] = isEveryHalf ? type.load(reinterpret_cast<const std::byte*>(&bits))
                                         : drawOperand(op, operand, type, random);
      }
      inputs.emplace_back(type, Shape{kBatch, 1}).set(values[operand]);
      values[operand] = inputs.back().values();
    }
    const TestArray z(type, {kBatch, 1});
    execute(op, inputs, z, parameters);
    const std::vector<Number> results = z.values();
    Worst worst;
    for (int64_t i = 0; i < kBatch; ++i) {
      worst.meet(judge.error(results[i], judge.expected(values[0][i], values[1][i], values[2][i])),
                 {values[0][i], values[1][i], values[2][i]});
    }
    return worst;
  });
}

// errorInUlps for float32, at a fraction of the cost.
double floatError(float got, const Expected<double>& want) {
  if (std::isnan(got) || std::isnan(want.value))
    return std::isnan(got) && std::isnan(want.value) ? 0 : HUGE_VAL;
  const double size = std::clamp<double>(
      std::max(std::abs(want.value), static_cast<double>(want.floor)), FLT_MIN, FLT_MAX);
  const double binade = std::bit_cast<double>(std::bit_cast<uint64_t>(size) >> 52 << 52);
  return std::abs(std::clamp<double>(got, -0x1p128, 0x1p128) -
                  std::clamp(want.value, -0x1p128, 0x1p128)) *
         0x1p23 / binade;
}

// Every `stride`th float32, against a reference in double.
Worst sweepFloats(const opnumOpInfo& op, int64_t stride) {
  constexpr int64_t kLength = 1 << 14;
  const Type& type = typeOf(OPNUM_FLOAT32);
  const std::vector<double> parameters = parametersFor(op, 1);
  const auto reference = floatReference<double>(op).function;
  return worstOver((int64_t{1} << 32) / stride / kLength, [&](int64_t batch) {
    const TestArray x(type, {kLength});
    const TestArray z(type, {kLength});
    auto* inputs = reinterpret_cast<float*>(x.data());
    for (int64_t i = 0; i < kLength; ++i)
      inputs[i] = std::bit_cast<float>(static_cast<uint32_t>(((batch * kLength) + i) * stride));
    execute(op, {&x, 1}, z, parameters);
    Operands<double> operands{.type = &type};
    for (size_t i = 0; i < parameters.size(); ++i)
      operands.p[i] = static_cast<float>(parameters[i]);
    Worst worst;
    for (int64_t i = 0; i < kLength; ++i) {
      operands.x = inputs[i];
      const double error =
          floatError(reinterpret_cast<const float*>(z.data())[i], reference(operands));
      if (error > worst.error) worst.meet(error, {inputs[i]});
    }
    return worst;
  });
}

// False if a bound is broken.
bool report(const opnumOpInfo& op, bool isFull) {
  bool holds = true;
  std::printf("| %s | %.2g |", op.name, floatReference<Real>(op).bound);
  for (const int32_t code : {OPNUM_FLOAT32, OPNUM_FLOAT64, OPNUM_FLOAT16, OPNUM_BFLOAT16,
                             OPNUM_COMPLEX64, OPNUM_COMPLEX128}) {
    const Type& type = typeOf(code);
    if (type.kind == 'c' && (op.operandCount > 1 || ((op.dtypes >> code) & 1) == 0)) {
      std::printf(" |");
      continue;
    }
    Worst worst =
        measureSample(op, type, isFull ? 500 : 25, op.operandCount == 1 && type.bytes == 2);
    if (op.operandCount == 1 && code == OPNUM_FLOAT32) {
      const Worst swept = sweepFloats(op, isFull ? 1 : 4099);
      worst.meet(swept.error, swept.inputs);
    }
    std::printf(" %.2f |", worst.error);
    if (worst.error > Judge(op, type, type, {}).bound()) {
      holds = false;
      std::printf(" FAILS at %s, %s, %s |", toString(worst.inputs[0]).c_str(),
                  toString(worst.inputs[1]).c_str(), toString(worst.inputs[2]).c_str());
    }
  }
  std::printf("\n");
  return std::fflush(stdout) == 0 && holds;
}

int run(std::set<std::string_view> arguments) {
  const bool isFull = arguments.erase("--full") > 0;
  const char* instructionSet = nullptr;
  if (opnumGetInstructionSet(&instructionSet) != OPNUM_OK)
    throw std::runtime_error(opnumLastErrorMessage());
  opnumSetNumThreads(1);
  std::printf(
      "Largest errors in ULP, on %s\n\n| op | bound | float32 | float64 | float16 | bfloat16 "
      "| complex64 | complex128 |\n|---|---|---|---|---|---|---|---|\n",
      instructionSet);
  std::set<std::string_view> seen;
  int failures = 0;
  for (const opnumOpInfo& op : elementwiseOps()) {
    // Ops that are exact or round once are left to the case list.
    const bool isWanted =
        arguments.empty() ? floatReference<Real>(op).bound >= 1 : arguments.contains(op.name);
    if (isWanted && floatReference<Real>(op).function != nullptr && seen.insert(op.name).second) {
      failures += report(op, isFull) ? 0 : 1;
    }
  }
  std::printf("\n%d passed, %d failed\n", static_cast<int>(seen.size()) - failures, failures);
  return failures == 0 && !seen.empty() ? 0 : 1;
}

}  // namespace
}  // namespace opnum::test

int main(int argc, char** argv) {
  try {
    return opnum::test::run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::printf("%s\n", error.what());
    return 1;
  }
}
