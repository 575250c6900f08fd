package org.opnum;

import java.io.Serializable;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * An ONNX model, or one that ND4J's SameDiff saved or that opnum built. It never changes, so any
 * number of threads may run it at once. It is serialized as its file.
 */
public final class Graph implements AutoCloseable, Serializable {
  private static final long serialVersionUID = 1;

  /**
   * An input or an output.
   *
   * @param name its name in the graph
   * @param dtype null if the file gives none, or if it {@linkplain #holdsStrings holds strings}
   * @param shape null if the file gives none. A size of -1 is free.
   */
  public record Variable(String name, DType dtype, List<Long> shape) {}

  /**
   * A run's outputs, by their kind.
   *
   * @param arrays those of numbers
   * @param strings those of strings
   */
  public record Results(Map<String, NDArray> arrays, Map<String, Strings> strings) {}

  final transient long handle;
  final transient Resource resource;
  private transient volatile String[] finalNames;

  Graph(long handle) {
    this.handle = handle;
    this.resource = new Resource("graph", new Destroy(handle));
  }

  /** Reads an ONNX model or a FlatGraph file, and checks it whole. */
  public static Graph load(Path path) {
    try (Frame frame = Frame.open()) {
      long graph = frame.reserve(Long.BYTES);
      NativeOps.graphLoadFile(frame.path(path), graph);
      return new Graph(frame.getLong(graph));
    }
  }

  /** The same from the file's bytes. */
  public static Graph load(byte[] file) {
    try (NDArray bytes = NDArray.of(file);
        Frame frame = Frame.open();
        Uses uses = new Uses()) {
      long graph = frame.reserve(Long.BYTES);
      NativeOps.graphLoad(uses.read(bytes), file.length, graph);
      return new Graph(frame.getLong(graph));
    }
  }

  /** Writes its file. If that fails, any old file stays as it was. */
  public void save(Path path) {
    try (Frame frame = Frame.open();
        Uses uses = new Uses()) {
      uses.hold(resource);
      NativeOps.graphSaveFile(handle, frame.path(path));
    }
  }

  /** Its file. A loaded graph gives the bytes that it came from, with any external weights. */
  public byte[] toBytes() {
    try (Scope temporary = Scope.open();
        Uses uses = new Uses()) {
      uses.hold(resource);
      NDArray bytes = NDArray.empty(DType.INT8, NativeOps.graphFileSize(handle));
      NativeOps.graphSave(handle, uses.write(bytes), bytes.size());
      return bytes.toByteArray();
    }
  }

  /** That of its file: "onnx", "nd4j", or "opnum" for opnum's extension of ND4J's. */
  public String format() {
    try (Uses uses = new Uses()) {
      uses.hold(resource);
      return NativeOps.graphFormat(handle);
    }
  }

  /** 0 if ND4J can load its file too, and else the version of opnum's format, or ONNX's IR. */
  public int formatVersion() {
    try (Uses uses = new Uses()) {
      uses.hold(resource);
      return NativeOps.graphFormatVersion(handle);
    }
  }

  /** The placeholders. A run needs only those that its outputs depend on. */
  public List<Variable> inputs() {
    return variables(false);
  }

  /** Its final results, in an ONNX model's own order. Any other variable can be asked for too. */
  public List<Variable> outputs() {
    return variables(true);
  }

  /** The name that the file gives to a free size of a variable, such as "batch". Else null. */
  public String axisName(String variable, int axis) {
    try (Frame frame = Frame.open();
        Uses uses = new Uses()) {
      uses.hold(resource);
      long info = frame.reserve(Structs.VariableInfo.SIZEOF);
      for (int i = 0; i < NativeOps.graphVariableCount(handle); i++) {
        NativeOps.graphVariable(handle, i, info);
        if (variableAt(frame, info).name().equals(variable)) {
          return NativeOps.graphAxisName(handle, i, axis);
        }
      }
    }
    throw new IllegalArgumentException("the graph has no variable '" + variable + "'");
  }

  /** Whether it has a variable of that name which holds strings. */
  public boolean holdsStrings(String name) {
    try (Frame frame = Frame.open();
        Uses uses = new Uses()) {
      uses.hold(resource);
      return NativeOps.graphHoldsStrings(handle, frame.string(name)) != 0;
    }
  }

