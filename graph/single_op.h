// One named op, run as a graph of one node would be.
#pragma once

#include "graph/delivery.h"
#include "ops/named/named_op.h"

namespace opnum {

class SingleOp {
 public:
  // Only the inputs that are settings need data yet.
  SingleOp(const Backend& backend, const NamedOp& op, std::vector<ArrayView> inputs,
           const Arguments& arguments);

  [[nodiscard]] std::span<const Ref> results() const { return results_; }

  // It can run once.
  void run(std::span<const ArrayView> outputs);

 private:
  void checkInput(size_t slot);
  [[nodiscard]] std::string describe() const;

  static constexpr opnumRunOptions kOptions{};

  const NamedOp& op_;
  std::vector<ArrayView> inputs_;
  RunContext context_;
  ProgramBuilder program_;
  Refs results_;
};

}  // namespace opnum
