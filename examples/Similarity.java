import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.text.Normalizer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import org.opnum.DType;
import org.opnum.Graph;
import org.opnum.NDArray;
import org.opnum.Scope;

/**
 * Tells how close in meaning sentences are to the first one, with MiniLM in ONNX's format.
 *
 * <pre>
 * scripts/run_example.sh similarity [--model NAME_OR_FOLDER] [SENTENCE...]
 * java -cp dist/opnum.jar examples/Similarity.java [--model NAME_OR_FOLDER] [SENTENCE...]
 * </pre>
 */
final class Similarity {
  private static final List<String> SAMPLES =
      List.of(
          "How do I reset my password?",
          "I can't log in, because I forgot my credentials.",
          "Where can I change my e-mail address?",
          "The café closes at six on Sundays.");

  public static void main(String[] arguments) throws IOException {
    List<String> sentences = List.of(arguments);
    String model = "Xenova/all-MiniLM-L6-v2";
    if (sentences.size() >= 2 && sentences.get(0).equals("--model")) {
      model = sentences.get(1);
      sentences = sentences.subList(2, sentences.size());
    }
    sentences = sentences.isEmpty() ? SAMPLES : sentences;

    WordPieces tokenizer = new WordPieces(Files.readAllLines(fileOf(model, "vocab.txt")));
    try (Scope scope = Scope.open();
        Graph graph = Graph.load(fileOf(model, "onnx/model.onnx"))) {
      NDArray first = embed(graph, tokenizer.encode(sentences.get(0)));
      for (String sentence : sentences) {
        double cosine = embed(graph, tokenizer.encode(sentence)).matmul(first).getDouble();
        System.out.printf(Locale.ROOT, "%6.3f  %s%n", cosine, sentence);
      }
    }
  }

  /** The mean of the tokens' vectors, scaled to length 1. */
  private static NDArray embed(Graph graph, long[] tokens) {
    Map<String, NDArray> inputs =
        Map.of(
            "input_ids", NDArray.of(tokens, 1, tokens.length),
            "attention_mask", NDArray.ones(DType.INT64, 1, tokens.length),
            "token_type_ids", NDArray.zeros(DType.INT64, 1, tokens.length));
    NDArray mean = graph.run(inputs).get("last_hidden_state").mean(0, 1);
    return mean.div(mean.norm());
  }

  /** From a folder, or else from the Hugging Face hub, which is asked only once. */
  private static Path fileOf(String model, String name) throws IOException {
    if (Files.isDirectory(Path.of(model))) {
      return Path.of(model, name);
    }
    Path file = Path.of(System.getProperty("user.home"), ".cache/opnum-models", model, name);
    if (!Files.exists(file)) {
      URI address = URI.create("https://huggingface.co/" + model + "/resolve/main/" + name);
      System.err.println("fetching " + address);
      try (InputStream download = address.toURL().openStream()) {
        Path part = Files.createDirectories(file.getParent()).resolve(file.getFileName() + ".part");
        Files.copy(download, part, StandardCopyOption.REPLACE_EXISTING);
        Files.move(part, file);
      }
    }
    return file;
  }

  /** BERT's tokenizer for text without case or accents. */
  private static final class WordPieces {
    private static final int MOST_TOKENS = 256;
    private static final int LONGEST_WORD = 100;
    private static final String SIGNS = "\\p{Punct}\\p{IsPunctuation}\\p{IsIdeographic}";
    private static final Pattern WORD = Pattern.compile("[" + SIGNS + "]|[^\\s\\p{Z}" + SIGNS + "]+");

    private final Map<String, Long> ids = new HashMap<>();

    WordPieces(List<String> vocabulary) {
      for (int id = 0; id < vocabulary.size(); id++) {
        ids.put(vocabulary.get(id), (long) id);
      }
    }

    /** A longer text is cut off, as it was when the model was trained. */
    long[] encode(String text) {
      String plain =
          Normalizer.normalize(text.toLowerCase(Locale.ROOT), Normalizer.Form.NFD)
              .replaceAll("[\\p{Mn}\\p{C}&&[^\\t\\n\\r]]", "");
      List<String> pieces = new ArrayList<>(List.of("[CLS]"));
      WORD.matcher(plain).results().forEach(word -> pieces.addAll(piecesOf(word.group())));
      pieces.subList(Math.min(pieces.size(), MOST_TOKENS - 1), pieces.size()).clear();
      pieces.add("[SEP]");
      return pieces.stream().mapToLong(ids::get).toArray();
    }

    /** Each piece is the longest that the vocabulary has. */
    private List<String> piecesOf(String word) {
      List<String> pieces = new ArrayList<>();
      for (int start = 0, end; start < word.length(); start = end) {
        String prefix = start > 0 ? "##" : "";
        end = word.length() <= LONGEST_WORD ? word.length() : start;
        while (end > start && !ids.containsKey(prefix + word.substring(start, end))) {
          end--;
        }
        if (end == start) {
          return List.of("[UNK]");
        }
        pieces.add(prefix + word.substring(start, end));
      }
      return pieces;
    }
  }
}
