// The parts of Barnes-Hut t-SNE and of nearest-neighbour searches that DL4J does natively.
//
// A sparse matrix is in compressed rows: row i has the entries from starts[i] up to starts[i + 1],
// each with a column and a value.

#include <algorithm>

#include "ops/library/arrays/standard.h"
#include "ops/library/named_op.h"

namespace opnum {
namespace {

Term flatInput(const NamedCall& call, size_t input) {
  return call.term(input).reshaped({call.inputs[input].length()});
}

Term flatFloats(const NamedCall& call, size_t input) {
  return {call.program, asComputeFloat(call.program, flatInput(call, input))};
}

// Of the sparse matrix in the first three inputs.
int64_t checkedRowCount(const NamedCall& call) {
  for (const Ref& indexes : call.inputs.first(2)) {
    if (kindOf(indexes.dtype) != Kind::kInteger)
      fail(OPNUM_WRONG_DTYPE, "the starts and columns must be integers, not ", indexes.dtype);
  }
  if (call.inputs[1].length() != call.inputs[2].length())
    fail(OPNUM_WRONG_SHAPE, "there are ", call.inputs[1].length(), " columns, but ",
         call.inputs[2].length(), " values");
  const int64_t starts = call.inputs[0].length();
  const int64_t rows = call.attributes.has("rows") ? call.attributes.integer("rows") : starts - 1;
  if (rows < 0 || rows >= starts)
    fail(OPNUM_INVALID_ARGUMENT, "there cannot be ", rows, " rows with ", starts, " starts");
  return rows;
}

// Calls visit(entry, row, column) in order. Columns must be below `width`.
template <class Visit>
void forEachEntry(Sizes starts, Sizes columns, int64_t width, const Visit& visit) {
  if (starts.front() < 0 || starts.back() > std::ssize(columns) || !std::ranges::is_sorted(starts))
    fail(OPNUM_OUT_OF_RANGE, "the rows' starts must ascend, and be from 0 to ", columns.size());
  for (int64_t row = 0; row + 1 < std::ssize(starts); ++row) {
    for (int64_t entry = starts[row]; entry < starts[row + 1]; ++entry) {
      if (columns[entry] < 0 || columns[entry] >= width)
        fail(OPNUM_OUT_OF_RANGE, "column ", columns[entry], " is out of range for ", width);
      visit(entry, row, columns[entry]);
    }
  }
}

// The row and the column of each entry. Both are 0 for one that is in no row.
void listEdges(const ProcedureCall& call) {
  const std::span sources = call.output<int64_t>(0);
  const std::span targets = call.output<int64_t>(1);
  std::ranges::fill(sources, 0);
  std::ranges::fill(targets, 0);
  forEachEntry(call.input<int64_t>(0), call.input<int64_t>(1), call.arguments.integers[0],
               [&](int64_t entry, int64_t row, int64_t column) {
                 sources[entry] = row;
                 targets[entry] = column;
               });
}

constexpr Procedure kListEdges{"list_edges", listEdges};

Ref edgeForces(const NamedCall& call) {
  ProgramBuilder& program = call.program;
  const int64_t rows = checkedRowCount(call);
  const Ref& given = call.inputs[3];
  requireRank(given, 2, "the points");
  if (rows > given.shape[0])
    fail(OPNUM_WRONG_SHAPE, "there are ", rows, " rows, but ", given.shape[0], " points");
  const Term points(program, asComputeFloat(program, given));
  if (points.length() == 0) return given;

  const Layout each(DType::INT64, Shape{call.inputs[1].length()});
  const Refs ends = program.procedure(kListEdges,
                                      {program.asIndexes(flatInput(call, 0).sliced(0, 0, rows + 1)),
                                       program.asIndexes(flatInput(call, 1))},
                                      std::array{each, each}, {{points.shape[0]}});
  const Term offsets =
      points.with(program.take(points, ends[0], 0)) - program.take(points, ends[1], 0);
  const Term isLoop = points.with(ends[0]).apply("equal", ends[1]);
  const Term strengths = isLoop.where(0.0, flatFloats(call, 2).cast(points.dtype)) /
                         (offsets.apply("square").sum({1}) + 1);
  const Ref forces = program.copy(program.full(0, points.dtype, points.shape));
  program.scatter(offsets * strengths.withAxis(1), ends[0].withAxis(1), forces,
                  &findOpByName("add"));
  return program.cast(forces, given.dtype);
}

struct SparseEntry {
  int64_t row;
  int64_t column;
  int64_t place;        // among the values
  int64_t mirrorPlace;  // of the entry at (column, row), or one past the values if there is none
};

// Those of a matrix plus its transpose, row by row. Within a row they are in ND4J's order: that
// of the given entries, of which the one above the diagonal stands for a pair.
std::vector<SparseEntry> symmetricEntries(Sizes starts, Sizes columns) {
  const auto absent = std::ssize(columns);
  std::vector<SparseEntry> given;
  forEachEntry(starts, columns, std::ssize(starts) - 1,
               [&](int64_t place, int64_t row, int64_t column) {
                 given.push_back({row, column, place, absent});
               });
  const auto position = [](const SparseEntry& entry) { return std::pair(entry.row, entry.column); };
  std::vector<SparseEntry> sorted = given;
  std::ranges::sort(sorted, {}, position);
  if (const auto twice = std::ranges::adjacent_find(sorted, {}, position); twice != sorted.end())
    fail(OPNUM_INVALID_ARGUMENT, "row ", twice->row, " has column ", twice->column, " twice");

  std::vector<SparseEntry> entries;
  for (SparseEntry entry : given) {
    const std::pair mirrored(entry.column, entry.row);
    const auto mirror = std::ranges::lower_bound(sorted, mirrored, {}, position);
    if (mirror != sorted.end() && position(*mirror) == mirrored) {
      if (entry.row > entry.column) continue;
      entry.mirrorPlace = mirror->place;
    }
    entries.push_back(entry);
    std::swap(entry.row, entry.column);
    if (entry.row != entry.column) entries.push_back(entry);
  }
  std::ranges::stable_sort(entries, {}, &SparseEntry::row);
  return entries;
}

Refs symmetrized(const NamedCall& call) {
  ProgramBuilder& program = call.program;
  const int64_t rows = checkedRowCount(call);
  const Term values = flatInput(call, 2);
  requireReal(values, "the values");
  // The entries are held as given, sorted, and with their mirror images.
  program.limits().checkRoom(times(values.length(), 4 * sizeof(SparseEntry)));
  const Shape starts = call.integers(0);
  const std::vector<SparseEntry> entries =
      symmetricEntries(Sizes(starts).first(rows + 1), call.integers(1));

  const DType indexType = call.inputs[0].dtype;
  if (!Value(std::max<int64_t>(std::ssize(entries), rows)).fitsInteger(indexType))
    fail(OPNUM_OVERFLOW, "the result's indexes do not fit ", indexType);
  const auto listed = [&](int64_t SparseEntry::* field, DType dtype) {
    return program.table(std::ssize(entries), dtype, [&](int64_t i) { return entries[i].*field; });
  };
  const Ref newStarts = program.table(rows + 1, indexType, [&](int64_t row) -> int64_t {
    return std::ranges::lower_bound(entries, row, {}, &SparseEntry::row) - entries.begin();
  });
  const Term wide = values.cast(withoutHalves(inexactTypeOf(values.dtype)));
  const Ref withZero = padded(program, wide, Shape{0, 1}, wide.with(0));
  const auto valuesAt = [&](int64_t SparseEntry::* field) {
    return wide.with(program.take(withZero, listed(field, DType::INT64), 0));
  };
  const Term means = (valuesAt(&SparseEntry::place) + valuesAt(&SparseEntry::mirrorPlace)) / 2;
  return {newStarts.withAxis(0), listed(&SparseEntry::column, indexType).withAxis(0),
          means.cast(values.dtype).withAxis(0)};
}

Ref nextGains(const NamedCall& call) {
  const Ref& given = call.inputs[0];
  requireShape(call.inputs[1], given.shape, "the gradient");
  requireShape(call.inputs[2], given.shape, "the last step");
  const Term gains = call.floats(0);
  const Term descends =
      call.term(1).apply("sign").cast(gains.dtype).apply("not_equal", call.term(2).apply("sign"));
  return descends.where(gains + 0.2, gains * 0.8).apply("maximum", 0.01).cast(given.dtype);
}

Ref cellContains(const NamedCall& call) {
  const int64_t count = call.attributes.integer("dimensions");
  const auto coordinates = [&](size_t input, DType dtype) {
    const Term all = flatInput(call, input);
    requireReal(all, "a coordinate");
    if (count < 0 || count > all.length())
      fail(OPNUM_WRONG_SHAPE, "input ", input, " has ", all.length(), " coordinates, not ", count);
    return all.with(all.sliced(0, 0, count)).cast(dtype);
  };
  const DType dtype = withoutHalves(inexactTypeOf(call.inputs[0].dtype));
  const Term centre = coordinates(0, dtype);
  const Term reach = coordinates(1, dtype);
  const Term point = coordinates(2, DType::FLOAT64);
  return ((point < centre - reach) | (point > centre + reach)).reduce("any").apply("logical_not");
}

Ref distanceToBox(const NamedCall& call) {
  const Term point = flatFloats(call, 0);
  const Term lowest = flatFloats(call, 1).cast(point.dtype);
  const Term highest = flatFloats(call, 2).cast(point.dtype);
  requireShape(lowest, point.shape, "the lowest corner");
  requireShape(highest, point.shape, "the highest corner");
  const Term gaps = (lowest - point).apply("maximum", point - highest).apply("maximum", 0.0);
  return gaps.reduce("norm2").cast(call.inputs[0].dtype);
}

constexpr auto kNeighbourOps = std::to_array<NamedOp>({
    {"barnes_edge_forces", "starts columns values points", "I rows",
     "t-SNE's attraction: for each point, the sum over its row of a sparse matrix of value d / (1 "
     "+ |d|^2), where d is its offset from the column's point.",
     single<edgeForces>},
    {"barnes_symmetrized", "starts columns values -> starts columns values", "I rows",
     "The mean of a square sparse matrix and its transpose. Each result is a matrix of one row.",
     symmetrized, staticFrom<0, 1>},
    {"barnes_gains", "gains gradient last_step", "",
     "t-SNE's next gains: 0.2 more where the gradient and the last step differ in sign, else 0.8 "
     "times as much, and at least 0.01.",
     single<nextGains>},
    {"cell_contains", "centre half_width point", "I dimensions",
     "Whether a point is in a box or on its edge, judged by the first coordinates.",
     single<cellContains>},
    {"knn_mindistance", "point lowest highest", "",
     "The Euclidean distance from a point to the box with those corners.", single<distanceToBox>},
});

}  // namespace

std::span<const NamedOp> neighbourOps() { return kNeighbourOps; }

}  // namespace opnum
