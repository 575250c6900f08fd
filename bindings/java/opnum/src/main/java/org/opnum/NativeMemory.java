package org.opnum;

import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;

/** Reads memory by its address, for users of {@link NativeOps}. Nothing checks an address. */
public final class NativeMemory {
  static {
    NativeLibrary.load();
  }

  private NativeMemory() {}

  /** Where a direct buffer starts, whatever its position. It is 0 for any other buffer. */
  public static native long addressOf(Buffer buffer);

  /** A C string in UTF-8, or null for the address 0. */
  public static native String stringAt(long address);

  /** A copy of {@code count} values of {@code int64_t}. */
  public static long[] longsAt(long address, int count) {
    long[] values = new long[count];
    if (count > 0) {
      nativeBufferAt(address, count * Long.BYTES).asLongBuffer().get(values);
    }
    return values;
  }

  /** A copy of a shapeInfo. */
  public static long[] shapeInfoAt(long address) {
    return longsAt(address, ShapeInfo.length((int) longsAt(address, 1)[0]));
  }

  /** A buffer over that memory, in the native byte order. */
  public static ByteBuffer nativeBufferAt(long address, int bytes) {
    return bufferAt(address, bytes).order(ByteOrder.nativeOrder());
  }

  /** Called from native code. */
  static String decode(byte[] bytes) {
    return new String(bytes, StandardCharsets.UTF_8);
  }

  private static native ByteBuffer bufferAt(long address, int bytes);

  /** A C function for {@code shouldStop}, which reads the {@code int32_t} at {@code user}. */
  static native long flagReader();

  /** Describes a dense array, and allocates it. On the CPU, its shapeInfo follows, aligned to 8. */
  static native long allocateArray(long context, long shapeInfo, long layout);

  /** {@code opnumExec} of one or two arrays on the CPU, without axes or parameters. */
  public static native void execPlain(
      int family,
      int opNum,
      int flags,
      int operandCount,
      long x,
      long xShapeInfo,
      long y,
      long yShapeInfo,
      long z,
      long zShapeInfo);

  /** {@code opnumNpyLoad}, from that many bytes of memory. */
  public static native void loadNpy(long address, long bytes, long result);

  /** {@code opnumNpySave}, to memory. Gives the file's size; with the address 0, only that. */
  public static native long saveNpy(long array, long address);

  /** {@code opnumCopy}, from an array of any primitive type. */
  static native void copyFromArray(
      Object x, long xShapeInfo, long context, long z, long zShapeInfo);

  static native void copyToArray(long context, long x, long xShapeInfo, Object z, long zShapeInfo);

  /** {@code opnumExec}, with the data of the first operands in x and, unless it is null, in y. */
  static native void execOnArrays(long call, Object x, Object y, Object z, long zShapeInfo);
}
