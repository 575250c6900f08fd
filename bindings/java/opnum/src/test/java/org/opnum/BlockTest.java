package org.opnum;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.junit.jupiter.api.Test;

class BlockTest {
  @Test
  void aViewStaysInsideItsBlock() {
    Block block = Block.allocate(16, true);
    long[] stride = {1};
    assertArrayEquals(
        new float[4],
        block.view(block.address(), DType.FLOAT32, new long[] {4}, stride).toFloatArray());
    assertThrows(
        IllegalArgumentException.class,
        () -> block.view(block.address() + 4, DType.FLOAT32, new long[] {4}, stride));
    assertThrows(
        IllegalArgumentException.class,
        () -> block.view(block.address(), DType.FLOAT32, new long[] {2}, new long[] {-1}));
    assertThrows(
        IllegalArgumentException.class,
        () -> block.view(block.address(), DType.FLOAT32, new long[] {2, 2}, stride));
  }

  @Test
  void outlivesAScopeButNotItsArray() {
    Block own;
    Block borrowed;
    try (Scope scope = Scope.open()) {
      own = Block.allocate(8, false);
      borrowed = Block.of(NDArray.of(new double[] {1, 2}));
    }
    own.enter();
    own.exit();
    assertTrue(borrowed.isClosed());
    assertThrows(IllegalStateException.class, borrowed::enter);
  }
}
