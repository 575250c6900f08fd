// What ONNX's attention ops share with Microsoft's. Heads are [batch, heads, positions, size].
#pragma once

#include "ops/library/onnx/call.h"

namespace opnum::onnx {

// From and to [batch, positions, heads * size].
Term splitHeads(const Term& x, int64_t heads);
Term joinedHeads(const Term& x);

// Written out, in the form that the passes recognise. Groups of q's heads may share one of k's.
class Attending {
 public:
  // A scale of 0 is one over the root of the heads' size, and a cap of 0 is none.
  Attending(const Term& q, const Term& k, double scale, double cap = 0);

  // [batch, heads, queries, keys]
  [[nodiscard]] Term scores() const;

  // Each broadcasts to the scores.
  void add(const Ref& bias);
  void keepWhere(const Ref& isKept, double otherwise);

  // The scores become weights.
  void weigh(DType precision);

  [[nodiscard]] Term appliedTo(const Term& v) const;

 private:
  [[nodiscard]] Ref inGroups(const Ref& operand) const;

  Term scores_;  // [batch, k's heads, group, queries, keys]
};

// [batch or 1, 1, queries, keys]: how far each key is behind each query. The first query is at
// `offsets`, which is one int64 or one for each of the batch.
Term distancesBehind(const Term& offsets, int64_t queries, int64_t keys);

// Turns pairs of the first elements of each head by angles [batch or 1, positions, pairs].
Term rotatedHeads(const Term& x, const Ref& cosines, const Ref& sines, bool isInterleaved);

}  // namespace opnum::onnx
