package org.opnum.nd4j;

import java.util.function.Supplier;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.BroadcastOp;
import org.nd4j.linalg.api.ops.CustomOp;
import org.nd4j.linalg.api.ops.IndexAccumulation;
import org.nd4j.linalg.api.ops.Op;
import org.nd4j.linalg.api.ops.OpContext;
import org.nd4j.linalg.api.ops.RandomOp;
import org.nd4j.linalg.api.ops.ReduceOp;
import org.nd4j.linalg.api.ops.ScalarOp;
import org.nd4j.linalg.api.ops.TransformOp;
import org.nd4j.linalg.api.rng.Random;
import org.nd4j.linalg.cpu.nativecpu.ops.NativeOpExecutioner;
import org.opnum.NativeOps;
import org.opnum.nd4j.OpCounters.Library;

/**
 * Runs an ND4J program's ops on opnum, in ND4J's own arrays. Start the program with {@code
 * -Dopexec=org.opnum.nd4j.OpnumExecutioner}.
 *
 * <p>An op that opnum lacks, and a call that it refuses, go to ND4J before anything is written.
 * {@link OpCounters} tells which went where.
 */
public final class OpnumExecutioner extends NativeOpExecutioner {
  /** ND4J calls this as it starts. It fails at once if opnum's native library cannot be loaded. */
  public OpnumExecutioner() {
    NativeOps.version();
  }

  @Override
  public INDArray exec(Op op, OpContext context) {
    // ND4J sends all but transforms on to the overloads below.
    if (op instanceof ScalarOp || !(op instanceof TransformOp transform)) {
      return super.exec(op, context);
    }
    route(
        op,
        context,
        () -> new LegacyOps(op, context).transform(transform),
        () -> super.exec(op, context));
    return op.z();
  }

  @Override
  public INDArray exec(ScalarOp op, OpContext context) {
    return route(
        op, context, () -> new LegacyOps(op, context).scalar(op), () -> super.exec(op, context));
  }

  @Override
  public INDArray exec(BroadcastOp op, OpContext context) {
    return route(
        op, context, () -> new LegacyOps(op, context).broadcast(op), () -> super.exec(op, context));
  }

  @Override
  public INDArray exec(ReduceOp op, OpContext context) {
    return route(
        op, context, () -> new LegacyOps(op, context).reduction(op), () -> super.exec(op, context));
  }

  @Override
  public INDArray exec(IndexAccumulation op, OpContext context) {
    return route(
        op,
        context,
        () -> new LegacyOps(op, context).indexReduction(op),
        () -> super.exec(op, context));
  }

  @Override
  public INDArray exec(RandomOp op, OpContext context, Random generator) {
    return route(
        op,
        context,
        () -> new LegacyOps(op, context).random(op, generator),
        () -> super.exec(op, context, generator));
  }

  /** Where this does not run it, ND4J makes any missing outputs and calls the next overload. */
  @Override
  public INDArray[] exec(CustomOp op) {
    return ranOnOpnum(op, null) ? op.outputArguments().toArray(new INDArray[0]) : super.exec(op);
  }

  @Override
  public INDArray[] exec(CustomOp op, OpContext context) {
    if (ranOnOpnum(op, context)) {
      return context.getOutputArrays().toArray(new INDArray[0]);
    }
    long start = System.nanoTime();
    INDArray[] outputs = super.exec(op, context);
    OpCounters.add(Library.ND4J, op.opName(), start);
    return outputs;
  }

  private boolean ranOnOpnum(CustomOp op, OpContext context) {
    long start = System.nanoTime();
    NamedCall call = NamedCall.of(op, context);
    if (call == null) {
      return false;
    }
    long profiled = profilingConfigurableHookIn(op, context);
    if (!call.run()) {
      return false;
    }
    OpCounters.add(Library.OPNUM, op.opName(), start);
    profilingConfigurableHookOut(op, context, profiled);
    return true;
  }

  private INDArray route(
      Op op, OpContext context, Supplier<LegacyCall> onOpnum, Supplier<INDArray> onNd4j) {
    long start = System.nanoTime();
    LegacyCall call = onOpnum.get();
    if (call != null) {
      long profiled = profilingConfigurableHookIn(op);
      if (call.run()) {
        OpCounters.add(Library.OPNUM, op.opName(), start);
        profilingConfigurableHookOut(op, context, profiled);
        return getZ(op, context);
      }
    }
    INDArray z = onNd4j.get();
    OpCounters.add(Library.ND4J, op.opName(), start);
    return z;
  }
}
