#pragma once

#include <string_view>

#include "formats/graph_file.h"

namespace opnum::onnx {

bool startsAsModel(std::string_view file);

// With the file's path, its bytes are lost. Without it, no weights can be in other files.
GraphFile readModel(const Backend& backend, std::string_view file, const char* path);

}  // namespace opnum::onnx
