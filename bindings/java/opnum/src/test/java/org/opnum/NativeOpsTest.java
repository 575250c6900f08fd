package org.opnum;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.opnum.Checks.assertFails;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.Locale;
import org.junit.jupiter.api.Test;

class NativeOpsTest {
  @Test
  void runsAnOpByNumberOnRawBuffers() {
    ByteBuffer buffer =
        ByteBuffer.allocateDirect(8).order(ByteOrder.nativeOrder()).putFloat(-2).putFloat(3);
    long x = NativeMemory.addressOf(buffer);
    try (Frame frame = Frame.open()) {
      // As ND4J writes that of a float32 vector.
      long info = frame.longs(1, 2, 1, 8192, 1, 'c');
      NativeOps.execTransformSame(0, OpNumbers.TransformSame.ABS, x, info, x, info, 0, 0, 0);
      assertFails(
          Codes.INVALID_ARGUMENT,
          "null",
          () -> NativeOps.execTransformSame(0, 0, 0, info, x, info, 0, 0, 0));
    }
    assertEquals(2, buffer.getFloat(0));
    assertEquals(3, buffer.getFloat(4));
  }

  @Test
  void eachOpHasTheNumberThatTheLibraryGivesItsName() {
    try (Frame frame = Frame.open()) {
      long info = frame.reserve(Structs.OpInfo.SIZEOF);
      for (Op op : Op.values()) {
        NativeOps.findOpByName(frame.string(op.name().toLowerCase(Locale.ROOT)), info);
        assertEquals(
            List.of(
                frame.getInt(info + Structs.OpInfo.FAMILY),
                frame.getInt(info + Structs.OpInfo.NUMBER)),
            List.of(op.family(), op.number()),
            op.name());
      }
    }
  }

  @Test
  void framesNestAndGrow() {
    try (Frame outer = Frame.open()) {
      long kept = outer.longs(42);
      long dropped;
      try (Frame inner = Frame.open()) {
        dropped = inner.string("é".repeat(10_000));
        assertEquals("é".repeat(10_000), NativeMemory.stringAt(dropped));
      }
      assertEquals(42, outer.getLong(kept));
      assertThrows(IndexOutOfBoundsException.class, () -> outer.getLong(dropped));
    }
  }

  @Test
  void limitsItsThreads() {
    int first = Opnum.threads();
    Opnum.setThreads(first + 1);
    assertEquals(first + 1, Opnum.threads());
    Opnum.setThreads(0);
    assertEquals(first, Opnum.threads());
    assertFails(Codes.INVALID_ARGUMENT, "-1", () -> Opnum.setThreads(-1));
  }
}
