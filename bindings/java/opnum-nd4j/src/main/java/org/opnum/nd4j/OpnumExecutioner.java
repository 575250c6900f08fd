package org.opnum.nd4j;

import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.function.Supplier;
import org.nd4j.common.primitives.Pair;
import org.nd4j.linalg.api.buffer.DataBuffer;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.environment.Nd4jEnvironment;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ndarray.INDArrayStatistics;
import org.nd4j.linalg.api.ops.BroadcastOp;
import org.nd4j.linalg.api.ops.CustomOp;
import org.nd4j.linalg.api.ops.CustomOpDescriptor;
import org.nd4j.linalg.api.ops.IndexAccumulation;
import org.nd4j.linalg.api.ops.Op;
import org.nd4j.linalg.api.ops.OpContext;
import org.nd4j.linalg.api.ops.RandomOp;
import org.nd4j.linalg.api.ops.ReduceOp;
import org.nd4j.linalg.api.ops.ScalarOp;
import org.nd4j.linalg.api.ops.executioner.DefaultOpExecutioner;
import org.nd4j.linalg.api.ops.impl.scatter.ScatterUpdate;
import org.nd4j.linalg.api.ops.impl.summarystats.Variance;
import org.nd4j.linalg.api.ops.performance.PerformanceTracker;
import org.nd4j.linalg.api.rng.Random;
import org.nd4j.linalg.api.shape.LongShapeDescriptor;
import org.nd4j.linalg.api.shape.TadPack;
import org.nd4j.linalg.api.shape.options.ArrayOptionsHelper;
import org.nd4j.linalg.cache.TADManager;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.profiler.OpProfiler;
import org.nd4j.linalg.profiler.ProfilerConfig;
import org.opnum.Opnum;
import org.opnum.OpnumException;

/** Runs ND4J's ops on opnum. {@link OpCounters} tells where the time goes. */
public final class OpnumExecutioner extends DefaultOpExecutioner {
  private final TADManager subArrays = new SubArrays();

  private static final class Descriptors {
    static final Map<String, CustomOpDescriptor> ALL = describeAll();

    private static Map<String, CustomOpDescriptor> describeAll() {
      Map<String, CustomOpDescriptor> all = new HashMap<>();
      NamedOp.ALL.forEach(
          (name, op) -> {
            if (!name.startsWith("opnum_")) {
              all.put(name, op.descriptor());
            }
          });
      return Collections.unmodifiableMap(all);
    }
  }

  /** ND4J calls this as it starts. */
  public OpnumExecutioner() {}

  /** Whether ND4J's profiler wants to see each op. Operands checks the workspaces by itself. */
  static boolean isWatched() {
    ProfilerConfig config = OpProfiler.getInstance().getConfig();
    return config != null
        && (config.isCheckForNAN()
            || config.isCheckForINF()
            || config.isStackTrace()
            || config.isCheckElapsedTime()
            || config.isNativeStatistics()
            || config.isNotOptimalTAD()
            || Nd4j.getExecutioner().isVerbose());
  }

  private INDArray run(Op op, OpContext context, Random generator) {
    boolean isWatched = isWatched();
    long start = isWatched ? profilingConfigurableHookIn(op) : System.nanoTime();
    INDArray z = new LegacyOps(op, context).run(generator);
    OpCounters.add(op.opName(), start);
    if (isWatched) {
      profilingConfigurableHookOut(op, context, start);
    }
    return z;
  }

  @Override
  public INDArray exec(Op op, OpContext context) {
    return run(op, context, op instanceof RandomOp ? Nd4j.getRandom() : null);
  }

  @Override
  public INDArray exec(Op op) {
    return exec(op, null);
  }

  @Override
  public INDArray exec(ScalarOp op) {
    return run(op, null, null);
  }

  @Override
  public INDArray exec(BroadcastOp op) {
    return run(op, null, null);
  }

  @Override
  public INDArray exec(ReduceOp op) {
    return run(op, null, null);
  }

  @Override
  public INDArray exec(Variance op) {
    return run(op, null, null);
  }

  @Override
  public INDArray exec(IndexAccumulation op) {
    return run(op, null, null);
  }

  @Override
  public INDArray exec(RandomOp op, Random generator) {
    return run(op, null, generator);
  }

  @Override
  public INDArray[] exec(CustomOp op) {
    if (op.numOutputArguments() == 0 && !op.isInplaceCall()) {
      for (LongShapeDescriptor shape : calculateOutputShape(op)) {
        op.addOutputArgument(Nd4j.create(shape, false));
      }
    }
    return run(op, null, op.outputArguments(), op.isInplaceCall(), Nd4j::getRandom);
  }

  @Override
  public INDArray[] exec(CustomOp op, OpContext context) {
    OpnumContext ours = (OpnumContext) context;
    return run(op, context, context.getOutputArrays(), ours.isInPlace(), ours::generator);
  }

  private INDArray[] run(
      CustomOp op,
      OpContext context,
      List<INDArray> outputs,
      boolean isInPlace,
      Supplier<Random> generator) {
    boolean isWatched = isWatched();
    long start = isWatched ? profilingConfigurableHookIn(op, context) : System.nanoTime();
    NamedCall call = CustomOps.callOf(op, context);
    List<INDArray> inputs = call.inputs();
    try {
      CustomOps.run(
          call,
          isInPlace && outputs.isEmpty()
              ? inputs.subList(0, Math.min(inputs.size(), call.op().leastResults()))
              : outputs,
          generator);
    } catch (OpnumException error) {
      throw Operands.translated(error);
    }
    OpCounters.add(op.opName(), start);
    if (isWatched) {
      profilingConfigurableHookOut(op, context, start);
    }
    return outputs.toArray(new INDArray[0]);
  }

