package org.opnum;

import java.util.Objects;

/**
 * One op of the catalogue, with all its options. Its setters change it and return it.
 *
 * <pre>{@code
 * Call.of(Op.ADD, x, y).into(z);
 * NDArray spread = Call.of(Op.STD, x).axes(0).keepAxes().params(1).run();
 * }</pre>
 */
public final class Call {
  private static final int[] ALL_AXES = {Codes.ALL_AXES};
  private static final int[] NO_AXES = {};

  private final int family;
  private final int number;
  private final Object[] operands;
  private int flags;
  private int[] axes;
  private double[] floatParams;
  private long[] integerParams;
  private DType dtype;
  private RandomState state;
  private long offset;

  private Call(int family, int number, int flags, Object[] operands) {
    this.family = family;
    this.number = number;
    this.flags = flags;
    // Another thread must not change them between their check and their use.
    this.operands = operands.clone();
    this.axes = Op.isReduction(family) ? ALL_AXES : NO_AXES;
  }

  /** Operands are arrays, expressions, numbers or booleans, and promote as in NumPy. */
  public static Call of(Op op, Object... operands) {
    return new Call(op.family, op.number, op == Op.ASSIGN ? 0 : Codes.PROMOTE, operands);
  }

  /**
   * By a family of {@link Codes} and one of its {@link OpNumbers}. As in ND4J, nothing promotes.
   */
  public static Call byNumber(int family, int number, Object... operands) {
    return new Call(family, number, 0, operands);
  }

  /** Those that a reduction folds (by default, all), or that an op works along. */
  public Call axes(int... chosen) {
    axes = chosen.clone();
    return this;
  }

  /** A reduction's axes stay in the result, with size 1. */
  public Call keepAxes() {
    flags |= Codes.KEEP_DIMS;
    return this;
  }

  /** A reduction of two operands runs on every pair of their sub-arrays. */
  public Call allPairs() {
    flags |= Codes.ALL_PAIRS;
    return this;
  }

  /** The parameters that the {@link Op} lists. */
  public Call params(double... values) {
    floatParams = values.clone();
    integerParams = null;
    return this;
  }

  /** The same for integers, which stay exact. */
  public Call integerParams(long... values) {
    integerParams = values.clone();
    floatParams = null;
    return this;
  }

  /** That of a new result, if not the natural one. */
  public Call dtype(DType type) {
    dtype = Objects.requireNonNull(type, "dtype");
    return this;
  }

  /** For an op of ND4J's random family, which advances it. */
  public Call state(RandomState given) {
    state = given;
    return this;
  }

  /** For a stateless op: the stream of that seed pair, from element {@code first} on. */
  public Call stream(long seed0, long seed1, long first) {
    state = new RandomState(seed0, seed1);
    offset = first;
    return this;
  }

  /** Computes a new array, on the operands' device. */
  public NDArray run() {
    try (Frame frame = Frame.open();
        Uses uses = new Uses()) {
      Device device = deviceOfOperands();
      long call = write(frame, uses, device);
      long info = frame.reserve(ShapeInfo.MOST_BYTES);
      NativeOps.callResult(call, info);
      if (dtype != null) {
        long[] natural = ShapeInfo.read(frame, info);
        info =
            ShapeInfo.make(
                frame, dtype.code(), ShapeInfo.shape(natural), ShapeInfo.strides(natural));
      }
      NDArray result = NDArray.allocate(frame, device, info);
      try {
        execute(frame, call, device, uses.write(result), info);
      } catch (OpnumException refusal) {
        uses.close();
        result.close();
        throw refusal;
      }
      return result;
    }
  }

  /**
   * Computes into an array, which may be one of the operands or overlap them.
   *
   * @return {@code out}
   */
  public NDArray into(NDArray out) {
    if (dtype != null && dtype != out.dtype()) {
      throw new IllegalArgumentException(
          "out has dtype " + out.dtype() + ", but dtype is " + dtype);
    }
    if (isPlain()
        && operands[0] instanceof NDArray x
        && operands[operands.length - 1] instanceof NDArray y
        && x.ownShapeInfo != 0
        && y.ownShapeInfo != 0
        && out.ownShapeInfo != 0) {
      executePlain(x, y, out);
      return out;
    }
    try (Frame frame = Frame.open();
        Uses uses = new Uses()) {
      execute(
          frame,
          write(frame, uses, out.device()),
          out.device(),
          uses.write(out),
          out.shapeInfo(frame));
      return out;
    }
  }

  /** Adds it to the graph that its expressions belong to. Arrays become constants. */
  public Expression record() {
    GraphBuilder builder = GraphBuilder.of(operands);
    int[] values = new int[operands.length];
    for (int i = 0; i < values.length; i++) {
      values[i] = operands[i] instanceof Operations<?> operand ? builder.valueOf(operand) : -1;
    }
    try (Frame frame = Frame.open()) {
      long call = write(frame, null, null);
      long list = frame.ints(values);
      return builder.add(
          (handle, result) ->
              NativeOps.builderCall(handle, call, list, dtype == null ? 0 : dtype.code(), result));
    }
  }

