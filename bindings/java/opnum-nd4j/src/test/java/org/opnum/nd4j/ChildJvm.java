package org.opnum.nd4j;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Runs a main class in a JVM of its own, with this one's class path. */
final class ChildJvm {
  private ChildJvm() {}

  /** Gives the lines that it printed. Both libraries get that many threads. */
  static List<String> run(boolean usesOpnum, int threads, Class<?> main, String... arguments)
      throws IOException, InterruptedException {
    List<String> command =
        new ArrayList<>(
            List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-cp",
                System.getProperty("java.class.path")));
    if (usesOpnum) {
      command.add("-Dopexec=" + OpnumExecutioner.class.getName());
    }
    command.add(main.getName());
    command.addAll(List.of(arguments));
    Path output = Files.createTempFile("opnum", ".txt");
    ProcessBuilder builder =
        new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(output.toFile());
    for (String limit : List.of("OMP_NUM_THREADS", "OPNUM_NUM_THREADS", "OPENBLAS_NUM_THREADS")) {
      builder.environment().put(limit, Integer.toString(threads));
    }
    Process process = builder.start();
    try {
      if (!process.waitFor(5, TimeUnit.MINUTES) || process.exitValue() != 0) {
        throw new IOException(main.getSimpleName() + " failed:\n" + Files.readString(output));
      }
      return Files.readAllLines(output);
    } finally {
      process.destroyForcibly();
      Files.delete(output);
    }
  }

  /** What follows the label, on each line that starts with it. */
  static List<String> labelled(List<String> lines, String label) {
    return lines.stream()
        .filter(line -> line.startsWith(label + " "))
        .map(line -> line.substring(label.length() + 1))
        .toList();
  }
}
