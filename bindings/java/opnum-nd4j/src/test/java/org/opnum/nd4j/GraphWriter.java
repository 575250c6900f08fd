package org.opnum.nd4j;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.lang.ref.Reference;
import java.nio.file.Path;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.opnum.Frame;
import org.opnum.NativeOps;
import org.opnum.Structs;

/** opnum's builder, for a graph from "x", whose first axis is free, to "z". */
final class GraphWriter implements AutoCloseable {
  final int x;

  private final Frame frame = Frame.open();
  private final long slot = frame.reserve(Long.BYTES);
  private final long builder;

  GraphWriter(INDArray example) {
    NativeOps.builderCreate(slot);
    builder = frame.getLong(slot);
    NativeOps.builderInput(builder, frame.string("x"), Operands.shapeInfo(frame, example), 1, slot);
    x = frame.getInt(slot);
  }

  int constant(INDArray array) {
    NativeOps.builderConstant(
        builder, Operands.address(array), Operands.shapeInfo(frame, array), slot);
    Reference.reachabilityFence(array);
    return frame.getInt(slot);
  }

  /** An op of the catalogue. The axes may be null. */
  int call(String op, int[] axes, int... operands) {
    long info = frame.reserve(Structs.OpInfo.SIZEOF);
    NativeOps.findOpByName(frame.string(op), info);
    long call = frame.zeros(Structs.Call.SIZEOF);
    frame.putInt(call + Structs.Call.FAMILY, frame.getInt(info + Structs.OpInfo.FAMILY));
    frame.putInt(call + Structs.Call.OP_NUM, frame.getInt(info + Structs.OpInfo.NUMBER));
    frame.putInt(call + Structs.Call.OPERAND_COUNT, operands.length);
    frame.putLong(
        call + Structs.Call.OPERANDS, frame.zeros(operands.length * Structs.Operand.SIZEOF));
    if (axes != null) {
      frame.putInt(call + Structs.Call.DIM_COUNT, axes.length);
      frame.putLong(call + Structs.Call.DIMS, frame.ints(axes));
    }
    NativeOps.builderCall(builder, call, frame.ints(operands), 0, slot);
    return frame.getInt(slot);
  }

  int named(String op, long[] integers, int... inputs) {
    long arguments = frame.zeros(Structs.Arguments.SIZEOF);
    frame.putLong(arguments + Structs.Arguments.INTEGERS, frame.longs(integers));
    frame.putInt(arguments + Structs.Arguments.INTEGER_COUNT, integers.length);
    NativeOps.builderNamedOp(
        builder,
        frame.string(op),
        frame.ints(inputs),
        inputs.length,
        arguments,
        slot,
        frame.reserve(Integer.BYTES));
    return frame.getInt(slot);
  }

  void save(int z, Path file) {
    NativeOps.builderFinish(builder, frame.longs(frame.string("z")), frame.ints(z), 1, slot);
    long graph = frame.getLong(slot);
    try {
      assertEquals(0, NativeOps.graphFormatVersion(graph), "ND4J's own format");
      NativeOps.graphSaveFile(graph, frame.string(file.toString()));
    } finally {
      NativeOps.graphDestroy(graph);
    }
  }

  @Override
  public void close() {
    NativeOps.builderDestroy(builder);
    frame.close();
  }
}
