package org.opnum.nd4j;

import static org.opnum.nd4j.Operands.haveOneShape;
import static org.opnum.nd4j.Operands.isPlain;

import java.util.Arrays;
import java.util.Set;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.BaseReduceOp;
import org.nd4j.linalg.api.ops.BroadcastOp;
import org.nd4j.linalg.api.ops.IndexAccumulation;
import org.nd4j.linalg.api.ops.Op;
import org.nd4j.linalg.api.ops.OpContext;
import org.nd4j.linalg.api.ops.RandomOp;
import org.nd4j.linalg.api.ops.ReduceOp;
import org.nd4j.linalg.api.ops.ScalarOp;
import org.nd4j.linalg.api.ops.TransformOp;
import org.nd4j.linalg.api.ops.impl.summarystats.Variance;
import org.nd4j.linalg.api.ops.random.BaseRandomOp;
import org.nd4j.linalg.api.rng.Random;
import org.nd4j.linalg.api.shape.Shape;
import org.nd4j.linalg.cpu.nativecpu.rng.CpuNativeRandom;
import org.nd4j.linalg.factory.Nd4j;
import org.opnum.Codes;
import org.opnum.OpNumbers;

/**
 * Turns ND4J's legacy ops into opnum's calls, and makes a missing z as ND4J would. Null means that
 * the op stays with ND4J, as where opnum would broadcast and ND4J would not.
 */
final class LegacyOps {
  private static final int NO_FAMILY = -1;

  /** opnum's samplers are others, and a seeded program must keep its numbers. */
  private static final Set<Integer> OTHER_STREAMS =
      Set.of(
          OpNumbers.Random.BINOMIAL_DISTRIBUTION,
          OpNumbers.Random.BINOMIAL_DISTRIBUTION_EX,
          OpNumbers.Random.TRUNCATED_NORMAL_DISTRIBUTION,
          OpNumbers.Random.POISSON_DISTRIBUTION,
          OpNumbers.Random.GAMMA_DISTRIBUTION);

  private final Op op;
  private final OpContext context;
  private final INDArray x;
  private final INDArray y;
  private INDArray z;

  /** The context may be null. */
  LegacyOps(Op op, OpContext context) {
    this.op = op;
    this.context = context;
    x = context != null ? context.getInputArray(0) : op.x();
    y = context != null ? context.getInputArray(1) : op.y();
    z = context != null ? context.getOutputArray(0) : op.z();
  }

  LegacyCall transform(TransformOp transform) {
    int family = y == null ? unaryFamily() : binaryFamily();
    if (family == NO_FAMILY || !hasPlainArrays() || (y != null && !haveOneShape(x, y))) {
      return null;
    }
    if (z == null) {
      setZ(
          Nd4j.createUninitialized(
              context != null ? transform.resultType(context) : transform.resultType(), x.shape()));
    }
    if (!haveOneShape(x, z)) {
      return null;
    }
    transform.validateDataTypes(context, false);
    return (y == null ? call(family, x) : call(family, x, y))
        .withParameters(op.extraArgs(), family == Codes.TRANSFORM_FLOAT ? z : x);
  }

  LegacyCall scalar(ScalarOp scalar) {
    boolean isBool = scalar.getOpType() == Op.Type.SCALAR_BOOL;
    boolean isPerTad = scalar.dimensions() != null;
    INDArray values = isPerTad ? y : scalar.scalar();
    if (!hasPlainArrays() || !isPlain(values) || (isPerTad && !isPlain(scalar.dimensions()))) {
      return null;
    }
    if (z == null) {
      setZ(isBool ? Nd4j.createUninitialized(DataType.BOOL, x.shape()) : x.ulike());
    }
    if (!haveOneShape(x, z)) {
      return null;
    }
    LegacyCall call =
        call(isBool ? Codes.SCALAR_BOOL : Codes.SCALAR, x, values)
            .withParameters(op.extraArgs(), x);
    return isPerTad ? call.along(axes(scalar.dimensions())) : call;
  }

  LegacyCall broadcast(BroadcastOp broadcast) {
    if (!hasPlainArrays()
        || y == null
        || z == null
        || !haveOneShape(x, z)
        || !isPlain(broadcast.dimensions())) {
      return null;
    }
    broadcast.validateDataTypes(false);
    int family =
        broadcast.getOpType() == Op.Type.BROADCAST_BOOL ? Codes.BROADCAST_BOOL : Codes.BROADCAST;
    return call(family, x, y).along(axes(broadcast.dimensions()));
  }

