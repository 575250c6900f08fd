// All the kernels are in one SPIR-V module, which would take a driver minutes to compile. This cuts
// from it a module with one kernel, and only some branches of that kernel's switches.
#pragma once

#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "gpu/launch.h"

namespace opnum::opencl {

class SpirvModule {
 public:
  using Words = std::span<const uint32_t>;

  explicit SpirvModule(std::vector<uint32_t> words);

  struct Excerpt {
    std::vector<uint32_t> words;
    unsigned features;  // that it needs
  };

  // Every other branch is emptied, so the driver's compiler drops its case.
  // `guardsBarriers` works round what PoCL does to them.
  [[nodiscard]] Excerpt excerpt(std::string_view kernel, const gpu::Branches::Set& branches,
                                bool guardsBarriers) const;

 private:
  class Cutter;

  std::vector<uint32_t> words_;
  std::vector<Words> preamble_;
  std::vector<Words> decorations_;
  std::unordered_map<std::string_view, Words> entryPoints_;

  // These are by id. A definition is a type, a constant, a global variable or a whole function.
  std::unordered_map<uint32_t, Words> definitions_;
  std::unordered_map<uint32_t, int> branchNumbers_;
};

}  // namespace opnum::opencl
