// The fields of a verified FlatGraph's tables.
#pragma once

#include <cstring>
#include <span>
#include <string>
#include <vector>

#include "flat_graph_generated.h"
#include "formats/graph_file.h"

namespace opnum {

template <class T>
size_t countOf(const flatbuffers::Vector<T>* items) {
  return items != nullptr ? items->size() : 0;
}

// Copies strings and lists out of the file, within a budget that follows from its size.
class FlatFields {
 public:
  FlatFields(std::span<const std::byte> file, const flatbuffers::Verifier& verifier)
      : file_(file), verifier_(verifier), bytesLeft_((16 * file.size()) + (1 << 20)) {}

  [[nodiscard]] std::span<const std::byte> file() const { return file_; }

  // Many tables may point at the same bytes, so a small file could otherwise ask for any amount.
  void spend(size_t bytes) {
    if (bytes > bytesLeft_) refuseFile("its tables repeat the same data too often");
    bytesLeft_ -= bytes;
  }

  std::string text(const flatbuffers::String* string) {
    if (string == nullptr) return {};
    spend(string->size());
    return string->str();
  }

  std::string textAt(const flatbuffers::Vector<uint32_t>& offsets, size_t index) {
    spend(sizeof(uint32_t));
    const uint8_t* entry = offsets.Data() + (index * sizeof(uint32_t));
    const auto left = reinterpret_cast<const uint8_t*>(file_.data() + file_.size()) - entry;
    const uint32_t offset = offsets.Get(index);
    const auto* string =
        reinterpret_cast<const flatbuffers::String*>(entry + (offset < left ? offset : 0));
    if (offset >= left || !verifier_.VerifyString(string)) refuseFile(kIsDamaged);
    return text(string);
  }

  // The verifier does not promise that 8-byte elements are aligned.
  template <class To, class From>
  std::vector<To> list(const flatbuffers::Vector<From>* items) {
    spend(countOf(items) * sizeof(From));
    std::vector<To> result;
    result.reserve(countOf(items));
    for (size_t i = 0; i < countOf(items); ++i) {
      From item;
      std::memcpy(&item, items->Data() + (i * sizeof(From)), sizeof(From));
      result.push_back(static_cast<To>(item));
    }
    return result;
  }

 private:
  std::span<const std::byte> file_;
  const flatbuffers::Verifier& verifier_;
  size_t bytesLeft_;
};

}  // namespace opnum
