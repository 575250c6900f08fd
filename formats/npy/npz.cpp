#include "formats/npy/npz.h"

#include <minizip/unzip.h>
#include <minizip/zip.h>

#include <algorithm>
#include <set>
#include <utility>

#include "platform/resources.h"

namespace opnum {
namespace {

constexpr std::string_view kSuffix = ".npy";
constexpr size_t kLongestName = 0xFFFF;
constexpr size_t kMostBytesAtOnce = 1 << 30;

// -1 once the stream has failed.
template <class Work>
int64_t attempt(void* handle, const Work& work) {
  auto& stream = *static_cast<ZipStream*>(handle);
  try {
    if (!stream.failure) return work(stream.bytes);
  } catch (...) {
    stream.failure = std::current_exception();
  }
  return -1;
}

zlib_filefunc64_def callbacksFor(ZipStream& stream) {
  return {[](void* own, const void* /*name*/, int /*mode*/) { return own; },
          [](void* own, void* /*file*/, void* to, uLong size) -> uLong {
            return std::max<int64_t>(
                attempt(own,
                        [&](const ByteStream& bytes) {
                          return bytes.read({static_cast<std::byte*>(to), size});
                        }),
                0);
          },
          [](void* own, void* /*file*/, const void* from, uLong size) -> uLong {
            const auto write = [&](const ByteStream& bytes) {
              bytes.write({static_cast<const std::byte*>(from), size});
              return 0;
            };
            return attempt(own, write) == 0 ? size : 0;
          },
          [](void* own, void* /*file*/) -> ZPOS64_T {
            return attempt(own, [](const ByteStream& bytes) { return bytes.seek(0, SEEK_CUR); });
          },
          [](void* own, void* /*file*/, ZPOS64_T offset, int origin) -> long {
            static_assert(ZLIB_FILEFUNC_SEEK_CUR == SEEK_CUR && ZLIB_FILEFUNC_SEEK_END == SEEK_END);
            // An offset beyond the end is the archive's fault, and not the stream's.
            if (offset > static_cast<ZPOS64_T>(static_cast<ZipStream*>(own)->bytes.mostBytes))
              return -1;
            return attempt(own,
                           [&](const ByteStream& bytes) {
                             return bytes.seek(static_cast<int64_t>(offset), origin);
                           }) < 0
                       ? -1
                       : 0;
          },
          [](void* /*own*/, void* /*file*/) { return 0; },
          [](void* own, void* /*file*/) { return static_cast<ZipStream*>(own)->failure ? 1 : 0; },
          &stream};
}

}  // namespace

void ZipStream::rethrow() {
  if (failure) std::rethrow_exception(std::exchange(failure, nullptr));
}

NpzReader::NpzReader(ByteStream stream, int64_t maxBytes)
    : stream_{std::move(stream)},
      maxBytes_(maxBytes > 0 ? maxBytes : std::min(usableMemoryBytes(), addressSpaceLimit())),
      zip_(nullptr, unzClose) {
  if (maxBytes < 0) fail(OPNUM_INVALID_ARGUMENT, "the memory limit is negative: ", maxBytes);
  const int64_t fileBytes = stream_.bytes.mostBytes = stream_.bytes.seek(0, SEEK_END);
  // minizip cannot open an archive of nothing, which is only the record that ends one.
  std::array<char, 22> record{};
  if (fileBytes == std::ssize(record) && stream_.bytes.seek(0, SEEK_SET) == 0 &&
      stream_.bytes.read(std::as_writable_bytes(std::span(record))) == fileBytes &&
      record == std::array<char, 22>{'P', 'K', 5, 6})
    return;
  zlib_filefunc64_def callbacks = callbacksFor(stream_);
  zip_.reset(unzOpen2_64("", &callbacks));
  stream_.rethrow();
  if (!zip_) fail(OPNUM_INVALID_FILE, "it is not a zip archive (.npz), or is cut short");
  listEntries(fileBytes);
}

void NpzReader::check(int status) {
  stream_.rethrow();
  if (status == UNZ_CRCERROR) fail(OPNUM_INVALID_FILE, "it is damaged: its checksum is wrong");
  if (status == UNZ_INTERNALERROR || status == Z_MEM_ERROR) throw std::bad_alloc();
  if (status < 0) fail(OPNUM_INVALID_FILE, "the zip archive is damaged");
}

void NpzReader::listEntries(int64_t fileBytes) {
  // Deflate shrinks nothing by more.
  constexpr uint64_t kBestRatio = 1032;
  unz_global_info64 whole{};
  check(unzGetGlobalInfo64(zip_.get(), &whole));
  // minizip takes the end of a file that is cut short for zeros.
  if (whole.number_entry == 0) check(UNZ_BADZIPFILE);
  std::string name(kLongestName, 0);
  double expanded = 0;
  for (uint64_t i = 0; i < whole.number_entry; ++i) {
    unz_file_info64 facts{};
    unz64_file_pos place{};
    check(i == 0 ? unzGoToFirstFile(zip_.get()) : unzGoToNextFile(zip_.get()));
    check(unzGetCurrentFileInfo64(zip_.get(), &facts, name.data(), name.size(), nullptr, 0, nullptr,
                                  0));
    check(unzGetFilePos64(zip_.get(), &place));
    std::string_view own(name.data(), facts.size_filename);
    // An archiver adds folders, and macOS its notes on each file.
    if (own.ends_with('/') || own.starts_with("__MACOSX/")) continue;
    if ((facts.flag & 1) != 0) fail(OPNUM_INVALID_FILE, "it is encrypted");
    if (facts.compression_method != 0 && facts.compression_method != Z_DEFLATED)
      fail(OPNUM_INVALID_FILE, "it is compressed by method ", facts.compression_method,
           ", and not deflated");
    if (std::cmp_greater(facts.compressed_size, fileBytes) ||
        facts.uncompressed_size / kBestRatio > facts.compressed_size ||
        own.find('\0') != std::string_view::npos)
      check(UNZ_BADZIPFILE);
    if (own.ends_with(kSuffix)) own.remove_suffix(kSuffix.size());
    entries_.push_back(
        {std::string(own), facts.uncompressed_size, place.pos_in_zip_directory, place.num_of_file});
    expanded += static_cast<double>(facts.uncompressed_size);
  }
  // An archive that is large in itself may still be read one array at a time.
  if (expanded > static_cast<double>(std::max(maxBytes_, fileBytes)))
    fail(OPNUM_OUT_OF_MEMORY, "it would expand to ", expanded, " bytes, past the memory limit of ",
         maxBytes_);
}

OwnedArray NpzReader::load(const Backend& host, const Entry& entry) {
  if (std::cmp_greater(entry.bytes, maxBytes_))
    fail(OPNUM_OUT_OF_MEMORY, "it has ", entry.bytes, " bytes, past the memory limit of ",
         maxBytes_);
  const std::scoped_lock lock(mutex_);
  const unz64_file_pos place{entry.placeInList, entry.number};
  check(unzGoToFilePos64(zip_.get(), &place));
  check(unzOpenCurrentFile(zip_.get()));
  const auto read = [](void* self, void* to, int64_t bytes) -> int64_t {
    auto& reader = *static_cast<NpzReader*>(self);
    const int count =
        unzReadCurrentFile(reader.zip_.get(), to, std::min<size_t>(bytes, kMostBytesAtOnce));
    reader.check(count);
    return count;
  };
  ByteStream content(opnumStream{read, nullptr, nullptr, this});
  content.mostBytes = static_cast<int64_t>(entry.bytes);
  OwnedArray array = readNpy(host, content);
  // Only then is the checksum compared.
  if (unzeof(zip_.get()) != 1)
    fail(OPNUM_INVALID_FILE, "it is damaged: it has more bytes than its shape needs");
  check(unzCloseCurrentFile(zip_.get()));
  return array;
}

void writeNpz(const Backend& host, const ByteStream& stream, std::span<const NamedArray> arrays,
              bool compresses) {
  std::set<std::string_view> names;
  for (const NamedArray& each : arrays) {
    if (each.name.size() + kSuffix.size() > kLongestName)
      fail(OPNUM_INVALID_ARGUMENT, "a name has ", each.name.size(), " bytes, which is too long");
    if (!names.insert(each.name).second)
      fail(OPNUM_INVALID_ARGUMENT, "two arrays are named '", each.name, "'");
  }
  // This refuses a pipe before anything is written.
  stream.seek(0, SEEK_CUR);
  struct Writer {
    ZipStream stream;
    zipFile zip = nullptr;

    void check(int status) {
      stream.rethrow();
      if (status != ZIP_OK) throw std::bad_alloc();
    }
    // After a failure, closing writes nothing: the archive must not look whole.
    ~Writer() {
      stream.failure = std::make_exception_ptr(0);
      if (zip != nullptr) zipClose(zip, nullptr);
    }
  } writer{{stream}};
  zlib_filefunc64_def callbacks = callbacksFor(writer.stream);
  writer.zip = zipOpen2_64("", APPEND_STATUS_CREATE, nullptr, &callbacks);
  writer.check(writer.zip != nullptr ? ZIP_OK : ZIP_INTERNALERROR);
  const auto write = [](void* own, const void* from, int64_t bytes) -> int64_t {
    auto& to = *static_cast<Writer*>(own);
    const size_t count = std::min<size_t>(bytes, kMostBytesAtOnce);
    to.check(zipWriteInFileInZip(to.zip, from, count));
    return static_cast<int64_t>(count);
  };
  for (const auto& [name, array] : arrays) {
    constexpr uLong kNamesAreUtf8 = 1 << 11;
    constexpr uLong kMadeOnUnix = 3 << 8;
    // As in NumPy's, the date is fixed, so that equal arrays give equal files.
    zip_fileinfo facts{};
    facts.tmz_date = {0, 0, 0, 1, 0, 1980};
    facts.external_fa = uLong{0644} << 16;
    const bool isLarge = array.length >= INT32_MAX / sizeOf(array.dtype);
    writer.check(zipOpenNewFileInZip4_64(writer.zip, concat(name, kSuffix).c_str(), &facts, nullptr,
                                         0, nullptr, 0, nullptr, compresses ? Z_DEFLATED : 0,
                                         compresses ? Z_DEFAULT_COMPRESSION : 0, 0, -MAX_WBITS,
                                         DEF_MEM_LEVEL, Z_DEFAULT_STRATEGY, nullptr, 0, kMadeOnUnix,
                                         kNamesAreUtf8, isLarge ? 1 : 0));
    writeNpy(host, ByteStream(opnumStream{nullptr, write, nullptr, &writer}), array);
    writer.check(zipCloseFileInZip(writer.zip));
  }
  writer.check(zipClose(std::exchange(writer.zip, nullptr), nullptr));
}

}  // namespace opnum