  /**
   * Computes the named variables, or without names the final results. Only the nodes that they need
   * run, on the inputs' device.
   *
   * @return new arrays, in the order asked for
   */
  public Map<String, NDArray> run(Map<String, NDArray> inputs, String... outputs) {
    return run(inputs, RunOptions.DEFAULT, outputs);
  }

  /** The same with options. Without names, it computes those that they give arrays for, if any. */
  public Map<String, NDArray> run(
      Map<String, NDArray> inputs, RunOptions options, String... outputs) {
    String[] names = namesOf(options, outputs);
    return GraphRun.run(this, new ArrayList<>(inputs.entrySet()), options, names);
  }

  /** The same for a graph that takes or gives strings. */
  public Results runWithStrings(
      Map<String, NDArray> inputs,
      Map<String, Strings> strings,
      RunOptions options,
      String... outputs) {
    String[] names = namesOf(options, outputs);
    Map<String, Strings> stringOutputs = new LinkedHashMap<>();
    for (String name : names) {
      if (holdsStrings(name)) {
        stringOutputs.put(name, null);
      }
    }
    Map<String, NDArray> arrays =
        GraphRun.run(
            this,
            new ArrayList<>(inputs.entrySet()),
            Map.copyOf(strings),
            stringOutputs,
            options,
            names);
    return new Results(arrays, stringOutputs);
  }

  /**
   * Frees it. Its results stay open.
   *
   * @throws IllegalStateException if it is running, as {@link NDArray#close} does
   */
  @Override
  public void close() {
    resource.close();
  }

  @Override
  public String toString() {
    if (resource.isClosed()) {
      return "Graph (closed)";
    }
    return "Graph "
        + inputs().stream().map(Variable::name).toList()
        + " -> "
        + Arrays.toString(finalNames());
  }

  private String[] namesOf(RunOptions options, String[] outputs) {
    String[] names =
        outputs.length > 0 ? outputs.clone() : options.targets.keySet().toArray(new String[0]);
    return names.length > 0 ? names : finalNames();
  }

  private String[] finalNames() {
    if (finalNames == null) {
      List<Variable> outputs = outputs();
      String[] names = new String[outputs.size()];
      for (int i = 0; i < names.length; i++) {
        names[i] = outputs.get(i).name();
      }
      finalNames = names;
    }
    return finalNames;
  }

  /** The outputs, or else the inputs. */
  private List<Variable> variables(boolean areOutputs) {
    List<Variable> found = new ArrayList<>();
    try (Frame frame = Frame.open();
        Uses uses = new Uses()) {
      uses.hold(resource);
      long info = frame.reserve(Structs.VariableInfo.SIZEOF);
      int count =
          areOutputs ? NativeOps.graphOutputCount(handle) : NativeOps.graphVariableCount(handle);
      for (int i = 0; i < count; i++) {
        int variable = areOutputs ? NativeOps.graphOutputVariable(handle, i) : i;
        NativeOps.graphVariable(handle, variable, info);
        if (areOutputs || frame.getInt(info + Structs.VariableInfo.KIND) == Codes.VARIABLE_INPUT) {
          found.add(variableAt(frame, info));
        }
      }
    }
    return List.copyOf(found);
  }

  private static Variable variableAt(Frame frame, long info) {
    int rank = frame.getInt(info + Structs.VariableInfo.RANK);
    List<Long> shape = new ArrayList<>();
    for (long size :
        NativeMemory.longsAt(frame.getLong(info + Structs.VariableInfo.SHAPE), Math.max(rank, 0))) {
      shape.add(size);
    }
    return new Variable(
        NativeMemory.stringAt(frame.getLong(info + Structs.VariableInfo.NAME)),
        DType.of(frame.getInt(info + Structs.VariableInfo.DTYPE)),
        rank < 0 ? null : List.copyOf(shape));
  }

  /** Gives its file in its place. */
  private Object writeReplace() {
    return new Saved(toBytes());
  }

  private record Saved(byte[] file) implements Serializable {
    private Object readResolve() {
      return load(file);
    }
  }

  /** Not a lambda, whose linking would delay the first graph. */
  private record Destroy(long handle) implements Runnable {
    @Override
    public void run() {
      NativeOps.graphDestroy(handle);
    }
  }
}
