// opnum_latency GRAPH.fb: the spread of a batch-1 run's time with 1, 2 and 16 callers that never
// pause, and the processor time that idle workers then use.

#include <algorithm>
#include <chrono>
#include <ctime>
#include <iomanip>
#include <iostream>
#include <thread>
#include <vector>

#include "cli/array.h"

namespace {

using opnum::cli::Array;
using opnum::cli::check;
using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

// For a graph with one input, whose free sizes become 1, and its last output.
class Request {
 public:
  explicit Request(const char* path) {
    check(opnumGraphLoadFile(path, &graph_));
    for (int32_t i = 0; i < opnumGraphVariableCount(graph_); ++i) {
      opnumVariableInfo variable{};
      check(opnumGraphVariable(graph_, i, &variable));
      if (variable.isOutput != 0) output_ = variable.name;
      if (variable.kind != OPNUM_VARIABLE_INPUT || variable.rank < 0) continue;
      std::vector shape(variable.shape, variable.shape + variable.rank);
      std::ranges::replace(shape, -1, 1);
      check(opnumMakeShapeInfo(variable.dtype, variable.rank, shape.data(), nullptr, info_.data()));
      const Array like(info_.data());
      values_.assign(like.layout().endByte, 0x3E);
      input_ = {variable.name, values_.data(), info_.data()};
    }
    check(run());
  }

  ~Request() { opnumGraphDestroy(graph_); }
  Request(const Request&) = delete;
  Request& operator=(const Request&) = delete;

  [[nodiscard]] opnumStatus run() const {
    opnumGraphResult* result = nullptr;
    const opnumStatus status = opnumGraphRun(nullptr, graph_, &input_, 1, &output_, 1, &result);
    opnumGraphResultDestroy(result);
    return status;
  }

 private:
  opnumGraph* graph_ = nullptr;
  opnum::cli::ShapeInfo info_{};
  std::vector<char> values_;
  opnumGraphInput input_{};
  const char* output_ = nullptr;
};

void measure(const Request& request, size_t callers) {
  constexpr auto kSpan = 2s;
  std::vector<std::vector<double>> microseconds(callers);
  const Clock::time_point end = Clock::now() + kSpan;
  {
    std::vector<std::jthread> threads(callers);
    for (size_t i = 0; i < callers; ++i) {
      threads[i] = std::jthread([&, i] {
        for (Clock::time_point start = Clock::now(); start < end; start = Clock::now()) {
          check(request.run());
          microseconds[i].push_back((Clock::now() - start) / 1.0us);
        }
      });
    }
  }
  std::vector<double> all;
  for (const std::vector<double>& own : microseconds) all.insert(all.end(), own.begin(), own.end());
  std::ranges::sort(all);
  std::cout << "| " << callers;
  for (const size_t perMille : {500, 990, 999})
    std::cout << " | " << all[all.size() * perMille / 1000];
  std::cout << " | " << all.size() / kSpan.count() << " |\n";
}

double millisecondsUsedDuring(Clock::duration pause) {
  const std::clock_t start = std::clock();
  std::this_thread::sleep_for(pause);
  return 1000.0 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

}  // namespace

int main(int count, char** arguments) {
  try {
    if (count != 2) throw std::runtime_error("give a graph's file");
    const Request request(arguments[1]);
    std::cout << std::fixed << std::setprecision(1)
              << "| callers | p50 (us) | p99 | p99.9 | runs a second |\n";
    for (const size_t callers : {1, 2, 16}) measure(request, callers);
    check(request.run());
    std::cout << "ms of processor time in the first 100 ms of idleness: "
              << millisecondsUsedDuring(100ms)
              << ", and in the next second: " << millisecondsUsedDuring(1s) << '\n';
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
