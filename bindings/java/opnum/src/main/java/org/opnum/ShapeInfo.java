package org.opnum;

import java.util.Arrays;
import java.util.concurrent.atomic.AtomicReferenceArray;

/** The parts of a shapeInfo: {@code [rank, shape..., strides..., flags, ews, order]}. */
final class ShapeInfo {
  static final int MOST_BYTES = Long.BYTES * length(Codes.MAX_RANK);

  private static final AtomicReferenceArray<long[]> SCALARS =
      new AtomicReferenceArray<>(Codes.COMPLEX128 + 1);

  private ShapeInfo() {}

  /** Of rank 0. It must not be changed. */
  static long[] ofScalar(int dtype) {
    long[] info = SCALARS.get(dtype);
    if (info == null) {
      try (Frame frame = Frame.open()) {
        info = read(frame, make(frame, dtype, new long[0], null));
        SCALARS.set(dtype, info);
      }
    }
    return info;
  }

  static int length(int rank) {
    return 2 * rank + 4;
  }

  static long[] shape(long[] info) {
    return Arrays.copyOfRange(info, 1, 1 + (int) info[0]);
  }

  static long[] strides(long[] info) {
    return Arrays.copyOfRange(info, 1 + (int) info[0], 1 + 2 * (int) info[0]);
  }

  /** Writes one into the frame. Null strides are dense and row-major. */
  static long make(Frame frame, int dtype, long[] shape, long[] strides) {
    long info = frame.reserve(Long.BYTES * length(Math.min(shape.length, Codes.MAX_RANK)));
    NativeOps.makeShapeInfo(
        dtype, shape.length, frame.longs(shape), strides == null ? 0 : frame.longs(strides), info);
    return info;
  }

  /** Checks it, and writes its {@code opnumLayout} into the frame. */
  static long describe(Frame frame, long address) {
    long layout = frame.reserve(Structs.Layout.SIZEOF);
    NativeOps.describeShapeInfo(address, layout);
    return layout;
  }

  static long endByte(Frame frame, long address) {
    return frame.getLong(describe(frame, address) + Structs.Layout.END_BYTE);
  }

  static long[] read(Frame frame, long address) {
    return frame.getLongs(address, length((int) frame.getLong(address)));
  }
}
