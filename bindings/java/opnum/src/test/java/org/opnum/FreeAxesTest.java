package org.opnum;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.opnum.Checks.assertArray;
import static org.opnum.Checks.assertFails;

import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The sizes of free axes are values, and no graph depends on the example's. */
class FreeAxesTest {
  private final GraphBuilder builder = new GraphBuilder();

  @AfterEach
  void close() {
    builder.close();
  }

  /** 0, 1, ... as float32. */
  private static NDArray counting(long... shape) {
    long count = LongStream.of(shape).reduce(1, Math::multiplyExact);
    return NDArray.arange(count).astype(DType.FLOAT32).reshape(shape);
  }

  private NDArray run(Expression z, Map<String, NDArray> inputs) {
    return Graph.load(builder.build(Map.of("z", z)).toBytes()).run(inputs).get("z");
  }

  /** With all axes free, on 0, 1, ... in that shape. */
  private static NDArray run(UnaryOperator<Expression> function, long... shape) {
    try (GraphBuilder builder = new GraphBuilder()) {
      Expression x =
          builder.input("x", DType.FLOAT32, LongStream.of(shape).map(size -> -1).toArray());
      Graph graph = builder.build(Map.of("z", function.apply(x)));
      return Graph.load(graph.toBytes()).run(Map.of("x", counting(shape))).get("z");
    }
  }

  @Test
  void noExampleSizeIsShown() {
    Expression x = builder.input("x", DType.FLOAT32, -1, 3, -1);
    assertArrayEquals(new long[] {-1, 3, -1}, x.shape());
    assertArrayEquals(new long[] {3, -1}, x.sum(0).shape());
    assertArrayEquals(new long[] {-1, 6, -1}, Expression.concat(1, x, x).shape());
    assertArrayEquals(new long[] {-1}, x.reshape(-1).shape());
    assertEquals(3, x.sum(0, 2).size());
    assertFails(IllegalStateException.class, "size(axis)", x::size);
    builder.close();
    assertEquals("expression of float32[-1, 3, -1]", x.toString());
    assertEquals(3, x.shape()[1]);
  }

  @Test
  void aSizeComputesAsANumber() {
    assertArray(run(x -> x.sum().div(x.size(0).mul(x.size(-1))), 2, 3), "float32[]", 2.5);
    assertArray(run(x -> x.size(1).add(1), 2, 0), "int64[]", 1);
    assertArray(run(x -> x.astype(DType.INT8).add(x.size(0)), 3), "int8[3]", 3, 4, 5);
    assertArray(run(x -> x.reshape(-1).size(0), 1, 2, 3, 1, 2, 3, 1, 2), "int64[]", 72);
    assertFails(Codes.OUT_OF_RANGE, "axis", () -> run(x -> x.size(1), 3));
  }

  @Test
  void sizesMakeShapes() {
    assertArray(
        run(x -> x.reshape(List.of(x.size(1), 1, x.size(0))), 2, 3),
        "float32[3, 1, 2]",
        0,
        1,
        2,
        3,
        4,
        5);
    assertArray(
        run(x -> x.reshape(List.of(x.size(0).mul(2), -1)), 1, 4), "float32[2, 2]", 0, 1, 2, 3);
    assertArray(run(x -> x.reshape(-1, 4), 4), "float32[1, 4]", 0, 1, 2, 3);
    assertArray(run(x -> x.max().broadcastTo(x.sizes()), 1, 3), "float32[1, 3]", 2, 2, 2);
    assertArray(run(x -> Expression.arange(x.size(0).add(1)), 3), "int64[4]", 0, 1, 2, 3);
    assertArray(run(x -> Expression.arange(x.size(0)), 0), "int64[0]");
    assertFails(
        IllegalArgumentException.class, "not 1.5", () -> run(x -> x.reshape(List.of(1.5)), 1));
    assertFails(Codes.WRONG_DTYPE, "integer of rank 0", () -> run(x -> x.reshape(List.of(x)), 1));
  }

  @Test
  void slicesFollowTheSize() {
    assertArray(run(x -> x.get(Index.from(x.size(0).floorDiv(2))), 5), "float32[3]", 2, 3, 4);
    assertArray(run(x -> x.get(Index.slice(x.size(0).sub(2), 0, -2)), 7), "float32[3]", 5, 3, 1);
    assertArray(run(x -> x.get(Index.slice(1, 100)), 3), "float32[2]", 1, 2);
    assertArray(run(x -> x.get(Index.slice(98, 100)), 200), "float32[2]", 98, 99);
    assertArray(run(x -> x.get(Index.from(-2)), 1), "float32[1]", 0);
    Expression size = builder.input("x", DType.FLOAT32, -1).size(0);
    assertFails(
        IllegalArgumentException.class, "constant()", () -> counting(3).get(Index.from(size)));
  }

