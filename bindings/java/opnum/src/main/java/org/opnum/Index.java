package org.opnum;

/** What {@link Operations#get} takes of one axis. A negative place counts from the end. */
public final class Index {
  /** The whole axis. */
  public static final Index ALL = from(0);

  /** The whole axis, backward. */
  public static final Index REVERSED = slice(Long.MAX_VALUE, Long.MIN_VALUE, -1);

  /** A new axis, of size 1. */
  public static final Index NEW_AXIS = new Index(Codes.INDEX_NEW_AXIS, 0, 0, 0);

  /** All of the axes that the other indexes leave. */
  public static final Index ELLIPSIS = new Index(Codes.INDEX_ELLIPSIS, 0, 0, 0);

  final int kind;
  final long start;
  private final long stop;
  private final long step;

  /** Null, or in place of the number. */
  final Expression computedStart;

  final Expression computedStop;

  private Index(int kind, long start, long stop, long step) {
    this(kind, start, stop, step, null, null);
  }

  private Index(
      int kind,
      long start,
      long stop,
      long step,
      Expression computedStart,
      Expression computedStop) {
    this.kind = kind;
    this.computedStart = computedStart;
    this.computedStop = computedStop;
    this.start = start;
    this.stop = stop;
    this.step = step;
  }

  /** One place. The axis goes away. */
  public static Index at(long place) {
    return new Index(Codes.INDEX_AT, place, 0, 0);
  }

  /** From {@code start} to the end. */
  public static Index from(long start) {
    return slice(start, Long.MAX_VALUE);
  }

  /** From {@code start} up to but without {@code stop}. Both are clamped to the axis. */
  public static Index slice(long start, long stop) {
    return slice(start, stop, 1);
  }

  /** The same in steps, which may be negative. */
  public static Index slice(long start, long stop, long step) {
    return new Index(Codes.INDEX_SLICE, start, stop, step);
  }

  /** Of an expression: from {@code start}, an integer of rank 0, to the end. */
  public static Index from(Expression start) {
    return slice(start, Long.MAX_VALUE);
  }

  /** Of an expression: each bound is an integer, or an integer expression of rank 0. */
  public static Index slice(Object start, Object stop) {
    return slice(start, stop, 1);
  }

  /** The same in steps, which may be negative. */
  public static Index slice(Object start, Object stop, long step) {
    Expression first = start instanceof Expression expression ? expression : null;
    Expression last = stop instanceof Expression expression ? expression : null;
    return new Index(
        Codes.INDEX_SLICE,
        first == null ? integer(start) : 0,
        last == null ? integer(stop) : 0,
        step,
        first,
        last);
  }

  static long integer(Object size) {
    if (size instanceof Long
        || size instanceof Integer
        || size instanceof Short
        || size instanceof Byte) {
      return ((Number) size).longValue();
    }
    throw new IllegalArgumentException(
        "a size or a bound is an integer or an expression, not " + size);
  }

  static long write(Frame frame, Index[] indexes) {
    long list = frame.reserve(Math.multiplyExact(indexes.length, Structs.Index.SIZEOF));
    for (int i = 0; i < indexes.length; i++) {
      indexes[i].write(frame, list + i * Structs.Index.SIZEOF);
    }
    return list;
  }

  void write(Frame frame, long item) {
    if (computedStart != null || computedStop != null) {
      throw new IllegalArgumentException(
          "an expression can bound only a slice of an expression; make the array one with constant()");
    }
    writeNumbers(frame, item);
  }

  void writeNumbers(Frame frame, long item) {
    frame.putInt(item + Structs.Index.KIND, kind);
    frame.putLong(item + Structs.Index.START, start);
    frame.putLong(item + Structs.Index.STOP, stop);
    frame.putLong(item + Structs.Index.STEP, step);
  }
}
