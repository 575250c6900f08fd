package org.opnum;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.opnum.Checks.assertArray;
import static org.opnum.Checks.assertFails;
import static org.opnum.Checks.inThreads;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;

/** A call gives what the plain function gives, and a trace is a snapshot. */
class FusedTest {
  private final AtomicInteger traces = new AtomicInteger();
  private final NDArray x = NDArray.of(new float[] {1, 2});
  private NDArray w = NDArray.of(new float[] {10, 20});

  private Fused counted(UnaryOperator<Expression> function) {
    return Fused.of(
        input -> {
          traces.incrementAndGet();
          return function.apply(input);
        });
  }

  private static NDArray run(Graph graph, NDArray input) {
    return graph.run(Map.of("input_0", input)).get("output");
  }

  @Test
  void capturedArraysAreFollowedWithoutTracingAgain() {
    List<UnaryOperator<Expression>> functions =
        List.of(
            a -> a.add(a.constant(w)),
            a -> Call.of(Op.ADD, a, w).record(),
            a -> NamedCall.of("add", a, w).record().get(0),
            a -> {
              try (NDArray view = w.get(Index.REVERSED)) {
                return a.add(a.constant(view).get(Index.REVERSED));
              }
            });
    for (UnaryOperator<Expression> function : functions) {
      traces.set(0);
      Fused fused = counted(function);
      w.set(10, 0);
      assertArray(fused.apply(x), "float32[2]", 11, 22);
      w.set(30, 0);
      assertArray(fused.apply(x), "float32[2]", 31, 22);
      assertEquals(1, traces.get());
      assertArray(fused.apply(x.reshape(1, 2)), "float32[1, 2]", 31, 22);
    }
  }

  @Test
  void aCapturedArrayMayBeTheTarget() {
    Fused step = counted(a -> a.constant(w).sub(a));
    step.applyInto(w, x);
    assertArray(step.applyInto(w, x), "float32[2]", 8, 16);
    assertEquals(1, traces.get());
  }

  @Test
  void whatIsComputedFromACapturedArrayIsComputedAgain() {
    Fused fused =
        counted(
            a -> {
              try (Scope temporary = Scope.open()) {
                return a.add(a.constant(w.mul(2))).add(w.getDouble(1));
              }
            });
    assertArray(fused.apply(x), "float32[2]", 41, 62);
    assertArray(fused.apply(x), "float32[2]", 41, 62);
    assertEquals(1, traces.get());
    Call.of(Op.NEGATIVE, w).into(w);
    assertArray(fused.apply(x), "float32[2]", -39, -58);
    w.get(Index.at(1)).fill(0);
    assertArray(fused.apply(x), "float32[2]", -19, 2);
  }

  @Test
  void aBufferIsFollowedToo() {
    ByteBuffer buffer = ByteBuffer.allocateDirect(4).order(ByteOrder.nativeOrder());
    NDArray shared = NDArray.wrap(buffer, DType.FLOAT32);
    for (Fused fused :
        List.of(
            Fused.of(a -> a.add(a.constant(shared))),
            Fused.of(a -> a.add(shared.getDouble())),
            Fused.of(a -> a.add(a.constant(NDArray.wrap(buffer, DType.FLOAT32)))))) {
      buffer.putFloat(0, 1);
      assertArray(fused.apply(x), "float32[2]", 2, 3);
      buffer.putFloat(0, 5);
      assertArray(fused.apply(x), "float32[2]", 6, 7);
    }
  }

  @Test
  void theFunctionsOwnArraysMayBeClosedOrKept() {
    Fused fused = counted(a -> a.add(a.constant(NDArray.ones(DType.FLOAT32))));
    for (int call = 0; call < 2; call++) {
      try (Scope scope = Scope.open()) {
        assertArray(fused.apply(x), "float32[2]", 2, 3);
      }
    }
    assertEquals(1, traces.get());

    w = null;
    Fused lazy = Fused.of(a -> a.add(a.constant(w == null ? w = NDArray.ones(DType.FLOAT32) : w)));
    assertArray(lazy.apply(x), "float32[2]", 2, 3);
    w.fill(5);
    assertArray(lazy.apply(x), "float32[2]", 6, 7);
  }

  @Test
  void aCapturedArrayMayDecideAShape() {
    NDArray shape = NDArray.of(new long[] {2, 1});
    Fused fused =
        Fused.of(
            a -> {
              Expression shaped = NamedCall.of("reshape", a, a.constant(shape)).record().get(0);
              return shaped.mul(shaped.shape()[0]);
            });
    assertArray(fused.apply(x), "float32[2, 1]", 2, 4);
    shape.assign(NDArray.of(new long[] {1, 2}));
    assertArray(fused.apply(x), "float32[1, 2]", 1, 2);

    NDArray end = NDArray.full(1, DType.INT64);
    Fused head = Fused.of(a -> Selection.get(a, a.gt(0)).get(Index.slice(0, a.constant(end))));
    assertArray(head.apply(x), "float32[1]", 1);
    end.fill(2);
    assertArray(head.apply(x), "float32[2]", 1, 2);
    assertArray(head.apply(NDArray.of(new float[] {-1, 3})), "float32[1]", 3);
  }

