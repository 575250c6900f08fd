package org.opnum.benchmarks;

import static org.opnum.DType.BFLOAT16;
import static org.opnum.DType.BOOL;
import static org.opnum.DType.FLOAT16;
import static org.opnum.DType.FLOAT32;
import static org.opnum.DType.FLOAT64;
import static org.opnum.DType.INT64;
import static org.opnum.DType.UINT8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.RandomOp;
import org.nd4j.linalg.api.ops.TransformOp;
import org.nd4j.linalg.api.ops.custom.BetaInc;
import org.nd4j.linalg.api.ops.impl.indexaccum.custom.ArgMax;
import org.nd4j.linalg.api.ops.impl.reduce.Mmul;
import org.nd4j.linalg.api.ops.impl.reduce.custom.LogSumExp;
import org.nd4j.linalg.api.ops.impl.reduce.same.Max;
import org.nd4j.linalg.api.ops.impl.reduce.same.Sum;
import org.nd4j.linalg.api.ops.impl.summarystats.Variance;
import org.nd4j.linalg.api.ops.impl.transforms.bool.IsFinite;
import org.nd4j.linalg.api.ops.impl.transforms.custom.SoftMax;
import org.nd4j.linalg.api.ops.impl.transforms.pairwise.arithmetic.AddOp;
import org.nd4j.linalg.api.ops.impl.transforms.pairwise.arithmetic.MulOp;
import org.nd4j.linalg.api.ops.impl.transforms.pairwise.arithmetic.PowPairwise;
import org.nd4j.linalg.api.ops.impl.transforms.same.Abs;
import org.nd4j.linalg.api.ops.impl.transforms.strict.Exp;
import org.nd4j.linalg.api.ops.impl.transforms.strict.Log;
import org.nd4j.linalg.api.ops.impl.transforms.strict.Sigmoid;
import org.nd4j.linalg.api.ops.impl.transforms.strict.Sin;
import org.nd4j.linalg.api.ops.impl.transforms.strict.Tanh;
import org.nd4j.linalg.api.ops.random.impl.GaussianDistribution;
import org.nd4j.linalg.api.ops.random.impl.TruncatedNormalDistribution;
import org.nd4j.linalg.api.ops.random.impl.UniformDistribution;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.indexing.NDArrayIndex;
import org.nd4j.linalg.ops.transforms.Transforms;
import org.opnum.Call;
import org.opnum.DType;
import org.opnum.Fused;
import org.opnum.Graph;
import org.opnum.Index;
import org.opnum.NDArray;
import org.opnum.Op;
import org.opnum.RunOptions;
import org.opnum.benchmarks.Row.Operand;

/** Rows of benchmarks/scoreboard.py. Both libraries write into arrays that exist already. */
final class Rows {
  private static final long MID = 1 << 20;
  private static final long BIG = 1 << 25;
  private static final long SIDE = 4096;
  private static final Path MNIST =
      Path.of(System.getProperty("mnist", "../shared/graphs/mnist_mlp_trained/graph.fb"));

  private final List<Row> rows = new ArrayList<>();
  private String group;

  private Rows() {}

  static List<Row> all() {
    Rows list = new Rows();
    list.addMath();
    list.addStreams();
    list.addLayouts();
    list.addReductions();
    list.addRandom();
    list.addFused();
    list.addOthers();
    return list.rows;
  }

  private void addMath() {
    group = "math";
    unary("exp f32", x(MID), Op.EXP, Exp::new);
    unary("tanh f32", x(MID), Op.TANH, Tanh::new);
    unary("sigmoid f32", x(MID), Op.SIGMOID, Sigmoid::new);
    unary("sin f32", x(MID), Op.SIN, Sin::new);
    unary("log f32", positive(MID), Op.LOG, Log::new);
    add(
        "pow f32",
        call(Op.POW),
        a -> Nd4j.exec(new PowPairwise(a[0], a[1], a[2])),
        positive(MID),
        x(MID),
        x(MID));
    unary("exp f64", x(MID).as(FLOAT64), Op.EXP, Exp::new);
    unary("tanh f64", x(MID).as(FLOAT64), Op.TANH, Tanh::new);
    unary("tanh f16", x(MID).as(FLOAT16), Op.TANH, Tanh::new);
  }

  private void addStreams() {
    group = "stream";
    sum("add f32", x(BIG), x(BIG));
    unary("abs f32", x(BIG), Op.ABS, Abs::new);
    sum("add bf16", x(BIG).as(BFLOAT16), x(BIG).as(BFLOAT16));
    add(
        "isfinite f32",
        call(Op.ISFINITE),
        a -> Nd4j.exec(new IsFinite(a[0], a[1])),
        x(BIG),
        x(BIG).as(BOOL));
    cast("f32 to bf16", FLOAT32, BFLOAT16);
    cast("f32 to f16", FLOAT32, FLOAT16);
    cast("f64 to f32", FLOAT64, FLOAT32);
    cast("u8 to f32", UINT8, FLOAT32);
    cast("f32 to u8", FLOAT32, UINT8);
  }

