package org.opnum.nd4j;

import java.lang.ref.Reference;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.rng.Random;
import org.opnum.Codes;
import org.opnum.Frame;
import org.opnum.NativeOps;
import org.opnum.OpnumException;
import org.opnum.Structs;

/** One {@code opnumExec}, on ND4J's arrays where they lie. */
final class LegacyCall {
  private final int family;
  private final int number;
  private final INDArray z;
  private final INDArray[] inputs;
  private int[] dimensions = {};
  private int flags;
  private Object[] parameters;
  private boolean truncatesParameters;
  private Random generator;

  LegacyCall(int family, int number, INDArray z, INDArray... inputs) {
    this.family = family;
    this.number = number;
    this.z = z;
    this.inputs = inputs;
  }

  LegacyCall along(int[] dimensions) {
    this.dimensions = dimensions;
    return this;
  }

  LegacyCall withFlags(int flags) {
    this.flags = flags;
    return this;
  }

  /** ND4J gives parameters the dtype of one of the arrays, and takes 0 for what is no number. */
  LegacyCall withParameters(Object[] values, INDArray typed) {
    parameters = values;
    truncatesParameters = !typed.dataType().isFPType();
    return this;
  }

  LegacyCall drawingFrom(Random generator) {
    this.generator = generator;
    return this;
  }

  /** False if opnum refuses. */
  boolean run() {
    try (Frame frame = Frame.open()) {
      long call = describe(frame);
      long state = 0;
      if (generator != null) {
        state = frame.longs(generator.rootState(), generator.nodeState());
        frame.putLong(call + Structs.Call.STATE, state);
      }
      NativeOps.exec(0, call, Operands.address(z), Operands.shapeInfo(frame, z));
      if (generator != null) {
        generator.setStates(
            frame.getLong(state + Structs.RandomState.ROOT),
            frame.getLong(state + Structs.RandomState.NODE));
      }
      return true;
    } catch (OpnumException error) {
      Operands.rethrowUnlessRefusal(error);
      return false;
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  private long describe(Frame frame) {
    long operands = frame.zeros(inputs.length * Structs.Operand.SIZEOF);
    for (int i = 0; i < inputs.length; i++) {
      long operand = operands + (long) i * Structs.Operand.SIZEOF;
      frame.putLong(operand + Structs.Operand.DATA, Operands.address(inputs[i]));
      frame.putLong(operand + Structs.Operand.SHAPE_INFO, Operands.shapeInfo(frame, inputs[i]));
    }
    long call = frame.zeros(Structs.Call.SIZEOF);
    frame.putInt(call + Structs.Call.FAMILY, family);
    frame.putInt(call + Structs.Call.OP_NUM, number);
    frame.putInt(call + Structs.Call.FLAGS, flags);
    frame.putInt(call + Structs.Call.OPERAND_COUNT, inputs.length);
    frame.putLong(call + Structs.Call.OPERANDS, operands);
    frame.putInt(call + Structs.Call.DIM_COUNT, dimensions.length);
    frame.putLong(call + Structs.Call.DIMS, frame.ints(dimensions));
    if (parameters != null) {
      frame.putInt(
          call + Structs.Call.PARAM_TYPE, truncatesParameters ? Codes.INT64 : Codes.FLOAT64);
      frame.putInt(call + Structs.Call.PARAM_COUNT, parameters.length);
      frame.putLong(call + Structs.Call.PARAMS, frame.longs(parameterBits()));
    }
    return call;
  }

  private long[] parameterBits() {
    long[] bits = new long[parameters.length];
    for (int i = 0; i < bits.length; i++) {
      if (parameters[i] instanceof Number value) {
        bits[i] =
            truncatesParameters
                ? value.longValue()
                : Double.doubleToRawLongBits(value.doubleValue());
      }
    }
    return bits;
  }
}
