package org.opnum.nd4j;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.lang.ref.Reference;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.ToIntFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.shape.Shape;
import org.nd4j.linalg.api.shape.options.ArrayOptionsHelper;
import org.nd4j.linalg.factory.Nd4j;
import org.opnum.Frame;
import org.opnum.NativeMemory;
import org.opnum.NativeOps;
import org.opnum.OpNumbers;
import org.opnum.nd4j.SameDiffGraphs.Model;

/** Each library runs the files that the other has written. */
class SavedGraphsTest {
  @TempDir Path folder;

  private final Samples samples = new Samples(8);

  @ParameterizedTest
  @MethodSource("org.opnum.nd4j.SameDiffGraphs#all")
  void opnumRunsWhatSameDiffSaved(Model model) throws IOException {
    Path file = folder.resolve("graph.fb");
    model.graph.asFlatFile(file.toFile());
    model
        .runInNd4j()
        .forEach(
            (name, want) ->
                Samples.assertClose(want, runInOpnum(file, model.input, name), 2e-5, name));
  }

  @ParameterizedTest
  @MethodSource("org.opnum.nd4j.SameDiffGraphs#all")
  void sameDiffRunsThemThroughTheExecutioner(Model model) {
    Map<String, INDArray> got = WithOpnum.get(model::runInNd4j);
    assertEquals(List.of(), List.copyOf(WithOpnum.opsRunBy(OpCounters.Library.ND4J)));
    model.runInNd4j().forEach((name, want) -> Samples.assertClose(want, got.get(name), 2e-5, name));
  }

  @Test
  void nd4jRunsOurPerceptron() throws IOException {
    assertNd4jRuns(
        new long[] {3, 6},
        graph -> {
          int product =
              graph.named("matmul", new long[0], graph.x, graph.constant(samples.floats(6, 9)));
          int hidden =
              graph.call(
                  "tanh",
                  null,
                  graph.call("add", null, product, graph.constant(samples.floats(9))));
          return graph.named(
              "softmax",
              new long[] {1},
              graph.named("matmul", new long[0], hidden, graph.constant(samples.floats(9, 4))));
        });
  }

  @Test
  void nd4jRunsOurConvolution() throws IOException {
    assertNd4jRuns(
        new long[] {2, 3, 6, 6},
        graph -> {
          int features =
              graph.named(
                  "conv2d",
                  new long[] {3, 3, 1, 1, 0, 0, 1, 1, 1, 0},
                  graph.x,
                  graph.constant(samples.floats(3, 3, 3, 4)));
          int pooled =
              graph.named(
                  "maxpool2d",
                  new long[] {2, 2, 2, 2, 0, 0, 1, 1, 0, 0, 0},
                  graph.call("sigmoid", null, features));
          return graph.call("mean", new int[] {2, 3}, pooled);
        });
  }

  @Test
  void nd4jRunsOurArithmetic() throws IOException {
    assertNd4jRuns(
        new long[] {4, 5},
        graph -> {
          int centred =
              graph.call(
                  "subtract", null, graph.x, graph.call("reduce_max", new int[] {0}, graph.x));
          int isAbove = graph.call("greater", null, graph.x, graph.constant(Nd4j.scalar(0.25f)));
          int chosen =
              graph.call(
                  "where",
                  null,
                  isAbove,
                  graph.call("exp", null, centred),
                  graph.call("abs", null, centred));
          return graph.call("norm2", new int[] {1}, chosen);
        });
  }

  /** At the example's batch size, and at another. */
  private void assertNd4jRuns(long[] shape, ToIntFunction<GraphWriter> build) throws IOException {
    Path file = folder.resolve("ours.fb");
    try (GraphWriter writer = new GraphWriter(samples.floats(shape))) {
      writer.save(build.applyAsInt(writer), file);
    }
    SameDiff loaded = SameDiff.fromFlatFile(file.toFile());
    for (int round = 0; round < 2; round++, shape[0] += 4) {
      INDArray x = samples.floats(shape);
      Samples.assertClose(
          loaded.outputSingle(Map.of("x", x), "z"),
          runInOpnum(file, x, "z"),
          2e-5,
          Arrays.toString(shape));
    }
  }

  private static INDArray runInOpnum(Path file, INDArray x, String output) {
    try (Frame frame = Frame.open()) {
      long graph = frame.zeros(Long.BYTES);
      long result = frame.zeros(Long.BYTES);
      try {
        NativeOps.graphLoadFile(frame.string(file.toString()), graph);
        long input =
            frame.longs(frame.string("x"), Operands.address(x), Operands.shapeInfo(frame, x));
        NativeOps.graphRun(
            0, frame.getLong(graph), input, 1, frame.longs(frame.string(output)), 1, result);
        long data = frame.reserve(Long.BYTES);
        long layout = frame.reserve(Long.BYTES);
        NativeOps.graphResultGet(frame.getLong(result), 0, data, layout);
        long[] shapeInfo = NativeMemory.shapeInfoAt(frame.getLong(layout));
        INDArray z = Nd4j.create(ArrayOptionsHelper.dataType(shapeInfo), Shape.shape(shapeInfo));
        NativeOps.execTransformAny(
            0,
            OpNumbers.TransformAny.ASSIGN,
            frame.getLong(data),
            frame.getLong(layout),
            Operands.address(z),
            Operands.shapeInfo(frame, z),
            0,
            0,
            0);
        return z;
      } finally {
        NativeOps.graphResultDestroy(frame.getLong(result));
        NativeOps.graphDestroy(frame.getLong(graph));
        Reference.reachabilityFence(x);
      }
    }
  }
}
