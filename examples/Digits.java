import java.nio.file.Path;
import java.util.Map;
import org.opnum.Fused;
import org.opnum.Graph;
import org.opnum.NDArray;
import org.opnum.Scope;

/** Reads noisy digits with a saved graph. Run it from the root of the repository. */
final class Digits {
  public static void main(String[] arguments) {
    try (Scope scope = Scope.open(); Graph graph = Graph.load(Path.of("examples/digits.fb"))) {
      NDArray images = NDArray.load(Path.of("examples/digits_images.npy"));
      NDArray probabilities = graph.run(Map.of("images", images)).get("probabilities");
      System.out.println("digits: " + probabilities.argmax(1));

      Fused entropy = Fused.of(p -> p.mul(p.log()).sum(1).neg());
      System.out.println("doubt: " + entropy.apply(probabilities));
    }
  }
}
