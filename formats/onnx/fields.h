// The fields of protobuf messages, read within a budget.
#pragma once

#include <algorithm>
#include <protozero/pbf_reader.hpp>
#include <string_view>
#include <utility>

#include "formats/graph_file.h"

namespace opnum::onnx {

// Functions can call functions, so a small file could otherwise ask for any amount of memory and
// time.
class Budget {
 public:
  explicit Budget(size_t fileBytes)
      : bytesLeft_(std::min((size_t{64} << 20) + (128 * fileBytes), size_t{2} << 30)) {}

  void spend(size_t bytes) {
    if (bytes > bytesLeft_)
      refuseFile("with its functions written out, the graph is too large for a file of its size");
    bytesLeft_ -= bytes;
  }

 private:
  size_t bytesLeft_;
};

// Goes through a message. Each field is read at most once, and one of the wrong type is refused.
class Fields {
 public:
  Fields(std::string_view message, Budget& budget)
      : reader_(message.data(), message.size()), budget_(budget) {}

  // The next field's number, or 0 at the end.
  uint32_t next() {
    constexpr size_t kBytesOfAField = 32;
    if (isUnread_) reader_.skip();
    budget_.spend(kBytesOfAField);
    start_ = position();
    isUnread_ = reader_.next();
    return isUnread_ ? number() : 0;
  }

  [[nodiscard]] uint32_t number() const { return reader_.tag(); }
  [[nodiscard]] bool hasLength() const { return reader_.wire_type() == Wire::length_delimited; }

  std::string_view bytes() {
    const protozero::data_view view = as(Wire::length_delimited).get_view();
    return {view.data(), view.size()};
  }

  // It is charged for, since names are hashed and copied.
  std::string_view name() {
    const std::string_view text = bytes();
    budget_.spend(text.size());
    if (text.find('\0') != std::string_view::npos) refuseFile("a name holds a null character");
    return text;
  }

  int64_t integer() { return as(Wire::varint).get_int64(); }

  // A repeated field comes packed, or as one element at a time.
  template <class Visit>
  void forEachInteger(const Visit& visit) {
    if (!hasLength()) return visit(integer());
    for (const int64_t value : as(Wire::length_delimited).get_packed_int64()) visit(value);
  }

  // The same for floats of that size, as their bytes.
  std::string_view floatBytes(size_t size) {
    if (hasLength()) {
      const std::string_view packed = bytes();
      if (packed.size() % size != 0) refuseFile(kIsDamaged);
      return packed;
    }
    as(size == 4 ? Wire::fixed32 : Wire::fixed64).skip();
    return {position() - size, size};
  }

  // With its number and its length.
  std::string_view whole() {
    if (std::exchange(isUnread_, false)) reader_.skip();
    return {start_, position()};
  }

 private:
  using Wire = protozero::pbf_wire_type;

  [[nodiscard]] const char* position() const { return reader_.data().data(); }

  protozero::pbf_reader& as(Wire type) {
    if (reader_.wire_type() != type) refuseFile(kIsDamaged);
    isUnread_ = false;
    return reader_;
  }

  protozero::pbf_reader reader_;
  Budget& budget_;
  const char* start_ = nullptr;
  bool isUnread_ = false;
};

}  // namespace opnum::onnx
