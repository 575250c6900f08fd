// Memory runs out at each allocation of a graph's load and run in turn.

#include <thread>

#include "tests_cpu/call_counts.h"
#include "tests_cpu/support/saved_graphs.h"

#ifdef OPNUM_COUNTS_CALLS
namespace opnum::test {
namespace {

struct Fixture {
  const char* name;
  const char* output;
};

class AllocationFailure : public testing::TestWithParam<Fixture> {
 protected:
  // Whether the load and the run got as far as allocation `first`.
  [[nodiscard]] bool attempt(int64_t first, int64_t end) const {
    const char* name = GetParam().output;
    opnumGraph* loaded = nullptr;
    opnumGraphResult* computed = nullptr;
    failAllocations(first, end);
    opnumStatus status = opnumGraphLoad(content_.data(), std::ssize(content_), &loaded);
    if (status == OPNUM_OK) {
      status = opnumGraphRun(nullptr, loaded, &input_, 1, &name, 1, &computed);
    }
    const bool hasFailed = stopFailingAllocations() > 0;
    const Graph graph(loaded, opnumGraphDestroy);
    Result result(computed, opnumGraphResultDestroy);
    EXPECT_EQ(status, result ? OPNUM_OK : OPNUM_OUT_OF_MEMORY) << opnumLastErrorMessage();
    // The failure must leave nothing behind that spoils the next run.
    if (graph && !result) result = run(graph, {&input_, 1}, name);
    if (graph) expectClose(result, want_, 1e-4, 1e-5);
    return hasFailed;
  }

  // A new thread has no scratch memory yet, and gives it back when it ends.
  [[nodiscard]] bool attemptOnNewThread(int64_t first, int64_t end) const {
    bool hasFailed = false;
    std::thread([&] { hasFailed = attempt(first, end); }).join();
    opnumFreeCachedMemory();
    return hasFailed;
  }

  fs::path folder_ =
      fs::path(OPNUM_SOURCE_DIR "/bindings/python/tests/data/samediff") / GetParam().name;
  std::string content_ = contentOf(folder_ / "graph.fb");
  cli::Array x_ = cli::readNpy((folder_ / "x.npy").string());
  opnumGraphInput input_{"x", x_.data(), x_.shapeInfo()};
  cli::Array want_ = cli::readNpy((folder_ / GetParam().output).string() + ".npy");
};

TEST_P(AllocationFailure, IsReportedAndLeaksNothing) {
  const char* best = nullptr;
  ASSERT_OK(opnumGetInstructionSet(&best));
  const ScopedSettings settings(best, 1);
  ASSERT_FALSE(attemptOnNewThread(0, 0));
  const int64_t unfreed = unfreedCount();
  int64_t first = 0;
  for (; attemptOnNewThread(first, first + 1) && attemptOnNewThread(first, INT64_MAX); ++first) {
    ASSERT_EQ(unfreedCount(), unfreed) << "after allocation " << first << " failed";
    ASSERT_FALSE(HasFailure()) << "after allocation " << first << " failed";
  }
  EXPECT_GT(first, 100);
}

INSTANTIATE_TEST_SUITE_P(Graphs, AllocationFailure,
                         testing::Values(Fixture{"mlp", "probabilities"}, Fixture{"cnn", "scores"},
                                         Fixture{"attention", "encoded"}, Fixture{"loop", "state"}),
                         [](const auto& each) { return each.param.name; });

}  // namespace
}  // namespace opnum::test
#endif
