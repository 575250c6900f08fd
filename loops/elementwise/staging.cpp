#include "loops/elementwise/staging.h"

namespace opnum {

void Staging::read(std::byte* panel, int64_t pitch, Grid from, int64_t rows, int64_t columns,
                   std::byte* spare) const {
  const Grid target{panel, pitch, computeSize_};
  if (!cast_) {
    copy_(target, from, rows, columns);
    return;
  }
  if (from.columnStep != storedSize_) {
    const Grid gathered{spare, columns * storedSize_, storedSize_};
    copy_(gathered, from, rows, columns);
    from = gathered;
  }
  castRows(target, from, rows, columns);
}

void Staging::write(Grid to, std::byte* panel, int64_t pitch, int64_t rows, int64_t columns,
                    std::byte* spare) const {
  Grid source{panel, pitch, computeSize_};
  if (cast_) {
    const bool isContiguous = to.columnStep == storedSize_;
    const Grid converted = isContiguous ? to : Grid{spare, columns * storedSize_, storedSize_};
    castRows(converted, source, rows, columns);
    if (isContiguous) return;
    source = converted;
  }
  copy_(to, source, rows, columns);
}

void Staging::castRows(Grid to, Grid from, int64_t rows, int64_t columns) const {
  if (to.rowStep == columns * to.columnStep && from.rowStep == columns * from.columnStep) {
    cast_.run(to.data, from.data, rows * columns);
    return;
  }
  for (int64_t row = 0; row < rows; ++row) {
    cast_.run(to.data + (row * to.rowStep), from.data + (row * from.rowStep), columns);
  }
}

}  // namespace opnum
