package org.opnum.nd4j;

import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import org.opnum.nd4j.OpCounters.Count;
import org.opnum.nd4j.OpCounters.Library;

/**
 * Times {@link TrainNetwork} without and with the executioner. The argument is the thread count.
 */
public final class TrainingComparison {
  private static final int ROUNDS = 3;
  private static final int EPOCHS = 10;

  private TrainingComparison() {}

  public static void main(String[] arguments) throws IOException, InterruptedException {
    int threads =
        arguments.length > 0
            ? Integer.parseInt(arguments[0])
            : Runtime.getRuntime().availableProcessors();
    double[] plain = new double[ROUNDS];
    double[] routed = new double[ROUNDS];
    List<String> lines = List.of();
    for (int round = 0; round < ROUNDS; round++) {
      plain[round] = milliseconds(run(false, threads, EPOCHS, EPOCHS));
      lines = run(true, threads, EPOCHS, EPOCHS);
      routed[round] = milliseconds(lines);
      System.out.printf("a step: ND4J %.2f ms, with opnum %.2f ms%n", plain[round], routed[round]);
    }
    System.out.printf(
        "%.2f times as fast by the medians, on %d thread(s)%n",
        median(plain) / median(routed), threads);
    ChildJvm.labelled(lines, "share").forEach(System.out::println);
    ChildJvm.labelled(lines, "op").forEach(System.out::println);
  }

  static List<String> run(boolean usesOpnum, int threads, int warmingEpochs, int epochs)
      throws IOException, InterruptedException {
    return ChildJvm.run(
        usesOpnum,
        threads,
        OneRun.class,
        Integer.toString(warmingEpochs),
        Integer.toString(epochs));
  }

  private static double milliseconds(List<String> lines) {
    return Double.parseDouble(ChildJvm.labelled(lines, "milliseconds").get(0));
  }

  private static double median(double[] values) {
    return Arrays.stream(values).sorted().toArray()[values.length / 2];
  }

  /** Prints the losses, the mean time and the counters of the epochs after the warming ones. */
  static final class OneRun {
    private OneRun() {}

    public static void main(String[] arguments) {
      Locale.setDefault(Locale.ROOT);
      int epochs = Integer.parseInt(arguments[1]);
      int steps = epochs * TrainNetwork.STEPS_PER_EPOCH;
      TrainNetwork program = new TrainNetwork();
      program.train(Integer.parseInt(arguments[0]));
      OpCounters.reset();
      long start = System.nanoTime();
      List<Double> losses = program.train(epochs);
      System.out.println("milliseconds " + (System.nanoTime() - start) / 1e6 / steps);
      losses.forEach(loss -> System.out.println("loss " + loss));
      List<Count> counts = OpCounters.snapshot();
      double total = counts.stream().mapToLong(Count::nanoseconds).sum();
      for (Library library : Library.values()) {
        double own =
            counts.stream()
                .filter(count -> count.library() == library)
                .mapToLong(Count::nanoseconds)
                .sum();
        System.out.printf(
            "share %-5s %5.1f%% of the op time, %.2f ms a step%n",
            library, 100 * own / total, own / 1e6 / steps);
      }
      for (Count count : counts) {
        System.out.printf(
            "op %-5s %-32s %6d calls %8.1f us a step%n",
            count.library(), count.op(), count.calls(), count.nanoseconds() / 1e3 / steps);
      }
    }
  }
}