  @Test
  void aClosedArrayIsAnErrorUnlessItWasReplaced() {
    Fused followed = Fused.of(a -> a.add(a.constant(w)));
    Fused read = Fused.of(a -> a.add(w.getDouble(0)));
    followed.apply(x);
    read.apply(x);
    w.close();
    assertFails(IllegalStateException.class, "the fused function uses it", () -> followed.apply(x));
    assertFails(IllegalStateException.class, "the array is closed", () -> read.apply(x));
    w = NDArray.ones(DType.FLOAT32, 2);
    assertArray(followed.apply(x), "float32[2]", 2, 3);
  }

  @Test
  void aReboundFieldIsSeenAfterAReset() {
    Fused fused = Fused.of(a -> a.add(a.constant(w)));
    fused.apply(x);
    w = NDArray.ones(DType.FLOAT32, 2);
    fused.reset();
    assertArray(fused.apply(x), "float32[2]", 2, 3);
  }

  @Test
  void effectsOnArraysAndGeneratorsAreRepeated() {
    Fused counting = Fused.of(a -> a.add(a.constant(Call.of(Op.ADD, w, 1).into(w))));
    assertArray(counting.apply(x), "float32[2]", 12, 23);
    assertArray(counting.apply(x), "float32[2]", 13, 24);

    RandomState state = new RandomState(1, 2);
    Fused noisy =
        Fused.of(
            a ->
                a.add(
                    a.constant(
                        Call.byNumber(Codes.RANDOM, 0)
                            .params(0, 1)
                            .state(state)
                            .into(NDArray.empty(DType.FLOAT32, 2)))));
    assertNotEquals(noisy.apply(x).getDouble(0), noisy.apply(x).getDouble(0));

    Fused late = Fused.of(a -> a.constant(w).add(a.constant(w.fill(0))));
    assertFails(IllegalStateException.class, "cannot change a captured array", () -> late.apply(x));
    assertArray(w, "float32[2]", 12, 22);
    // This would throw if the failed trace still held it.
    w.close();
  }

  @Test
  void oneMayCallAnother() {
    Fused inner = Fused.of(a -> a.mul(w.getDouble(0)).add(a.constant(x)));
    NDArray one = NDArray.ones(DType.FLOAT32);
    inner.apply(one);
    Fused outer = Fused.of(a -> a.add(a.constant(inner.apply(one))));
    assertArray(outer.apply(one), "float32[2]", 12, 13);
    w.fill(0);
    assertArray(outer.apply(one), "float32[2]", 2, 3);
    x.fill(7);
    assertArray(outer.apply(one), "float32[2]", 8, 8);
  }

  @Test
  void aTraceIsASnapshot() {
    Graph graph = Fused.of(a -> a.add(a.constant(w))).trace(x);
    w.fill(0).close();
    assertEquals("Graph [input_0] -> [output]", graph.toString());
    assertArray(run(graph, x), "float32[2]", 11, 22);
    assertArray(run(graph, x.reshape(2, 1)), "float32[2, 2]", 11, 21, 12, 22);
  }

  @Test
  void aTraceRefusesOnlyTheSizesThatItRead() {
    NDArray longer = NDArray.of(new float[] {3, 6, 9});
    assertArray(run(Fused.of(a -> a.div(a.size(0))).trace(x), longer), "float32[3]", 1, 2, 3);
    assertArray(run(Fused.of(a -> a.mul(a.rank())).trace(x), longer), "float32[3]", 3, 6, 9);
    assertArray(run(Fused.of(a -> a.get(Index.at(-1))).trace(x), longer), "float32[]", 9);
    for (Fused fused :
        List.of(Fused.of(a -> a.div(a.size())), Fused.of(a -> a.div(a.neg().shape()[0])))) {
      Graph graph = fused.trace(x);
      assertArray(run(graph, x), "float32[2]", 0.5, 1);
      assertFails(
          Codes.WRONG_SHAPE, "axis 0 of input 'input_0' has size 3", () -> run(graph, longer));
    }
    Graph ranked = Fused.of(a -> a.mul(a.rank())).trace(x);
    assertFails(Codes.WRONG_SHAPE, "rank 1", () -> run(ranked, x.reshape(1, 2)));
  }

  @Test
  void theLeastRecentlyUsedGraphIsDropped() {
    Fused fused = counted(Expression::neg);
    for (int size = 1; size <= 100; size++) {
      fused.apply(NDArray.arange(size));
      fused.apply(x);
    }
    for (int size = 38; size <= 100; size++) {
      fused.apply(NDArray.arange(size));
    }
    assertEquals(101, traces.get());
    fused.apply(NDArray.arange(37));
    assertEquals(102, traces.get());
  }

  @Test
  void threadsShareOne() throws Exception {
    Fused fused = Fused.of(a -> a.sum().add(a.constant(w)).add(w.getDouble(0)));
    inThreads(
        4,
        thread -> {
          for (int i = 0; i < 300; i++) {
            try (Scope scope = Scope.open()) {
              int size = (i * 7 + thread) % 80;
              assertArray(
                  fused.apply(NDArray.ones(DType.FLOAT32, size)),
                  "float32[2]",
                  size + 20,
                  size + 30);
            }
          }
        });
  }
}