  private void addLayouts() {
    group = "layout";
    Operand square = x(SIDE, SIDE);
    add(
        "a + b.T",
        a -> Call.of(Op.ADD, a[0], a[1].transpose()).into(a[2]),
        a -> a[0].add(a[1].transpose(), a[2]),
        square,
        square,
        square);
    add(
        "transposing copy",
        a -> a[1].assign(a[0].transpose()),
        a -> a[1].assign(a[0].transpose()),
        square,
        square);
    add(
        "HWC u8 to CHW f32",
        a -> a[1].assign(a[0].permute(0, 3, 1, 2)),
        a -> a[1].assign(a[0].permute(0, 3, 1, 2)),
        new Operand(UINT8, 0, 255, 64, 224, 224, 3),
        x(64, 3, 224, 224));
    add(
        "exp of a[::2]",
        a -> Call.of(Op.EXP, a[0].get(Index.slice(0, 2 * MID, 2))).into(a[1]),
        a -> Nd4j.exec(new Exp(a[0].get(NDArrayIndex.interval(0, 2, 2 * MID)), a[1])),
        x(2 * MID),
        x(MID));
    sum("(n,3) + (3,)", x(MID, 3), x(3));
    add(
        "(n,1) * (1,m)",
        call(Op.MULTIPLY),
        a -> Nd4j.exec(new MulOp(a[0], a[1], a[2])),
        x(2048, 1),
        x(1, 2048),
        x(2048, 2048));
  }

  private void addReductions() {
    group = "reduce";
    Operand wide = x(SIDE, 1024);
    add("sum", call(Op.SUM), a -> Nd4j.exec(new Sum(a[0], a[1])), positive(BIG), x());
    add(
        "sum axis 0",
        along(Op.SUM, 0),
        a -> Nd4j.exec(new Sum(a[0], a[1], 0)),
        positive(SIDE, SIDE),
        x(SIDE));
    add(
        "sum (n,8) axis 1",
        along(Op.SUM, 1),
        a -> Nd4j.exec(new Sum(a[0], a[1], 1)),
        positive(MID, 8),
        x(MID));
    add(
        "max (n,8) axis 0",
        along(Op.REDUCE_MAX, 0),
        a -> Nd4j.exec(new Max(a[0], a[1], 0)),
        x(MID, 8),
        x(8));
    add(
        "var axis 1",
        along(Op.VAR, 1),
        a -> Nd4j.exec(new Variance(a[0], a[1], false, 1)),
        wide,
        x(SIDE));
    add(
        "argmax axis 1",
        along(Op.ARGMAX, 1),
        a -> Nd4j.exec(new ArgMax(new INDArray[] {a[0]}, new INDArray[] {a[1]}, false, 1)),
        wide,
        x(SIDE).as(INT64));
    add(
        "softmax axis 1",
        along(Op.SOFTMAX, 1),
        a -> Nd4j.exec(new SoftMax(a[0], a[1], 1)),
        wide,
        wide);
    add(
        "logsumexp axis 1",
        along(Op.LOGSUMEXP, 1),
        a -> Nd4j.exec(new LogSumExp(a[0], a[1], false, 1)),
        wide,
        x(SIDE));
  }

  private void addRandom() {
    group = "random";
    random("uniform f32", Op.STATELESS_UNIFORM, z -> new UniformDistribution(z, 0, 1));
    random("normal f32", Op.STATELESS_NORMAL, z -> new GaussianDistribution(z, 0, 1));
    random(
        "truncated_normal f32",
        Op.STATELESS_TRUNCATED_NORMAL,
        z -> new TruncatedNormalDistribution(z, 0, 1));
  }

  /** ND4J works in place, with one array to spare. */
  private void addFused() {
    group = "fused";
    Operand v = x(4 * MID);
    add(
        "gelu, written out",
        fused(
            Fused.of(
                x ->
                    x.mul(0.5)
                        .mul(
                            x.add(x.mul(0.044715).mul(x).mul(x)).mul(0.7978845608).tanh().add(1)))),
        a ->
            Transforms.tanh(
                    a[0].mul(a[0], a[1]).muli(0.044715).addi(1).muli(a[0]).muli(0.7978845608),
                    false)
                .addi(1)
                .muli(a[0])
                .muli(0.5),
        v,
        v);
    Fused adam =
        Fused.of(
            4,
            a ->
                a.get(0)
                    .sub(
                        a.get(2)
                            .mul(0.9)
                            .add(a.get(1).mul(0.1))
                            .mul(0.001)
                            .div(
                                a.get(3)
                                    .mul(0.999)
                                    .add(a.get(1).square().mul(0.001))
                                    .sqrt()
                                    .add(1e-8))));
    rows.add(
        new Row(
            group,
            "adam step",
            List.of(v, v, v, positive(4 * MID), v),
            bind(fused(adam)),
            a -> {
              INDArray spare = a[0].ulike();
              return () -> {
                Transforms.sqrt(
                        a[1].mul(a[1], spare).muli(0.001 / 0.999).addi(a[3]).muli(0.999), false)
                    .addi(1e-8);
                a[2].mul(9, a[4]).addi(a[1]).muli(-0.0001).divi(spare).addi(a[0]);
              };
            }));
    add(
        "squared error",
        fused(Fused.of((x, y) -> x.sub(y).square().sum())),
        a -> a[2].assign(a[0].squaredDistance(a[1])),
        v,
        v,
        x());
  }

