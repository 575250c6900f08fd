// Verifies that a file's bytes are a FlatGraph.

#include "formats/nd4j/reader.h"

#include <algorithm>

#include "formats/nd4j/file_codes.h"
#include "formats/nd4j/graph_reader.h"
#include "platform/resources.h"

namespace opnum {
namespace {

constexpr size_t kLargestFlatBuffer = FLATBUFFERS_MAX_BUFFER_SIZE - 1;

int32_t formatVersionOf(std::span<const std::byte> file) {
  if (file.size() < 8) refuseFile("it has only ", file.size(), " bytes");
  const std::string_view identifier(reinterpret_cast<const char*>(file.data()) + 4, 4);
  if (!identifier.starts_with(kFormatPrefix)) return 0;
  const int32_t version = identifier[3] - '0';
  if (version < 1 || version > kLatestFormatVersion) {
    refuseFile("its format, '", identifier,
               "', is not one of this version of opnum, which reads up to ", kFormatPrefix,
               kLatestFormatVersion);
  }
  return version;
}

// An archive lists the names of its entries as plain text.
void refuseArchive(std::string_view file) {
  if (!file.starts_with("PK\3\4")) return;
  const auto lists = [&](std::string_view name) {
    return file.rfind(name) != std::string_view::npos;
  };
  if (lists("coefficients.bin") && lists("configuration.json")) {
    refuseFile(
        "it is a Deeplearning4j model, which holds layers and not a graph; restore it with "
        "ModelSerializer, and run it with the opnum-nd4j jar");
  }
  refuseFile(
      "it is a zip archive, and a graph is one plain file, as Graph.save and SameDiff write");
}

GraphFile readAligned(const Backend& backend, std::span<const std::byte> file, bool isDisposable) {
  return withSubject([] { return "not a valid FlatGraph"; },
                     [&] {
                       const auto* bytes = reinterpret_cast<const uint8_t*>(file.data());
                       const int32_t formatVersion = formatVersionOf(file);
                       refuseArchive({reinterpret_cast<const char*>(bytes), file.size()});
                       const size_t size = std::min(file.size(), kLargestFlatBuffer);
                       // A table takes at least 4 bytes, unless it is visited more than once.
                       flatbuffers::Verifier verifier(
                           bytes, size, 8, static_cast<flatbuffers::uoffset_t>(size / 4));
                       if (!flat::VerifyGraphBuffer(verifier)) refuseFile(kIsDamaged);
                       FlatFields fields(file, verifier);
                       return readTables(backend, fields, formatVersion, isDisposable);
                     });
}

}  // namespace

void checkFileSize(std::span<const std::byte> start, size_t size) {
  if (size <= kLargestFlatBuffer) return;
  if (formatVersionOf(start) < kLargeFileVersion)
    refuseFile("it has ", size,
               " bytes or more, which passes its format's file size limit of 2 GB");
  if (size > static_cast<size_t>(usableMemoryBytes()))
    fail(OPNUM_OUT_OF_MEMORY, "it has ", size, " bytes or more, which the memory cannot hold");
}

GraphFile readFlatGraph(const Backend& backend, std::span<const std::byte> file,
                        bool isDisposable) {
  return reinterpret_cast<uintptr_t>(file.data()) % 8 == 0
             ? readAligned(backend, file, isDisposable)
             : readAligned(backend, std::vector(file.begin(), file.end()), true);
}

}  // namespace opnum
