package org.opnum;

import java.util.List;
import java.util.Map;

/**
 * Builds a graph from expressions.
 *
 * <pre>{@code
 * try (GraphBuilder builder = new GraphBuilder()) {
 *   Expression x = builder.input("x", DType.FLOAT32, -1, 784);
 *   return builder.build(Map.of("scores", x.matmul(builder.constant(weights)).softmax(-1)));
 * }
 * }</pre>
 */
public final class GraphBuilder implements AutoCloseable {
  /** The example size of a free axis. With 1, it would broadcast with anything. */
  private static final long FREE_SIZE = 2;

  private final long handle;
  private final Resource resource;

  /** An empty one. */
  public GraphBuilder() {
    try (Frame frame = Frame.open()) {
      long result = frame.reserve(Long.BYTES);
      NativeOps.builderCreate(result);
      long made = frame.getLong(result);
      handle = made;
      resource = new Resource("builder", () -> NativeOps.builderDestroy(made));
    }
  }

  /** A placeholder. A size of -1 is free, and the expression shows it as 2. */
  public Expression input(String name, DType dtype, long... shape) {
    long[] example = shape.clone();
    int free = 0;
    for (int axis = 0; axis < example.length; axis++) {
      if (example[axis] == -1) {
        example[axis] = FREE_SIZE;
        free |= 1 << axis;
      }
    }
    long freeAxes = Integer.toUnsignedLong(free);
    try (Frame frame = Frame.open()) {
      long info = ShapeInfo.make(frame, dtype.code(), example, null);
      return add(
          (builder, result) ->
              NativeOps.builderInput(builder, frame.string(name), info, freeAxes, result));
    }
  }

  /** A copy of the array. */
  public Expression constant(NDArray array) {
    try (NDArray onHost = array.to(Device.CPU);
        Frame frame = Frame.open();
        Uses uses = new Uses()) {
      return add(
          (builder, result) ->
              NativeOps.builderConstant(
                  builder, uses.read(onHost), onHost.shapeInfo(frame), result));
    }
  }

  /** A graph of the inputs, and of what those outputs need. The builder can go on afterwards. */
  public synchronized Graph build(Map<String, Expression> outputs) {
    List<Map.Entry<String, Expression>> entries = List.copyOf(outputs.entrySet());
    try (Frame frame = Frame.open();
        Uses uses = new Uses()) {
      long[] names = entries.stream().mapToLong(entry -> frame.string(entry.getKey())).toArray();
      int[] values = entries.stream().mapToInt(entry -> valueOf(entry.getValue())).toArray();
      long graph = frame.reserve(Long.BYTES);
      uses.hold(resource);
      NativeOps.builderFinish(handle, frame.longs(names), frame.ints(values), values.length, graph);
      return new Graph(frame.getLong(graph));
    }
  }

  /** Frees it. The graphs that it built stay open. */
  @Override
  public void close() {
    resource.close();
  }

  /** A native call that leaves a value's number at {@code result}. */
  interface Step {
    void run(long builder, long result);
  }

  /** That of the first expression among them. */
  static GraphBuilder of(Object[] operands) {
    for (Object operand : operands) {
      if (operand instanceof Expression expression) {
        return expression.builder;
      }
    }
    throw new IllegalArgumentException(
        "no operand is an expression, so there is no graph to add to");
  }

  int valueOf(Operations<?> operand) {
    Expression expression =
        operand instanceof NDArray array ? constant(array) : (Expression) operand;
    if (expression.builder != this) {
      throw new IllegalArgumentException("expressions of two graphs cannot meet");
    }
    return expression.value;
  }

  Expression add(Step step) {
    return expression(addValue(step));
  }

  /** The native builder is for one thread at a time. */
  synchronized int addValue(Step step) {
    try (Frame frame = Frame.open();
        Uses uses = new Uses()) {
      long result = frame.reserve(Integer.BYTES);
      uses.hold(resource);
      step.run(handle, result);
      return frame.getInt(result);
    }
  }

  synchronized Expression expression(int value) {
    try (Frame frame = Frame.open();
        Uses uses = new Uses()) {
      long info = frame.reserve(ShapeInfo.MOST_BYTES);
      uses.hold(resource);
      NativeOps.builderDescribe(handle, value, info);
      return new Expression(frame, info, this, value);
    }
  }
}