  private void addOthers() {
    group = "special";
    Operand shape = positive(1 << 17);
    Operand unit = new Operand(FLOAT32, 0, 1, 1 << 17);
    add(
        "betainc f32",
        call(Op.BETAINC),
        a -> Nd4j.exec(new BetaInc(a[0], a[1], a[2], a[3])),
        shape,
        shape,
        unit,
        unit);
    group = "call";
    add(
        "add of 8",
        a -> Call.of(Op.ADD, a[0], a[1]).into(a[2]),
        a -> a[0].add(a[1], a[2]),
        x(8),
        x(8),
        x(8));
    add(
        "sum of 8",
        a -> Call.of(Op.SUM, a[0]).into(a[1]),
        a -> Nd4j.exec(new Sum(a[0], a[1])),
        positive(8),
        x());
    unary("exp of 1,000", x(1000), Op.EXP, Exp::new);
    group = "blas";
    Operand large = positive(1024, 1024);
    Operand small = positive(SIDE, 8, 8);
    add(
        "matmul 1024",
        call(Op.MATMUL),
        a -> Nd4j.exec(new Mmul(a[0], a[1], a[2], null)),
        large,
        large,
        large);
    add(
        "4,096 matmuls of 8x8",
        call(Op.MATMUL),
        a -> Nd4j.exec(new Mmul(a[0], a[1], a[2], null)),
        small,
        small,
        small);
    group = "graph";
    for (int batch : new int[] {1, 256}) {
      rows.add(
          new Row(
              group,
              "MNIST, batch " + batch,
              List.of(new Operand(FLOAT32, 0, 1, batch, 784), x(batch, 10)),
              Rows::mnistOnOpnum,
              Rows::mnistOnNd4j));
    }
  }

  private static Runnable mnistOnOpnum(NDArray[] a) {
    Graph graph = Graph.load(MNIST);
    RunOptions options = RunOptions.DEFAULT.into(Map.of("softmax", a[1]));
    return () -> graph.run(Map.of("input", a[0]), options);
  }

  private static Runnable mnistOnNd4j(INDArray[] a) {
    try {
      SameDiff graph = SameDiff.fromFlatFile(MNIST.toFile(), false);
      return () -> a[1] = graph.outputSingle(Map.of("input", a[0]), "softmax");
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
  }

  private static Operand x(long... shape) {
    return new Operand(FLOAT32, -4, 4, shape);
  }

  private static Operand positive(long... shape) {
    return new Operand(FLOAT32, 0.01, 20, shape);
  }

  private static Consumer<NDArray[]> call(Op op) {
    return a -> Call.of(op, (Object[]) Arrays.copyOf(a, a.length - 1)).into(a[a.length - 1]);
  }

  private static Consumer<NDArray[]> along(Op op, int axis) {
    return a -> Call.of(op, a[0]).axes(axis).into(a[1]);
  }

  private static Consumer<NDArray[]> fused(Fused function) {
    return a -> function.applyInto(a[a.length - 1], Arrays.copyOf(a, a.length - 1));
  }

  private static <A> Function<A, Runnable> bind(Consumer<A> work) {
    return arrays -> () -> work.accept(arrays);
  }

  private void add(
      String name, Consumer<NDArray[]> opnum, Consumer<INDArray[]> nd4j, Operand... operands) {
    rows.add(new Row(group, name, List.of(operands), bind(opnum), bind(nd4j)));
  }

  private void unary(
      String name, Operand x, Op op, BiFunction<INDArray, INDArray, TransformOp> nd4j) {
    add(name, call(op), a -> Nd4j.exec(nd4j.apply(a[0], a[1])), x, x);
  }

  private void sum(String name, Operand x, Operand y) {
    add(name, call(Op.ADD), a -> Nd4j.exec(new AddOp(a[0], a[1], a[2])), x, y, x);
  }

  private void cast(String name, DType from, DType to) {
    Operand x = new Operand(from, 0, 200, BIG);
    add("cast " + name, a -> a[1].assign(a[0]), a -> a[1].assign(a[0]), x, x.as(to));
  }

  private void random(String name, Op op, Function<INDArray, RandomOp> nd4j) {
    add(
        name,
        a -> Call.of(op).params(0, 1).stream(1, 2, 0).into(a[0]),
        a -> Nd4j.getExecutioner().exec(nd4j.apply(a[0])),
        x(4 * MID));
  }
}
