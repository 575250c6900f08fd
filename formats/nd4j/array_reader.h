// The arrays that a file stores.
#pragma once

#include "formats/file_image.h"
#include "formats/nd4j/flat_fields.h"
#include "graph/ir/graph.h"

namespace opnum {

// Nothing if it is none of ours.
std::optional<DType> storedDTypeOf(int64_t code);

class ArrayReader {
 public:
  ArrayReader(const Backend& backend, FlatFields& fields, int32_t formatVersion)
      : backend_(backend), fields_(fields), formatVersion_(formatVersion) {}

  // Sets its value, and whether that is strings, which are added to the table.
  void readValue(Variable& variable, const flat::Array& stored, StringTable& table);

  // Absent if its dtype is not ours. A large one has no elements until finish().
  Tensor numbers(const flat::Array& stored, std::optional<DType> declared);

  // If the file's bytes are disposable, each array's pages are given back once it is copied.
  FileImage finish(bool isDisposable);

 private:
  struct Header {
    Shape shape;
    bool isEmpty;
    bool isFortran;

    [[nodiscard]] Layout layout(DType dtype) const;
  };

  Header headerOf(const flat::Array& stored);
  Tensor strings(const flat::Array& stored, const Header& header, StringTable& table);

  // They may be followed by other bytes.
  [[nodiscard]] std::span<const std::byte> elementsOf(const flat::Array& stored) const;

  const Backend& backend_;
  FlatFields& fields_;
  int32_t formatVersion_;
  std::vector<FileImage::Gap> gaps_;
};

}  // namespace opnum