  /** For operands that are shapeInfos, whose data the caller fills in. */
  long writeWithoutData(Frame frame) {
    long call = write(frame, null, null);
    long list = frame.getLong(call + Structs.Call.OPERANDS);
    for (int i = 0; i < operands.length; i++) {
      if (operands[i] instanceof Described described) {
        frame.putLong(
            list + i * Structs.Operand.SIZEOF + Structs.Operand.SHAPE_INFO, described.shapeInfo());
      }
    }
    return call;
  }

  /** An operand that is only the address of a shapeInfo. */
  record Described(long shapeInfo) {}

  private void execute(Frame frame, long call, Device device, long z, long zInfo) {
    NativeOps.exec(device.context, call, z, zInfo);
    if (family == Codes.RANDOM) {
      Captures.noteRandomDraw();
    }
    if (state != null) {
      state.read(frame, frame.getLong(call + Structs.Call.STATE));
    }
  }

  private boolean isPlain() {
    return (operands.length == 1 || operands.length == 2)
        && axes == NO_AXES
        && floatParams == null
        && integerParams == null
        && state == null;
  }

  /** The commonest calls skip the frame, which takes longer to write than a small op to run. */
  private void executePlain(NDArray x, NDArray y, NDArray z) {
    Captures.noteRead(x.storage);
    Captures.noteRead(y.storage);
    Captures.noteWrite(z.storage);
    x.storage.enter();
    try {
      y.storage.enter();
      try {
        z.storage.enter();
        try {
          NativeMemory.execPlain(
              family,
              number,
              flags,
              operands.length,
              x.address,
              x.ownShapeInfo,
              y.address,
              y.ownShapeInfo,
              z.address,
              z.ownShapeInfo);
        } finally {
          z.storage.exit();
        }
      } finally {
        y.storage.exit();
      }
    } finally {
      x.storage.exit();
    }
  }

  private Device deviceOfOperands() {
    for (Object operand : operands) {
      if (operand instanceof NDArray array) {
        return array.device();
      }
    }
    return Device.CPU;
  }

  /** Without {@code uses}, it fills in only the operands that are numbers. */
  private long write(Frame frame, Uses uses, Device device) {
    long list = frame.zeros(Math.multiplyExact(operands.length, Structs.Operand.SIZEOF));
    for (int i = 0; i < operands.length; i++) {
      long item = list + i * Structs.Operand.SIZEOF;
      if (uses != null && operands[i] instanceof NDArray array) {
        device.require(array);
        frame.putLong(item + Structs.Operand.DATA, uses.read(array));
        frame.putLong(item + Structs.Operand.SHAPE_INFO, array.shapeInfo(frame));
      } else if (uses != null
          || !(operands[i] instanceof Operations<?> || operands[i] instanceof Described)) {
        writeLiteral(frame, item, operands[i]);
      }
    }
    long call = frame.zeros(Structs.Call.SIZEOF);
    frame.putInt(call + Structs.Call.FAMILY, family);
    frame.putInt(call + Structs.Call.OP_NUM, number);
    frame.putInt(call + Structs.Call.FLAGS, flags);
    frame.putInt(call + Structs.Call.OPERAND_COUNT, operands.length);
    frame.putLong(call + Structs.Call.OPERANDS, list);
    writeOptions(frame, call);
    return call;
  }

  /** Each field is read once, so a race cannot give a list another's length. */
  private void writeOptions(Frame frame, long call) {
    int[] dims = axes;
    double[] floats = floatParams;
    long[] integers = integerParams;
    if (dims.length > 0) {
      frame.putLong(call + Structs.Call.DIMS, frame.ints(dims));
      frame.putInt(call + Structs.Call.DIM_COUNT, dims.length);
    }
    if (floats != null || integers != null) {
      frame.putLong(
          call + Structs.Call.PARAMS,
          floats != null ? frame.doubles(floats) : frame.longs(integers));
      frame.putInt(call + Structs.Call.PARAM_TYPE, floats != null ? Codes.FLOAT64 : Codes.INT64);
      frame.putInt(
          call + Structs.Call.PARAM_COUNT, floats != null ? floats.length : integers.length);
    }
    if (state != null) {
      frame.putLong(call + Structs.Call.STATE, frame.longs(state.root, state.node));
      frame.putLong(call + Structs.Call.OFFSET, offset);
    }
  }

  private static void writeLiteral(Frame frame, long item, Object operand) {
    int type = Codes.INT64;
    long bits;
    if (operand instanceof Double || operand instanceof Float) {
      type = Codes.FLOAT64;
      bits = Double.doubleToRawLongBits(((Number) operand).doubleValue());
    } else if (operand instanceof Long
        || operand instanceof Integer
        || operand instanceof Short
        || operand instanceof Byte) {
      bits = ((Number) operand).longValue();
    } else if (operand instanceof Boolean flag) {
      type = Codes.BOOL;
      bits = flag ? 1 : 0;
    } else if (operand instanceof Expression) {
      throw new IllegalArgumentException(
          "an expression has no elements yet; make the array one with constant()");
    } else {
      throw new IllegalArgumentException(
          "an operand is an array or a primitive number, not "
              + (operand == null ? null : operand.getClass().getName()));
    }
    frame.putLong(item + Structs.Operand.DATA, frame.longs(bits));
    frame.putLong(item + Structs.Operand.SHAPE_INFO, frame.longs(ShapeInfo.ofScalar(type)));
    frame.putInt(item + Structs.Operand.IS_LITERAL, 1);
  }
}
