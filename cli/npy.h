// NumPy's .npy files. bfloat16 is '<V2', which is how NumPy saves that of ml_dtypes.
#pragma once

#include <string>
#include <vector>

#include "cli/array.h"

namespace opnum::cli {

// Versions 1 to 3, either byte order, C or Fortran order.
Array readNpy(const std::string& path);

struct NpyFile {
  std::string path;
  Array array;
};

// Writes them all under temporary names before it renames any, so a failure replaces nothing.
void writeNpyFiles(const std::vector<NpyFile>& files);

}  // namespace opnum::cli
