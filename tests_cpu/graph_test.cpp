#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <random>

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

Result run(const Graph& graph, std::span<const opnumGraphInput> inputs, const char* output) {
  opnumGraphResult* result = nullptr;
  opnumGraphRun(nullptr, graph.get(), inputs.data(), static_cast<int32_t>(inputs.size()), &output,
                1, &result);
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

using SavedGraph = testing::TestWithParam<const char*>;

TEST_P(SavedGraph, MatchesItsCase) {
  const fs::path folder = fs::path(OPNUM_SOURCE_DIR "/../shared/graphs") / GetParam();
  if (!fs::exists(folder)) GTEST_SKIP() << "the graphs that ND4J saved are not at " << folder;
  const auto facts = nlohmann::json::parse(contentOf(folder / "case.json"));
  const Graph graph = load(contentOf(folder / "graph.fb"));
  ASSERT_TRUE(graph) << opnumLastErrorMessage();
  std::vector<cli::Array> arrays;
  std::vector<opnumGraphInput> inputs;
  arrays.reserve(facts["inputs"].size());
  for (const auto& [name, file] : facts["inputs"].items()) {
    const cli::Array& array = arrays.emplace_back(cli::readNpy(folder / file.get<std::string>()));
    inputs.push_back({name.c_str(), array.data(), array.shapeInfo()});
  }
  for (const auto& [name, file] : facts["outputs"].items()) {
    const Result result = run(graph, inputs, name.c_str());
    ASSERT_TRUE(result) << opnumLastErrorMessage();
    expectClose(result, cli::readNpy(folder / file.get<std::string>()), facts["rtol"],
                facts["atol"]);
  }
}

INSTANTIATE_TEST_SUITE_P(Nd4j, SavedGraph,
                         testing::Values("mnist_mlp_trained", "mlp_moon", "add_int64_double"));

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
  std::mt19937_64 random(1);
  int refused = 0;
  for (int attempt = 0; attempt < 5000; ++attempt) {
    std::string damaged = whole;
    for (int i = 0; i < 3; ++i)
      damaged[random() % damaged.size()] =
          static_cast<char>(random() % 2 == 0 ? random() : random() % 4);
    refused += run(load(damaged), {&input, 1}, "probabilities") ? 0 : 1;
  }
  EXPECT_GT(refused, 500);
}

}  // namespace
}  // namespace opnum::test
