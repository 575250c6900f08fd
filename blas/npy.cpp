// Entry points for .npy files.

#include "formats/npy/npy.h"

#include <vector>

#include "blas/entry.h"

using namespace opnum;

opnumStatus opnumNpyLoadFile(const char* path, opnumNewArray* result) {
  return guarded([&] {
    nonNull(result, "result");
    readNpy(kDefaultBackend, nonNull(path, "path")).handOver(*result);
  });
}

opnumStatus opnumNpySaveFiles(const char* const* paths, const opnumArray* arrays, int32_t count) {
  return guarded([&] {
    const std::span names = listOf(paths, count, "paths");
    std::vector<NpyFile> files;
    for (const opnumArray& array : listOf(arrays, count, "arrays")) {
      const ArrayView view = readArray(array.data, array.shapeInfo, "an array");
      files.push_back({nonNull(names[files.size()], "a path"), view});
    }
    writeNpyFiles(kDefaultBackend, files);
  });
}
