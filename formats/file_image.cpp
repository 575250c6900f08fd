#include "formats/file_image.h"

#include <algorithm>

#include "formats/byte_order.h"
#include "formats/replacement.h"
#include "ops/planners/elementwise.h"

namespace opnum {
namespace {

void writeSwapped(const FileImage::Write& write, std::span<const std::byte> bytes, DType dtype) {
  constexpr size_t kChunkBytes = 1 << 20;
  std::vector<std::byte> chunk;
  for (; !bytes.empty(); bytes = bytes.subspan(chunk.size())) {
    const std::span next = bytes.first(std::min(bytes.size(), kChunkBytes));
    chunk.assign(next.begin(), next.end());
    swapBytes(chunk.data(), std::ssize(chunk), dtype);
    write(chunk);
  }
}

}  // namespace

FileImage::FileImage(Format format, std::vector<std::byte> rest, std::vector<Gap> gaps)
    : format_(format), rest_(std::move(rest)), gaps_(std::move(gaps)), size_(rest_.size()) {
  for (const Gap& gap : gaps_) size_ += gap.end() - gap.offset;
}

void FileImage::writeTo(const Write& write) const {
  if (format_.isOnnx && size_ > INT32_MAX)
    fail(OPNUM_UNSUPPORTED, "with its weights the model has ", size_,
         " bytes, and one ONNX file holds at most 2 GB");
  std::span rest = rest_;
  size_t done = 0;
  for (const Gap& gap : gaps_) {
    write(rest.first(gap.offset - done));
    rest = rest.subspan(gap.offset - done);
    const Tensor array = gap.host != nullptr
                             ? copyOf(*gap.host, gap.array.view(), gap.array.view().dtype)
                             : gap.array;
    const std::span<const std::byte> elements(array.data(), gap.end() - gap.offset);
    gap.isBigEndian ? writeSwapped(write, elements, gap.array.view().dtype) : write(elements);
    done = gap.end();
  }
  write(rest);
}

void FileImage::copyTo(std::byte* bytes) const {
  writeTo([&](std::span<const std::byte> part) { bytes = std::ranges::copy(part, bytes).out; });
}

void FileImage::save(const char* path) const {
  Replacement(path, [&](const ByteStream& stream) {
    writeTo([&](std::span<const std::byte> bytes) { stream.write(bytes); });
  }).commit();
}

}  // namespace opnum
