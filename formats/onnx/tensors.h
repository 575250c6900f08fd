// The tensors that a model stores.
#pragma once

#include "formats/onnx/external_files.h"
#include "formats/onnx/model_file.h"
#include "formats/onnx/self_contained.h"
#include "formats/onnx/weight_layouts.h"

namespace opnum::onnx {

struct StoredTensor {
  std::string_view name;
  int64_t typeCode = 0;
  Shape shape;
  std::optional<DType> dtype;  // absent if it is none of ours. Integers of 4 bits are widened
  Tensor value;                // absent until the end, if it is large
  std::vector<int32_t> variables;

  std::string_view message;
  std::vector<std::string_view> parts;  // of its bytes, if the model itself has them
  std::optional<ExternalBytes> external;

  [[nodiscard]] bool hasFourBits() const;
};

class TensorReader {
 public:
  TensorReader(const Backend& backend, ModelFile& model, Budget& budget)
      : backend_(backend), model_(model), files_(model.path), budget_(budget) {}

  // The same bytes give the same tensor, however often a function is called.
  StoredTensor& read(std::string_view message);

  // Gives each tensor's variables their values, and tells how the file is kept.
  std::vector<FieldEdit> finish(Graph& graph);

 private:
  void parse(StoredTensor& tensor);
  void readExternal(StoredTensor& tensor, std::span<const std::string_view> entries, int64_t bytes);
  [[nodiscard]] Tensor fromIntegers(const StoredTensor& tensor, int64_t bytes) const;
  void copyBytes(const StoredTensor& tensor, int64_t skipped, std::span<std::byte> to) const;
  void fill(std::span<const StoredTensor* const> tensors) const;
  void leaveOutOfImage(const StoredTensor& tensor, const Tensor& array);

  const Backend& backend_;
  ModelFile& model_;
  ExternalFiles files_;
  Budget& budget_;
  std::map<const char*, StoredTensor> tensors_;
  std::vector<FieldEdit> edits_;
};

}  // namespace opnum::onnx
