#pragma once

#include <string_view>

#include "formats/graph_file.h"
#include "formats/onnx/model_file.h"

namespace opnum::onnx {

bool startsAsModel(std::string_view file);

// Without the file's path, no weights can be in other files.
GraphFile readModel(const Backend& backend, ModelFile file);

}  // namespace opnum::onnx
