package org.opnum.nd4j;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import org.nd4j.linalg.api.buffer.DataType;
import org.opnum.Codes;
import org.opnum.Frame;
import org.opnum.NativeMemory;
import org.opnum.NativeOps;
import org.opnum.Structs;

/** A row of the list of ND4J's legacy ops. */
record LegacyOp(String family, int number, String functor) {
  static List<LegacyOp> all() {
    try {
      return Files.readAllLines(
              Path.of(System.getProperty("opnum.root"), "tests_cpu/data/nd4j_ops.tsv"))
          .stream()
          .map(line -> line.split("\t"))
          .map(cells -> new LegacyOp(cells[0], Integer.parseInt(cells[1]), cells[2]))
          .toList();
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
  }

  int familyCode() {
    try (Frame frame = Frame.open()) {
      return frame.getInt(describe(frame) + Structs.OpInfo.FAMILY);
    }
  }

  List<String> parameterNames() {
    try (Frame frame = Frame.open()) {
      String names =
          NativeMemory.stringAt(frame.getLong(describe(frame) + Structs.OpInfo.PARAMETERS));
      return names.isEmpty()
          ? List.of()
          : List.of(names.replace("=0", "").toLowerCase(Locale.ROOT).split(","));
    }
  }

  boolean hasTwoOperands() {
    return family.matches("(pairwise|scalar|broadcast).*|reduce3");
  }

  boolean isReduction() {
    return family.contains("reduce") || family.equals("summary_stats");
  }

  /** By ND4J's rules. */
  DataType resultType(DataType x) {
    return switch (familyCode()) {
      case Codes.TRANSFORM_BOOL,
          Codes.SCALAR_BOOL,
          Codes.PAIRWISE_BOOL,
          Codes.BROADCAST_BOOL,
          Codes.REDUCE_BOOL ->
          DataType.BOOL;
      case Codes.REDUCE_LONG, Codes.INDEX_REDUCE -> DataType.INT64;
      case Codes.TRANSFORM_FLOAT, Codes.REDUCE_FLOAT, Codes.SUMMARY_STATS, Codes.REDUCE3 ->
          x.isFPType() ? x : DataType.FLOAT;
      default -> x;
    };
  }

  private long describe(Frame frame) {
    long info = frame.reserve(Structs.OpInfo.SIZEOF);
    NativeOps.findOp(frame.string(family), number, info);
    return info;
  }

  @Override
  public String toString() {
    return family + "." + functor;
  }
}
