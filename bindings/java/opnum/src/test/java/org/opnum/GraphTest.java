package org.opnum;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static org.opnum.Checks.assertArray;
import static org.opnum.Checks.assertFails;
import static org.opnum.Checks.assertSameBits;
import static org.opnum.Checks.inThreads;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class GraphTest {
  private static final Path EXAMPLES = Checks.ROOT.resolve("examples");
  private static final double[] DIGITS = {3, 1, 4, 1, 5, 9, 2, 6};

  private final Graph graph = Graph.load(EXAMPLES.resolve("digits.fb"));
  private final NDArray images = NDArray.load(EXAMPLES.resolve("digits_images.npy"));
  private final Map<String, NDArray> inputs = Map.of("images", images);

  @Test
  void describesAndRunsItself() {
    assertEquals(
        List.of(new Graph.Variable("images", DType.FLOAT32, List.of(-1L, 7L))), graph.inputs());
    assertEquals("Graph [images] -> [probabilities, digits]", graph.toString());
    Map<String, NDArray> results = graph.run(inputs);
    assertEquals(List.of("probabilities", "digits"), List.copyOf(results.keySet()));
    graph.close();
    results.get("probabilities").close();
    assertArray(results.get("digits"), "int64[8]", DIGITS);
    assertFails(IllegalStateException.class, "the graph is closed", () -> graph.run(inputs));
  }

  @Test
  void runsAnOnnxModelThatHasBeenSerialised() throws Exception {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ObjectOutputStream stream = new ObjectOutputStream(bytes)) {
      stream.writeObject(Graph.load(Checks.fromPython("embedder/onnx/model.onnx")));
    }
    Graph model =
        (Graph) new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject();
    assertEquals(List.of("onnx", "nd4j"), List.of(model.format(), graph.format()));
    assertEquals("length", model.axisName("input_ids", 1));
    assertEquals(null, model.axisName("last_hidden_state", 2));
    NDArray tokens = NDArray.of(new long[] {6, 2}, 1, 2);
    Map<String, NDArray> results = model.run(Map.of("input_ids", tokens, "attention_mask", tokens));
    assertEquals(List.of("count", "last_hidden_state"), List.copyOf(results.keySet()));
    assertArray(results.get("count"), "int64[]", 8);
    assertArray(results.get("last_hidden_state").argmax(2), "int64[1, 2]", 6, 2);
  }

  @Test
  void takesAndGivesStrings() {
    Graph words = Graph.load(Checks.ROOT.resolve("bindings/python/tests/data/strings.fb"));
    assertEquals(List.of(true, false), List.of(words.holdsStrings("p"), words.holdsStrings("q")));
    for (Strings fed : List.of(Strings.of("grüß", "", "a\0🙂"), Strings.of(""), Strings.of())) {
      assertEquals(
          Map.of(
              "p",
              fed,
              "one",
              Strings.scalar("hello"),
              "z",
              new Strings(List.of("a", "bc", "", "def"), List.of(2L, 2L))),
          words
              .runWithStrings(Map.of(), Map.of("p", fed), RunOptions.DEFAULT, "p", "one", "z")
              .strings());
    }
    assertFails(OpnumException.class, "holds strings", () -> words.run(Map.of(), "z"));
    assertFails(
        IllegalArgumentException.class, "do not fill", () -> new Strings(List.of(), List.of(2L)));
  }

  @Test
  void fillsTheCallersArrays() {
    NDArray digits = NDArray.empty(DType.INT64, 8);
    assertSame(
        digits,
        graph
            .run(inputs, RunOptions.DEFAULT.withoutOptimizing().into(Map.of("digits", digits)))
            .get("digits"));
    assertArray(digits, "int64[8]", DIGITS);
  }

  @Test
  void runsTheMnistGraphThatNd4jSaved() {
    Path folder = Checks.ROOT.resolve("../shared/graphs/mnist_mlp_trained");
    assumeTrue(Files.exists(folder), "the graphs that ND4J saved are not at " + folder);
    NDArray softmax =
        Graph.load(folder.resolve("graph.fb"))
            .run(Map.of("input", NDArray.load(folder.resolve("in_input.npy"))), "softmax")
            .get("softmax");
    assertArrayEquals(
        NDArray.load(folder.resolve("out_softmax.npy")).toDoubleArray(),
        softmax.toDoubleArray(),
        1e-4);
  }

  static List<Path> fusedInPython() throws IOException {
    try (Stream<Path> folders = Files.list(Checks.fromPython("fused"))) {
      return folders.sorted().toList();
    }
  }

  @ParameterizedTest
  @MethodSource
  void fusedInPython(Path folder) {
    try (Scope scope = Scope.open();
        Graph fused = Graph.load(folder.resolve("graph.fb"))) {
      Map<String, NDArray> feeds =
          Map.of(
              "x",
              NDArray.load(folder.resolve("x.npy")),
              "y",
              NDArray.load(folder.resolve("y.npy")));
      assertSameBits(
          NDArray.load(folder.resolve("output.npy")), fused.run(feeds, "output").get("output"));
    }
  }

  @Test
  void sixteenThreadsShareOne() throws Exception {
    inThreads(
        16,
        thread -> {
          for (int i = 0; i < 500; i++) {
            int first = (thread + i) % DIGITS.length;
            try (NDArray digits =
                graph
                    .run(Map.of("images", images.get(Index.from(first))), "digits")
                    .get("digits")) {
              assertArrayEquals(
                  Arrays.copyOfRange(DIGITS, first, DIGITS.length), digits.toDoubleArray());
            }
          }
        });
  }

  @Test
  void isSavedAndSerializedAsItsFile(@TempDir Path folder) throws Exception {
    byte[] file = Files.readAllBytes(EXAMPLES.resolve("digits.fb"));
    graph.save(folder.resolve("copy.fb"));
    assertArrayEquals(file, Files.readAllBytes(folder.resolve("copy.fb")));
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ObjectOutputStream stream = new ObjectOutputStream(bytes)) {
      stream.writeObject(graph);
    }
    Graph copy =
        (Graph) new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject();
    assertArrayEquals(file, copy.toBytes());
  }

  @Test
  void isBuiltWithAFreeBatch() {
    Graph built;
    try (GraphBuilder builder = new GraphBuilder()) {
      Expression x = builder.input("späť", DType.FLOAT32, -1, 2);
      Expression y = x.matmul(builder.constant(NDArray.ofRows(new float[][] {{1, 2}, {3, 4}})));
      built =
          Graph.load(
              builder
                  .build(
                      Map.of(
                          "🙂", Expression.concat(1, y.get(Index.ALL, Index.REVERSED), x).relu()))
                  .toBytes());
      assertFails(Codes.WRONG_SHAPE, "[3]", () -> y.add(builder.constant(NDArray.arange(3))));
      assertFails(
          IllegalArgumentException.class,
          "two graphs",
          () -> y.add(new GraphBuilder().input("z", DType.FLOAT32)));
    }
    assertEquals(0, built.formatVersion());
    assertArray(
        built.run(Map.of("späť", NDArray.of(new float[] {-1, 1}, 1, 2))).get("🙂"),
        "float32[1, 4]",
        2,
        2,
        0,
        1);
  }

  @Test
  void aFusedFunctionIsTracedOnceForEachShape() {
    AtomicInteger traces = new AtomicInteger();
    Fused fused =
        Fused.of(
            (x, y) -> {
              traces.incrementAndGet();
              return x.transpose().reshape(-1).mul(y.broadcastTo(x.size())).add(1);
            });
    NDArray x = NDArray.arange(4);
    NDArray two = NDArray.full(2, DType.INT64);
    assertArray(fused.applyInto(x, x, two), "int64[4]", 1, 3, 5, 7);
    assertArray(fused.apply(x, two), "int64[4]", 3, 7, 11, 15);
    assertEquals(1, traces.get());
    assertArray(fused.apply(x.reshape(2, 2), two), "int64[4]", 3, 11, 7, 15);
    assertEquals(2, traces.get());
    assertFails(IllegalArgumentException.class, "takes 2", () -> fused.apply(x));
  }

  @Test
  void anEndlessLoopCanBeLimitedOrCancelled() throws Exception {
    Graph endless = Graph.load(Checks.fromPython("endless.fb"));
    assertFails(
        Codes.LIMIT_EXCEEDED,
        "100",
        () -> endless.run(Map.of(), RunOptions.DEFAULT.maxIterations(100)));
    Cancellation stop = new Cancellation();
    RunOptions options = RunOptions.DEFAULT.maxIterations(Long.MAX_VALUE).cancellation(stop);
    inThreads(
        2,
        thread -> {
          if (thread == 0) {
            assertFails(Codes.CANCELLED, "cancelled", () -> endless.run(Map.of(), options));
          } else {
            Thread.sleep(20);
            stop.cancel();
          }
        });
  }

  @Test
  void badInputIsAnExceptionThatNamesTheCause() {
    assertFails(OpnumException.class, "images", () -> graph.run(Map.of()));
    assertFails(OpnumException.class, "absent", () -> graph.run(inputs, "absent"));
    assertFails(Codes.WRONG_SHAPE, "[7, 8]", () -> graph.run(Map.of("images", images.transpose())));
    assertFails(
        Codes.OUT_OF_MEMORY, "limit", () -> graph.run(inputs, RunOptions.DEFAULT.maxMemory(1)));
    assertFails(
        Codes.INVALID_FILE, "FlatGraph", () -> Graph.load(Arrays.copyOf(graph.toBytes(), 500)));
    assertFails(Codes.IO_ERROR, "No such file", () -> Graph.load(Path.of("absent.fb")));
  }
}
