"""Functions to trace. Each takes the array module first, so NumPy gives the expected values."""

import numpy as np
import opnum as xp
import scipy.special

RNG = np.random.default_rng(4)
X = RNG.uniform(-2, 2, (4, 5, 6)).astype(np.float32)
Y = RNG.uniform(0.5, 2, (5, 6)).astype(np.float32)
W = RNG.uniform(-1, 1, (6, 3)).astype(np.float32)


def special(m):
    return m if m is xp else scipy.special


def named(op, reference, **arguments):
    """A named op of x, and what NumPy makes of the same."""
    return lambda m, x, y: xp.native.call(op, x, **arguments)[-1] if m is xp else reference(x)


UNARY = "abs negative sign square ceil floor round exp expm1 sin cos tan tanh sinh cosh atan asinh"
BINARY = "add subtract multiply divide maximum minimum remainder atan2 less equal greater_equal"
REDUCTIONS = "sum prod mean max min var std any all"

# Those that ND4J can run too. All keep working when the first axis of x changes.
ND4J_FUNCTIONS = {
    **{name: lambda m, x, y, f=name: getattr(m, f)(x) for name in UNARY.split()},
    **{name: lambda m, x, y, f=name: getattr(m, f)(x, y) for name in BINARY.split()},
    **{
        f"{name} {axis} {keep}": lambda m, x, y, f=name, axis=axis, keep=keep: getattr(m, f)(
            x[:, :2, :3] > 0 if f in ("any", "all") else x[:, :2, :3], axis=axis, keepdims=keep
        )
        for name in REDUCTIONS.split()
        for axis, keep in [(None, False), (None, True), (-1, True), ((2, 0), False)]
    },
    "literals": lambda m, x, y: (1 - x) / 3 + 2**y - y**0.5,
    "roots and logarithms": lambda m, x, y: m.sqrt(y) + m.log(y) * m.log1p(y) + x,
    "logic": lambda m, x, y: ((x > 0) & (y < 1)) ^ ~(x < y) | m.isnan(x),
    "where": lambda m, x, y: m.where(x > y, x, 0.5) + m.where(y > 1, y[0], x),
    "clip": lambda m, x, y: m.clip(x, -1, y),
    "promotion": lambda m, x, y: m.astype(x * 9, m.int16) * y + m.astype(y, m.float64),
    "integers": lambda m, x, y: m.sum(m.astype(x * 50, m.int8) + 3, axis=1),
    "mean of integers": lambda m, x, y: m.mean(m.astype(x * 50, m.int32), axis=2),
    "counting": lambda m, x, y: m.sum(x > y, axis=2) + m.count_nonzero(x < 0, axis=2),
    "wide unsigned constant": lambda m, x, y: m.astype(y, m.uint64) + np.uint64([2**63 + 5]),
    "sample spread": lambda m, x, y: (
        m.var(x, axis=1, correction=1) + m.std(y, axis=0, correction=1)
    ),
    "argmax": lambda m, x, y: m.argmax(x, axis=-1, keepdims=True) + m.argmin(y),
    "norm": lambda m, x, y: m.linalg.vector_norm(x, axis=1),
    "sum of magnitudes": lambda m, x, y: m.linalg.vector_norm(x, ord=1, keepdims=True),
    "matrix norms": lambda m, x, y: sum(
        m.linalg.matrix_norm(x, ord=order) for order in ("fro", 1, -1, np.inf, -np.inf)
    ),
    "outer": lambda m, x, y: m.linalg.outer(x[:, 0, 0], m.astype(y[0] * 4, m.int16)),
    "tensordot": lambda m, x, y: m.tensordot(x, y) + m.tensordot(y, x, axes=([-1, 0], [2, 1])),
    "matrix power": lambda m, x, y: m.linalg.matrix_power(y[:, :5] / 4, 5),
    "tile": lambda m, x, y: m.tile(y, (2, 1, 2)),
    "moved axes": lambda m, x, y: m.moveaxis(x, (0, -1), (1, 0)),
    "running sum from 0": lambda m, x, y: m.cumulative_sum(x, axis=1, include_initial=True),
    "running product from 1": lambda m, x, y: m.cumulative_prod(y, axis=0, include_initial=True),
    "softmax": lambda m, x, y: special(m).softmax(x, axis=1) + special(m).log_softmax(x, axis=-1),
    "logsumexp": lambda m, x, y: special(m).logsumexp(x, axis=-2),
    "erf": lambda m, x, y: special(m).erf(x) * special(m).erfc(y),
    "betainc": lambda m, x, y: special(m).betainc(y, 2, abs(x) / 2),
    "running sum": lambda m, x, y: m.cumulative_sum(x, axis=1),
    "dense": lambda m, x, y: m.tanh(x @ W + W[0]),
    "matrices": lambda m, x, y: y.T @ y @ W,
    "vectors": lambda m, x, y: x @ y[0] + y[:, 0] @ x @ y.T,
    "batched product": lambda m, x, y: x @ x.mT,
    "views": lambda m, x, y: m.reshape(m.permute_dims(x, (0, -1, 1)), (-1, 30))[:, None, 3:17:2],
    "backward": lambda m, x, y: x[::-1, 3:0:-2, -1] + m.flip(y)[1, ::3],
    "first rows": lambda m, x, y: x[:2] + x[1::9, ..., :1],
    "ellipsis": lambda m, x, y: x[..., 1, None] * m.expand_dims(y[:, 2], axis=1),
    "one element": lambda m, x, y: x[1, 2, 3] + m.squeeze(y[:1, :1], axis=0),
    "broadcast": lambda m, x, y: x * m.broadcast_to(y[0], (5, 6)),
    "joining": lambda m, x, y: m.concat([x, m.stack([x[..., 0], x[..., 1]], axis=-1)], axis=-1),
    "unchanged": lambda m, x, y: x,
    "constant": lambda m, x, y: W,
    "relu": named("relu", lambda x: np.maximum(x, 0)),
    "relu6": named("relu6", lambda x: np.clip(x, 0, 6)),
    "lrelu": named("lrelu", lambda x: np.where(x < 0, x / 4, x), floats=[0.25]),
    "reduce_max": named("reduce_max", lambda x: x.max(2), integers=[-1]),
    "reduce_variance": named("reduce_variance", lambda x: x.var(1), integers=[1]),
    "clipbyvalue": named("clipbyvalue", lambda x: np.clip(x, -1, 1), floats=[-1, 1]),
    "split": named("split", lambda x: x[..., 3:], integers=[2, 2]),
}

