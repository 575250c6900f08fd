package org.opnum;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/**
 * A function that runs as one graph, with its element-wise ops in one pass over memory.
 *
 * <pre>{@code
 * Fused error = Fused.of((x, y) -> x.sub(y).square().mean());
 * NDArray loss = error.apply(predicted, wanted);
 * }</pre>
 *
 * <p>The function is traced once for each combination of dtypes and shapes, and the 64 graphs used
 * last are kept. Any number of threads may apply it at once.
 *
 * <p>A call sees the present elements of the arrays that the function captures, which must stay
 * open. That is free for an array that meets an expression. If the function computes with one at
 * once, as in {@code constant(w.mul(2))} or {@code w.getDouble()}, it is traced again after each
 * change.
 *
 * <p>Java's own variables are read only while tracing. After changing a captured number, or
 * pointing a captured field at another array, call {@link #reset}. A number that keeps changing is
 * better kept in an array of rank 0.
 */
public final class Fused {
  private static final int MOST_GRAPHS = 64;
  private static final String OUTPUT = "output";

  private final String[] inputNames;
  private final Function<List<Expression>, Expression> function;
  private final AtomicLong clock = new AtomicLong();
  private volatile Map<Key, Trace> traces = new ConcurrentHashMap<>();

  private Fused(int arity, Function<List<Expression>, Expression> function) {
    inputNames = new String[arity];
    Arrays.setAll(inputNames, i -> "input_" + i);
    this.function = function;
  }

  /** Of one array. */
  public static Fused of(UnaryOperator<Expression> function) {
    return of(1, inputs -> function.apply(inputs.get(0)));
  }

  /** Of two. */
  public static Fused of(BinaryOperator<Expression> function) {
    return of(2, inputs -> function.apply(inputs.get(0), inputs.get(1)));
  }

  /** Of that many. */
  public static Fused of(int arity, Function<List<Expression>, Expression> function) {
    return new Fused(arity, function);
  }

  /** Computes a new array. */
  public NDArray apply(NDArray... inputs) {
    return run(inputs.clone(), RunOptions.DEFAULT);
  }

  /**
   * Computes into an array, which may be one of the inputs.
   *
   * @return {@code out}
   */
  public NDArray applyInto(NDArray out, NDArray... inputs) {
    return run(inputs.clone(), RunOptions.DEFAULT.into(Map.of(OUTPUT, out)));
  }

  /**
   * A new graph, with a copy of each captured array as it is now. Its inputs are "input_0" and so
   * on, and its result is "output". It runs on any shapes that its ops accept, but refuses to
   * change a size that the function read from {@link Expression#shape} or {@link
   * Expression#size()}.
   */
  public Graph trace(NDArray... examples) {
    requireArity(examples);
    return build(null, NativeOps::builderTracedInput, examples);
  }

  /** Drops its graphs, so that later calls see the captured fields and numbers as they are then. */
  public void reset() {
    traces = new ConcurrentHashMap<>();
  }

  private Graph build(Captures captures, GraphBuilder.InputKind kind, NDArray[] examples) {
    try (GraphBuilder builder = new GraphBuilder(captures)) {
      List<Expression> inputs = new ArrayList<>();
      for (NDArray example : examples) {
        inputs.add(builder.input(kind, inputNames[inputs.size()], example, 0));
      }
      return builder.build(Map.of(OUTPUT, function.apply(List.copyOf(inputs))));
    }
  }

  private NDArray run(NDArray[] inputs, RunOptions options) {
    requireArity(inputs);
    Device device = inputs.length > 0 ? inputs[0].device() : Device.CPU;
    Key key = Key.of(device, inputs);
    // Read once, so that a trace which began before a reset is not kept after it.
    Map<Key, Trace> cache = traces;
    Trace trace = cache.get(key);
    if (trace == null || !trace.sources.areCurrent()) {
      cache.remove(key);
      Captures captures = new Captures(device);
      Graph graph = captures.during(() -> build(captures, NativeOps::builderInput, inputs));
      trace = new Trace(graph, captures.sources(), clock.incrementAndGet());
      keep(cache, key, trace);
    } else if (trace.lastUse != clock.get()) {
      trace.lastUse = clock.incrementAndGet();
    }
    List<Map.Entry<String, NDArray>> feeds = new ArrayList<>();
    for (int i = 0; i < inputs.length; i++) {
      feeds.add(Map.entry(inputNames[i], inputs[i]));
    }
    feeds.addAll(trace.sources.followed());
    return GraphRun.run(trace.graph, feeds, options, OUTPUT).get(OUTPUT);
  }

  private void requireArity(NDArray[] inputs) {
    if (inputs.length != inputNames.length) {
      throw new IllegalArgumentException(
          "the function takes " + inputNames.length + " array(s), not " + inputs.length);
    }
  }

  /** Another thread may still be running the graph that this drops, so the collector frees it. */
  private synchronized void keep(Map<Key, Trace> cache, Key key, Trace trace) {
    cache.put(key, trace);
    if (cache.size() > MOST_GRAPHS) {
      cache.values().stream()
          .min(Comparator.comparingLong(each -> each.lastUse))
          .ifPresent(cache.values()::remove);
    }
  }

  /** Each input's dtype, rank and sizes, in a row. */
  private record Key(Device device, long[] types) {
    static Key of(Device device, NDArray[] inputs) {
      int length = 0;
      for (NDArray input : inputs) {
        length += 2 + input.rank();
      }
      long[] types = new long[length];
      int next = 0;
      for (NDArray input : inputs) {
        types[next] = input.dtype().code();
        System.arraycopy(input.info, 0, types, next + 1, 1 + input.rank());
        next += 2 + input.rank();
      }
      return new Key(device, types);
    }

    @Override
    public boolean equals(Object other) {
      return other instanceof Key key && device == key.device && Arrays.equals(types, key.types);
    }

    @Override
    public int hashCode() {
      return Arrays.hashCode(types);
    }
  }

  private static final class Trace {
    final Graph graph;
    final Captures.Sources sources;
    volatile long lastUse;

    Trace(Graph graph, Captures.Sources sources, long lastUse) {
      this.graph = graph;
      this.sources = sources;
      this.lastUse = lastUse;
    }
  }
}
