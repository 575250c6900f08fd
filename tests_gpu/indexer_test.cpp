// Sizes that no test could allocate.

#include "gpu/drivers/indexer.h"

#include <gtest/gtest.h>

#include <random>

namespace opnum::gpu {
namespace {

TEST(Divisor, AgreesWithDivision) {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 20000; ++trial) {
    const uint64_t power = uint64_t{1} << (random() % 62);
    const uint64_t divisor =
        std::max<uint64_t>(trial % 2 == 0 ? power + (random() % 3) - 1 : random() % power, 1);
    const uint64_t multiple = (random() >> (1 + (random() % 63))) / divisor * divisor;
    for (const uint64_t dividend : {multiple, std::max<uint64_t>(multiple, 1) - 1,
                                    uint64_t{INT32_MAX}, uint64_t{INT64_MAX}}) {
      ASSERT_EQ(Divisor(divisor).quotient(dividend), dividend / divisor)
          << dividend << " / " << divisor;
      if (std::max(dividend, divisor) > INT32_MAX) continue;
      ASSERT_EQ(Divisor(divisor).quotient(static_cast<uint32_t>(dividend)), dividend / divisor)
          << dividend << " / " << divisor;
    }
  }
}

TEST(Indexer, AddressesEitherSideOf2To31) {
  for (const int64_t rows : {int64_t{7}, int64_t{21000}, int64_t{22000}, int64_t{1} << 33}) {
    Indexer<2> indexer;
    indexer.addAxis(100003, std::array<int64_t, 2>{4, -8 * rows});
    indexer.addAxis(rows, std::array<int64_t, 2>{400016, 8});
    ASSERT_EQ(indexer.length(), 100003 * rows);
    for (const int64_t index :
         {int64_t{0}, int64_t{100002}, 100003 * rows / 2, (100003 * rows) - 1}) {
      const Offsets<2> offsets = indexer.offsetsAt(index);
      EXPECT_EQ(offsets.of[0], (index % 100003 * 4) + (index / 100003 * 400016));
      EXPECT_EQ(offsets.of[1], (index % 100003 * -8 * rows) + (index / 100003 * 8));
    }
  }
}

}  // namespace
}  // namespace opnum::gpu
