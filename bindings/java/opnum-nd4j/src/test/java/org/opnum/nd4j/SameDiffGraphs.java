package org.opnum.nd4j;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.impl.layers.convolution.config.Conv2DConfig;
import org.nd4j.linalg.api.ops.impl.layers.convolution.config.PaddingMode;
import org.nd4j.linalg.api.ops.impl.layers.convolution.config.Pooling2DConfig;
import org.nd4j.linalg.factory.Nd4j;

/** Small graphs that SameDiff builds. {@code main} saves them as the Python tests' fixtures. */
final class SameDiffGraphs {
  /** Its one input is "x". */
  static final class Model {
    final String name;
    final SameDiff graph = SameDiff.create();
    final INDArray input;
    final List<String> outputs;
    private final Samples samples = new Samples(7);
    private final SDVariable x;

    private Model(String name, Consumer<Model> build, List<String> outputs, long... shape) {
      this.name = name;
      this.outputs = outputs;
      input = samples.floats(shape);
      long[] declared = shape.clone();
      declared[0] = -1;
      x = graph.placeHolder("x", DataType.FLOAT, declared);
      build.accept(this);
    }

    private SDVariable weights(long... shape) {
      return graph.var(samples.floats(shape));
    }

    Map<String, INDArray> runInNd4j() {
      return new TreeMap<>(graph.output(Map.of("x", input), outputs));
    }

    @Override
    public String toString() {
      return name;
    }
  }

  private SameDiffGraphs() {}

  static List<Model> all() {
    return List.of(
        new Model("mlp", SameDiffGraphs::perceptron, List.of("probabilities", "classes"), 5, 6),
        new Model("cnn", SameDiffGraphs::convolutions, List.of("scores"), 2, 2, 9, 8),
        new Model("attention", SameDiffGraphs::attention, List.of("encoded", "attended"), 2, 5, 8),
        new Model("loop", SameDiffGraphs::loop, List.of("state"), 3, 4));
  }

  private static void perceptron(Model model) {
    SameDiff graph = model.graph;
    SDVariable first =
        graph.nn.relu(graph.nn.linear(model.x, model.weights(6, 9), model.weights(9)), 0);
    SDVariable second = graph.math.tanh(first.mmul(model.weights(9, 7)).add(model.weights(7)));
    SDVariable logits =
        graph.nn.biasAdd(
            graph.nn.sigmoid(second).mmul(model.weights(7, 4)), model.weights(4), false);
    graph
        .nn
        .softmax("probabilities", logits.add(first.mmul(model.weights(9, 4))), 1)
        .argmax("classes", 1);
  }

  private static void convolutions(Model model) {
    SameDiff graph = model.graph;
    Conv2DConfig same = Conv2DConfig.builder().kH(3).kW(3).paddingMode(PaddingMode.SAME).build();
    Pooling2DConfig halving = Pooling2DConfig.builder().kH(2).kW(2).sH(2).sW(2).build();
    SDVariable features =
        graph.cnn.conv2d(model.x, model.weights(3, 3, 2, 4), model.weights(4), same);
    features =
        graph.nn.batchNorm(
            features,
            model.weights(4),
            graph.math.abs(model.weights(4)),
            model.weights(4),
            model.weights(4),
            0.1,
            1);
    features = graph.cnn.maxPooling2d(graph.nn.leakyRelu(features, 0.1), halving);
    SDVariable filtered = graph.cnn.depthWiseConv2d(features, model.weights(3, 3, 4, 1), same);
    features =
        graph.cnn.avgPooling2d(graph.concat(1, features, graph.nn.relu6(filtered, 0)), halving);
    graph.nn.logSoftmax("scores", features.reshape(-1, 32).mul(0.25).mmul(model.weights(32, 3)), 1);
  }

  /** Two heads of 4 features, over 5 steps. */
  private static void attention(Model model) {
    SameDiff graph = model.graph;
    SDVariable rows = model.x.reshape(-1, 8);
    SDVariable[] heads = new SDVariable[3];
    for (int i = 0; i < heads.length; i++) {
      heads[i] = rows.mmul(model.weights(8, 8)).reshape(-1, 5, 2, 4).permute(0, 2, 1, 3);
    }
    SDVariable scores = graph.mmul(heads[0], heads[1], false, true, false).div(2.0);
    SDVariable mixed =
        graph.mmul(graph.nn.softmax(scores, -1), heads[2]).permute(0, 2, 1, 3).reshape(-1, 8);
    SDVariable normal =
        graph.nn.layerNorm(mixed.add(rows), model.weights(8), model.weights(8), true, 1);
    graph.nn.gelu(normal.mmul(model.weights(8, 8))).reshape(-1, 5, 8).mean("encoded", 1);
    graph.nn.dotProductAttention("attended", model.x, model.x, graph.math.exp(model.x), null, true);
  }

  private static void loop(Model model) {
    SameDiff graph = model.graph;
    SDVariable[] last =
        graph.whileLoop(
            new SDVariable[] {graph.constant(Nd4j.scalar(0f)), model.x, model.weights(4, 4)},
            (body, values) -> values[0].lt(6),
            (body, values) ->
                new SDVariable[] {
                  values[0].add(1),
                  body.math.tanh(values[1].mmul(values[2])).add(values[1]),
                  body.identity(values[2])
                });
    graph.identity("state", last[1]);
  }

  /** The argument is bindings/python/tests/data/samediff. */
  public static void main(String[] arguments) throws IOException {
    for (Model model : all()) {
      Path folder = Files.createDirectories(Path.of(arguments[0], model.name));
      model.graph.asFlatFile(folder.resolve("graph.fb").toFile());
      Nd4j.writeAsNumpy(model.input, folder.resolve("x.npy").toFile());
      for (Map.Entry<String, INDArray> output : model.runInNd4j().entrySet()) {
        Nd4j.writeAsNumpy(
            output.getValue().dup('c'), folder.resolve(output.getKey() + ".npy").toFile());
      }
    }
  }
}
