package org.opnum;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Arrays;

/**
 * Native memory for the arguments of {@link NativeOps}. An address lasts until the frame closes.
 * Frames nest like a stack, and each thread has its own.
 *
 * <pre>{@code
 * try (Frame frame = Frame.open()) {
 *   long result = frame.reserve(Integer.BYTES);
 *   NativeOps.resultType(Codes.INT8, Codes.FLOAT32, result);
 *   int dtype = frame.getInt(result);
 * }
 * }</pre>
 */
public final class Frame implements AutoCloseable {
  private static final int CHUNK_BYTES = 4096;
  private static final ThreadLocal<Frame> STACKS = new ThreadLocal<>();

  /** Never moved, since addresses are out. A chunk beyond the first goes with its frame. */
  private static final class Chunk {
    final ByteBuffer memory;
    final long address;
    final int size;
    final Chunk earlier;

    Chunk(int size, Chunk earlier) {
      this.memory = ByteBuffer.allocateDirect(size).order(ByteOrder.nativeOrder());
      this.address = NativeMemory.addressOf(memory);
      this.size = size;
      this.earlier = earlier;
    }
  }

  private Chunk chunk = new Chunk(CHUNK_BYTES, null);
  private int used;
  private int depth;
  private long[] starts = new long[8];

  private Frame() {}

  /** Starts a frame on this thread. */
  public static Frame open() {
    Frame frame = STACKS.get();
    if (frame == null) {
      frame = new Frame();
      STACKS.set(frame);
    }
    if (frame.depth == frame.starts.length) {
      frame.starts = Arrays.copyOf(frame.starts, 2 * frame.depth);
    }
    frame.starts[frame.depth++] = frame.chunk.address + frame.used;
    return frame;
  }

  @Override
  public void close() {
    long start = starts[--depth];
    chunk = chunkAt(start);
    used = (int) (start - chunk.address);
  }

  /** Room that is aligned to 8 bytes, and holds anything. */
  public long reserve(int bytes) {
    int rounded = Math.addExact(bytes, 7) & -8;
    if (rounded < 0) {
      throw new IllegalArgumentException("cannot reserve " + bytes + " bytes");
    }
    // A chunk never fills up, so that each address is in just one.
    if (rounded >= chunk.size - used) {
      chunk = new Chunk(Math.addExact(rounded, CHUNK_BYTES), chunk);
      used = 0;
    }
    used += rounded;
    return chunk.address + used - rounded;
  }

  /** Room that is filled with zeros, as for a struct. */
  public long zeros(int bytes) {
    long address = reserve(bytes);
    for (int i = 0; i < bytes; i += Long.BYTES) {
      putLong(address + i, 0);
    }
    return address;
  }

  /** A copy, as {@code int64_t} or as pointers. */
  public long longs(long... values) {
    long address = reserve(Math.multiplyExact(values.length, Long.BYTES));
    ByteBuffer memory = chunk.memory;
    int first = (int) (address - chunk.address);
    for (int i = 0; i < values.length; i++) {
      memory.putLong(first + i * Long.BYTES, values[i]);
    }
    return address;
  }

  /** A copy, as {@code int32_t}. */
  public long ints(int... values) {
    long address = reserve(Math.multiplyExact(values.length, Integer.BYTES));
    for (int i = 0; i < values.length; i++) {
      putInt(address + i * Integer.BYTES, values[i]);
    }
    return address;
  }

  /** A copy. */
  public long doubles(double... values) {
    long address = reserve(Math.multiplyExact(values.length, Double.BYTES));
    for (int i = 0; i < values.length; i++) {
      putLong(address + i * Double.BYTES, Double.doubleToRawLongBits(values[i]));
    }
    return address;
  }

  /** A copy, with one byte for each. */
  public long booleans(boolean... values) {
    long address = reserve(values.length);
    for (int i = 0; i < values.length; i++) {
      chunk.memory.put((int) (address - chunk.address) + i, (byte) (values[i] ? 1 : 0));
    }
    return address;
  }

  /** A C string in UTF-8. */
  public long string(String text) {
    if (text.indexOf(0) >= 0) {
      throw new IllegalArgumentException("a name cannot hold a null character");
    }
    byte[] bytes = text.getBytes(StandardCharsets.UTF_8);
    long address = reserve(bytes.length + 1);
    int first = (int) (address - chunk.address);
    chunk.memory.put(first, bytes).put(first + bytes.length, (byte) 0);
    return address;
  }

  /** A file's name as a C string. */
  long path(Path path) {
    return string(path.toFile().getAbsolutePath());
  }

  /** Writes to an address of this frame or an outer one, as the next methods read from one. */
  public void putInt(long address, int value) {
    Chunk holder = chunkAt(address);
    holder.memory.putInt((int) (address - holder.address), value);
  }

  public void putLong(long address, long value) {
    Chunk holder = chunkAt(address);
    holder.memory.putLong((int) (address - holder.address), value);
  }

  public int getInt(long address) {
    Chunk holder = chunkAt(address);
    return holder.memory.getInt((int) (address - holder.address));
  }

  public long getLong(long address) {
    Chunk holder = chunkAt(address);
    return holder.memory.getLong((int) (address - holder.address));
  }

  public long[] getLongs(long address, int count) {
    long[] values = new long[count];
    for (int i = 0; i < count; i++) {
      values[i] = getLong(address + i * Long.BYTES);
    }
    return values;
  }

  private Chunk chunkAt(long address) {
    for (Chunk each = chunk; each != null; each = each.earlier) {
      if (address >= each.address && address - each.address < each.size) {
        return each;
      }
    }
    throw new IndexOutOfBoundsException("the address is in no open frame of this thread");
  }
}
