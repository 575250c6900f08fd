"""Runs one op in every way that a user can: in graphs of one node, and by `native.call`.

The keywords t, i, b and d are ND4J's float, integer, bool and dtype arguments.
"""

from functools import partial

import numpy as np
import opnum as xp
import pytest
from flat_graph_writer import GraphWriter, operand, output_names
from support import FLOATS, scattered

TOLERANCES = {"float16": 4e-3, "bfloat16": 3e-2, "float32": 1e-5, "float64": 1e-12}


def sample(*shape, dtype="float32", low=-2, high=2, seed=0):
    rng = np.random.default_rng([seed, *shape])
    return np.asarray(rng.uniform(low, high, shape)).astype(dtype)


def wide(array):
    return np.asarray(array).astype(np.float64)


def assert_close(got, want, tolerance=None, context=""):
    """`want` may be more precise than `got`. Integers and bools must be equal."""
    got, want = np.asarray(got), np.asarray(want)
    assert got.shape == want.shape, f"shape {got.shape}, not {want.shape}: {context}"
    if got.dtype.name in FLOATS:
        tolerance = TOLERANCES[got.dtype.name] if tolerance is None else tolerance
        np.testing.assert_allclose(wide(got), wide(want), tolerance, tolerance, err_msg=context)
    else:
        np.testing.assert_array_equal(got, want, err_msg=context)


def _run_graph(content, feeds, names, optimize):
    graph = xp.Graph.load(content)
    # The second run meets the cached plan, and whatever the first left in its buffers.
    graph.run(feeds, names, optimize=optimize)
    results = graph.run(feeds, names, optimize=optimize)
    arrays = [np.asarray(results[name]) for name in names]
    assert not any(np.shares_memory(array, fed) for array in arrays for fed in feeds.values())
    return arrays


def _call(op, inputs, floats, integers, bools, dtypes):
    dtypes = [getattr(xp, name) for name in dtypes]
    results = xp.native.call(
        op, *inputs, floats=floats, integers=integers, bools=bools, dtypes=dtypes
    )
    return [np.asarray(result) for result in results]


def ways(op, inputs, declared, *, t=(), i=(), b=(), d=(), **legacy):
    """Yields a description and a function that gives the outputs, for each way to run the op."""
    inputs = [operand(each) for each in inputs]
    before = [each.tobytes() for each in inputs]
    arguments = {"floats": t, "integers": i, "bools": b, "dtypes": d}
    names = [f"in{index}" for index in range(len(inputs))]
    outputs = output_names("z", len(declared))
    rng = np.random.default_rng(len(b"".join(before)))
    # With only the first input fed, the others are weights and shapes that a plan may rely on.
    for fed in sorted({0, min(1, len(inputs)), len(inputs)}):
        graph = GraphWriter()
        for name, array in zip(names[:fed], inputs, strict=False):
            graph.placeholder(name, array.dtype.name, [-1] * array.ndim)
        for name, array in zip(names[fed:], inputs[fed:], strict=True):
            graph.constant(name, array)
        graph.node("z", op, names, dtype=declared, **arguments, **legacy)
        content = graph.to_bytes()
        feeds = dict(zip(names[:fed], inputs, strict=False))
        for optimize in (False, True):
            way = f"{fed} fed, optimize={optimize}"
            yield way, partial(_run_graph, content, feeds, outputs, optimize)
        if fed and fed == len(inputs):
            views = {name: scattered(rng, array) for name, array in feeds.items()}
            yield "views fed", partial(_run_graph, content, views, outputs, True)
    if not legacy:
        yield "native.call", partial(_call, op, inputs, **arguments)
    assert [each.tobytes() for each in inputs] == before, f"{op} changed an input"


def check(op, inputs, want, *, dtype=None, is_dtype_open=False, tolerance=None, **arguments):
    """`want` is a tuple for several outputs, with None for one whose values are unspecified.

    A float result has `dtype`, or else the first input's if that is a float. Where the op leaves
    the dtype open, only a graph's declaration settles it.
    """
    wants = want if isinstance(want, tuple) else (want,)
    wants = [None if each is None else operand(each) for each in wants]
    if dtype is None and inputs and operand(inputs[0]).dtype.name in FLOATS:
        dtype = operand(inputs[0]).dtype.name
    declared = [
        dtype if each is None or (dtype and each.dtype.name in FLOATS) else each.dtype.name
        for each in wants
    ]
    for way, run in ways(op, inputs, declared, **arguments):
        context = f"{op} {arguments}, {way}"
        for got, expected, name in zip(run(), wants, declared, strict=True):
            if is_dtype_open and way == "native.call":
                got = got.astype(name)
            assert got.dtype.name == name, f"dtype {got.dtype}, not {name}: {context}"
            if expected is not None:
                assert_close(got, expected, tolerance, context)


def refuse(op, inputs, error=ValueError, *, outputs=1, dtype="float32", **arguments):
    """In a graph, the error must name the node."""
    for way, run in ways(op, inputs, [dtype] * outputs, **arguments):
        with pytest.raises(error, match=None if way == "native.call" else "node 'z'"):
            pytest.fail(f"{op} {arguments}, {way}: gave {run()}")
