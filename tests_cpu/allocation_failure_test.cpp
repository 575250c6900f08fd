// Memory runs out at each allocation of a job in turn: graphs, files and factorisations.

#include <functional>
#include <thread>

#include "tests_cpu/call_counts.h"
#include "tests_cpu/support/saved_graphs.h"
#include "tests_cpu/support/test_array.h"

#ifdef OPNUM_COUNTS_CALLS
#include <unistd.h>

namespace opnum::test {
namespace {

// Allocations [first, end) fail while the work runs.
class Shortage {
 public:
  Shortage(int64_t first, int64_t end) : first_(first), end_(end) {}

  bool succeeds(const auto& work) {
    failAllocations(first_, end_);
    const opnumStatus status = work();
    wasMet_ = stopFailingAllocations() > 0;
    EXPECT_TRUE(status == OPNUM_OK || (wasMet_ && status == OPNUM_OUT_OF_MEMORY))
        << opnumLastErrorMessage();
    return status == OPNUM_OK;
  }

  [[nodiscard]] bool wasMet() const { return wasMet_; }

 private:
  int64_t first_;
  int64_t end_;
  bool wasMet_ = false;
};

// Each allocation fails alone, and then with all that follow.
void failEachAllocation(const std::function<void(Shortage&)>& job) {
  const char* best = nullptr;
  ASSERT_OK(opnumGetInstructionSet(&best));
  const ScopedSettings settings(best, 1);
  // A new thread has no scratch memory yet, and gives it back when it ends.
  const auto meets = [&](Shortage shortage) {
    std::thread([&] { job(shortage); }).join();
    opnumFreeCachedMemory();
    return shortage.wasMet();
  };
  ASSERT_FALSE(meets({0, 0}));
  const int64_t unfreed = unfreedCount();
  int64_t first = 0;
  for (; meets({first, first + 1}) && meets({first, INT64_MAX}); ++first) {
    ASSERT_EQ(unfreedCount(), unfreed) << "after allocation " << first << " failed";
    ASSERT_FALSE(testing::Test::HasFailure()) << "after allocation " << first << " failed";
  }
  EXPECT_GT(first, 5);
}

struct StoredGraph {
  const char* name;
  const char* file;
  const char* output;
};

class GraphAllocationFailure : public testing::TestWithParam<StoredGraph> {};

TEST_P(GraphAllocationFailure, IsReportedAndLeaksNothing) {
  const fs::path file = fs::path(OPNUM_SOURCE_DIR "/bindings/python/tests/data") / GetParam().file;
  const char* output = GetParam().output;
  const std::string content = contentOf(file);
  const cli::Array x = cli::readNpy((file.parent_path() / "x.npy").string());
  const cli::Array want = cli::readNpy((file.parent_path() / output).string() + ".npy");
  const opnumGraphInput input{"x", x.data(), x.shapeInfo()};
  failEachAllocation([&](Shortage& shortage) {
    opnumGraph* loaded = nullptr;
    opnumGraphResult* computed = nullptr;
    const bool succeeded = shortage.succeeds([&] {
      const opnumStatus status = opnumGraphLoad(content.data(), std::ssize(content), &loaded);
      if (status != OPNUM_OK) return status;
      return opnumGraphRun(nullptr, loaded, &input, 1, &output, 1, &computed);
    });
    const Graph graph(loaded, opnumGraphDestroy);
    Result result(computed, opnumGraphResultDestroy);
    EXPECT_EQ(succeeded, result != nullptr);
    // The failure must leave nothing behind that spoils the next run.
    if (graph && !result) result = run(graph, {&input, 1}, output);
    if (graph) expectClose(result, want, 1e-4, 1e-5);
  });
}

INSTANTIATE_TEST_SUITE_P(
    Graphs, GraphAllocationFailure,
    testing::Values(StoredGraph{"mlp", "samediff/mlp/graph.fb", "probabilities"},
                    StoredGraph{"cnn", "samediff/cnn/graph.fb", "scores"},
                    StoredGraph{"attention", "samediff/attention/graph.fb", "encoded"},
                    StoredGraph{"loop", "samediff/loop/graph.fb", "state"},
                    StoredGraph{"onnx", "onnx/model.onnx", "scores"}),
    [](const auto& each) { return each.param.name; });

class FileAllocationFailure : public testing::Test {
 protected:
  FileAllocationFailure() { fs::create_directories(folder_); }
  ~FileAllocationFailure() override { fs::remove_all(folder_); }

