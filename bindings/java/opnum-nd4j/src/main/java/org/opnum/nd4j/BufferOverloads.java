package org.opnum.nd4j;

import java.io.ByteArrayInputStream;
import org.nd4j.linalg.api.buffer.DataBuffer;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.buffer.factory.DataBufferFactory;
import org.nd4j.linalg.api.memory.MemoryWorkspace;

/** The factory's methods for each dtype. Java's arrays are always copied, whatever `copy` says. */
abstract class BufferOverloads implements DataBufferFactory {
  private DataBuffer filled(DataType type, double[] values, MemoryWorkspace workspace) {
    DataBuffer buffer = create(type, values.length, false, workspace);
    buffer.setData(values);
    return buffer;
  }

  private DataBuffer filled(DataType type, float[] values, MemoryWorkspace workspace) {
    DataBuffer buffer = create(type, values.length, false, workspace);
    buffer.setData(values);
    return buffer;
  }

  private DataBuffer filled(DataType type, int[] values, MemoryWorkspace workspace) {
    DataBuffer buffer = create(type, values.length, false, workspace);
    buffer.setData(values);
    return buffer;
  }

  private DataBuffer filled(DataType type, long[] values, MemoryWorkspace workspace) {
    DataBuffer buffer = create(type, values.length, false, workspace);
    buffer.setData(values);
    return buffer;
  }

  private DataBuffer decoded(DataType type, byte[] bigEndian, int length) {
    if (length < 0 || length > bigEndian.length / type.width()) {
      throw new IllegalArgumentException(
          bigEndian.length + " bytes do not hold " + length + " elements of " + type);
    }
    OpnumBuffer buffer = OpnumBuffer.allocate(type, length, false, null);
    buffer.read(new ByteArrayInputStream(bigEndian), allocationMode(), length, type);
    return buffer;
  }

  private DataBuffer from(long offset, DataBuffer whole) {
    return offset == 0 ? whole : create(whole, offset, whole.length() - offset);
  }

  @Override
  public final DataBuffer createBFloat16(long length) {
    return create(DataType.BFLOAT16, length, true);
  }

  @Override
  public final DataBuffer createBFloat16(long length, boolean initialize) {
    return create(DataType.BFLOAT16, length, initialize);
  }

  @Override
  public final DataBuffer createBFloat16(
      long length, boolean initialize, MemoryWorkspace workspace) {
    return create(DataType.BFLOAT16, length, initialize, workspace);
  }

  @Override
  public final DataBuffer createBool(long length) {
    return create(DataType.BOOL, length, true);
  }

  @Override
  public final DataBuffer createBool(long length, boolean initialize) {
    return create(DataType.BOOL, length, initialize);
  }

  @Override
  public final DataBuffer createBool(long length, boolean initialize, MemoryWorkspace workspace) {
    return create(DataType.BOOL, length, initialize, workspace);
  }

  @Override
  public final DataBuffer createByte(long length) {
    return create(DataType.INT8, length, true);
  }

  @Override
  public final DataBuffer createByte(long length, boolean initialize) {
    return create(DataType.INT8, length, initialize);
  }

  @Override
  public final DataBuffer createByte(long length, boolean initialize, MemoryWorkspace workspace) {
    return create(DataType.INT8, length, initialize, workspace);
  }

  @Override
  public final DataBuffer createDouble(double[] values) {
    return filled(DataType.DOUBLE, values, null);
  }

  @Override
  public final DataBuffer createDouble(double[] values, MemoryWorkspace workspace) {
    return filled(DataType.DOUBLE, values, workspace);
  }

  @Override
  public final DataBuffer createDouble(double[] values, boolean copy) {
    return filled(DataType.DOUBLE, values, null);
  }

  @Override
  public final DataBuffer createDouble(double[] values, boolean copy, MemoryWorkspace workspace) {
    return filled(DataType.DOUBLE, values, workspace);
  }

  @Override
  public final DataBuffer createDouble(float[] values) {
    return filled(DataType.DOUBLE, values, null);
  }

  @Override
  public final DataBuffer createDouble(float[] values, boolean copy) {
    return filled(DataType.DOUBLE, values, null);
  }

  @Override
  public final DataBuffer createDouble(int[] values) {
    return filled(DataType.DOUBLE, values, null);
  }

  @Override
  public final DataBuffer createDouble(int[] values, boolean copy) {
    return filled(DataType.DOUBLE, values, null);
  }

  @Override
  public final DataBuffer createDouble(long length) {
    return create(DataType.DOUBLE, length, true);
  }

