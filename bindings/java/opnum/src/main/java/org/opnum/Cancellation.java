package org.opnum;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Lets another thread end the runs that were given it. They throw {@link Codes#CANCELLED}. */
public final class Cancellation {
  private static final VarHandle INTS =
      MethodHandles.byteBufferViewVarHandle(int[].class, ByteOrder.nativeOrder());

  final ByteBuffer flag = ByteBuffer.allocateDirect(Integer.BYTES);

  /** One that has not been cancelled. */
  public Cancellation() {}

  /** Each run ends before its next step, and so does any later one. */
  public void cancel() {
    INTS.setVolatile(flag, 0, 1);
  }
}
