#include <random>

#include "tests_cpu/support/saved_graphs.h"

namespace opnum::test {
namespace {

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
        expectClose(result, cli::readNpy((saved.folder / file.get<std::string>()).string()),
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