  @Override
  public final DataBuffer createDouble(long length, boolean initialize) {
    return create(DataType.DOUBLE, length, initialize);
  }

  @Override
  public final DataBuffer createDouble(long length, boolean initialize, MemoryWorkspace workspace) {
    return create(DataType.DOUBLE, length, initialize, workspace);
  }

  @Override
  public final DataBuffer createDouble(long offset, byte[] values, int length) {
    return from(offset, decoded(DataType.DOUBLE, values, length));
  }

  @Override
  public final DataBuffer createDouble(long offset, double[] values) {
    return from(offset, filled(DataType.DOUBLE, values, null));
  }

  @Override
  public final DataBuffer createDouble(long offset, double[] values, MemoryWorkspace workspace) {
    return from(offset, filled(DataType.DOUBLE, values, workspace));
  }

  @Override
  public final DataBuffer createDouble(long offset, double[] values, boolean copy) {
    return from(offset, filled(DataType.DOUBLE, values, null));
  }

  @Override
  public final DataBuffer createDouble(long offset, float[] values) {
    return from(offset, filled(DataType.DOUBLE, values, null));
  }

  @Override
  public final DataBuffer createDouble(long offset, float[] values, boolean copy) {
    return from(offset, filled(DataType.DOUBLE, values, null));
  }

  @Override
  public final DataBuffer createDouble(long offset, int length) {
    return from(offset, create(DataType.DOUBLE, length, true));
  }

  @Override
  public final DataBuffer createDouble(long offset, int[] values) {
    return from(offset, filled(DataType.DOUBLE, values, null));
  }

  @Override
  public final DataBuffer createDouble(long offset, int[] values, boolean copy) {
    return from(offset, filled(DataType.DOUBLE, values, null));
  }

  @Override
  public final DataBuffer createDouble(long[] values, boolean copy) {
    return filled(DataType.DOUBLE, values, null);
  }

  @Override
  public final DataBuffer createFloat(double[] values) {
    return filled(DataType.FLOAT, values, null);
  }

  @Override
  public final DataBuffer createFloat(double[] values, boolean copy) {
    return filled(DataType.FLOAT, values, null);
  }

  @Override
  public final DataBuffer createFloat(float[] values) {
    return filled(DataType.FLOAT, values, null);
  }

  @Override
  public final DataBuffer createFloat(float[] values, MemoryWorkspace workspace) {
    return filled(DataType.FLOAT, values, workspace);
  }

  @Override
  public final DataBuffer createFloat(float[] values, boolean copy) {
    return filled(DataType.FLOAT, values, null);
  }

  @Override
  public final DataBuffer createFloat(float[] values, boolean copy, MemoryWorkspace workspace) {
    return filled(DataType.FLOAT, values, workspace);
  }

  @Override
  public final DataBuffer createFloat(int[] values) {
    return filled(DataType.FLOAT, values, null);
  }

  @Override
  public final DataBuffer createFloat(int[] values, boolean copy) {
    return filled(DataType.FLOAT, values, null);
  }

  @Override
  public final DataBuffer createFloat(long length) {
    return create(DataType.FLOAT, length, true);
  }

  @Override
  public final DataBuffer createFloat(long length, boolean initialize) {
    return create(DataType.FLOAT, length, initialize);
  }

  @Override
  public final DataBuffer createFloat(long length, boolean initialize, MemoryWorkspace workspace) {
    return create(DataType.FLOAT, length, initialize, workspace);
  }

  @Override
  public final DataBuffer createFloat(long offset, byte[] values, int length) {
    return from(offset, decoded(DataType.FLOAT, values, length));
  }

  @Override
  public final DataBuffer createFloat(long offset, double[] values) {
    return from(offset, filled(DataType.FLOAT, values, null));
  }

  @Override
  public final DataBuffer createFloat(long offset, double[] values, boolean copy) {
    return from(offset, filled(DataType.FLOAT, values, null));
  }

  @Override
  public final DataBuffer createFloat(long offset, float[] values) {
    return from(offset, filled(DataType.FLOAT, values, null));
  }

  @Override
  public final DataBuffer createFloat(long offset, float[] values, MemoryWorkspace workspace) {
    return from(offset, filled(DataType.FLOAT, values, workspace));
  }

  @Override
  public final DataBuffer createFloat(long offset, float[] values, boolean copy) {
    return from(offset, filled(DataType.FLOAT, values, null));
  }

  @Override
  public final DataBuffer createFloat(long offset, int length) {
    return from(offset, create(DataType.FLOAT, length, true));
  }

