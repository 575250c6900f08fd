from pathlib import Path

import ml_dtypes
import numpy as np
import opnum as xp

DATA = Path(__file__).parent / "data"
EXAMPLES = Path(__file__).parents[3] / "examples"
INTEGERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
FLOATS = ["float16", "bfloat16", "float32", "float64"]
REALS = ["bool", *INTEGERS, *FLOATS]
DTYPES = [*REALS, "complex64", "complex128"]
SIZES = [1, 2, 3, 5, 8, 17, 32, 33, 70, 97, 130, 600, 1025, 4100, 40000]


def eps(dtype):
    return float(ml_dtypes.finfo(np.dtype(dtype)).eps)


def random_shape(rng, most=200_000):
    while True:
        shape = tuple(int(size) for size in rng.choice(SIZES, rng.integers(1, 5)))
        if np.prod(shape, dtype=float) <= most:
            return shape


def scattered(rng, values):
    """The same values, with their axes in any order in memory, and some reversed or spaced out."""
    order = rng.permutation(values.ndim) if rng.random() < 0.5 else np.arange(values.ndim)
    steps = rng.choice([1, 1, 1, 1, 1, -1, 2], values.ndim)
    base = np.zeros([values.shape[axis] * abs(steps[axis]) for axis in order], values.dtype)
    view = base.transpose(np.argsort(order))[(*(slice(None, None, step) for step in steps), ...)]
    view[...] = values
    return view


def to_gpu(values, rng=None):
    """A copy on the first device after the CPU, laid out as `scattered` would if given `rng`."""
    values, device = xp.asarray(values), xp.devices()[1]
    if rng is None:
        return values.to_device(device)
    layout = xp.asarray(scattered(rng, np.asarray(values)))
    size = values.dtype.itemsize
    reaches = [
        (length - 1) * step for length, step in zip(layout.shape, layout.strides, strict=True)
    ]
    buffer = xp.empty(sum(map(abs, reaches)) + size, dtype=xp.uint8, device=device)
    offset = -sum(reach for reach in reaches if reach < 0)
    view = xp.native.from_buffer(buffer, layout.shape_info, offset)
    view[...] = values
    return view


def with_any_threads(compute):
    """The result, which must have the same bits on 1, 2 and 7 threads."""
    results = []
    for threads in (1, 2, 7):
        xp.set_num_threads(threads)
        results.append(np.array(compute()))
    assert results[0].tobytes() == results[1].tobytes() == results[2].tobytes()
    return results[0]


def assert_same(got, want):
    got, want = np.asarray(got), np.asarray(want)
    assert (got.dtype, got.shape) == (want.dtype, want.shape)
    wide = np.float32 if want.dtype.name == "bfloat16" else want.dtype
    np.testing.assert_array_equal(got.astype(wide), want.astype(wide))


def bits_everywhere(compute):
    """Its results as a list, which have the same bits for any threads and instruction set."""

    def run():
        results = compute()
        return [np.asarray(each) for each in (results if isinstance(results, tuple) else [results])]

    best, first = xp.native.get_instruction_set(), run()
    want = [each.tobytes() for each in first]
    with_any_threads(lambda: np.frombuffer(b"".join(each.tobytes() for each in run()), np.uint8))
    try:
        for name in {"avx512": ["avx2", "baseline"], "avx2": ["baseline"]}.get(best, [best]):
            xp.native.set_instruction_set(name)
            assert [each.tobytes() for each in run()] == want
    finally:
        xp.native.set_instruction_set(best)
    return first
