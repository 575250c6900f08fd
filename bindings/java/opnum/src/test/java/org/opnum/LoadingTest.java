package org.opnum;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static org.opnum.Checks.inThreads;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LoadingTest {
  private static final String PROGRAM = Sum.class.getName();

  @TempDir Path folder;

  static final class Sum {
    public static void main(String[] arguments) {
      System.out.print(NDArray.arange(5).sum());
    }
  }

  @Test
  void jvmsThatStartTogetherShareAFolderAndLeaveNothing() throws Exception {
    inThreads(
        6,
        thread ->
            assertEquals(
                "int64[] 10", Checks.java(0, List.of(), "-Djava.io.tmpdir=" + folder, PROGRAM)));
    assertEquals(List.of(), List.of(folder.toFile().list()));
  }

  @Test
  void aMissingFolderGetsAdvice() throws Exception {
    String output =
        Checks.java(1, List.of(), "-Dopnum.tmpdir=" + folder.resolve("absent"), PROGRAM);
    assertTrue(output.contains("cannot unpack") && output.contains("Set -Dopnum.tmpdir"), output);
  }

  /** The mount is in a namespace of the child's own. */
  @ParameterizedTest
  @CsvSource({"ro, cannot unpack", "noexec, may be mounted noexec"})
  void anUnusableFolderGetsAdviceThatWorks(String option, String cause, @TempDir Path usable)
      throws Exception {
    List<String> mounting =
        List.of(
            "unshare",
            "-rm",
            "sh",
            "-c",
            "mount -t tmpfs -o " + option + " none \"$0\" && exec \"$@\"",
            folder.toString());
    List<String> probe = new ArrayList<>(mounting);
    probe.add("true");
    assumeTrue(new ProcessBuilder(probe).start().waitFor() == 0, "this user cannot mount a folder");

    String output = Checks.java(1, mounting, "-Djava.io.tmpdir=" + folder, PROGRAM);
    assertTrue(output.contains(cause) && output.contains("Set -Dopnum.tmpdir"), output);
    assertEquals(
        "int64[] 10",
        Checks.java(
            0, mounting, "-Djava.io.tmpdir=" + folder, "-Dopnum.tmpdir=" + usable, PROGRAM));
  }

  @Test
  void anInstalledLibraryNeedsNoFolder() throws Exception {
    Path installed =
        Path.of(NativeLibrary.class.getResource("/" + NativeLibrary.platformFolder()).toURI());
    assertEquals(
        "int64[] 10",
        Checks.java(
            0,
            List.of(),
            "-Dopnum.tmpdir=" + folder.resolve("absent"),
            "-Dopnum.library.path=" + installed,
            PROGRAM));
  }

  @Test
  void anotherPlatformIsNamed() throws Exception {
    String output = Checks.java(1, List.of(), "-Dos.arch=riscv64", PROGRAM);
    assertTrue(
        output.contains("no native library for this machine: it lacks org/opnum/linux-riscv64"),
        output);
  }
}
