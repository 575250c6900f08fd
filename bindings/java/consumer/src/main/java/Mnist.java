import java.nio.file.Path;
import java.util.Map;
import org.opnum.Graph;
import org.opnum.NDArray;
import org.opnum.Scope;

/** Prints whether the MNIST graph in a folder gives the results that lie beside it. */
final class Mnist {
  public static void main(String[] arguments) {
    Path folder = Path.of(arguments[0]);
    try (Scope scope = Scope.open();
        Graph graph = Graph.load(folder.resolve("graph.fb"))) {
      NDArray images = NDArray.load(folder.resolve("in_input.npy"));
      NDArray scores = graph.run(Map.of("input", images), "softmax").get("softmax");
      double error =
          scores.sub(NDArray.load(folder.resolve("out_softmax.npy"))).abs().max().getDouble();
      System.out.println(error < 1e-4 ? "matches" : "differs by " + error);
    }
  }
}
