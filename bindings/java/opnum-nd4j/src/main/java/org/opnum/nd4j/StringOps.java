package org.opnum.nd4j;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import org.nd4j.common.base.Preconditions;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.shape.Shape;
import org.nd4j.linalg.exception.ND4JIllegalStateException;
import org.nd4j.linalg.factory.Nd4j;

/** Ops on strings. As in a graph, each string stands for its place in a table while an op runs. */
final class StringOps {
  /** The dtype of the indexes into the table. */
  private static final DataType PLACES = DataType.UINT32;

  /** Ops that take strings and give numbers or bools. */
  private static final Set<String> MEASURES =
      Set.of(
          "shape_of",
          "shapes_of",
          "rank",
          "size",
          "size_at",
          "equals",
          "not_equals",
          "Assert",
          "check_numerics");

  /** Ops that rearrange strings, and so give strings. */
  private static final Set<String> MOVES =
      Set.of(
          ("reshape reshapeas permute transpose squeeze expand_dims flatten flatten_2d broadcast_to tile"
                  + " tile_to_shape repeat fill mirror_pad reverse reverse_sequence roll concat stack"
                  + " parallel_stack unstack split split_v slice strided_slice dynamic_partition gather"
                  + " gather_nd select Where where_np assign scatter_upd scatter_nd_update identity"
                  + " identity_n expose stop_gradient noop space_to_depth depth_to_space"
                  + " compat_sparse_to_dense")
              .split(" "));

  private final List<String> table = new ArrayList<>(List.of(""));
  private final Map<String, Integer> places = new HashMap<>(Map.of("", 0));

  private StringOps() {}

  static boolean hasStrings(NamedCall call) {
    for (INDArray input : call.inputs()) {
      if (input.isS()) {
        return true;
      }
    }
    return false;
  }

  static List<NamedCall.Result> results(NamedCall call) {
    if (isSplit(call)) {
      return split(call).stream()
          .map(each -> new NamedCall.Result(each.dataType(), each.shape()))
          .toList();
    }
    List<NamedCall.Result> results = new StringOps().encoded(call).results();
    if (MOVES.contains(call.op().name())) {
      results.replaceAll(
          result ->
              result.type() == PLACES
                  ? new NamedCall.Result(DataType.UTF8, result.shape())
                  : result);
    }
    return results;
  }

  static void run(NamedCall call, List<INDArray> outputs) {
    StringOps strings = new StringOps();
    List<INDArray> results = isSplit(call) ? split(call) : strings.encoded(call).compute();
    for (int i = 0; i < Math.min(outputs.size(), results.size()); i++) {
      INDArray result = results.get(i);
      if (outputs.get(i).isS() && !result.isS()) {
        strings.decode(result, outputs.get(i));
      } else {
        LegacyOps.assign(result, outputs.get(i));
      }
    }
  }

  static void assign(INDArray x, INDArray z) {
    Preconditions.checkArgument(x.isS() && z.isS(), "strings and numbers do not convert");
    StringOps strings = new StringOps();
    INDArray placed = Views.temporary(PLACES, z.shape());
    LegacyOps.assign(strings.encode(x), placed);
    strings.decode(placed, z);
  }

  private NamedCall encoded(NamedCall call) {
    String name = call.op().name();
    if (!MOVES.contains(name) && !MEASURES.contains(name)) {
      throw new ND4JIllegalStateException(name + " does not take strings");
    }
    return call.withInputs(
        call.inputs().stream().map(each -> each.isS() ? encode(each) : each).toList());
  }

  private INDArray encode(INDArray x) {
    if (x.isEmpty()) {
      return Views.cast(x.rank() == 0 ? x : Views.temporary(PLACES, x.shape()), PLACES);
    }
    INDArray encoded = Views.temporary(PLACES, x.shape());
    for (long i = 0; i < x.length(); i++) {
      String string = ((StringsBuffer) x.data()).getString(offsetOf(x, i));
      encoded.data().put(i, places.computeIfAbsent(string, added -> table.size()));
      if (places.size() > table.size()) {
        table.add(string);
      }
    }
    return encoded;
  }

  private void decode(INDArray encoded, INDArray z) {
    Preconditions.checkArgument(
        encoded.length() == z.length(), "the output must have shape %ndShape", encoded);
    for (long i = 0; i < z.length(); i++) {
      ((StringsBuffer) z.data()).putString(offsetOf(z, i), table.get(encoded.data().getInt(i)));
    }
  }

  /** Of the element with that index, row by row. */
  static long offsetOf(INDArray x, long index) {
    long offset = 0;
    for (int axis = x.rank() - 1; axis >= 0; index /= x.shape()[axis--]) {
      offset += index % x.shape()[axis] * x.stride()[axis];
    }
    return offset;
  }

  private static boolean isSplit(NamedCall call) {
    return call.op().name().equals("split_string")
        || call.op().name().equals("compat_string_split");
  }

  private static List<INDArray> split(NamedCall call) {
    INDArray x = call.inputs().get(0);
    Pattern delimiter = Pattern.compile(call.inputs().get(1).getString(0), Pattern.LITERAL);
    List<String> pieces = new ArrayList<>();
    LongStream.Builder coordinates = LongStream.builder();
    for (long i = 0; i < x.length(); i++) {
      String[] parts = delimiter.split(((StringsBuffer) x.data()).getString(offsetOf(x, i)), -1);
      for (int part = 0; part < parts.length; part++) {
        Arrays.stream(x.rank() > 0 ? Shape.ind2subC(x.shape(), i) : new long[0])
            .forEach(coordinates);
        coordinates.add(part);
        pieces.add(parts[part]);
      }
    }
    INDArray strings = Nd4j.create(pieces, new long[] {pieces.size()});
    return call.op().name().equals("split_string")
        ? List.of(strings)
        : List.of(Nd4j.createFromArray(coordinates.build().toArray()), strings);
  }
}
