#include "formats/onnx/model_file.h"

#include <algorithm>
#include <cerrno>
#include <protozero/pbf_reader.hpp>

#include "formats/graph_file.h"

namespace opnum::onnx {
namespace {

constexpr size_t kLeastHoleBytes = 16 << 10;

}  // namespace

// Pages that are never touched cost nothing.
ModelFile::ModelFile(const File& file, size_t size, const char* itsPath)
    : path(itsPath), file_(&file), memory_(static_cast<char*>(std::calloc(size, 1)), std::free) {
  if (!memory_) fail(OPNUM_OUT_OF_MEMORY, "out of memory: cannot allocate ", size, " bytes");
  bytes = {memory_.get(), size};
  try {
    readAround(Message::kModel, bytes, 0);
  } catch (const protozero::exception&) {
    refuseFile("not a valid ONNX model: ", kIsDamaged);
  }
}

// The fields that lead to a tensor's elements.
ModelFile::Message ModelFile::contentOf(Message message, uint32_t field) {
  using enum Message;
  if (message == kModel) return field == 7 ? kGraph : kNone;
  if (message == kGraph) return field == 1 ? kNode : (field == 5 ? kTensor : kNone);
  if (message == kNode) return field == 5 ? kAttribute : kNone;
  if (message == kAttribute) return field == 5 ? kTensor : (field == 6 ? kGraph : kNone);
  return field == 4 || field == 9 ? kElements : kNone;
}

void ModelFile::readAround(Message message, std::string_view content, int depth) {
  constexpr int kDeepest = 16;
  constexpr size_t kLongestHeader = 20;
  for (protozero::pbf_reader reader(content.data(), content.size()); reader;) {
    readUpTo(reader.data().data() + std::min(reader.length(), kLongestHeader));
    reader.next();
    if (reader.wire_type() != protozero::pbf_wire_type::length_delimited) {
      reader.skip();
      continue;
    }
    const Message inner = contentOf(message, reader.tag());
    const protozero::data_view view = reader.get_view();
    if (view.size() < kLeastHoleBytes || inner == Message::kNone || depth == kDeepest) {
      readUpTo(view.data() + view.size());
    } else if (inner == Message::kElements) {
      holes_[view.data()] = view.size();
      done_ = std::max<size_t>(done_, view.data() + view.size() - bytes.data());
    } else {
      readAround(inner, {view.data(), view.size()}, depth + 1);
    }
  }
}

void ModelFile::readUpTo(const char* end) {
  constexpr size_t kReadAhead = 8 << 10;
  const size_t needed = end - bytes.data();
  if (needed <= done_) return;
  const size_t count = std::min(needed + kReadAhead, bytes.size()) - done_;
  readAt(bytes.data() + done_, std::as_writable_bytes(std::span(memory_.get() + done_, count)));
  done_ += count;
}

void ModelFile::readAt(const char* place, std::span<std::byte> to) const {
  while (!to.empty()) {
    const int64_t count = file_->readAt(place - bytes.data(), to.data(), std::ssize(to));
    if (count == -EINTR) continue;
    if (count < 0) throw systemError(static_cast<int>(-count));
    if (count == 0) refuseFile("the file was truncated while it was being read");
    place += count;
    to = to.subspan(count);
  }
}

void ModelFile::copy(std::string_view content, size_t skipped, std::span<std::byte> to) const {
  if (holes_.contains(content.data())) return readAt(content.data() + skipped, to);
  std::ranges::copy(std::as_bytes(std::span(content.substr(skipped, to.size()))), to.begin());
}

void ModelFile::fillHoles() {
  for (const auto& [start, size] : holes_)
    readAt(start, std::as_writable_bytes(std::span(memory_.get() + (start - bytes.data()), size)));
  holes_.clear();
}

}  // namespace opnum::onnx
