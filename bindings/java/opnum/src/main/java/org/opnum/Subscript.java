package org.opnum;

import java.util.Arrays;

/** The indexes of an expression, as a list of {@code opnumBuilderSelector}. */
final class Subscript {
  private Subscript() {}

  /** Each item is an {@link Index}, an array or an expression. */
  static long write(Frame frame, Expression x, Object[] items) {
    GraphBuilder builder = x.builder;
    long list = frame.zeros(Math.multiplyExact(items.length, Structs.BuilderSelector.SIZEOF));
    int skipped = x.exampleShape().length - Arrays.stream(items).mapToInt(Subscript::axesOf).sum();
    int axis = 0;
    long selector = list;
    for (Object item : items) {
      int array = -1;
      int start = -1;
      int stop = -1;
      if (item instanceof Operations<?> operand) {
        array = builder.valueOf(operand);
      } else if (item instanceof Index index) {
        index.writeNumbers(frame, selector + Structs.BuilderSelector.INDEX);
        start = index.computedStart != null ? builder.valueOf(index.computedStart) : -1;
        stop = index.computedStop != null ? builder.valueOf(index.computedStop) : -1;
        // The place in an array is checked only by a run, whose axis may be long enough.
        if (index.kind == Codes.INDEX_AT && isBeyondExample(x, axis, index.start)) {
          array = builder.valueOfSize(index.start);
        }
      }
      frame.putInt(selector + Structs.BuilderSelector.ARRAY, array);
      frame.putInt(selector + Structs.BuilderSelector.START, start);
      frame.putInt(selector + Structs.BuilderSelector.STOP, stop);
      axis += item == Index.ELLIPSIS ? skipped : axesOf(item);
      selector += Structs.BuilderSelector.SIZEOF;
    }
    return list;
  }

  private static int axesOf(Object item) {
    if (item instanceof Operations<?> array) {
      return array.dtype() == DType.BOOL ? ShapeInfo.shape(array.info).length : 1;
    }
    if (!(item instanceof Index)) {
      throw new IllegalArgumentException(
          "an index is an Index, an NDArray or an Expression, not " + item);
    }
    return item == Index.ELLIPSIS || item == Index.NEW_AXIS ? 0 : 1;
  }

  private static boolean isBeyondExample(Expression x, int axis, long place) {
    long[] shape = x.exampleShape();
    return axis >= 0
        && axis < shape.length
        && x.isFree(axis)
        && (place >= shape[axis] || place < -shape[axis]);
  }
}
