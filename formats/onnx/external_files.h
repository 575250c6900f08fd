// The files beside a model that hold its weights.
#pragma once

#include <filesystem>
#include <map>
#include <span>
#include <string>

namespace opnum::onnx {

struct ExternalBytes {
  void copy(int64_t skipped, std::span<std::byte> to) const;

  std::filesystem::path file;
  int64_t offset;
};

class ExternalFiles {
 public:
  // Null if the model came as bytes.
  explicit ExternalFiles(const char* modelPath) : modelPath_(modelPath) {}

  // Refuses a file that lies outside the model's folder, or that does not have those bytes.
  ExternalBytes find(std::string_view location, int64_t offset, int64_t length);

 private:
  struct Found {
    std::filesystem::path path;
    int64_t size;
  };

  [[nodiscard]] Found resolve(std::string_view location) const;

  const char* modelPath_;
  std::map<std::string_view, Found> byLocation_;
  std::map<std::filesystem::path, int64_t> bytesTaken_;
};

}  // namespace opnum::onnx