  @SuppressWarnings("deprecation") // nothing else tells of an all-pairs distance
  LegacyCall reduction(ReduceOp reduction) {
    int family = reductionFamily(reduction);
    if (family == NO_FAMILY
        || !hasPlainArrays()
        || (op instanceof BaseReduceOp base && base.isEmptyReduce())) {
      return null;
    }
    reduction.validateDataTypes(context);
    int[] axes = axes(reduction.dimensions());
    long[] shape = Shape.reductionShape(x, axes, true, reduction.isKeepDims());
    boolean isAllPairs = reduction.isComplexAccumulation();
    // ND4J answers such a reduction without a native call, each op in its own way.
    boolean isOfSingleElements =
        y == null && x.isVector() && x.length() > 1 && x.length() == Shape.lengthOf(shape);
    if (isOfSingleElements
        || (family == Codes.REDUCE3 && (y == null || !(isAllPairs || pairsUp(axes))))) {
      return null;
    }
    if (z == null || z == x) {
      setZ(
          Nd4j.create(
              context != null ? reduction.resultType(context) : reduction.resultType(),
              isAllPairs
                  ? new long[] {x.tensorsAlongDimension(axes), y.tensorsAlongDimension(axes)}
                  : shape));
    }
    Object[] parameters =
        op instanceof Variance variance
            ? new Object[] {variance.isBiasCorrected() ? 1 : 0}
            : op.extraArgs();
    return (family == Codes.REDUCE3 ? call(family, x, y) : call(family, x))
        .along(axes)
        .withFlags(isAllPairs ? Codes.ALL_PAIRS : 0)
        .withParameters(parameters, z.dataType().isFPType() ? z : x);
  }

  LegacyCall indexReduction(IndexAccumulation reduction) {
    if (!hasPlainArrays()) {
      return null;
    }
    int[] axes = axes(reduction.dimensions());
    long[] shape = Shape.reductionShape(x, axes, true, reduction.isKeepDims());
    if (z == null || z == x) {
      setZ(Nd4j.createUninitialized(DataType.INT64, shape));
    }
    if (!Arrays.equals(shape, z.shape())) {
      return null;
    }
    reduction.validateDataTypes();
    return call(Codes.INDEX_REDUCE, x).along(axes).withParameters(op.extraArgs(), x);
  }

  LegacyCall random(RandomOp draw, Random generator) {
    if (!(generator instanceof CpuNativeRandom)
        || OTHER_STREAMS.contains(op.opNum())
        || !isPlain(z)
        || (x != null && !hasPlainArrays())) {
      return null;
    }
    INDArray[] inputs = {};
    if (x != null) {
      inputs = y != null ? new INDArray[] {x, y} : new INDArray[] {x};
    } else if (y == null && draw instanceof BaseRandomOp base && base.isTripleArgRngOp()) {
      inputs = new INDArray[] {z, z};
    }
    // Choice picks among its inputs. The others go through theirs element by element.
    if (op.opNum() != OpNumbers.Random.CHOICE
        && !Arrays.stream(inputs).allMatch(input -> haveOneShape(input, z))) {
      return null;
    }
    return call(Codes.RANDOM, inputs).withParameters(op.extraArgs(), z).drawingFrom(generator);
  }

  private LegacyCall call(int family, INDArray... inputs) {
    return new LegacyCall(family, op.opNum(), z, inputs);
  }

  private boolean hasPlainArrays() {
    return isPlain(x) && (y == null || isPlain(y)) && (z == null || isPlain(z));
  }

  private void setZ(INDArray array) {
    z = array;
    if (context != null) {
      context.setOutputArray(0, array);
    } else {
      op.setZ(array);
    }
  }

  private int[] axes(INDArray listed) {
    return Shape.normalizeAxis(x.rank(), listed != null ? listed.toIntVector() : null);
  }

  /** Whether y is like x, or like one TAD in a shape that broadcasting reads as ND4J does. */
  private boolean pairsUp(int[] axes) {
    if (haveOneShape(x, y)) {
      return true;
    }
    int missing = x.rank() - y.rank();
    for (int axis = 0; axis < x.rank(); axis++) {
      long wanted = Arrays.binarySearch(axes, axis) >= 0 ? x.size(axis) : 1;
      if (wanted != (axis < missing ? 1 : y.size(axis - missing))) {
        return false;
      }
    }
    return missing >= 0 && y.length() > 1;
  }

  private int unaryFamily() {
    return switch (((TransformOp) op).getOpType()) {
      case TRANSFORM_FLOAT -> Codes.TRANSFORM_FLOAT;
      case TRANSFORM_SAME -> Codes.TRANSFORM_SAME;
      case TRANSFORM_STRICT -> Codes.TRANSFORM_STRICT;
      case TRANSFORM_BOOL -> Codes.TRANSFORM_BOOL;
      case TRANSFORM_ANY -> Codes.TRANSFORM_ANY;
      default -> NO_FAMILY;
    };
  }

  private int binaryFamily() {
    return switch (((TransformOp) op).getOpType()) {
      case TRANSFORM_FLOAT, TRANSFORM_SAME, TRANSFORM_STRICT, TRANSFORM_ANY -> Codes.PAIRWISE;
      case PAIRWISE_BOOL -> Codes.PAIRWISE_BOOL;
      default -> NO_FAMILY;
    };
  }

  private static int reductionFamily(ReduceOp reduction) {
    if (reduction instanceof Variance) {
      return Codes.SUMMARY_STATS;
    }
    return switch (reduction.getOpType()) {
      case REDUCE_FLOAT -> Codes.REDUCE_FLOAT;
      case REDUCE_SAME -> Codes.REDUCE_SAME;
      case REDUCE_BOOL -> Codes.REDUCE_BOOL;
      case REDUCE_LONG -> Codes.REDUCE_LONG;
      case REDUCE3 -> Codes.REDUCE3;
      default -> NO_FAMILY;
    };
  }
}
