package org.opnum;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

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
  /**
   * The example size of a free axis. It has many divisors, for reshapes and pools, and room for a
   * few convolutions. Yet it fits within a short table of positions, and its powers stay small.
   */
  private static final long FREE_SIZE = 24;

  /** Null unless it builds for {@link Fused#apply}. */
  private final Captures captures;

  private final long handle;
  private final Resource resource;
  private final Examples examples = new Examples();
  private boolean hasDefaultExample;

  /** An empty one. */
  public GraphBuilder() {
    this(null);
  }

  GraphBuilder(Captures captures) {
    this.captures = captures;
    try (Frame frame = Frame.open()) {
      long result = frame.reserve(Long.BYTES);
      NativeOps.builderCreate(result);
      handle = frame.getLong(result);
      resource = new Resource("builder", new Destroy(handle, examples));
    }
  }

  /**
   * A placeholder. A size of -1 is free. A run refuses another rank, and any other size that
   * differs.
   *
   * <p>Ops are checked on zeros, with 24 for each free size. No graph holds that number, but if an
   * op cannot take it, as a reshape to (-1, 5) cannot, give {@link #input(String, NDArray, int...)}
   * an example.
   */
  public synchronized Expression input(String name, DType dtype, long... shape) {
    long[] example = shape.clone();
    int freeAxes = 0;
    for (int axis = 0; axis < example.length; axis++) {
      if (example[axis] == -1) {
        example[axis] = FREE_SIZE;
        freeAxes |= 1 << axis;
      }
    }
    NDArray zeros = examples.own(() -> NDArray.zeros(dtype)).broadcastTo(example);
    Expression input = input(NativeOps::builderInput, name, zeros, freeAxes);
    hasDefaultExample |= freeAxes != 0;
    return input;
  }

  /**
   * A placeholder with the example's dtype and shape, apart from the free axes. Ops are checked on
   * a copy of the example, which is no part of the graph.
   */
  public synchronized Expression input(String name, NDArray example, int... freeAxes) {
    int free = 0;
    for (int axis : freeAxes) {
      if (axis < -example.rank() || axis >= example.rank()) {
        throw new IllegalArgumentException(
            "free axis " + axis + " is not one of shape " + Arrays.toString(example.shape()));
      }
      free |= 1 << Math.floorMod(axis, example.rank());
    }
    return input(NativeOps::builderInput, name, examples.copyOf(example), free);
  }

  /** A copy of the array, as it is now. */
  public Expression constant(NDArray array) {
    return captures != null ? captures.expressionOf(array, this) : copyOf(array);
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

  /** {@code opnumBuilderInput} or {@code opnumBuilderTracedInput}. */
  interface InputKind {
    void add(long builder, long name, long shapeInfo, long freeAxes, long result);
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

  /** The example is not copied, so its memory is held until this closes. */
  synchronized Expression input(InputKind kind, String name, NDArray example, int freeAxes) {
    try (Frame frame = Frame.open()) {
      return add(
          (builder, result) -> {
            NDArray onHost = examples.hold(example);
            long info = onHost.shapeInfo(frame);
            kind.add(builder, frame.string(name), info, Integer.toUnsignedLong(freeAxes), result);
            NativeOps.builderSetExample(builder, frame.getInt(result), onHost.address, info);
          });
    }
  }

  Expression copyOf(NDArray array) {
    try (NDArray onHost = array.to(Device.CPU);
        Frame frame = Frame.open();
        Uses uses = new Uses()) {
      return add(
          (builder, result) ->
              NativeOps.builderConstant(
                  builder, uses.read(onHost), onHost.shapeInfo(frame), result));
    }
  }

  boolean followsArrays() {
    return captures != null;
  }

  /** A copy in place of a followed array, if that is as short as a shape or a list of paddings. */
  Operations<?> withKnownElements(Operations<?> operand) {
    NDArray array = captures.arrayOf(operand);
    return array != null && array.size() <= 2 * Codes.MAX_RANK ? copyOf(array) : operand;
  }

  int valueOf(Operations<?> operand) {
    Expression expression =
        operand instanceof NDArray array ? constant(array) : (Expression) operand;
    if (expression.builder != this) {
      throw new IllegalArgumentException("expressions of two graphs cannot be used together");
    }
    return expression.value;
  }

  /** Of a size or a place, which is an integer or an expression. */
  int valueOfSize(Object size) {
    if (size instanceof Expression expression) {
      return valueOf(expression);
    }
    try (Frame frame = Frame.open()) {
      long data = frame.longs(Index.integer(size));
      long info = frame.longs(ShapeInfo.ofScalar(Codes.INT64));
      return addValue((builder, result) -> NativeOps.builderConstant(builder, data, info, result));
    }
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
    } catch (OpnumException refusal) {
      throw hasDefaultExample && refusal.status() != Codes.WRONG_DTYPE
          ? refusal.withNote(
              "each free size is checked as "
                  + FREE_SIZE
                  + ", unless GraphBuilder.input is given an example")
          : refusal;
    }
  }

  synchronized Expression expression(int value) {
    try (Frame frame = Frame.open();
        Uses uses = new Uses()) {
      long info = frame.reserve(ShapeInfo.MOST_BYTES);
      long freeAxes = frame.reserve(Integer.BYTES);
      uses.hold(resource);
      NativeOps.builderDescribe(handle, value, info);
      NativeOps.builderFreeAxes(handle, value, freeAxes);
      return new Expression(frame, info, this, value, frame.getInt(freeAxes));
    }
  }

  /** The caller has seen the value's rank, and the sizes of those axes. */
  synchronized void relyOnShape(int value, int axes) {
    if (resource.isClosed()) {
      return;
    }
    try (Uses uses = new Uses()) {
      uses.hold(resource);
      NativeOps.builderRelyOnShape(handle, value, Integer.toUnsignedLong(axes));
    }
  }

  /** The inputs' example elements, which the native builder may read for as long as it lasts. */
  private static final class Examples {
    private final Uses held = new Uses();
    private final List<NDArray> owned = new ArrayList<>();

    /** No scope of the caller's may close it. */
    NDArray own(Supplier<NDArray> maker) {
      NDArray array = Scope.outside(() -> Captures.unnoticed(maker));
      owned.add(array);
      return array;
    }

    NDArray copyOf(NDArray array) {
      return own(() -> NDArray.empty(array.dtype(), array.shape()).assign(array));
    }

    NDArray hold(NDArray array) {
      array.requireOpen();
      NDArray onHost = array.device() == Device.CPU ? array : copyOf(array);
      held.hold(onHost.storage);
      return onHost;
    }

    void release() {
      held.close();
      owned.forEach(NDArray::close);
    }
  }

  private record Destroy(long handle, Examples examples) implements Runnable {
    @Override
    public void run() {
      NativeOps.builderDestroy(handle);
      examples.release();
    }
  }
}
