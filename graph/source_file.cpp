#include "graph/source_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <system_error>

#include "helpers/error.h"

namespace opnum {
namespace {

// False with errno set. The data reaches the disk before the rename can.
bool writeWhole(int file, std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(file, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return false;
    bytes = bytes.subspan(std::max<ssize_t>(written, 0));
  }
  return fsync(file) == 0 || errno == EINVAL;
}

// Returns errno, or 0.
int replaceFile(const std::filesystem::path& path, std::span<const std::byte> bytes) {
  static std::atomic<uint64_t> nextNumber;
  struct stat old{};
  const bool exists = stat(path.c_str(), &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) return S_ISDIR(old.st_mode) ? EISDIR : EINVAL;
  std::filesystem::path temporary;
  int file = -1;
  do {
    temporary = path.parent_path() / concat(".opnum-", getpid(), "-", nextNumber++);
    file = open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  } while (file < 0 && errno == EEXIST);
  if (file < 0) return errno;
  if (exists) fchmod(file, old.st_mode & 0777);
  int error = writeWhole(file, bytes) ? 0 : errno;
  if (close(file) != 0 && error == 0) error = errno;
  if (error == 0 && rename(temporary.c_str(), path.c_str()) != 0) error = errno;
  if (error != 0) unlink(temporary.c_str());
  return error;
}

}  // namespace

void swapBytes(std::byte* data, int64_t bytes, int64_t wordSize) {
  const auto swapWords = [&]<class Word>(Word word, auto swap) {
    for (int64_t i = 0; i < bytes; i += sizeof(Word)) {
      std::memcpy(&word, data + i, sizeof(Word));
      word = swap(word);
      std::memcpy(data + i, &word, sizeof(Word));
    }
  };
  if (wordSize == 2) swapWords(uint16_t{}, [](uint16_t word) { return __builtin_bswap16(word); });
  if (wordSize == 4) swapWords(uint32_t{}, [](uint32_t word) { return __builtin_bswap32(word); });
  if (wordSize == 8) swapWords(uint64_t{}, [](uint64_t word) { return __builtin_bswap64(word); });
}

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
    if (gap.isBigEndian)
      swapBytes(bytes + gap.offset, array.endByte, sizeOf(partTypeOf(array.dtype)));
    done = gap.offset + array.endByte;
  }
  std::ranges::copy(rest, bytes + done);
}

void SourceFile::save(const char* path) const {
  std::vector<std::byte> bytes(size_);
  copyTo(bytes.data());
  // Through a symbolic link, to the file that it names.
  std::error_code unresolved;
  const std::filesystem::path target = std::filesystem::canonical(path, unresolved);
  if (const int error = replaceFile(unresolved ? path : target, bytes)) {
    fail(OPNUM_IO_ERROR, "cannot write '", path, "': ", std::generic_category().message(error));
  }
}

}  // namespace opnum
