package org.opnum.nd4j;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import org.junit.jupiter.api.Test;

class TrainingTest {
  private static final int EPOCHS = 3;

  @Test
  void anUnchangedProgramHasTheSameLosses() throws Exception {
    List<String> plain = TrainingComparison.run(false, 2, 0, EPOCHS);
    List<String> routed = TrainingComparison.run(true, 2, 0, EPOCHS);
    double[] losses = losses(plain);
    assertEquals(EPOCHS, losses.length);
    assertTrue(losses[EPOCHS - 1] < losses[0] / 2, "it learns");
    assertArrayEquals(losses, losses(routed), 1e-4);
    assertEquals(List.of(), ChildJvm.labelled(plain, "op"));
    List<String> onOpnum =
        ChildJvm.labelled(routed, "op OPNUM").stream().map(line -> line.split(" ")[0]).toList();
    assertTrue(
        onOpnum.containsAll(List.of("matmul", "matmul_bp", "add_bp", "adam_updater")),
        routed.toString());
  }

  private static double[] losses(List<String> lines) {
    return ChildJvm.labelled(lines, "loss").stream().mapToDouble(Double::parseDouble).toArray();
  }
}