  @Override
  public final DataBuffer createFloat(long offset, int[] values) {
    return from(offset, filled(DataType.FLOAT, values, null));
  }

  @Override
  public final DataBuffer createFloat(long offset, int[] values, boolean copy) {
    return from(offset, filled(DataType.FLOAT, values, null));
  }

  @Override
  public final DataBuffer createFloat(long[] values, boolean copy) {
    return filled(DataType.FLOAT, values, null);
  }

  @Override
  public final DataBuffer createHalf(double[] values) {
    return filled(DataType.FLOAT16, values, null);
  }

  @Override
  public final DataBuffer createHalf(double[] values, boolean copy) {
    return filled(DataType.FLOAT16, values, null);
  }

  @Override
  public final DataBuffer createHalf(float[] values) {
    return filled(DataType.FLOAT16, values, null);
  }

  @Override
  public final DataBuffer createHalf(float[] values, MemoryWorkspace workspace) {
    return filled(DataType.FLOAT16, values, workspace);
  }

  @Override
  public final DataBuffer createHalf(float[] values, boolean copy) {
    return filled(DataType.FLOAT16, values, null);
  }

  @Override
  public final DataBuffer createHalf(float[] values, boolean copy, MemoryWorkspace workspace) {
    return filled(DataType.FLOAT16, values, workspace);
  }

  @Override
  public final DataBuffer createHalf(int[] values) {
    return filled(DataType.FLOAT16, values, null);
  }

  @Override
  public final DataBuffer createHalf(int[] values, boolean copy) {
    return filled(DataType.FLOAT16, values, null);
  }

  @Override
  public final DataBuffer createHalf(long length) {
    return create(DataType.FLOAT16, length, true);
  }

  @Override
  public final DataBuffer createHalf(long length, boolean initialize) {
    return create(DataType.FLOAT16, length, initialize);
  }

  @Override
  public final DataBuffer createHalf(long length, boolean initialize, MemoryWorkspace workspace) {
    return create(DataType.FLOAT16, length, initialize, workspace);
  }

  @Override
  public final DataBuffer createHalf(long offset, byte[] values, boolean copy) {
    return from(offset, decoded(DataType.FLOAT16, values, values.length / Short.BYTES));
  }

  @Override
  public final DataBuffer createHalf(long offset, double[] values) {
    return from(offset, filled(DataType.FLOAT16, values, null));
  }

  @Override
  public final DataBuffer createHalf(long offset, double[] values, boolean copy) {
    return from(offset, filled(DataType.FLOAT16, values, null));
  }

  @Override
  public final DataBuffer createHalf(long offset, float[] values) {
    return from(offset, filled(DataType.FLOAT16, values, null));
  }

  @Override
  public final DataBuffer createHalf(long offset, float[] values, MemoryWorkspace workspace) {
    return from(offset, filled(DataType.FLOAT16, values, workspace));
  }

  @Override
  public final DataBuffer createHalf(long offset, float[] values, boolean copy) {
    return from(offset, filled(DataType.FLOAT16, values, null));
  }

  @Override
  public final DataBuffer createHalf(long offset, int length) {
    return from(offset, create(DataType.FLOAT16, length, true));
  }

  @Override
  public final DataBuffer createHalf(long offset, int[] values) {
    return from(offset, filled(DataType.FLOAT16, values, null));
  }

  @Override
  public final DataBuffer createHalf(long offset, int[] values, boolean copy) {
    return from(offset, filled(DataType.FLOAT16, values, null));
  }

  @Override
  public final DataBuffer createInt(double[] values) {
    return filled(DataType.INT32, values, null);
  }

  @Override
  public final DataBuffer createInt(double[] values, boolean copy) {
    return filled(DataType.INT32, values, null);
  }

  @Override
  public final DataBuffer createInt(float[] values) {
    return filled(DataType.INT32, values, null);
  }

  @Override
  public final DataBuffer createInt(float[] values, boolean copy) {
    return filled(DataType.INT32, values, null);
  }

  @Override
  public final DataBuffer createInt(int[] values) {
    return filled(DataType.INT32, values, null);
  }

  @Override
  public final DataBuffer createInt(int[] values, MemoryWorkspace workspace) {
    return filled(DataType.INT32, values, workspace);
  }

  @Override
  public final DataBuffer createInt(int[] values, boolean copy) {
    return filled(DataType.INT32, values, null);
  }

  @Override
  public final DataBuffer createInt(int[] values, boolean copy, MemoryWorkspace workspace) {
    return filled(DataType.INT32, values, workspace);
  }

