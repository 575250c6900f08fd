#include "formats/onnx/self_contained.h"

#include <iterator>
#include <protozero/varint.hpp>

namespace opnum::onnx {
namespace {

class Editor {
 public:
  // One of the three.
  struct Piece {
    std::string_view kept;
    std::string made = {};
    Tensor array = {};
  };

  Editor(std::span<const FieldEdit> edits, Budget& budget) : edits_(edits), budget_(budget) {}

  // Gives its new size. It recurses only as deep as the reader has.
  size_t addMessage(std::string_view message) {
    size_t size = 0;
    const char* done = message.data();
    for (Fields fields(message, budget_); startsWithin(message);) {
      const uint32_t number = fields.next();
      if (!fields.hasLength()) continue;
      const std::string_view content = fields.bytes();
      if (!startsWithin(content)) continue;
      const std::string_view field = fields.whole();
      size += keep({done, std::to_address(field.begin())});
      const size_t header = pieces.size();
      pieces.push_back({field.substr(0, field.size() - content.size())});
      const size_t length =
          edits_[0].content.data() == content.data() ? addEdit() : addMessage(content);
      if (length != content.size()) {
        pieces[header] = {};
        protozero::write_varint(std::back_inserter(pieces[header].made), (number << 3) | 2);
        protozero::write_varint(std::back_inserter(pieces[header].made), length);
      }
      size += pieces[header].kept.size() + pieces[header].made.size() + length;
      done = content.data() + content.size();
    }
    return size + keep({done, message.data() + message.size()});
  }

  std::vector<Piece> pieces;

 private:
  [[nodiscard]] bool startsWithin(std::string_view bytes) const {
    return !edits_.empty() && edits_[0].content.data() < bytes.data() + bytes.size();
  }

  size_t keep(std::string_view bytes) { return pieces.emplace_back(Piece{bytes}).kept.size(); }

  size_t addEdit() {
    const FieldEdit& edit = std::exchange(edits_, edits_.subspan(1))[0];
    pieces.push_back({{}, edit.prefix});
    pieces.push_back({{}, {}, edit.array});
    return edit.prefix.size() + edit.array.view().endByte;
  }

  std::span<const FieldEdit> edits_;
  Budget& budget_;
};

}  // namespace

FileImage editedImage(const Backend& host, std::string_view file, int64_t irVersion,
                      std::vector<FieldEdit> edits, Budget& budget) {
  std::ranges::sort(edits, {}, [](const FieldEdit& edit) { return edit.content.data(); });
  Editor editor(edits, budget);
  editor.addMessage(file);
  std::vector<std::byte> rest;
  std::vector<FileImage::Gap> gaps;
  size_t offset = 0;
  for (const Editor::Piece& piece : editor.pieces) {
    const auto bytes =
        std::as_bytes(std::span<const char>(piece.made.empty() ? piece.kept : piece.made));
    rest.insert(rest.end(), bytes.begin(), bytes.end());
    offset += bytes.size();
    if (!piece.array.exists()) continue;
    gaps.push_back({offset, piece.array, false, piece.array.view().isRowMajor() ? nullptr : &host});
    offset = gaps.back().end();
  }
  return {{true, static_cast<int32_t>(std::clamp<int64_t>(irVersion, 1, INT32_MAX))},
          std::move(rest),
          std::move(gaps)};
}

}  // namespace opnum::onnx
