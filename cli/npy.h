#pragma once

#include <string>
#include <vector>

#include "cli/array.h"

namespace opnum::cli {

Array readNpy(const std::string& path);

struct NpyFile {
  std::string path;
  Array array;
};

// A failure replaces nothing.
void writeNpyFiles(const std::vector<NpyFile>& files);

}  // namespace opnum::cli
