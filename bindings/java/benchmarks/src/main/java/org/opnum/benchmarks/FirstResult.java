package org.opnum.benchmarks;

import org.opnum.NDArray;

/** Prints the milliseconds from the start of main to a first result. */
public final class FirstResult {
  private FirstResult() {}

  public static void main(String[] arguments) {
    long start = System.nanoTime();
    NDArray x = NDArray.of(new float[] {1, 2, 3});
    float[] sum = x.add(x).toFloatArray();
    long end = System.nanoTime();
    System.out.println((end - start) / 1_000_000 + " ms to " + sum[2]);
  }
}
