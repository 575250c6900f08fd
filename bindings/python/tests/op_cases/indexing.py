"""Ops that pick elements."""

from functools import partial

import numpy as np

from .case import Case, backward, ints

NO_MASKS = (0, 0, 0, 0, 0)


def slicing_cases(draw):
    x = draw(3, 4)
    listed = Case("slice", [x], (1, 0, 2, 3), reference=lambda x: x[1:, :3])
    given = Case("slice", [x, ints(0, 1), ints(2, -1)], reference=lambda x, *_: x[:2, 1:])
    yield from (listed, backward(listed, draw(2, 3)), given, backward(given, draw(2, 3)))
    yield Case("slice_bp", [x, draw(2, 2)], (1, 0, 2, 3), refusal="shape")

    listed = Case(
        "strided_slice", [x], (*NO_MASKS, 0, 1, 3, 4, 2, 2), reference=lambda x: x[::2, 1::2]
    )
    yield from (listed, backward(listed, draw(2, 2)))
    bounds, seed = [ints(1, 0), ints(2, 3), ints(1, 2)], draw(2)
    given = Case("stridedslice", [x, *bounds], (0, 0, 0, 0, 1), reference=lambda x, *_: x[1, :3:2])
    yield from (given, backward(given, seed, op="strided_slice_bp", inputs=[x, seed, *bounds]))


def view_cases(draw):
    longs = partial(ints, dtype=np.int64)
    whole, new = longs(2, 0, 1, 1), longs(3, 1, 10, 1)

    def point(index):
        return longs(0, 1, 1, index, 1)

    def interval(start, end, step, is_inclusive):
        return longs(1, 2, 1, start, end, step, is_inclusive)

    for indexes, key in [
        ([point(1)], np.s_[1]),
        ([whole, point(-1)], np.s_[:, -1]),
        ([interval(0, 2, 1, 0), new, interval(1, 3, 2, 1)], np.s_[:2, None, 1:4:2]),
        ([interval(1, -1, 1, 1)], np.s_[1:]),
    ]:
        yield Case(
            "create_view",
            [draw(3, 4), *indexes],
            reference=lambda x, *_, key=key: x[key],
            differs="`CreateView.createFrom`",
        )
    yield Case("create_view", [draw(3), point(3)], refusal="out of range")
    yield Case("create_view", [draw(3), interval(0, 2, 0, 0)], refusal="not encode a point")


def gathering_cases(draw):
    x = draw(3, 2)
    yield Case("gather", [x, ints(2, 0, 2)], reference=lambda x, rows: x[rows])
    yield Case("gather", [x, ints([1], [1])], (1,), reference=lambda x, columns: x[:, columns])
    yield Case("gather_nd", [x, ints([2, 1], [2, 1])], reference=lambda x, i: x[tuple(i.T)])

    lookup = partial(Case, "embedding_lookup", reference=lambda table, ids: table[ids])
    yield lookup([x, ints(2, 0, 2)], (0,))
    yield lookup([x, ints([2, 0], [1, 1])], (1,), differs="ids of any shape")
    yield lookup([x, ints(3)], (0,), refusal="out of range")
    yield lookup(
        [x, draw(3, 2), ints(1, 1, 0)],
        (0,),
        reference=lambda *inputs: np.stack(inputs[:-1])[inputs[-1]],
        differs="ids of any shape",
    )

    def reversed_starts(time, batch, x, lengths):
        z = x.copy()
        for item, length in zip(np.moveaxis(z, (batch, time), (0, 1)), lengths, strict=True):
            item[:length] = item[:length][::-1].copy()
        return z

    for shape, axes, lengths in [
        ((3, 4), (1, 0), ints(4, 0, 3)),
        ((3, 2, 2), (0, 2), ints(3, 2, dtype=np.int64)),
        ((2, 2, 3), (2, 1), ints(2, 3)),
    ]:
        reference = partial(reversed_starts, *axes)
        yield Case("reverse_sequence", [draw(*shape), lengths], axes, reference=reference)
    yield Case("reverse_sequence", [x, ints(1, 3, 1)], (1, 0), refusal="longer than")
    yield Case("reverse_sequence", [x, ints(1, -1, 1)], (1, 0), refusal="negative")
    yield Case("reverse_sequence", [x, ints(1, 1)], (1, 0), refusal="the lengths must")
    yield Case("reverse_sequence", [x, ints(1, 1)], (1, -1), refusal="both")


def choosing_cases(draw):
    mask = np.array([[True, False, True], [False, False, True]])
    yield Case("select", [mask, draw(2, 3), draw(2, 3)], reference=np.where)
    yield Case("Where", [mask], reference=np.argwhere)
    yield Case("where_np", [mask], reference=np.nonzero)
    yield Case("where_np", [mask, draw(2, 3), draw(2, 3)], reference=np.where, differs="swaps them")
    yield Case("onehot", [ints(2, 0)], (-1, 3), (1, 0), reference=lambda i: np.eye(3)[i])


def cases(draw):
    yield from slicing_cases(draw)
    yield from view_cases(draw)
    yield from gathering_cases(draw)
    yield from choosing_cases(draw)
