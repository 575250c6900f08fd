// NumPy's .npy files.
#pragma once

#include <string>

#include "ops/backend/owned_array.h"

namespace opnum {

OwnedArray readNpy(const Backend& host, const std::string& path);

struct NpyFile {
  std::string path;
  ArrayView array;
};

// Writes them all before it replaces any.
void writeNpyFiles(const Backend& host, std::span<const NpyFile> files);

}  // namespace opnum
