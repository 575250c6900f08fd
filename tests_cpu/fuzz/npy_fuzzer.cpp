// Reads any bytes as a .npy file.

#include <sys/mman.h>
#include <unistd.h>

#include <string>

#include "tests_cpu/fuzz/fuzzing.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  using namespace opnum::fuzz;
  static const int kFile = memfd_create("array", 0);
  static const std::string kPath = "/proc/self/fd/" + std::to_string(kFile);
  require(ftruncate(kFile, 0) == 0 && pwrite(kFile, bytes, size, 0) == static_cast<ssize_t>(size),
          "the input can be stored");
  opnumNewArray array{};
  if (!succeeds(opnumNpyLoadFile(kPath.c_str(), &array))) return 0;
  require(touch(array.data, array.shapeInfo).endByte < static_cast<int64_t>(size),
          "the elements come from the file");
  opnumFree(nullptr, array.data);
  return 0;
}
