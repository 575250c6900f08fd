import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.api.java.function.MapPartitionsFunction;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;
import org.opnum.DType;
import org.opnum.Graph;
import org.opnum.NDArray;
import org.opnum.RandomStream;
import org.opnum.Scope;

/** Scores a DataFrame of noisy digits by partitions. Its argument is the folder of digits.fb. */
public final class ScoreDigits {
  private static final int SEGMENTS = 7;
  private static final int CLASSES = 10;
  private static final int PARTITIONS = 8;
  private static final int BATCH_ROWS = 1024;
  private static final StructType IMAGES = StructType.fromDDL("id INT, image ARRAY<FLOAT>");
  private static final StructType SCORES =
      StructType.fromDDL("id INT, digit INT, probability FLOAT, executor STRING");

  public static void main(String[] arguments) {
    Path folder = Path.of(arguments[0]);
    SparkSession spark = SparkSession.builder().appName("ScoreDigits").getOrCreate();
    try (Scope scope = Scope.open();
        Graph graph = Graph.load(folder.resolve("digits.fb"))) {
      NDArray clean = NDArray.load(folder.resolve("digits_images.npy"));
      NDArray noise = RandomStream.of(1, 2).normal(0, 0.1, DType.FLOAT32, 2500, 8, SEGMENTS);
      NDArray images = clean.add(noise).reshape(-1, SEGMENTS);
      Dataset<Row> frame = spark.createDataFrame(toRows(images), IMAGES).repartition(PARTITIONS);

      // Each executor loads a broadcast graph once. One in the closure would load for each task.
      Broadcast<Graph> shared =
          JavaSparkContext.fromSparkContext(spark.sparkContext()).broadcast(graph);
      MapPartitionsFunction<Row, Row> scorer = rows -> scorePartition(shared.value(), rows);
      List<Row> scores = frame.mapPartitions(scorer, Encoders.row(SCORES)).collectAsList();

      report(scores, graph.run(Map.of("images", images)));
    } finally {
      spark.stop();
    }
  }

  /** It reads a batch only when the last is used up, so a partition need not fit in memory. */
  private static Iterator<Row> scorePartition(Graph graph, Iterator<Row> rows) {
    return Stream.generate(() -> nextBatch(rows))
        .takeWhile(batch -> !batch.isEmpty())
        .flatMap(batch -> scoreBatch(graph, batch).stream())
        .iterator();
  }

  private static List<Row> nextBatch(Iterator<Row> rows) {
    List<Row> batch = new ArrayList<>();
    while (batch.size() < BATCH_ROWS && rows.hasNext()) {
      batch.add(rows.next());
    }
    return batch;
  }

  private static List<Row> scoreBatch(Graph graph, List<Row> batch) {
    float[] values = new float[batch.size() * SEGMENTS];
    for (int i = 0; i < batch.size(); i++) {
      List<Float> image = batch.get(i).getList(1);
      for (int j = 0; j < SEGMENTS; j++) {
        values[i * SEGMENTS + j] = image.get(j);
      }
    }
    String executor = SparkEnv.get().executorId() + ", process " + ProcessHandle.current().pid();
    try (Scope scope = Scope.open()) {
      Map<String, NDArray> results =
          graph.run(Map.of("images", NDArray.of(values, batch.size(), SEGMENTS)));
      int[] digits = results.get("digits").toIntArray();
      float[] probabilities = results.get("probabilities").toFloatArray();
      List<Row> scores = new ArrayList<>();
      for (int i = 0; i < batch.size(); i++) {
        float probability = probabilities[i * CLASSES + digits[i]];
        scores.add(RowFactory.create(batch.get(i).getInt(0), digits[i], probability, executor));
      }
      return scores;
    }
  }

  private static List<Row> toRows(NDArray images) {
    float[] values = images.toFloatArray();
    List<Row> rows = new ArrayList<>();
    for (int id = 0; id < values.length / SEGMENTS; id++) {
      float[] image = Arrays.copyOfRange(values, id * SEGMENTS, (id + 1) * SEGMENTS);
      rows.add(RowFactory.create(id, image));
    }
    return rows;
  }

  /** Compares the cluster's scores with those of one run on the driver. */
  private static void report(List<Row> scores, Map<String, NDArray> expected) {
    int[] digits = expected.get("digits").toIntArray();
    float[] probabilities = expected.get("probabilities").toFloatArray();
    int[] found = new int[digits.length];
    Arrays.fill(found, -1);
    Map<String, Integer> counts = new TreeMap<>();
    for (Row row : scores) {
      int id = row.getInt(0);
      found[id] = row.getInt(1);
      if (row.getFloat(2) != probabilities[id * CLASSES + digits[id]]) {
        throw new IllegalStateException(row + " differs from the driver's result");
      }
      counts.merge(row.getString(3), 1, Integer::sum);
    }
    if (scores.size() != digits.length || !Arrays.equals(found, digits)) {
      throw new IllegalStateException("the cluster's digits differ from the driver's");
    }
    counts.forEach((name, count) -> System.out.printf("executor %s: %d rows%n", name, count));
    System.out.println("first digits: " + Arrays.toString(Arrays.copyOf(found, 8)));
    System.out.printf("all %d rows equal the driver's own result%n", found.length);
  }
}
