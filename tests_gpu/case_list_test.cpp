// The case lists of tests_cpu. Each result must meet its reference, and have the CPU's bits.

#include "tests_cpu/support/reduction_cases.h"
#include "tests_gpu/gpu.h"

namespace opnum::test {
namespace {

template <class Case>
void expectRightAndSameAsCpu(const std::vector<Case>& cases) {
  ASSERT_FALSE(cases.empty());
  for (const Case& test : cases) {
    Gpu gpu;
    Device cpu;
    const Outcome outcome = runCase(gpu, test);
    ASSERT_EQ(outcome.failure, "");
    ASSERT_TRUE(areIdentical(outcome.results, runCase(cpu, test).results))
        << test.type->name << ", variant " << test.variant;
  }
}

using Elementwise = testing::TestWithParam<opnumOpInfo>;
using Reduction = testing::TestWithParam<opnumOpInfo>;

TEST_P(Elementwise, MatchesReferenceAndCpu) { expectRightAndSameAsCpu(casesOf(GetParam())); }
TEST_P(Reduction, MatchesReferenceAndCpu) { expectRightAndSameAsCpu(reductionCasesOf(GetParam())); }

INSTANTIATE_TEST_SUITE_P(Every, Elementwise, testing::ValuesIn(elementwiseOps()), testNameOf);
INSTANTIATE_TEST_SUITE_P(Every, Reduction, testing::ValuesIn(reductionOps()), testNameOf);

}  // namespace
}  // namespace opnum::test
