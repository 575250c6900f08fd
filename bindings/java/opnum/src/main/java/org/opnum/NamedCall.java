package org.opnum;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/**
 * One of ND4J's named ops, with its T, I, B and D arguments. Its setters change it and return it.
 *
 * <pre>{@code
 * NDArray pooled = NamedCall.of("maxpool2d", x).integers(2, 2, 2, 2, 0, 0, 1, 1, 0).run().get(0);
 * }</pre>
 */
public final class NamedCall {
  private final String name;
  private final Operations<?>[] inputs;
  private double[] floats = {};
  private long[] integers = {};
  private boolean[] bools = {};
  private int[] dtypes = {};

  private NamedCall(String name, Operations<?>[] inputs) {
    this.name = name;
    this.inputs = inputs;
  }

  /** Inputs are arrays or expressions. */
  public static NamedCall of(String name, Operations<?>... inputs) {
    return new NamedCall(name, inputs.clone());
  }

  /** The T arguments. */
  public NamedCall floats(double... values) {
    // A new array holds nothing for matmul's beta to scale.
    boolean hasBeta = values.length > 1 && (name.equals("matmul") || name.equals("mmul"));
    floats = Arrays.copyOf(values, hasBeta ? 1 : values.length);
    return this;
  }

  /** The I arguments. */
  public NamedCall integers(long... values) {
    integers = values.clone();
    return this;
  }

  /** The B arguments. */
  public NamedCall bools(boolean... values) {
    bools = values.clone();
    return this;
  }

  /** The D arguments. */
  public NamedCall dtypes(DType... values) {
    dtypes = Arrays.stream(values).mapToInt(DType::code).toArray();
    return this;
  }

  /** Computes all its results, on the inputs' device. */
  public List<NDArray> run() {
    if (!Arrays.stream(inputs).allMatch(NDArray.class::isInstance)) {
      throw new IllegalArgumentException("run() takes only arrays; for expressions, use record()");
    }
    NDArray[] arrays = Arrays.copyOf(inputs, inputs.length, NDArray[].class);
    Device device = arrays.length > 0 ? arrays[0].device() : Device.CPU;
    try (Scope made = Scope.open();
        Frame frame = Frame.open();
        Uses uses = new Uses()) {
      long call = frame.zeros(Structs.NamedCall.SIZEOF);
      frame.putLong(call + Structs.NamedCall.NAME, frame.string(name));
      frame.putLong(call + Structs.NamedCall.INPUTS, uses.list(frame, device, arrays));
      frame.putInt(call + Structs.NamedCall.INPUT_COUNT, arrays.length);
      writeArguments(frame, call + Structs.NamedCall.ARGUMENTS);
      NDArray[] results = allocateResults(frame, device, call);
      NativeOps.execNamedOp(
          device.context, call, uses.list(frame, device, results), results.length);
      return made.keepAll(results);
    }
  }

  /** Adds it to the graph that its expressions belong to. Arrays become constants. */
  public List<Expression> record() {
    GraphBuilder builder = GraphBuilder.of(inputs);
    List<Expression> results = record(builder, Arrays.stream(inputs));
    // A fused function must see the sizes that the plain one does, even if a captured array holds
    // them.
    return builder.followsArrays() && results.stream().anyMatch(Expression::hasFreeAxis)
        ? record(builder, Arrays.stream(inputs).map(builder::withKnownElements))
        : results;
  }

  private List<Expression> record(GraphBuilder builder, Stream<Operations<?>> operands) {
    int[] values = operands.mapToInt(builder::valueOf).toArray();
    try (Frame frame = Frame.open()) {
      long arguments = frame.reserve(Structs.Arguments.SIZEOF);
      writeArguments(frame, arguments);
      long count = frame.reserve(Integer.BYTES);
      int first =
          builder.addValue(
              (handle, result) ->
                  NativeOps.builderNamedOp(
                      handle,
                      frame.string(name),
                      frame.ints(values),
                      values.length,
                      arguments,
                      result,
                      count));
      List<Expression> results = new ArrayList<>();
      for (int i = 0; i < frame.getInt(count); i++) {
        results.add(builder.expression(first + i));
      }
      return List.copyOf(results);
    }
  }

  private static NDArray[] allocateResults(Frame frame, Device device, long call) {
    long count = frame.reserve(Integer.BYTES);
    // Few ops have more results, and only those are asked twice.
    for (int capacity = 4; ; capacity = frame.getInt(count)) {
      long infos = frame.reserve(Math.multiplyExact(capacity, ShapeInfo.MOST_BYTES));
      NativeOps.namedOpResults(device.context, call, infos, capacity, count);
      if (frame.getInt(count) <= capacity) {
        NDArray[] results = new NDArray[frame.getInt(count)];
        Arrays.setAll(
            results, i -> NDArray.allocate(frame, device, infos + i * ShapeInfo.MOST_BYTES));
        return results;
      }
    }
  }

  /** Each field is read once, so a race cannot give a list another's length. */
  private void writeArguments(Frame frame, long arguments) {
    double[] t = floats;
    long[] i = integers;
    boolean[] b = bools;
    int[] d = dtypes;
    frame.putLong(arguments + Structs.Arguments.FLOATS, frame.doubles(t));
    frame.putInt(arguments + Structs.Arguments.FLOAT_COUNT, t.length);
    frame.putLong(arguments + Structs.Arguments.INTEGERS, frame.longs(i));
    frame.putInt(arguments + Structs.Arguments.INTEGER_COUNT, i.length);
    frame.putLong(arguments + Structs.Arguments.BOOLS, frame.booleans(b));
    frame.putInt(arguments + Structs.Arguments.BOOL_COUNT, b.length);
    frame.putLong(arguments + Structs.Arguments.DTYPES, frame.ints(d));
    frame.putInt(arguments + Structs.Arguments.DTYPE_COUNT, d.length);
  }
}
