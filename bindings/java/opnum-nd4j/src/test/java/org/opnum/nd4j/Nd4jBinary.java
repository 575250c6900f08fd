package org.opnum.nd4j;

import java.lang.ref.Reference;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.bytedeco.javacpp.Pointer;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.DynamicCustomOp;
import org.nd4j.linalg.api.rng.Random;
import org.nd4j.linalg.cpu.nativecpu.buffer.BaseCpuDataBuffer;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.nativeblas.NativeOps;
import org.nd4j.nativeblas.NativeOpsHolder;
import org.opnum.Codes;

/**
 * Runs a legacy op by its number in ND4J's native library, whether or not Java has a class for it.
 */
final class Nd4jBinary {
  /** The integer families have no entry point, and are reached through these custom ops. */
  private static final List<String> BIT_OPS =
      List.of(
          "shift_bits",
          "rshift_bits",
          "cyclic_shift_bits",
          "cyclic_rshift_bits",
          "bitwise_and",
          "bitwise_or",
          "bitwise_xor");

  private Nd4jBinary() {}

  /** Without axes, a reduction is of the whole array. */
  static void exec(
      LegacyOp op, INDArray x, INDArray y, INDArray z, int[] axes, double[] parameters) {
    int family = op.familyCode();
    // With room for the sums that some ops keep there.
    INDArray values =
        Nd4j.createFromArray(Arrays.copyOf(parameters, 8))
            .castTo(z.dataType().isFPType() ? z.dataType() : x.dataType());
    Pointer p = parameters.length > 0 ? values.data().addressPointer() : null;
    INDArray dims = axes.length > 0 ? Nd4j.createFromArray(axes) : null;
    String kind = op.family().substring(op.family().indexOf('_') + 1);
    kind = Character.toUpperCase(kind.charAt(0)) + kind.substring(1);
    int n = op.number();
    switch (family) {
      case Codes.SCALAR -> call("execScalar", n, x, z, y, p);
      case Codes.SCALAR_BOOL -> call("execScalarBool", n, x, z, y, p);
      case Codes.PAIRWISE -> call("execPairwiseTransform", n, x, y, z, p);
      case Codes.PAIRWISE_BOOL -> call("execPairwiseTransformBool", n, x, y, z, p);
      case Codes.BROADCAST -> call("execBroadcast", n, x, y, z, dims);
      case Codes.BROADCAST_BOOL -> call("execBroadcastBool", n, x, y, z, p, dims);
      case Codes.SCALAR_INT, Codes.PAIRWISE_INT, Codes.BROADCAST_INT ->
          Nd4j.exec(DynamicCustomOp.builder(BIT_OPS.get(n)).addInputs(x, y).addOutputs(z).build());
      case Codes.REDUCE_FLOAT, Codes.REDUCE_SAME, Codes.REDUCE_BOOL, Codes.REDUCE_LONG ->
          call("execReduce" + kind + (dims == null ? "" : "2"), n, x, p, z, dims);
      case Codes.INDEX_REDUCE ->
          call(dims == null ? "execIndexReduceScalar" : "execIndexReduce", n, x, p, z, dims);
      case Codes.REDUCE3 ->
          call(dims == null ? "execReduce3Scalar" : "execReduce3Tad", n, x, p, y, z, dims);
      case Codes.SUMMARY_STATS -> {
        if (dims == null) {
          call("execSummaryStatsScalar", n, x, null, z, parameters[0] != 0);
        } else {
          call("execSummaryStatsTad", n, x, null, z, dims, parameters[0] != 0);
        }
      }
      default -> call("execTransform" + kind, n, x, z, p);
    }
    Reference.reachabilityFence(values);
  }

  static void draw(
      LegacyOp op, Random generator, INDArray[] inputs, INDArray z, double[] parameters) {
    INDArray values = Nd4j.createFromArray(Arrays.copyOf(parameters, 8)).castTo(z.dataType());
    List<Object> arguments = new ArrayList<>(List.of(op.number(), generator.getStatePointer()));
    arguments.addAll(List.of(inputs));
    arguments.addAll(List.of(z, values.data().addressPointer()));
    call(
        inputs.length == 0 ? "execRandom" : "execRandom" + (inputs.length + 1),
        arguments.toArray());
    Reference.reachabilityFence(values);
  }

  /**
   * An array is three arguments there. The list is cut, or filled with nulls, to the right length.
   */
  private static void call(String name, Object... arguments) {
    List<Object> spread = new ArrayList<>();
    spread.add(null);
    for (Object argument : arguments) {
      if (argument instanceof INDArray array) {
        spread.addAll(
            Arrays.asList(
                ((BaseCpuDataBuffer) array.data()).getOpaqueDataBuffer(),
                array.shapeInfoDataBuffer().addressPointer(),
                null));
      } else {
        spread.add(argument);
      }
    }
    NativeOps library = NativeOpsHolder.getInstance().getDeviceNativeOps();
    Method method =
        Arrays.stream(NativeOps.class.getMethods())
            .filter(each -> each.getName().equals(name))
            .findFirst()
            .orElseThrow();
    try {
      method.invoke(library, Arrays.copyOf(spread.toArray(), method.getParameterCount()));
    } catch (ReflectiveOperationException error) {
      throw new IllegalStateException(name, error);
    }
    Reference.reachabilityFence(arguments);
    if (library.lastErrorCode() != 0) {
      throw new IllegalStateException(name + ": " + library.lastErrorMessage());
    }
  }
}
