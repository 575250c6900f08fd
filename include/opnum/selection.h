/* Indexing by arrays, searching and sets, as in NumPy.
 *
 * Where the size of a result depends on the values, the library allocates it. On a device, such a
 * call waits for the stream.
 */
#ifndef OPNUM_SELECTION_H
#define OPNUM_SELECTION_H

#include "opnum/arrays.h"
#include "opnum/shape_info.h"

OPNUM_BEGIN_C

/* One item of an index: the array, unless its shapeInfo is null, and else `index`. Integer arrays
 * broadcast together. A bool array is a mask over as many axes as it has. */
typedef struct opnumSelector {
  opnumIndex index;
  opnumArray array;
} opnumSelector;

/* A copy of x[selectors]. */
OPNUM_API opnumStatus opnumSelect(opnumContext* context, const opnumArray* x,
                                  const opnumSelector* selectors, int32_t selectorCount,
                                  opnumNewArray* result);

/* z[selectors] = values, which are cast and broadcast. Of repeated indexes, the last wins. */
OPNUM_API opnumStatus opnumAssignSelected(opnumContext* context, const opnumArray* z,
                                          const opnumSelector* selectors, int32_t selectorCount,
                                          const opnumArray* values);

/* The coordinates of the elements that are not 0, row-major, as int64 [rank, count]. */
OPNUM_API opnumStatus opnumNonzero(opnumContext* context, const opnumArray* x,
                                   opnumNewArray* result);

/* Repeats each slice along the axis. `counts` has one integer, or one for each slice. */
OPNUM_API opnumStatus opnumRepeat(opnumContext* context, const opnumArray* x,
                                  const opnumArray* counts, int32_t axis, opnumNewArray* result);

/* For each value, how many elements of the ascending vector are less, or with `right` not greater,
 * as int64. NaN is the greatest. */
OPNUM_API opnumStatus opnumSearchSorted(opnumContext* context, const opnumArray* sorted,
                                        const opnumArray* values, int32_t right,
                                        opnumNewArray* result);

/* Whether each element of x equals one of `members`. */
OPNUM_API opnumStatus opnumIsIn(opnumContext* context, const opnumArray* x,
                                const opnumArray* members, opnumNewArray* result);

/* The distinct values, ascending, with each NaN by itself. The other results may be null: where
 * each value first occurs, row-major; which value each element of x is; and how often each occurs.
 */
OPNUM_API opnumStatus opnumUnique(opnumContext* context, const opnumArray* x, opnumNewArray* values,
                                  opnumNewArray* firsts, opnumNewArray* inverse,
                                  opnumNewArray* counts);

OPNUM_END_C

#endif