OWN_FUNCTIONS = {
    "hypot": lambda m, x, y: m.hypot(x, y) + m.log2(y),
    "floor division": lambda m, x, y: x // y,
    "shifts": lambda m, x, y: m.astype(x * 20, m.int32) << 2 & 0x55,
    "complex": lambda m, x, y: abs(m.exp(x * 1j) + y),
    "sort": lambda m, x, y: m.sort(x, axis=1) + m.argsort(y),
    "other norms": lambda m, x, y: sum(
        m.linalg.vector_norm(x, axis=1, ord=order) for order in (0, 3, np.inf, -np.inf)
    ),
    "differences": lambda m, x, y: m.diff(x, axis=1, prepend=x[:, -1:], append=x[:, :2]),
    "no axes": lambda m, x, y: m.sum(x, axis=()),
    "odd correction": lambda m, x, y: m.var(x, axis=1, correction=1.5),
}


def write_last_row(m, x, y):
    z = x + 0
    z[x.shape[0] - 1 :] = y[0]
    return z


def tokens(m, x):
    """Integers from -5 to 4."""
    return m.astype(m.floor(x[..., 0] * 2.4), m.int64)


# The first two axes of x are free, and take any size.
SIZE_FUNCTIONS = {
    "merged axes": lambda m, x, y: m.reshape(x, (x.shape[0] * x.shape[1], 6)),
    "swapped sizes": lambda m, x, y: m.reshape(x, (x.shape[1], x.shape[0], 2, 3)),
    "inferred size": lambda m, x, y: m.reshape(x, (x.shape[0], -1)),
    "flattened": lambda m, x, y: m.reshape(x[..., 0], (x.shape[0] * x.shape[1],)),
    "broadcast to sizes": lambda m, x, y: m.broadcast_to(y[0], (x.shape[1] + 1, x.shape[0], 6)),
    "broadcast to one size": lambda m, x, y: m.broadcast_to(y[0, 0], (x.shape[0],)),
    "ones": lambda m, x, y: m.sum(x) / m.sum(m.ones_like(x)),
    "full": lambda m, x, y: m.full((x.shape[0], 2), x.shape[1]),
    "arange": lambda m, x, y: m.arange(x.shape[1]),
    "arange downward": lambda m, x, y: m.arange(x.shape[0], -2, -2),
    "causal mask": lambda m, x, y: m.arange(x.shape[1])[:, None] >= m.arange(x.shape[1]),
    "sum over size": lambda m, x, y: m.sum(x, axis=0) / x.shape[0] + m.sum(x) / x.size,
    "size in integers": lambda m, x, y: m.astype(x * 9, m.int32) + x.shape[1],
    "last": lambda m, x, y: x[-1, -1],
    "last token": lambda m, x, y: x[:, -1],
    "first two": lambda m, x, y: x[:2],
    "all but the first": lambda m, x, y: x[:, 1:],
    "last two": lambda m, x, y: x[-2:],
    "all but the last": lambda m, x, y: x[:, :-1],
    "middle": lambda m, x, y: x[1:4:2, 2:5],
    "from the third": lambda m, x, y: x[2:, -4:-2],
    "first two backward": lambda m, x, y: x[:-3:-1, 1::-1],
    "slice in a sum": lambda m, x, y: m.sum(x[:3, 1:], axis=(0, 1)),
    "inner": lambda m, x, y: x[1:-1],
    "every other": lambda m, x, y: x[::2, ::3],
    "reversed": lambda m, x, y: x[::-1, ::-1],
    "reversed in steps": lambda m, x, y: x[::-2],
    "reversed part": lambda m, x, y: x[:, -2::-1],
    "beyond the example": lambda m, x, y: x[:6, 5:],
    "far from the end": lambda m, x, y: x[-6:, -9:-1],
    "computed bound": lambda m, x, y: x[:, : x.shape[1] // 2 + 1],
    "new axis": lambda m, x, y: x[:, None],
    "new axis of a vector": lambda m, x, y: x[:, 0, 0][:, None],
    "new axes of a matrix": lambda m, x, y: x[None, ..., 0, None],
    "lower rank": lambda m, x, y: x[..., :1] + x[0, :, :1] * x[:, :1, 0, None],
    "single of lower rank": lambda m, x, y: x[0, :, :1] - x[..., :1],
    "single of higher rank": lambda m, x, y: x[..., :1] - x[0, :, 0],
    "outer sum": lambda m, x, y: x[:, :1, 0] + x[0, :, 0],
    "sample variance": lambda m, x, y: m.var(x, axis=0, correction=1),
    "sample deviation": lambda m, x, y: m.std(x, axis=(0, 1), correction=1, keepdims=True),
    "deviation": lambda m, x, y: m.std(x, axis=1),
    "where of scalars": lambda m, x, y: m.where(x > 0, 1.0, y[0, 0]),
    "where of a size": lambda m, x, y: m.where(x[:, :1] > 0, x[:1], x.shape[0]),
    "where of two free sizes": lambda m, x, y: m.where(x[:, :1, 0] > 0, x[0, :, 0], -1.0),
    "attention": lambda m, x, y: special(m).softmax(x @ x.mT, axis=-1) @ x,
    "joined": lambda m, x, y: m.concat([x, x[:, :1]], axis=1),
    "look-up": lambda m, x, y: y[tokens(m, x) % 5],
    "look-up from the end": lambda m, x, y: y[tokens(m, x)],
    "look-up in a free axis": lambda m, x, y: x[np.int64([0, -1, 0])],
    "look-up of one": lambda m, x, y: x[x.shape[0] - 1],
    "look-up by a vector": lambda m, x, y: y[0][m.astype(tokens(m, x)[0], m.int32)],
    "take along the last": lambda m, x, y: m.take(x, tokens(m, x)[0], axis=-1),
    "take": lambda m, x, y: m.take(x, np.int64([-1, 0]), axis=1),
    "running count": lambda m, x, y: m.cumulative_sum(tokens(m, x), axis=1),
    "running product": lambda m, x, y: m.cumulative_prod(tokens(m, x), axis=1),
    "assignment": write_last_row,
}


def samples_of_other_sizes():
    rng = np.random.default_rng(5)
    for sizes in [(1, 1), (1, 3), (3, 1), (2, 2), (7, 6)]:
        yield rng.uniform(-2, 2, (*sizes, 6)).astype(np.float32)


def random_index(rng, shape):
    """Integers, slices of any step, new axes and perhaps an ellipsis."""

    def bound(size):
        return None if rng.random() < 0.4 else int(rng.integers(-size - 1, size + 2))

    def item(size):
        if rng.random() < 0.25:
            return int(rng.integers(-size, size))
        return slice(bound(size), bound(size), int(rng.choice([1, 1, 2, 3, -1, -2])))

    index = [item(size) for size in shape]
    if rng.random() < 0.4:
        start, stop = sorted(rng.integers(0, len(shape) + 1, 2))
        index[start:stop] = [...]
    for _ in range(rng.integers(0, 3)):
        index.insert(rng.integers(0, len(index) + 1), None)
    return tuple(index)
