// Loading and running graphs, and the cases that ND4J saved.
#pragma once

#include <cstdlib>
#include <deque>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <set>

#include "cli/npy.h"
#include "tests_cpu/support/settings.h"

namespace opnum::test {

namespace fs = std::filesystem;
using Graph = std::unique_ptr<opnumGraph, decltype(&opnumGraphDestroy)>;
using Result = std::unique_ptr<opnumGraphResult, decltype(&opnumGraphResultDestroy)>;

inline std::string contentOf(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

inline Graph load(std::string_view bytes) {
  opnumGraph* graph = nullptr;
  opnumGraphLoad(bytes.data(), std::ssize(bytes), &graph);
  return {graph, opnumGraphDestroy};
}

inline Result run(const Graph& graph, std::span<const opnumGraphInput> inputs, const char* output,
                  int32_t skippedPasses = 0, opnumContext* context = nullptr) {
  opnumRunOptions options{};
  options.size = sizeof(options);
  options.skippedPasses = skippedPasses;
  options.maxBytes = 64 << 20;
  options.maxIterations = 100;
  const opnumGraphOutput target{output, nullptr, nullptr};
  opnumGraphResult* result = nullptr;
  opnumGraphRunWith(context, graph.get(), inputs.data(), static_cast<int32_t>(inputs.size()),
                    &target, 1, &options, &result);
  return {result, opnumGraphResultDestroy};
}

inline void expectClose(const Result& result, const cli::Array& want, double rtol, double atol,
                        opnumContext* context = nullptr) {
  void* data = nullptr;
  const int64_t* shapeInfo = nullptr;
  opnumLayout layout{};
  ASSERT_OK(opnumGraphResultGet(result.get(), 0, &data, &shapeInfo));
  ASSERT_OK(opnumDescribeShapeInfo(shapeInfo, &layout));
  ASSERT_EQ(layout.dtype, want.layout().dtype);
  const cli::Array got = cli::Array::copyOf(data, shapeInfo, OPNUM_FLOAT64, context);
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
      const cli::Array& array =
          arrays.emplace_back(cli::readNpy((folder / file.get<std::string>()).string()));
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
    const char* given = std::getenv("OPNUM_SAVED_GRAPHS");
    const fs::path root = given != nullptr ? given : OPNUM_SOURCE_DIR "/../shared/graphs";
    if (!fs::exists(root)) GTEST_SKIP() << "the graphs that ND4J saved are not at " << root;
    for (const fs::path& folder : std::set<fs::path>(fs::directory_iterator(root), {})) {
      if (fs::exists(folder / "case.json")) cases_.emplace_back(folder);
    }
    ASSERT_FALSE(cases_.empty());
  }

  std::deque<SavedCase> cases_;
};

}  // namespace opnum::test
