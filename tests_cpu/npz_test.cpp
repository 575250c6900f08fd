// .npz files from C, on each platform. The Python tests compare them with NumPy's.

#include <random>

#include "tests_cpu/support/saved_graphs.h"

namespace opnum::test {
namespace {

// NumPy's arange(6.0).reshape(2, 3), named x.
cli::Array expectSixNumbersIn(const char* path) {
  opnumNpz* archive = nullptr;
  opnumNewArray loaded{};
  cli::check(opnumNpzOpenFile(path, 0, &archive));
  EXPECT_STREQ(opnumNpzName(archive, 0), "x");
  const opnumStatus status = opnumNpzLoad(archive, 0, &loaded);
  opnumNpzClose(archive);
  cli::check(status);
  cli::Array x(loaded.data, loaded.shapeInfo);
  const auto* values = reinterpret_cast<const double*>(x.data());
  EXPECT_EQ(std::vector(values, values + x.layout().length),
            (std::vector<double>{0, 1, 2, 3, 4, 5}));
  return x;
}

TEST(Npz, LoadsNumPysAndItsOwn) {
  const cli::Array x = expectSixNumbersIn(OPNUM_SOURCE_DIR "/tests_cpu/fuzz/seed.npz");
  const opnumArray array{x.data(), x.shapeInfo()};
  const char* name = "x";
  const std::string path = testing::TempDir() + std::to_string(std::random_device()()) + ".npz";
  for (const int32_t compresses : {0, 1}) {
    ASSERT_OK(opnumNpzSaveFile(path.c_str(), &name, &array, 1, compresses));
    expectSixNumbersIn(path.c_str());
  }
  EXPECT_TRUE(fs::remove(path));
}

}  // namespace
}  // namespace opnum::test