  void check(const auto& save, const auto& load) {
    failEachAllocation([&](Shortage& shortage) {
      std::ofstream(path_) << "old";
      const bool isSaved = shortage.succeeds(save);
      EXPECT_EQ(contentOf(path_) != "old", isSaved);
      EXPECT_EQ(std::ranges::distance(fs::directory_iterator(folder_)), 1);
    });
    failEachAllocation([&](Shortage& shortage) {
      opnumNewArray loaded{};
      if (!shortage.succeeds([&] { return load(loaded); })) return;
      const cli::Array back(loaded.data, loaded.shapeInfo);
      EXPECT_TRUE(std::ranges::equal(
          std::span(reinterpret_cast<const float*>(back.data()), back.layout().length), values_));
    });
  }

  fs::path folder_ = fs::path(testing::TempDir()) / ("opnum-" + std::to_string(getpid()));
  std::string path_ = (folder_ / "arrays").string();
  std::array<float, 6> values_ = {1, 2, 3, 4, 5, 6};
  ShapeInfo shapeInfo_ = shapeInfoOf({2, 3});
  opnumArray array_{values_.data(), shapeInfo_.data()};
};

TEST_F(FileAllocationFailure, LeavesAnNpyFileWhole) {
  const char* path = path_.c_str();
  check([&] { return opnumNpySaveFiles(&path, &array_, 1); },
        [&](opnumNewArray& loaded) { return opnumNpyLoadFile(path, &loaded); });
}

TEST_F(FileAllocationFailure, LeavesAnNpzFileWhole) {
  const char* name = "x";
  const auto load = [&](opnumNewArray& loaded) {
    opnumNpz* archive = nullptr;
    opnumStatus status = opnumNpzOpenFile(path_.c_str(), 1 << 20, &archive);
    if (status == OPNUM_OK) status = opnumNpzLoad(archive, 0, &loaded);
    opnumNpzClose(archive);
    return status;
  };
  for (const int32_t compresses : {0, 1})
    check([&] { return opnumNpzSaveFile(path_.c_str(), &name, &array_, 1, compresses); }, load);
}

class AnalysisAllocationFailure : public testing::TestWithParam<std::string> {};

TEST_P(AnalysisAllocationFailure, IsReportedAndChangesNoLaterResult) {
  // Too large for the kernels of small matrices, and a prime for the Fourier transforms.
  constexpr int64_t kOrder = 67;
  std::vector<double> values(kOrder * kOrder);
  for (int64_t i = 0; i < std::ssize(values); ++i)
    values[i] = 1.0 / static_cast<double>(1 + std::abs((i / kOrder) - (i % kOrder)));
  const ShapeInfo info = shapeInfoOf({kOrder, kOrder}, OPNUM_FLOAT64);
  const opnumArray matrix{values.data(), info.data()};
  const std::array inputs = {matrix, matrix};
  const std::string name = "opnum_" + GetParam();
  const int32_t inputCount = GetParam() == "solve" || GetParam() == "lstsq" ? 2 : 1;
  opnumNamedCall call{name.c_str(), 0, inputs.data(), inputCount, {}};
  const std::array<int64_t, 3> normAxisAndLength = {0, 1, -1};
  if (name.ends_with("fft")) {
    call.arguments.integers = normAxisAndLength.data();
    call.arguments.integerCount = 3;
  }

  std::array<ShapeInfo, 4> infos{};
  int32_t count = 0;
  ASSERT_OK(opnumNamedOpResults(nullptr, &call, infos[0].data(), 4, &count));
  std::vector<Buffer> results(count, Buffer(values.size() * 2 * sizeof(double)));
  std::vector<opnumArray> outputs(count);
  for (int32_t i = 0; i < count; ++i) outputs[i] = {results[i].data(), infos[i].data()};
  const auto compute = [&] { return opnumExecNamedOp(nullptr, &call, outputs.data(), count); };
  const ScopedSettings settings(instructionSets().front(), 1);
  ASSERT_OK(compute());
  const std::vector<Buffer> unhindered = results;
  failEachAllocation([&](Shortage& shortage) {
    for (Buffer& result : results) std::ranges::fill(result, std::byte{});
    ASSERT_TRUE(shortage.succeeds(compute) || compute() == OPNUM_OK);
    EXPECT_TRUE(results == unhindered);
  });
}

INSTANTIATE_TEST_SUITE_P(Ops, AnalysisAllocationFailure,
                         testing::Values("solve", "inv", "cholesky", "lu", "slogdet", "qr", "eigh",
                                         "eig", "svd", "pinv", "lstsq", "fft", "rfft"),
                         [](const auto& each) { return each.param; });

}  // namespace
}  // namespace opnum::test
#endif
