#include "formats/nd4j/source_file.h"

#include <algorithm>
#include <cstring>

#include "formats/byte_order.h"
#include "formats/replacement.h"

namespace opnum {

SourceFile::SourceFile(std::span<const std::byte> file, std::vector<Gap> gaps)
    : size_(file.size()) {
  std::ranges::sort(gaps, {}, &Gap::offset);
  auto next = file.begin();
  for (Gap& gap : gaps) {
    const auto start = file.begin() + static_cast<std::ptrdiff_t>(gap.offset);
    if (start < next) continue;
    rest_.insert(rest_.end(), next, start);
    next = start + gap.array.view().endByte;
    gaps_.push_back(std::move(gap));
  }
  rest_.insert(rest_.end(), next, file.end());
}

void SourceFile::copyTo(std::byte* bytes) const {
  std::span rest = rest_;
  size_t done = 0;
  for (const Gap& gap : gaps_) {
    std::ranges::copy(rest.first(gap.offset - done), bytes + done);
    rest = rest.subspan(gap.offset - done);
    const ArrayView array = gap.array.view();
    std::memcpy(bytes + gap.offset, array.data, array.endByte);
    if (gap.isBigEndian) swapBytes(bytes + gap.offset, array.endByte, array.dtype);
    done = gap.offset + array.endByte;
  }
  std::ranges::copy(rest, bytes + done);
}

void SourceFile::save(const char* path) const {
  std::vector<std::byte> bytes(size_);
  copyTo(bytes.data());
  Replacement(path, {bytes}).commit();
}

}  // namespace opnum