  @Test
  void anyPlaceOfAFreeAxisCanBeTaken() {
    for (long place : new long[] {0, 5, 23, 24, 999, -1, -24, -25, -1000}) {
      double row = Math.floorMod(place, 1000);
      Index at = Index.at(place);
      assertArray(run(x -> x.get(at), 1000, 2), "float32[2]", 2 * row, 2 * row + 1);
      assertArray(
          run(x -> x.get(Index.NEW_AXIS, Index.ELLIPSIS, at), 2, 1000),
          "float32[1, 2]",
          row,
          1000 + row);
      assertArray(
          run(x -> x.get(Index.at(1), Index.ALL, at), 2, 1, 1000), "float32[1]", 1000 + row);
    }
    for (long place : new long[] {5, 50, -6, -50}) {
      assertFails(OpnumException.class, "", () -> run(x -> x.get(Index.at(place)), 5));
    }
    Expression x = builder.input("x", DType.FLOAT32, -1, 3);
    assertFails(Codes.OUT_OF_RANGE, "50", () -> x.get(Index.ALL, Index.at(50)));
  }

  @Test
  void aConvolutionTakesFreeImages() {
    Expression x = builder.input("x", DType.FLOAT32, -1, 1, -1, -1);
    Expression sums =
        NamedCall.of("conv2d", x, NDArray.ones(DType.FLOAT32, 3, 3, 1, 2))
            .integers(3, 3, 1, 1, 0, 0, 1, 1, 0, 0)
            .record()
            .get(0);
    assertArrayEquals(new long[] {-1, 2, -1, -1}, sums.shape());
    assertArray(
        run(sums, Map.of("x", counting(1, 1, 3, 4))), "float32[1, 2, 1, 2]", 45, 54, 45, 54);
  }

  @Test
  void anExampleServesWhereTheDefaultCannot() {
    Expression plain = builder.input("plain", DType.FLOAT32, -1);
    assertFails(Codes.WRONG_SHAPE, "given an example", () -> plain.reshape(-1, 5));
    Expression x;
    try (Scope scope = Scope.open()) {
      x = builder.input("x", NDArray.ones(DType.FLOAT32, 5), -1);
    }
    assertArrayEquals(new long[] {-1}, x.shape());
    assertArray(run(x.reshape(-1, 5).sum(1), Map.of("x", counting(10))), "float32[2]", 10, 35);
    assertArray(run(Selection.get(x, x.gt(0)).min(), Map.of("x", counting(3))), "float32[]", 1);
    assertFails(
        IllegalArgumentException.class, "free axis 1", () -> builder.input("y", counting(2), 1));
  }

  @Test
  void tokensAreLookedUp() {
    Expression tokens = builder.input("tokens", DType.INT32, -1, -1);
    Expression embedded =
        Selection.get(builder.constant(counting(4, 2)), tokens)
            .add(builder.constant(counting(64, 1).mul(10)).get(Index.slice(0, tokens.size(1))));
    assertArrayEquals(new long[] {-1, -1, 2}, embedded.shape());
    assertArray(
        run(embedded, Map.of("tokens", NDArray.of(new int[] {3, 0, -2}, 1, 3))),
        "float32[1, 3, 2]",
        6,
        7,
        10,
        11,
        24,
        25);
    for (int token : new int[] {4, -5}) {
      assertFails(
          Codes.OUT_OF_RANGE,
          "" + token,
          () -> run(embedded, Map.of("tokens", NDArray.of(new int[] {token}, 1, 1))));
    }
    assertArray(
        run(x -> Selection.get(x, Index.ALL, NDArray.of(new int[] {2, 0})), 2, 3),
        "float32[2, 2]",
        2,
        0,
        5,
        3);
    assertFails(
        IllegalArgumentException.class, "constant()", () -> Selection.get(counting(3), tokens));
    assertFails(IllegalArgumentException.class, "not 1", () -> Selection.get(tokens, 1));
  }

  @Test
  void aCacheIsUpdated() {
    Expression cache = builder.input("cache", DType.FLOAT32, -1);
    Expression keys = builder.input("keys", DType.INT32, -1);
    Expression at = builder.input("at", DType.INT64);
    Expression updated = Selection.updated(cache, keys, Index.slice(at, at.add(keys.size(0))));
    Map<String, NDArray> inputs =
        Map.of(
            "cache",
            counting(5),
            "keys",
            NDArray.of(new int[] {8, 9}),
            "at",
            NDArray.full(2, DType.INT64));
    assertArray(run(updated, inputs), "float32[5]", 0, 1, 8, 9, 4);
    assertArray(inputs.get("cache"), "float32[5]", 0, 1, 2, 3, 4);
    assertArray(
        run(x -> Selection.updated(x, x.size(0), Index.at(30)).get(Index.from(29)), 32),
        "float32[3]",
        29,
        32,
        31);
  }

  @Test
  void declaredSizesAreAlwaysChecked() {
    Expression z = builder.input("x", DType.FLOAT32, -1, 3).neg();
    assertFails(
        Codes.WRONG_SHAPE,
        "axis 1 of input 'x' has size 4",
        () -> run(z, Map.of("x", counting(2, 4))));
    assertFails(Codes.WRONG_SHAPE, "built for rank 2", () -> run(z, Map.of("x", counting(3))));
  }
}
