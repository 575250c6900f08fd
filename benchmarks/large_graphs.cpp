// How loading and planning grow with the number of nodes.

#include <benchmark/benchmark.h>

#include <array>
#include <random>
#include <vector>

#include "opnum/NativeOps.h"

namespace {

const std::array<int64_t, OPNUM_MAX_SHAPE_INFO_LENGTH> kMatrix = [] {
  std::array<int64_t, OPNUM_MAX_SHAPE_INFO_LENGTH> info{};
  opnumMakeShapeInfo(OPNUM_FLOAT32, 2, std::array<int64_t, 2>{4, 4}.data(), nullptr, info.data());
  return info;
}();
constexpr const char* kOutput = "y";

// Each node reads the one before it, and any earlier one.
std::vector<char> fileOf(int64_t nodes) {
  constexpr std::array kOps = {"add", "multiply", "subtract", "maximum", "add", "matmul"};
  std::mt19937 random(1);
  opnumBuilder* builder = nullptr;
  opnumBuilderCreate(&builder);
  std::vector<int32_t> values(1);
  opnumBuilderInput(builder, "x", kMatrix.data(), 0, values.data());
  for (int32_t count = 0; std::ssize(values) <= nodes;) {
    const std::array inputs = {values.back(), values[random() % values.size()]};
    opnumBuilderNamedOp(builder, kOps[random() % kOps.size()], inputs.data(), 2, nullptr,
                        &values.emplace_back(), &count);
  }
  opnumGraph* graph = nullptr;
  opnumBuilderFinish(builder, &kOutput, &values.back(), 1, &graph);
  std::vector<char> file(opnumGraphFileSize(graph));
  opnumGraphSave(graph, file.data(), std::ssize(file));
  opnumGraphDestroy(graph);
  opnumBuilderDestroy(builder);
  return file;
}

template <bool kPlans>
void load(benchmark::State& state) {
  const std::vector<char> file = fileOf(state.range(0));
  const opnumGraphInput input{"x", nullptr, kMatrix.data()};
  while (state.KeepRunning()) {
    opnumGraph* graph = nullptr;
    opnumPreparedRun* prepared = nullptr;
    opnumStatus status = opnumGraphLoad(file.data(), std::ssize(file), &graph);
    if (kPlans && status == OPNUM_OK)
      status = opnumGraphPrepare(nullptr, graph, &input, 1, &kOutput, 1, nullptr, &prepared);
    if (status != OPNUM_OK) state.SkipWithError(opnumLastErrorMessage());
    opnumPreparedDestroy(prepared);
    opnumGraphDestroy(graph);
  }
}

BENCHMARK(load<false>)
    ->Name("load")
    ->Arg(10000)
    ->Arg(30000)
    ->Arg(100000)
    ->Unit(benchmark::kMillisecond);
BENCHMARK(load<true>)
    ->Name("loadAndPlan")
    ->Arg(10000)
    ->Arg(30000)
    ->Arg(100000)
    ->Unit(benchmark::kMillisecond);

}  // namespace
