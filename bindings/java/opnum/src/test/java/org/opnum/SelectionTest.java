package org.opnum;

import static org.opnum.Checks.assertArray;
import static org.opnum.Checks.assertFails;

import org.junit.jupiter.api.Test;

class SelectionTest {
  private final NDArray x = NDArray.of(new int[] {5, 0, 7, 7, 5, 7}, 2, 3);

  private static NDArray ints(int... values) {
    return NDArray.of(values);
  }

  @Test
  void indexesByArraysAndMasks() {
    assertArray(Selection.get(x, Index.REVERSED, ints(-1, 1)), "int32[2, 2]", 7, 5, 7, 0);
    Selection.set(x, ints(1, 2, 3), x.eq(7));
    assertArray(x, "int32[2, 3]", 5, 0, 1, 2, 5, 3);
    assertFails(Codes.OUT_OF_RANGE, "index 2", () -> Selection.get(x, ints(2)));
    assertFails(IllegalArgumentException.class, "not 1", () -> Selection.get(x, 1));
  }

  @Test
  void searchesAndRepeats() {
    assertArray(Selection.nonzero(x.lt(7)), "int64[2, 3]", 0, 0, 1, 0, 1, 1);
    assertArray(
        Selection.searchSorted(ints(0, 5, 5), x.get(Index.at(0)), true), "int64[3]", 3, 1, 3);
    assertArray(Selection.isIn(x, ints(0, 5)), "bool[2, 3]", 1, 1, 0, 0, 1, 0);
    assertArray(Selection.repeat(x, ints(0, 2, 0), 1), "int32[2, 2]", 0, 0, 5, 5);
  }

  @Test
  void findsDistinctValues() {
    Selection.Distinct distinct = Selection.unique(x);
    assertArray(distinct.values(), "int32[3]", 0, 5, 7);
    assertArray(distinct.firsts(), "int64[3]", 1, 0, 2);
    assertArray(distinct.inverse(), "int64[2, 3]", 1, 0, 2, 2, 1, 2);
    assertArray(distinct.counts(), "int64[3]", 1, 2, 3);
  }
}
