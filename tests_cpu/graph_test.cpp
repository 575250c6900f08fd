#include <deque>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <random>
#include <set>

#include "cli/npy.h"
#include "tests_cpu/support/settings.h"

namespace opnum::test {
namespace {

namespace fs = std::filesystem;
using Graph = std::unique_ptr<opnumGraph, decltype(&opnumGraphDestroy)>;
using Result = std::unique_ptr<opnumGraphResult, decltype(&opnumGraphResultDestroy)>;

std::string contentOf(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

Graph load(std::string_view bytes) {
  opnumGraph* graph = nullptr;
  opnumGraphLoad(bytes.data(), std::ssize(bytes), &graph);
  return {graph, opnumGraphDestroy};
}

Result run(const Graph& graph, std::span<const opnumGraphInput> inputs, const char* output,
           int32_t skippedPasses = 0) {
  opnumRunOptions options{};
  options.size = sizeof(options);
  options.skippedPasses = skippedPasses;
  options.maxBytes = 64 << 20;
  options.maxIterations = 100;
  const opnumGraphOutput target{output, nullptr, nullptr};
  opnumGraphResult* result = nullptr;
  opnumGraphRunWith(nullptr, graph.get(), inputs.data(), static_cast<int32_t>(inputs.size()),
                    &target, 1, &options, &result);
  return {result, opnumGraphResultDestroy};
}

void expectClose(const Result& result, const cli::Array& want, double rtol, double atol) {
  void* data = nullptr;
  const int64_t* shapeInfo = nullptr;
  opnumLayout layout{};
  ASSERT_OK(opnumGraphResultGet(result.get(), 0, &data, &shapeInfo));
  ASSERT_OK(opnumDescribeShapeInfo(shapeInfo, &layout));
  ASSERT_EQ(layout.dtype, want.layout().dtype);
  const cli::Array got = cli::Array::copyOf(data, shapeInfo, OPNUM_FLOAT64);
  const cli::Array wide = want.as(OPNUM_FLOAT64);
  ASSERT_TRUE(std::ranges::equal(got.shape(), want.shape()));
  for (int64_t i = 0; i < layout.length; ++i) {
    const double expected = reinterpret_cast<const double*>(wide.data())[i];
    ASSERT_NEAR(reinterpret_cast<const double*>(got.data())[i], expected,
                atol + (rtol * std::abs(expected)));
  }
}

// A graph that ND4J saved, with its inputs.
struct SavedCase {
  explicit SavedCase(const fs::path& path)
      : folder(path),
        facts(nlohmann::json::parse(contentOf(path / "case.json"))),
        content(contentOf(path / "graph.fb")) {
    arrays.reserve(facts["inputs"].size());
    for (const auto& [name, file] : facts["inputs"].items()) {
      const cli::Array& array = arrays.emplace_back(cli::readNpy(folder / file.get<std::string>()));
      inputs.push_back({name.c_str(), array.data(), array.shapeInfo()});
    }
  }

  fs::path folder;
  nlohmann::json facts;
  std::string content;
  std::vector<cli::Array> arrays;
  std::vector<opnumGraphInput> inputs;
};

class SavedGraphs : public testing::Test {
 protected:
  void SetUp() override {
    const fs::path root = OPNUM_SOURCE_DIR "/../shared/graphs";
    if (!fs::exists(root)) GTEST_SKIP() << "the graphs that ND4J saved are not at " << root;
    for (const fs::path& folder : std::set<fs::path>(fs::directory_iterator(root), {})) {
      if (fs::exists(folder / "case.json")) cases_.emplace_back(folder);
    }
    ASSERT_FALSE(cases_.empty());
  }

  std::deque<SavedCase> cases_;
};

TEST_F(SavedGraphs, MatchTheirCasesWithAnyPasses) {
  for (const SavedCase& saved : cases_) {
    const Graph graph = load(saved.content);
    ASSERT_TRUE(graph) << saved.folder << opnumLastErrorMessage();
    for (const auto& [name, file] : saved.facts["outputs"].items()) {
      for (const int32_t skipped : {0, -1, ~1, ~2, ~4, ~8, ~16, ~32}) {
        SCOPED_TRACE(saved.folder.string() + " " + name + ", skipping passes " +
                     std::to_string(skipped));
        const Result result = run(graph, saved.inputs, name.c_str(), skipped);
        ASSERT_TRUE(result) << opnumLastErrorMessage();
        expectClose(result, cli::readNpy(saved.folder / file.get<std::string>()),
                    saved.facts["rtol"], saved.facts["atol"]);
      }
    }
  }
}

// How many of that many damaged copies are refused. The others run.
int countRefusals(const std::string& whole, std::span<const opnumGraphInput> inputs,
                  const char* output, int attempts) {
  std::mt19937_64 random(1);
  int refused = 0;
  for (int attempt = 0; attempt < attempts; ++attempt) {
    std::string damaged = whole;
    for (int i = 0; i <= attempt % 3; ++i)
      damaged[random() % damaged.size()] =
          static_cast<char>(random() % 2 == 0 ? random() : random() % 8);
    refused += run(load(damaged), inputs, output) ? 0 : 1;
  }
  return refused;
}

TEST_F(SavedGraphs, NeverCrashWhenDamaged) {
  for (const SavedCase& saved : cases_) {
    if (saved.content.size() > 30000) continue;
    EXPECT_GT(countRefusals(saved.content, saved.inputs,
                            saved.facts["outputs"].begin().key().c_str(), 1000),
              50)
        << saved.folder;
  }
}

TEST(DamagedGraph, IsRefusedOrRunsButNeverCrashes) {
  const std::string whole = contentOf(OPNUM_SOURCE_DIR "/examples/digits.fb");
  const cli::Array images = cli::readNpy(OPNUM_SOURCE_DIR "/examples/digits_images.npy");
  const opnumGraphInput input{"images", images.data(), images.shapeInfo()};
  ASSERT_TRUE(run(load(whole), {&input, 1}, "probabilities")) << opnumLastErrorMessage();

  for (size_t size = 0; size + 8 < whole.size(); size += 7) {
    ASSERT_FALSE(load(std::string(whole, 0, size))) << size;
    ASSERT_TRUE(std::string_view(opnumLastErrorMessage()).starts_with("not a valid FlatGraph"))
        << opnumLastErrorMessage();
  }
  EXPECT_GT(countRefusals(whole, {&input, 1}, "probabilities", 5000), 500);
}

}  // namespace
}  // namespace opnum::test
