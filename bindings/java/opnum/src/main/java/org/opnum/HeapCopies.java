package org.opnum;

import java.lang.reflect.Array;
import java.util.Arrays;

/** Copies between Java's primitive arrays and native memory. */
final class HeapCopies {
  private static final int LONGEST_ARRAY = Integer.MAX_VALUE - 8;

  private HeapCopies() {}

  static NDArray from(Object values, int length, DType dtype, long[] shape) {
    NDArray array = NDArray.empty(dtype, shape.length > 0 ? shape : new long[] {length});
    if (array.size() != length) {
      array.close();
      throw new IllegalArgumentException(
          "shape "
              + Arrays.toString(shape)
              + " has "
              + array.size()
              + " elements, but there are "
              + length
              + " values");
    }
    return fill(array, values);
  }

  static NDArray fromRows(Object[] given, DType dtype) {
    Object[] rows = given.clone();
    int width = rows.length > 0 ? Array.getLength(rows[0]) : 0;
    for (Object row : rows) {
      if (Array.getLength(row) != width) {
        throw new IllegalArgumentException(
            "the rows are ragged: one has "
                + width
                + " values and another "
                + Array.getLength(row));
      }
    }
    NDArray matrix = NDArray.empty(dtype, rows.length, width);
    for (int i = 0; i < rows.length; i++) {
      fill(matrix.get(Index.at(i)), rows[i]);
    }
    return matrix;
  }

  /** {@code values} has {@link #lengthOf} elements of that dtype's size. */
  static <A> A to(NDArray array, A values, DType dtype) {
    try (Frame frame = Frame.open();
        Uses uses = new Uses()) {
      NativeMemory.copyToArray(
          array.device().context,
          uses.read(array),
          array.shapeInfo(frame),
          values,
          ShapeInfo.make(frame, dtype.code(), array.shape(), null));
      return values;
    }
  }

  static int lengthOf(NDArray array) {
    array.requireOpen();
    if (array.size() > LONGEST_ARRAY) {
      throw new IllegalArgumentException(
          "a Java array cannot hold " + array.size() + " elements; take a part with get()");
    }
    return (int) array.size();
  }

  /** The array is dense and row-major, and as long as the values. */
  private static NDArray fill(NDArray array, Object values) {
    try (Frame frame = Frame.open();
        Uses uses = new Uses()) {
      long info = array.shapeInfo(frame);
      NativeMemory.copyFromArray(values, info, array.device().context, uses.write(array), info);
      return array;
    }
  }
}
