package org.opnum.benchmarks;

import java.util.List;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.VerboseMode;

/** Times each row in both libraries, each in a new JVM. An argument picks rows by group or name. */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.MICROSECONDS)
@Fork(1)
@Warmup(iterations = 4, time = 400, timeUnit = TimeUnit.MILLISECONDS)
@Measurement(iterations = 5, time = 200, timeUnit = TimeUnit.MILLISECONDS)
public class Scoreboard {
  @Param("add of 8")
  public String name;

  @Param({"opnum", "nd4j"})
  public String library;

  private Runnable work;

  @Setup
  public void prepare() {
    Row row =
        Rows.all().stream().filter(each -> each.name().equals(name)).findFirst().orElseThrow();
    if (library.equals("opnum")) {
      work = row.onOpnum().apply(row.opnumArrays());
      return;
    }
    INDArray[] arrays = row.nd4jArrays();
    work = row.onNd4j().apply(arrays);
    work.run();
    row.checkAgainst(arrays[arrays.length - 1]);
  }

  @Benchmark
  public void run() {
    work.run();
  }

  public static void main(String[] arguments) throws RunnerException {
    String wanted = String.join(" ", arguments);
    List<Row> rows =
        Rows.all().stream()
            .filter(row -> (row.group() + " " + row.name()).contains(wanted))
            .toList();
    double logSum = 0;
    double lowest = Double.POSITIVE_INFINITY;
    System.out.println("| group | row | opnum, us | ND4J, us | ratio |\n|---|---|---|---|---|");
    for (Row row : rows) {
      double ours = microseconds(row, "opnum");
      double theirs = microseconds(row, "nd4j");
      System.out.printf(
          Locale.ROOT,
          "| %s | `%s` | %,.2f | %,.2f | %.2f |%n",
          row.group(),
          row.name(),
          ours,
          theirs,
          theirs / ours);
      logSum += Math.log(theirs / ours);
      lowest = Math.min(lowest, theirs / ours);
    }
    System.out.printf(
        Locale.ROOT,
        "%d rows: geometric mean %.2f, lowest %.2f%n",
        rows.size(),
        Math.exp(logSum / rows.size()),
        lowest);
  }

  /** The median of the iterations. */
  private static double microseconds(Row row, String library) throws RunnerException {
    Runner runner =
        new Runner(
            new OptionsBuilder()
                .include(Scoreboard.class.getName())
                .param("name", row.name())
                .param("library", library)
                .verbosity(VerboseMode.SILENT)
                .shouldFailOnError(true)
                .build());
    return runner.runSingle().getPrimaryResult().getStatistics().getPercentile(50);
  }
}
