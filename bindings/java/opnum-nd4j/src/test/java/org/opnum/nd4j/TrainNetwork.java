package org.opnum.nd4j;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.autodiff.samediff.TrainingConfig;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.dataset.ViewIterator;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.learning.config.Adam;

/** A plain ND4J program, which trains a 784-1000-10 network on seeded data. It knows no opnum. */
final class TrainNetwork {
  static final int STEPS_PER_EPOCH = 20;

  private static final int PIXELS = 784;
  private static final int HIDDEN = 1000;
  private static final int CLASSES = 10;
  private static final int BATCH = 128;

  private final SameDiff network = SameDiff.create();
  private final DataSet examples;
  private final DataSet unseen;

  TrainNetwork() {
    Nd4j.getRandom().setSeed(119);
    INDArray patterns = Nd4j.randn(DataType.FLOAT, CLASSES, PIXELS).muli(0.05);
    examples = makeExamples(patterns, STEPS_PER_EPOCH * BATCH);
    unseen = makeExamples(patterns, BATCH);
    SDVariable images = network.placeHolder("images", DataType.FLOAT, -1, PIXELS);
    SDVariable labels = network.placeHolder("labels", DataType.FLOAT, -1, CLASSES);
    SDVariable hidden = network.nn.relu(dense("hidden", images, PIXELS, HIDDEN), 0);
    network.loss.softmaxCrossEntropy(
        "loss", labels, dense("output", hidden, HIDDEN, CLASSES), null);
    network.setLossVariables("loss");
    network.setTrainingConfig(
        TrainingConfig.builder()
            .updater(new Adam(1e-3))
            .dataSetFeatureMapping("images")
            .dataSetLabelMapping("labels")
            .build());
  }

  /** Returns the loss on unseen images after each epoch. */
  List<Double> train(int epochs) {
    List<Double> losses = new ArrayList<>();
    for (int epoch = 0; epoch < epochs; epoch++) {
      network.fit(new ViewIterator(examples, BATCH), 1);
      losses.add(
          network
              .outputSingle(
                  Map.of("images", unseen.getFeatures(), "labels", unseen.getLabels()), "loss")
              .getDouble(0));
    }
    return losses;
  }

  private SDVariable dense(String name, SDVariable x, int inputs, int outputs) {
    INDArray weights = Nd4j.randn(DataType.FLOAT, inputs, outputs).muli(Math.sqrt(1.0 / inputs));
    return x.mmul(network.var(name + "_weights", weights))
        .add(network.var(name + "_bias", Nd4j.zeros(DataType.FLOAT, outputs)));
  }

  /** Each image is a faint pattern of its class, under noise. */
  private static DataSet makeExamples(INDArray patterns, int count) {
    INDArray labels = Nd4j.zeros(DataType.FLOAT, count, CLASSES);
    for (int row = 0; row < count; row++) {
      labels.putScalar(row, row % CLASSES, 1);
    }
    return new DataSet(
        Nd4j.rand(DataType.FLOAT, count, PIXELS).subi(0.5).addi(labels.mmul(patterns)), labels);
  }
}
