package org.opnum;

import java.lang.reflect.Array;

/**
 * Ops on Java's own arrays, without a copy. z may be x or y. Some collectors wait while one runs,
 * so long work is better done on an {@link NDArray}.
 */
public final class PrimitiveArrays {
  private PrimitiveArrays() {}

  /** z = op(x), for an element-wise op or one along an axis, with the op's parameters. */
  public static void apply(Op op, float[] x, float[] z, double... params) {
    map(op, DType.FLOAT32, x, null, z, params);
  }

  /** As {@link #apply(Op, float[], float[], double...)}. */
  public static void apply(Op op, double[] x, double[] z, double... params) {
    map(op, DType.FLOAT64, x, null, z, params);
  }

  /** z = op(x, y). Either input may have just one element, which is repeated. */
  public static void applyPair(Op op, float[] x, float[] y, float[] z, double... params) {
    map(op, DType.FLOAT32, x, y, z, params);
  }

  /** As {@link #applyPair(Op, float[], float[], float[], double...)}. */
  public static void applyPair(Op op, double[] x, double[] y, double[] z, double... params) {
    map(op, DType.FLOAT64, x, y, z, params);
  }

  /** A reduction of all of x, such as {@link Op#SUM} or {@link Op#ARGMAX}. */
  public static double reduce(Op op, float[] x, double... params) {
    return fold(op, DType.FLOAT32, x, null, params);
  }

  /** As {@link #reduce(Op, float[], double...)}. */
  public static double reduce(Op op, double[] x, double... params) {
    return fold(op, DType.FLOAT64, x, null, params);
  }

  /** A reduction of two arrays, such as {@link Op#DOT} or {@link Op#COSINE_SIMILARITY}. */
  public static double reducePair(Op op, float[] x, float[] y) {
    return fold(op, DType.FLOAT32, x, y);
  }

  /** As {@link #reducePair(Op, float[], float[])}. */
  public static double reducePair(Op op, double[] x, double[] y) {
    return fold(op, DType.FLOAT64, x, y);
  }

  /** z = x y, for row-major matrices of rows by depth, depth by columns, and rows by columns. */
  public static void matmul(float[] x, float[] y, float[] z, int rows, int depth, int columns) {
    multiply(DType.FLOAT32, x, y, z, rows, depth, columns);
  }

  /** As {@link #matmul(float[], float[], float[], int, int, int)}. */
  public static void matmul(double[] x, double[] y, double[] z, int rows, int depth, int columns) {
    multiply(DType.FLOAT64, x, y, z, rows, depth, columns);
  }

  private static void map(Op op, DType dtype, Object x, Object y, Object z, double[] params) {
    try (Frame frame = Frame.open()) {
      NativeMemory.execOnArrays(
          call(frame, op, dtype, x, y, params), x, y, z, vector(frame, dtype, z).shapeInfo());
    }
  }

  private static double fold(Op op, DType dtype, Object x, Object y, double... params) {
    if (!Op.isReduction(op.family)) {
      throw new IllegalArgumentException(op + " is not a reduction");
    }
    try (Frame frame = Frame.open()) {
      long call = call(frame, op, dtype, x, y, params);
      long info = frame.reserve(ShapeInfo.MOST_BYTES);
      NativeOps.callResult(call, info);
      // It has rank 0, and a dtype of at most 8 bytes.
      long[] bits = new long[1];
      NativeMemory.execOnArrays(call, x, y, bits, info);
      return switch (DType.of(
          frame.getInt(ShapeInfo.describe(frame, info) + Structs.Layout.DTYPE))) {
        case FLOAT32 -> Float.intBitsToFloat((int) bits[0]);
        case FLOAT64 -> Double.longBitsToDouble(bits[0]);
        default -> bits[0];
      };
    }
  }

  private static void multiply(
      DType dtype, Object x, Object y, Object z, int rows, int depth, int columns) {
    try (Frame frame = Frame.open()) {
      Call call =
          Call.of(
              Op.MATMUL,
              matrix(frame, dtype, "x", x, rows, depth),
              matrix(frame, dtype, "y", y, depth, columns));
      NativeMemory.execOnArrays(
          call.writeWithoutData(frame),
          x,
          y,
          z,
          matrix(frame, dtype, "z", z, rows, columns).shapeInfo());
    }
  }

  private static long call(Frame frame, Op op, DType dtype, Object x, Object y, double[] params) {
    Call.Described first = vector(frame, dtype, x);
    Call call = y == null ? Call.of(op, first) : Call.of(op, first, vector(frame, dtype, y));
    return call.params(params).writeWithoutData(frame);
  }

  private static Call.Described vector(Frame frame, DType dtype, Object values) {
    return new Call.Described(
        ShapeInfo.make(frame, dtype.code(), new long[] {Array.getLength(values)}, null));
  }

  private static Call.Described matrix(
      Frame frame, DType dtype, String name, Object values, long rows, long columns) {
    if (rows * columns != Array.getLength(values)) {
      throw new IllegalArgumentException(
          name + " has " + Array.getLength(values) + " elements, not " + rows + " by " + columns);
    }
    return new Call.Described(
        ShapeInfo.make(frame, dtype.code(), new long[] {rows, columns}, null));
  }
}
