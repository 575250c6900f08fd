package org.opnum;

import static org.opnum.Operands.on;
import static org.opnum.Operands.orAll;

import java.util.List;
import java.util.stream.IntStream;

/**
 * What can be done both to an {@link NDArray}, at once, and to an {@link Expression}, later. A
 * method that is generic over this class serves for both.
 *
 * <p>Operands broadcast and promote as in NumPy. A number adds its kind to the result's dtype, but
 * not its precision. A negative axis counts from the end. {@link Call} has every option of every
 * op.
 *
 * @param <T> the class itself
 */
public abstract sealed class Operations<T extends Operations<T>>
    implements LinearAlgebra<T>, FourierTransforms<T>, Statistics<T> permits NDArray, Expression {
  final long[] info;
  private final DType dtype;
  private final long size;

  /** From a shapeInfo and its {@code opnumLayout}, both in the frame. */
  Operations(Frame frame, long shapeInfo, long layout) {
    info = ShapeInfo.read(frame, shapeInfo);
    dtype = DType.of(frame.getInt(layout + Structs.Layout.DTYPE));
    size = frame.getLong(layout + Structs.Layout.LENGTH);
  }

  abstract T evaluate(Call call);

  /** By one of the C interface's {@code opnumAxisChange}. */
  abstract T changeAxes(int change, int... axes);

  /** A view of some elements. Axes beyond the indexes are taken whole. */
  public abstract T get(Index... indexes);

  /** A view with the axes in that order. */
  public abstract T permute(int... axes);

  /** A view that repeats this to fill a shape. */
  public abstract T broadcastTo(long... shape);

  /**
   * The same elements, row-major, in another shape: a view if strides allow. One size may be -1.
   */
  public abstract T reshape(long... shape);

  /** The type of its elements. */
  public final DType dtype() {
    return dtype;
  }

  /** The size of each axis. */
  public long[] shape() {
    return ShapeInfo.shape(info);
  }

  /** The number of axes. */
  public int rank() {
    return (int) info[0];
  }

  /** The number of elements. */
  public long size() {
    return size;
  }

  /** A view with the axes reversed. */
  public final T transpose() {
    int[] axes = new int[rank()];
    for (int i = 0; i < axes.length; i++) {
      axes[i] = axes.length - 1 - i;
    }
    return permute(axes);
  }

  /** A view with new axes of size 1, at those places in the result. */
  public final T expandDims(int... axes) {
    return changeAxes(Codes.EXPAND_AXES, axes);
  }

  /** A view without those axes, which have size 1. With none given, without all of that size. */
  public final T squeeze(int... axes) {
    return changeAxes(Codes.SQUEEZE_AXES, orAll(axes));
  }

  /** A view that runs backward along those axes, or along all if none is given. */
  public final T flip(int... axes) {
    return changeAxes(Codes.FLIP_AXES, orAll(axes));
  }

  /** A view with one axis in a new place, and the others in their order. */
  public final T moveAxis(int source, int destination) {
    return changeAxes(Codes.MOVE_AXES, source, destination);
  }

  /** The whole of this, that many times along each of its last axes. */
  public final T tile(long... repeats) {
    return on("opnum_tile", this).integers(repeats).first();
  }

  /** The elements shifted along the axis, with the last ones brought round. */
  public final T roll(long shift, int axis) {
    return on("opnum_roll", this).integers(axis, shift).first();
  }

  /** Views of the parts between those places along the axis. */
  public final List<T> split(int axis, long[] places) {
    T moved = moveAxis(axis, 0);
    return IntStream.rangeClosed(0, places.length)
        .mapToObj(
            i ->
                Index.slice(
                    i == 0 ? 0 : places[i - 1], i < places.length ? places[i] : Long.MAX_VALUE))
        .map(part -> moved.get(part).moveAxis(0, axis))
        .toList();
  }

  /** Views of that many equal parts along the axis. */
  public final List<T> split(int axis, int count) {
    long length = moveAxis(axis, 0).shape()[0];
    if (count < 1 || length < 0 || length % count != 0) {
      throw new IllegalArgumentException(
          length + " elements do not make " + count + " equal parts");
    }
    return split(axis, IntStream.range(1, count).mapToLong(i -> i * (length / count)).toArray());
  }

  /** How {@link #pad} continues an array. */
  public enum Padding {
    /** With zeros. */
    ZEROS,
    /** With its first and last elements. */
    EDGE,
    /** Mirrored about those. */
    REFLECT,
    /** Mirrored, so that those come twice. */
    SYMMETRIC,
    /** With its other end. */
    WRAP
  }

  /** With more elements: a count before and one after, for all axes or for each. */
  public final T pad(Padding mode, long... widths) {
    try (NDArray pairs = Operands.beside(this, NDArray.of(widths, widths.length / 2, 2))) {
      return on("opnum_pad", this, pairs).integers(mode.ordinal()).first();
    }
  }

  /** As {@link #pad(Padding, long...)}, with that value. */
  public final T pad(Number value, long... widths) {
    try (NDArray pairs = Operands.beside(this, NDArray.of(widths, widths.length / 2, 2));
        NDArray constant = Operands.beside(this, NDArray.full(value, dtype))) {
      return on("opnum_pad", this, pairs, constant).first();
    }
  }

  /** The slices at those places along the axis. */
  public final T take(int axis, int... places) {
    try (NDArray list = Operands.beside(this, NDArray.of(places))) {
      return on("gather", this, list).integers(axis).first();
    }
  }

  /** With a last axis of that depth, which has 1 at each integer of this and 0 elsewhere. */
  public final T oneHot(long depth, DType type) {
    if (!dtype.toString().contains("int")) {
      throw new IllegalArgumentException("oneHot needs integers, not " + dtype);
    }
    return on("onehot", this).integers(-1, depth).dtype(type).first();
  }

  /** Held between the bounds, which may be numbers. A NaN in any of the three gives NaN. */
  public final T clip(Object low, Object high) {
    return apply(Op.CLIP, low, high);
  }

  /** A cast copy. Floats saturate into integers, with NaN as 0. Integers wrap. */
  public final T astype(DType type) {
    return evaluate(Call.of(Op.ASSIGN, this).dtype(type));
  }

  /** Any op of this and the other operands, which are of this class or are numbers. */
  public final T apply(Op op, Object... others) {
    Object[] operands = new Object[1 + others.length];
    operands[0] = this;
    System.arraycopy(others, 0, operands, 1, others.length);
    return evaluate(Call.of(op, operands));
  }

  /** Any reduction, with the axes kept at size 1 so that the result broadcasts back. */
  public final T reduceKeepingAxes(Op op, int... axes) {
    return evaluate(reduction(op, axes).keepAxes());
  }

  /** The matrix product. Leading axes broadcast, and an operand of rank 1 is a vector. */
  public final T matmul(T other) {
    return apply(Op.MATMUL, other);
  }

  /**
   * {@code yes} where this, which is bool, is true, and else {@code no}. Either may be a number.
   */
  public final T where(Object yes, Object no) {
    return apply(Op.WHERE, yes, no);
  }

  /** The larger of this and 0. */
  public final T relu() {
    return maximum(0);
  }

  /** this + other. */
  public final T add(T other) {
    return apply(Op.ADD, other);
  }

  /** this + other. */
  public final T add(Number other) {
    return apply(Op.ADD, other);
  }

  /** this - other. */
  public final T sub(T other) {
    return apply(Op.SUBTRACT, other);
  }

  /** this - other. */
  public final T sub(Number other) {
    return apply(Op.SUBTRACT, other);
  }

  /** this * other. */
  public final T mul(T other) {
    return apply(Op.MULTIPLY, other);
  }

  /** this * other. */
  public final T mul(Number other) {
    return apply(Op.MULTIPLY, other);
  }

  /** this / other. Integers give float64. */
  public final T div(T other) {
    return apply(Op.TRUE_DIVIDE, other);
  }

  /** this / other. Integers give float64. */
  public final T div(Number other) {
    return apply(Op.TRUE_DIVIDE, other);
  }

  /** The quotient, rounded down. An integer divisor of 0 gives 0. */
  public final T floorDiv(T other) {
    return apply(Op.FLOOR_DIVIDE, other);
  }

  /** The quotient, rounded down. An integer divisor of 0 gives 0. */
  public final T floorDiv(Number other) {
    return apply(Op.FLOOR_DIVIDE, other);
  }

  /** The remainder, with the sign of other. */
  public final T mod(T other) {
    return apply(Op.FLOOR_MOD, other);
  }

  /** The remainder, with the sign of other. */
  public final T mod(Number other) {
    return apply(Op.FLOOR_MOD, other);
  }

  /** this to the power of other. */
  public final T pow(T other) {
    return apply(Op.POW, other);
  }

  /** this to the power of other. */
  public final T pow(Number other) {
    return apply(Op.POW, other);
  }

  /** The larger, or NaN if either is. */
  public final T maximum(T other) {
    return apply(Op.MAXIMUM, other);
  }

  /** The larger, or NaN if either is. */
  public final T maximum(Number other) {
    return apply(Op.MAXIMUM, other);
  }

  /** The smaller, or NaN if either is. */
  public final T minimum(T other) {
    return apply(Op.MINIMUM, other);
  }

  /** The smaller, or NaN if either is. */
  public final T minimum(Number other) {
    return apply(Op.MINIMUM, other);
  }

  /** Whether this equals other. */
  public final T eq(T other) {
    return apply(Op.EQUAL, other);
  }

  /** Whether this equals other. */
  public final T eq(Number other) {
    return apply(Op.EQUAL, other);
  }

  /** Whether this differs from other. */
  public final T ne(T other) {
    return apply(Op.NOT_EQUAL, other);
  }

  /** Whether this differs from other. */
  public final T ne(Number other) {
    return apply(Op.NOT_EQUAL, other);
  }

  /** Whether this is less than other. */
  public final T lt(T other) {
    return apply(Op.LESS, other);
  }

  /** Whether this is less than other. */
  public final T lt(Number other) {
    return apply(Op.LESS, other);
  }

  /** Whether this is at most other. */
  public final T le(T other) {
    return apply(Op.LESS_EQUAL, other);
  }

  /** Whether this is at most other. */
  public final T le(Number other) {
    return apply(Op.LESS_EQUAL, other);
  }

  /** Whether this is greater than other. */
  public final T gt(T other) {
    return apply(Op.GREATER, other);
  }

  /** Whether this is greater than other. */
  public final T gt(Number other) {
    return apply(Op.GREATER, other);
  }

  /** Whether this is at least other. */
  public final T ge(T other) {
    return apply(Op.GREATER_EQUAL, other);
  }

  /** Whether this is at least other. */
  public final T ge(Number other) {
    return apply(Op.GREATER_EQUAL, other);
  }

  /** -this. */
  public final T neg() {
    return apply(Op.NEGATIVE);
  }

  /** The absolute value. That of a complex number is real. */
  public final T abs() {
    return apply(Op.ABS);
  }

  /** this * this. */
  public final T square() {
    return apply(Op.SQUARE);
  }

  /** The square root. */
  public final T sqrt() {
    return apply(Op.SQRT);
  }

  /** e to the power of this. */
  public final T exp() {
    return apply(Op.EXP);
  }

  /** The natural logarithm. */
  public final T log() {
    return apply(Op.LOG);
  }

  /** The sine. */
  public final T sin() {
    return apply(Op.SIN);
  }

  /** The cosine. */
  public final T cos() {
    return apply(Op.COS);
  }

  /** The hyperbolic tangent. */
  public final T tanh() {
    return apply(Op.TANH);
  }

  /** 1 / (1 + exp(-this)). */
  public final T sigmoid() {
    return apply(Op.SIGMOID);
  }

  /** The erf form of GELU. */
  public final T gelu() {
    return apply(Op.GELU);
  }

  /** Whether it is NaN. */
  public final T isNan() {
    return apply(Op.ISNAN);
  }

  /** Whether it is neither infinite nor NaN. */
  public final T isFinite() {
    return apply(Op.ISFINITE);
  }

  /** The sum along those axes, or along all if none is given. Integers give 64 bits. */
  public final T sum(int... axes) {
    return evaluate(reduction(Op.SUM, axes));
  }

  /** The product, as {@link #sum}. */
  public final T prod(int... axes) {
    return evaluate(reduction(Op.PROD, axes));
  }

  /** The mean, along axes as {@link #sum}. */
  public final T mean(int... axes) {
    return evaluate(reduction(Op.MEAN, axes));
  }

  /** The variance, divided by n, along axes as {@link #sum}. */
  public final T variance(int... axes) {
    return evaluate(reduction(Op.VAR, axes));
  }

  /** The root of {@link #variance}. */
  public final T std(int... axes) {
    return evaluate(reduction(Op.STD, axes));
  }

  /** The largest, along axes as {@link #sum}. */
  public final T max(int... axes) {
    return evaluate(reduction(Op.REDUCE_MAX, axes));
  }

  /** The smallest, along axes as {@link #sum}. */
  public final T min(int... axes) {
    return evaluate(reduction(Op.REDUCE_MIN, axes));
  }

  /** Where the first largest is, counted row-major over the axes. */
  public final T argmax(int... axes) {
    return evaluate(reduction(Op.ARGMAX, axes));
  }

  /** Where the first smallest is, counted row-major over the axes. */
  public final T argmin(int... axes) {
    return evaluate(reduction(Op.ARGMIN, axes));
  }

  /** The Euclidean norm, along axes as {@link #sum}. */
  public final T norm(int... axes) {
    return evaluate(reduction(Op.NORM2, axes));
  }

  /** Whether any is not 0, along axes as {@link #sum}. */
  public final T any(int... axes) {
    return evaluate(reduction(Op.ANY, axes));
  }

  /** Whether none is 0, along axes as {@link #sum}. */
  public final T all(int... axes) {
    return evaluate(reduction(Op.ALL, axes));
  }

  /** exp(this), over its sum along the axis. */
  public final T softmax(int axis) {
    return evaluate(Call.of(Op.SOFTMAX, this).axes(axis));
  }

  /** The logarithm of {@link #softmax}, without underflow. */
  public final T logSoftmax(int axis) {
    return evaluate(Call.of(Op.LOG_SOFTMAX, this).axes(axis));
  }

  /** The running sum along the axis. */
  public final T cumsum(int axis) {
    return evaluate(Call.of(Op.CUMULATIVE_SUM, this).axes(axis));
  }

  /** The differences of neighbours along the axis, taken that many times. */
  public final T diff(int order, int axis) {
    return on("opnum_diff", this).integers(axis, order).first();
  }

  /** Sorted along the axis, with NaN last. */
  public final T sort(int axis) {
    return evaluate(Call.of(Op.SORT, this).axes(axis));
  }

  /** The indexes that sort it along the axis, stably. */
  public final T argsort(int axis) {
    return evaluate(Call.of(Op.ARGSORT, this).axes(axis));
  }

  private Call reduction(Op op, int[] axes) {
    Call call = Call.of(op, this);
    return axes.length > 0 ? call.axes(axes) : call;
  }
}
