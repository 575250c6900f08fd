package org.opnum;

import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.attribute.PosixFilePermissions;

/**
 * Unpacks the native library into a new, private folder, loads it, and removes the folder. So JVMs
 * share no file, and none is left behind, but on Windows. This runs at start-up, and avoids what is
 * slow there: lambdas, and {@code SecureRandom} behind {@code Files.createTempDirectory}.
 */
final class NativeLibrary {
  private static final String FOLDER_PROPERTY = "opnum.tmpdir";
  private static final String INSTALLED_PROPERTY = "opnum.library.path";
  private static final boolean IS_WINDOWS = System.getProperty("os.name").startsWith("Windows");
  private static final String ENTRY = IS_WINDOWS ? "libopnum_jni.dll" : "libopnum_jni.so";

  private static boolean isLoaded;

  private NativeLibrary() {}

  static synchronized void load() {
    if (isLoaded) {
      return;
    }
    String installed = System.getProperty(INSTALLED_PROPERTY);
    if (installed != null) {
      System.load(new File(installed, ENTRY).getAbsolutePath());
    } else {
      unpackAndLoad();
    }
    isLoaded = true;
  }

  private static void unpackAndLoad() {
    String parent = System.getProperty(FOLDER_PROPERTY, System.getProperty("java.io.tmpdir"));
    String[] names = {};
    File folder = null;
    try {
      try (InputStream list = resource("files.txt")) {
        names = new String(list.readAllBytes(), StandardCharsets.UTF_8).split("\n");
      }
      folder = makeFolder(parent);
      for (String name : names) {
        unpack(name, folder);
      }
      loadFrom(folder, parent);
    } catch (IOException | IllegalArgumentException error) {
      throw unusableFolder("unpack its native library into " + parent, error);
    } finally {
      if (folder != null) {
        remove(folder, names);
      }
    }
    if (IS_WINDOWS) {
      removeLeftovers(parent, names);
    }
  }

  private static void remove(File folder, String[] names) {
    for (String name : names) {
      new File(folder, name).delete();
    }
    folder.delete();
  }

  /**
   * Windows removes no library that is loaded, so each JVM removes those of JVMs that have ended.
   * One that was unpacked a moment ago may be about to be loaded.
   */
  private static void removeLeftovers(String parent, String[] names) {
    long aMinuteAgo = System.currentTimeMillis() - 60_000;
    File[] files = new File(parent).listFiles();
    for (File file : files != null ? files : new File[0]) {
      if (file.getName().startsWith("opnum-")
          && file.getName().matches("opnum--?\\d+-\\d+")
          && file.lastModified() < aMinuteAgo) {
        remove(file, names);
      }
    }
  }

  private static void loadFrom(File folder, String parent) {
    try {
      System.load(new File(folder, ENTRY).getAbsolutePath());
    } catch (UnsatisfiedLinkError error) {
      throw unusableFolder(
          "load its native library from " + parent + ", which may be mounted noexec", error);
    }
  }

  private static UnsatisfiedLinkError unusableFolder(String action, Throwable cause) {
    UnsatisfiedLinkError error =
        new UnsatisfiedLinkError(
            "opnum cannot "
                + action
                + " ("
                + cause
                + "). Set -D"
                + FOLDER_PROPERTY
                + " to a folder that can be written and run from, or -D"
                + INSTALLED_PROPERTY
                + " to one that holds the jar's "
                + platformFolder()
                + " files.");
    error.initCause(cause);
    return error;
  }

  /** Making it fails if the name is taken, so nobody else can have prepared it. */
  private static File makeFolder(String parent) throws IOException {
    for (int attempt = 0; ; attempt++) {
      File folder = new File(parent, "opnum-" + System.nanoTime() + "-" + attempt);
      try {
        if (IS_WINDOWS) {
          // Each user has a private temporary folder there.
          Files.createDirectory(folder.toPath());
        } else {
          Files.createDirectory(
              folder.toPath(),
              PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
        }
        return folder;
      } catch (FileAlreadyExistsException taken) {
        if (attempt == 100) {
          throw taken;
        }
      }
    }
  }

  private static void unpack(String name, File folder) throws IOException {
    byte[] buffer = new byte[1 << 17];
    try (InputStream from = resource(name);
        OutputStream to = new FileOutputStream(new File(folder, name))) {
      for (int count; (count = from.readNBytes(buffer, 0, buffer.length)) > 0; ) {
        to.write(buffer, 0, count);
      }
    }
  }

  static String platformFolder() {
    String processor = System.getProperty("os.arch");
    String system = System.getProperty("os.name");
    return "org/opnum/"
        + (IS_WINDOWS ? "windows" : system.equals("Linux") ? "linux" : system)
        + "-"
        + (processor.equals("amd64") ? "x86_64" : processor);
  }

  private static InputStream resource(String name) {
    InputStream stream =
        NativeLibrary.class.getResourceAsStream("/" + platformFolder() + "/" + name);
    if (stream == null) {
      throw new UnsatisfiedLinkError(
          "this opnum jar has no native library for this machine: it lacks "
              + platformFolder()
              + "/"
              + name);
    }
    return stream;
  }
}
