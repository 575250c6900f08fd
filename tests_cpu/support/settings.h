#pragma once

#include <gtest/gtest.h>

#include "opnum/NativeOps.h"

#define ASSERT_OK(status) ASSERT_EQ(status, OPNUM_OK) << opnumLastErrorMessage()

// The two arguments that stand for a TestArray in a call.
#define ARRAY(array) (array).data(), (array).shapeInfo()

namespace opnum::test {

using ShapeInfo = std::array<int64_t, OPNUM_MAX_SHAPE_INFO_LENGTH>;

inline ShapeInfo shapeInfoOf(const std::vector<int64_t>& shape, int32_t dtype = OPNUM_FLOAT32) {
  ShapeInfo info{};
  EXPECT_EQ(opnumMakeShapeInfo(dtype, static_cast<int32_t>(shape.size()), shape.data(), nullptr,
                               info.data()),
            OPNUM_OK);
  return info;
}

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
