package org.opnum;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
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
 * <p>The function is called once for each combination of dtypes and shapes. Any number of threads
 * may apply it at once.
 */
public final class Fused {
  private static final int MOST_GRAPHS = 64;
  private static final String OUTPUT = "output";

  private final int arity;
  private final Function<List<Expression>, Expression> function;
  private final Map<List<Long>, Graph> graphs = new ConcurrentHashMap<>();

  private Fused(int arity, Function<List<Expression>, Expression> function) {
    this.arity = arity;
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
    return run(inputs, RunOptions.DEFAULT);
  }

  /**
   * Computes into an array, which may be one of the inputs.
   *
   * @return {@code out}
   */
  public NDArray applyInto(NDArray out, NDArray... inputs) {
    return run(inputs, RunOptions.DEFAULT.into(Map.of(OUTPUT, out)));
  }

  /**
   * A new graph, for inputs like these. They are "input_0" and so on, and its result is "output".
   */
  public Graph trace(NDArray... examples) {
    if (examples.length != arity) {
      throw new IllegalArgumentException(
          "the function takes " + arity + " array(s), not " + examples.length);
    }
    try (GraphBuilder builder = new GraphBuilder()) {
      List<Expression> inputs = new ArrayList<>();
      for (NDArray example : examples) {
        inputs.add(builder.input(inputName(inputs.size()), example.dtype(), example.shape()));
      }
      return builder.build(Map.of(OUTPUT, function.apply(List.copyOf(inputs))));
    }
  }

  private NDArray run(NDArray[] inputs, RunOptions options) {
    List<Long> key = new ArrayList<>();
    Map<String, NDArray> feeds = new HashMap<>();
    for (NDArray input : inputs) {
      key.add((long) -input.dtype().code());
      Arrays.stream(input.shape()).forEach(key::add);
      feeds.put(inputName(feeds.size()), input);
    }
    Graph graph = graphs.get(key);
    if (graph == null) {
      graph = trace(inputs);
      // Another thread may still be running one, so they are left to the collector.
      if (graphs.size() >= MOST_GRAPHS) {
        graphs.clear();
      }
      graphs.put(key, graph);
    }
    return graph.run(feeds, options, OUTPUT).get(OUTPUT);
  }

  private static String inputName(int index) {
    return "input_" + index;
  }
}