  @Override
  public List<LongShapeDescriptor> calculateOutputShape(CustomOp op) {
    return calculateOutputShape(op, null);
  }

  @Override
  public List<LongShapeDescriptor> calculateOutputShape(CustomOp op, OpContext context) {
    try {
      return CustomOps.outputShapes(CustomOps.callOf(op, context));
    } catch (OpnumException error) {
      throw Operands.translated(error);
    }
  }

  @Override
  public Map<String, CustomOpDescriptor> getCustomOperations() {
    return Descriptors.ALL;
  }

  @Override
  public OpContext buildContext() {
    return new OpnumContext();
  }

  @Override
  @SuppressWarnings("deprecation") // Deeplearning4j's embeddings use it
  public void scatterUpdate(
      ScatterUpdate.UpdateOp op, INDArray array, INDArray indexes, INDArray updates, int[] axes) {
    Rearranging.scatterUpdate(op.ordinal(), array, indexes, updates, axes);
  }

  @Override
  public DataBuffer createShapeInfo(
      long[] shape, long[] strides, long ews, char order, DataType type, boolean isEmpty) {
    return ShapeInfo.of(shape, strides, ews, order, type, isEmpty);
  }

  @Override
  public DataBuffer createShapeInfo(
      long[] shape, long[] strides, long ews, char order, DataType type, long extras) {
    return ShapeInfo.of(shape, strides, ews, order, ArrayOptionsHelper.setOptionBit(extras, type));
  }

  @Override
  public TADManager getTADManager() {
    return subArrays;
  }

  @Override
  public TadPack tadShapeInfoAndOffsets(INDArray array, int[] axes) {
    Pair<DataBuffer, DataBuffer> pack = subArrays.getTADOnlyShapeInfo(array, axes);
    return new TadPack(pack.getFirst(), pack.getSecond());
  }

  @Override
  public DataBuffer createConstantBuffer(long[] values, DataType type) {
    return Nd4j.createTypedBufferDetached(values, type);
  }

  @Override
  public DataBuffer createConstantBuffer(double[] values, DataType type) {
    return Nd4j.createTypedBufferDetached(values, type);
  }

  @Override
  public String getString(DataBuffer buffer, long index) {
    return ((StringsBuffer) buffer).getString(index);
  }

  @Override
  public INDArrayStatistics inspectArray(INDArray array) {
    // Element by element, since the profiler calls this from within each op.
    INDArray values = Views.temporary(DataType.DOUBLE, array.shape());
    LegacyOps.assign(array, values);
    double[] all = values.data().asDouble();
    java.util.DoubleSummaryStatistics summary = Arrays.stream(all).summaryStatistics();
    double mean = summary.getAverage();
    return INDArrayStatistics.builder()
        .minValue(summary.getMin())
        .maxValue(summary.getMax())
        .meanValue(mean)
        .stdDevValue(
            Math.sqrt(Arrays.stream(all).map(x -> (x - mean) * (x - mean)).sum() / all.length))
        .countInf(Arrays.stream(all).filter(Double::isInfinite).count())
        .countNaN(Arrays.stream(all).filter(Double::isNaN).count())
        .countNegative(Arrays.stream(all).filter(x -> x < 0).count())
        .countPositive(Arrays.stream(all).filter(x -> x > 0).count())
        .countZero(Arrays.stream(all).filter(x -> x == 0).count())
        .build();
  }

  @Override
  public Properties getEnvironmentInformation() {
    Properties properties = super.getEnvironmentInformation();
    properties.put(Nd4jEnvironment.BACKEND_KEY, "opnum");
    properties.put(Nd4jEnvironment.BLAS_VENDOR_KEY, "opnum");
    properties.put(Nd4jEnvironment.OMP_THREADS_KEY, Opnum.threads());
    properties.put(Nd4jEnvironment.BLAS_THREADS_KEY, Opnum.threads());
    properties.put(
        Nd4jEnvironment.HOST_FREE_MEMORY_KEY,
        Math.max(Runtime.getRuntime().maxMemory() - Opnum.bytesInUse(), 0));
    properties.put(
        Nd4jEnvironment.MEMORY_BANDWIDTH_KEY,
        PerformanceTracker.getInstance().getCurrentBandwidth());
    return properties;
  }

  /** SameDiff reuses a buffer only if this is 1, which says that it has no views. */
  @Override
  public int useCount(DataBuffer buffer) {
    return buffer instanceof OpnumBuffer ours && !ours.hasViews() ? 1 : 2;
  }

  @Override
  public ExecutionerType type() {
    return ExecutionerType.NATIVE_CPU;
  }

  @Override
  public void enableDebugMode(boolean value) {
    Nd4j.getEnvironment().setDebug(value);
  }

  @Override
  public boolean isDebug() {
    return Nd4j.getEnvironment().isDebug();
  }

  @Override
  public void enableVerboseMode(boolean value) {
    Nd4j.getEnvironment().setVerbose(value);
  }

  @Override
  public boolean isVerbose() {
    return Nd4j.getEnvironment().isVerbose();
  }
}
