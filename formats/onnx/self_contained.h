#pragma once

#include "formats/file_image.h"
#include "formats/onnx/fields.h"

namespace opnum::onnx {

// The content of one field, at any depth, which is to be `prefix` and then the array.
struct FieldEdit {
  std::string_view content;
  std::string prefix;
  Tensor array;
};

// The model with those edits, and with the lengths of the messages around them to match. That
// leaves out the arrays that the graph holds, and takes in those of other files.
FileImage editedImage(const Backend& host, std::string_view file, int64_t irVersion,
                      std::vector<FieldEdit> edits, Budget& budget);

}  // namespace opnum::onnx