  @Override
  public final DataBuffer createInt(long length) {
    return create(DataType.INT32, length, true);
  }

  @Override
  public final DataBuffer createInt(long length, boolean initialize) {
    return create(DataType.INT32, length, initialize);
  }

  @Override
  public final DataBuffer createInt(long length, boolean initialize, MemoryWorkspace workspace) {
    return create(DataType.INT32, length, initialize, workspace);
  }

  @Override
  public final DataBuffer createInt(long offset, double[] values) {
    return from(offset, filled(DataType.INT32, values, null));
  }

  @Override
  public final DataBuffer createInt(long offset, double[] values, boolean copy) {
    return from(offset, filled(DataType.INT32, values, null));
  }

  @Override
  public final DataBuffer createInt(long offset, float[] values) {
    return from(offset, filled(DataType.INT32, values, null));
  }

  @Override
  public final DataBuffer createInt(long offset, float[] values, boolean copy) {
    return from(offset, filled(DataType.INT32, values, null));
  }

  @Override
  public final DataBuffer createInt(long offset, int length) {
    return from(offset, create(DataType.INT32, length, true));
  }

  @Override
  public final DataBuffer createInt(long offset, int[] values) {
    return from(offset, filled(DataType.INT32, values, null));
  }

  @Override
  public final DataBuffer createInt(long offset, int[] values, boolean copy) {
    return from(offset, filled(DataType.INT32, values, null));
  }

  @Override
  public final DataBuffer createInt(long[] values, boolean copy) {
    return filled(DataType.INT32, values, null);
  }

  @Override
  public final DataBuffer createLong(int[] values, boolean copy) {
    return filled(DataType.INT64, values, null);
  }

  @Override
  public final DataBuffer createLong(long length) {
    return create(DataType.INT64, length, true);
  }

  @Override
  public final DataBuffer createLong(long length, boolean initialize) {
    return create(DataType.INT64, length, initialize);
  }

  @Override
  public final DataBuffer createLong(long length, boolean initialize, MemoryWorkspace workspace) {
    return create(DataType.INT64, length, initialize, workspace);
  }

  @Override
  public final DataBuffer createLong(long[] values) {
    return filled(DataType.INT64, values, null);
  }

  @Override
  public final DataBuffer createLong(long[] values, MemoryWorkspace workspace) {
    return filled(DataType.INT64, values, workspace);
  }

  @Override
  public final DataBuffer createLong(long[] values, boolean copy) {
    return filled(DataType.INT64, values, null);
  }

  @Override
  public final DataBuffer createShort(long length) {
    return create(DataType.INT16, length, true);
  }

  @Override
  public final DataBuffer createShort(long length, boolean initialize) {
    return create(DataType.INT16, length, initialize);
  }

  @Override
  public final DataBuffer createShort(long length, boolean initialize, MemoryWorkspace workspace) {
    return create(DataType.INT16, length, initialize, workspace);
  }

  @Override
  public final DataBuffer createUByte(long length) {
    return create(DataType.UINT8, length, true);
  }

  @Override
  public final DataBuffer createUByte(long length, boolean initialize) {
    return create(DataType.UINT8, length, initialize);
  }

  @Override
  public final DataBuffer createUByte(long length, boolean initialize, MemoryWorkspace workspace) {
    return create(DataType.UINT8, length, initialize, workspace);
  }

  @Override
  public final DataBuffer createUInt(long length) {
    return create(DataType.UINT32, length, true);
  }

  @Override
  public final DataBuffer createUInt(long length, boolean initialize) {
    return create(DataType.UINT32, length, initialize);
  }

  @Override
  public final DataBuffer createUInt(long length, boolean initialize, MemoryWorkspace workspace) {
    return create(DataType.UINT32, length, initialize, workspace);
  }

  @Override
  public final DataBuffer createULong(long length) {
    return create(DataType.UINT64, length, true);
  }

  @Override
  public final DataBuffer createULong(long length, boolean initialize) {
    return create(DataType.UINT64, length, initialize);
  }

  @Override
  public final DataBuffer createULong(long length, boolean initialize, MemoryWorkspace workspace) {
    return create(DataType.UINT64, length, initialize, workspace);
  }

  @Override
  public final DataBuffer createUShort(long length) {
    return create(DataType.UINT16, length, true);
  }

  @Override
  public final DataBuffer createUShort(long length, boolean initialize) {
    return create(DataType.UINT16, length, initialize);
  }

  @Override
  public final DataBuffer createUShort(long length, boolean initialize, MemoryWorkspace workspace) {
    return create(DataType.UINT16, length, initialize, workspace);
  }
}
