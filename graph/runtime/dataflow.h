// What some outputs need, in an order in which it can run, and the loop that each part is in.
#pragma once

#include "graph/ir/graph.h"

namespace opnum {

inline constexpr int kDeepestLoop = 64;

// A vertex is a node, a constant with control dependencies, or the start of a loop.
class Dataflow {
 public:
  // Frame 0 is outside all loops.
  struct Loop {
    int32_t parent = -1;
    int depth = 0;
    std::vector<int32_t> enters;
  };

  // Refuses if an input is missing, an op is unsupported, or there is a cycle outside a loop.
  Dataflow(const Graph& graph, std::span<const int32_t> fed, std::span<const int32_t> outputs);

  // -1 if the variable is fed, or is a plain constant.
  [[nodiscard]] int32_t sourceOf(int32_t variable) const;
  [[nodiscard]] bool isFed(int32_t variable) const { return isFed_[variable]; }
  [[nodiscard]] bool isBackEdge(int32_t variable) const;

  // Null unless the vertex is a node.
  [[nodiscard]] const Node* nodeAt(int32_t vertex) const {
    return vertex < nodeCount_ ? &graph_.nodes[vertex] : nullptr;
  }
  [[nodiscard]] int32_t constantAt(int32_t vertex) const { return vertex - nodeCount_; }
  [[nodiscard]] int32_t vertexCount() const { return firstLoopVertex_; }

  [[nodiscard]] std::span<const int32_t> dataInputs(int32_t vertex) const;
  [[nodiscard]] std::span<const int32_t> controlInputs(int32_t vertex) const;

  template <class Visit>
  void forEachInput(int32_t vertex, const Visit& visit) const {
    for (const int32_t input : controlInputs(vertex)) visit(input);
    for (const int32_t input : dataInputs(vertex)) visit(input);
  }

  // In which the variable has its value.
  [[nodiscard]] int32_t frameOfVariable(int32_t variable) const;

  // Whether `outer` is `inner`, or is around it.
  [[nodiscard]] bool encloses(int32_t outer, int32_t inner) const;

  std::vector<int32_t> order;    // without the starts of loops
  std::vector<int32_t> frameOf;  // each vertex: for an enter or an exit, that of its loop
  std::vector<Loop> frames;

 private:
  std::vector<int32_t> findNeeded(std::span<const int32_t> outputs);
  void assignFrame(int32_t vertex);
  [[nodiscard]] int32_t deepestInputFrame(int32_t vertex, int32_t frame) const;
  [[nodiscard]] std::string describe(int32_t vertex) const;

  const Graph& graph_;
  int32_t nodeCount_;
  int32_t firstLoopVertex_;
  std::vector<bool> isFed_;
};

}  // namespace opnum
