#pragma once

#include <gtest/gtest.h>

#include "opnum/NativeOps.h"

#define ASSERT_OK(status) ASSERT_EQ(status, OPNUM_OK) << opnumLastErrorMessage()

// The two arguments that stand for a TestArray in a call.
#define ARRAY(array) (array).data(), (array).shapeInfo()

namespace opnum::test {

// Changes the instruction set and the thread limit while it lives.
class ScopedSettings {
 public:
  explicit ScopedSettings(const char* instructionSet, int32_t threads = 0) {
    opnumGetInstructionSet(&saved_);
    EXPECT_EQ(opnumSetInstructionSet(instructionSet), OPNUM_OK);
    EXPECT_EQ(opnumSetNumThreads(threads), OPNUM_OK);
  }

  ~ScopedSettings() {
    opnumSetInstructionSet(saved_);
    opnumSetNumThreads(0);
  }

  ScopedSettings(const ScopedSettings&) = delete;
  ScopedSettings& operator=(const ScopedSettings&) = delete;

 private:
  const char* saved_ = nullptr;
};

inline std::string testNameOf(const testing::TestParamInfo<opnumOpInfo>& info) {
  return std::string(info.param.familyName) + "_" + info.param.name;
}

}  // namespace opnum::test
