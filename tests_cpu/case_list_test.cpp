// Runs the case lists on every instruction set that the machine has.

#include <fstream>
#include <sstream>

#include "tests_cpu/support/reduction_cases.h"
#include "tests_cpu/support/settings.h"

namespace opnum::test {
namespace {

template <class Case>
void expectRightAndIdenticalEverywhere(const std::vector<Case>& cases) {
  ASSERT_FALSE(cases.empty());
  Device cpu;
  for (const Case& test : cases) {
    std::vector<Number> first;
    for (const char* instructionSet : instructionSets()) {
      const ScopedSettings settings(instructionSet);
      const Outcome outcome = runCase(cpu, test);
      ASSERT_EQ(outcome.failure, "") << instructionSet;
      if (first.empty()) first = outcome.results;
      ASSERT_TRUE(areIdentical(first, outcome.results))
          << instructionSet << ", " << test.type->name;
    }
  }
}

using Elementwise = testing::TestWithParam<opnumOpInfo>;
using Reduction = testing::TestWithParam<opnumOpInfo>;

TEST_P(Elementwise, MatchesReference) { expectRightAndIdenticalEverywhere(casesOf(GetParam())); }
TEST_P(Reduction, MatchesReference) {
  expectRightAndIdenticalEverywhere(reductionCasesOf(GetParam()));
}

INSTANTIATE_TEST_SUITE_P(Every, Elementwise, testing::ValuesIn(elementwiseOps()), testNameOf);
INSTANTIATE_TEST_SUITE_P(Every, Reduction, testing::ValuesIn(reductionOps()), testNameOf);

TEST(Catalogue, HasEveryOpOfNd4jUnderItsNumber) {
  std::ifstream table(OPNUM_SOURCE_DIR "/tests_cpu/data/nd4j_ops.tsv");
  int rows = 0;
  for (std::string line; std::getline(table, line); ++rows) {
    std::string family;
    std::string functor;
    int32_t number = 0;
    std::istringstream(line) >> family >> number >> functor;
    opnumOpInfo op{};
    ASSERT_OK(opnumFindOp(family.c_str(), number, &op));
    EXPECT_EQ(op.functor, functor) << line;
  }
  EXPECT_EQ(rows, 319);
}

}  // namespace
}  // namespace opnum::test
