// The values that flow between a graph's regions: arrays, lists and sequences.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "graph/runtime/run_context.h"
#include "ops/program/ref.h"

namespace opnum {

struct TensorList {
  struct Item {
    Tensor array;
    Limits::Charge charge;  // a list of views grows without allocating any array
  };

  int64_t size = 0;
  std::optional<Shape> itemShape = {};  // as declared. It shapes a result that has no items
  std::map<int64_t, Item> items = {};   // sparse, so a large index costs nothing
};

// It is the first `length` items, so a longer one can share them, and appending takes no copy.
struct Sequence {
  std::shared_ptr<std::vector<TensorList::Item>> items = nullptr;
  int64_t length = 0;
};

// An array, a sequence, a list, or an empty optional value. Or it is both an array and a list: the
// flow value that a change to a list gives is a scalar to graphs from TensorFlow, and the list
// itself to SameDiff's.
struct Token {
  Tensor array;
  std::shared_ptr<TensorList> list = nullptr;
  Sequence sequence = {};

  // These refuse a token that has none.
  [[nodiscard]] const Tensor& asArray() const;
  [[nodiscard]] TensorList& asList() const;
};

// Null is a dead value.
using TokenPointer = std::shared_ptr<const Token>;

std::string toText(const Token& token);

// The elements of its array, on the host.
Shape fetchIntegers(RunContext& context, const Token& token);

// A new array of rank 0, in the backend's memory.
Tensor newScalar(RunContext& context, const Value& value, DType dtype);

// `part` is a view of x's layout, such as a slice.
Tensor viewOfPart(const Tensor& x, const Ref& part);

}  // namespace opnum
