#include "cli/npy.h"

namespace opnum::cli {

Array readNpy(const std::string& path) {
  opnumNewArray array{};
  check(opnumNpyLoadFile(path.c_str(), &array));
  return {array.data, array.shapeInfo};
}

void writeNpyFiles(const std::vector<NpyFile>& files) {
  std::vector<const char*> paths;
  std::vector<opnumArray> arrays;
  for (const auto& [path, array] : files) {
    paths.push_back(path.c_str());
    arrays.push_back({array.data(), array.shapeInfo()});
  }
  check(opnumNpySaveFiles(paths.data(), arrays.data(), static_cast<int32_t>(files.size())));
}

}  // namespace opnum::cli
