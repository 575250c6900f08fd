import itertools

import numpy as np
import opnum as xp
import pytest
from opnum import native
from scipy import stats
from streams import STREAMS, assert_tensorflows_stream, stateless
from support import FLOATS, INTEGERS, assert_same, eps, scattered, with_any_threads

STATELESS = {
    "uniform": stats.uniform(),
    "normal": stats.norm(),
    "truncated_normal": stats.truncnorm(-2, 2),
}
COUNT = 200_000


def sample(number, *inputs, params=(), count=COUNT, dtype="float64", seed=119):
    return with_any_threads(
        lambda: native.exec(
            "random",
            number,
            *inputs,
            params=params,
            shape=count,
            dtype=dtype,
            state=native.RandomState(seed),
        )
    )


def nd4j_uniforms(count, seed=119):
    root, node = np.uint64(seed), np.uint64(seed ^ 0xFFFFFFFFDEADBEEF)
    i = np.arange(2, count + 2, dtype=np.uint64)
    a = root | i * (node + np.uint64(24243287))
    mixed = (a ^ node ^ i * (a + np.uint64(723829))).astype(np.uint32) * np.uint32(0x9E3779BB)
    return ((mixed << 5 | mixed >> 27) * np.uint32(5) >> 9) / 2.0**23


def assert_fits(values, distribution):
    """Chi-squared over bins of about equal probability."""
    edges = np.unique(distribution.ppf(np.linspace(0, 1, 41)[1:-1]))
    expected = np.diff([0, *distribution.cdf(edges), 1]) * values.size
    counts = np.bincount(np.searchsorted(edges, values), minlength=expected.size)
    assert not counts[expected == 0].any()
    assert stats.chisquare(counts[expected > 0], expected[expected > 0]).pvalue > 1e-4


@pytest.mark.parametrize("key", STREAMS.files)
def test_tensorflows_streams(key):
    assert_tensorflows_stream(key, "cpu")


def test_the_floor_under_the_normals_logarithm():
    got = xp.random.stateless_normal(2, (313, 1), offset=19110)
    np.testing.assert_allclose(got, [-5.666637, -0.35414106], rtol=1e-6)


@pytest.mark.parametrize("kind", STATELESS)
@pytest.mark.parametrize("dtype", FLOATS)
def test_pieces_join_into_the_same_array(kind, dtype):
    draw = stateless(kind)
    whole = with_any_threads(lambda: draw(100_000, (7, -3), dtype))
    cuts = [0, 1, 2, 515, 1024, 33_333, 100_000]
    assert_same(
        xp.concat([draw(b - a, (7, -3), dtype, offset=a) for a, b in itertools.pairwise(cuts)]),
        whole,
    )
    target = scattered(np.random.default_rng(1), np.zeros((250, 400), dtype))
    assert_same(draw((250, 400), (7, -3), out=target), whole.reshape(250, 400))
    assert_same(
        draw(9, (7, -3), dtype, offset=2**40 - 4)[4:], draw(5, (7, -3), dtype, offset=2**40)
    )
    if whole.itemsize > 2:
        assert_fits(whole, STATELESS[kind])


@pytest.mark.parametrize("dtype", FLOATS)
def test_each_step_of_rescaling_rounds(dtype):
    low, high = np.array([-1.3, 100.7]).astype(dtype)
    unit, normal = (
        np.asarray(stateless(kind)(999, (1, 2), dtype)) for kind in ("uniform", "normal")
    )
    assert_same(
        xp.random.stateless_uniform(999, (1, 2), dtype, -1.3, 100.7), unit * (high - low) + low
    )
    assert_same(xp.random.stateless_normal(999, (1, 2), dtype, -1.3, 100.7), normal * high + low)


@pytest.mark.parametrize("dtype", INTEGERS)
def test_integers_of_every_dtype(dtype):
    assert_fits(
        np.asarray(xp.random.stateless_uniform(COUNT, (1, 2), dtype, 3, 128)), stats.randint(3, 128)
    )
    bits = np.asarray(xp.random.stateless_uniform(COUNT, (1, 2), dtype))
    assert_fits(bits.view(np.uint8), stats.randint(0, 256))


def test_raw_words_are_tensorflows():
    assert xp.random.stateless_uniform(4, (42, 7), xp.uint32).tolist() == [
        0xCFCE62C2,
        0x8576EB90,
        0x0EEAB1F4,
        0xCCD934B0,
    ]


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_nd4js_own_values(dtype):
    n, half = 2001, 1001
    u = nd4j_uniforms(n + 1)
    x, y = np.linspace(0.1, 0.9, n, dtype=dtype), np.linspace(5, 6, n, dtype=dtype)
    v = 1e-5 + u * (1 - 1e-5)
    radius, angle = np.sqrt(-2 * np.log(v[:half])), 2 * np.pi * v[half:]
    normal = np.concatenate([radius * np.cos(angle), radius * np.sin(angle)])[:n]
    u = u[:n]
    weights = np.array([0.25, 0, 0.5, 0.125], dtype)
    for number, inputs, params, want in [
        (0, (), (2, 5), 2 + 3 * u),
        (1, (x,), (0.25,), x * (u < 0.25)),
        (2, (x,), (0.25,), 4 * x * (u < 0.25)),
        (3, (x, y), (0.25,), np.where(u <= 0.25, y, x)),
        (4, (), (2, 5, 0), np.linspace(2, 5, n)),
        (4, (), (2, 0, 0.5), 2 + np.arange(n) / 2),
        (5, (y[:4], weights), (), y[np.minimum(np.searchsorted(weights.cumsum(), u), 3)]),
        (6, (), (1, 2), 1 + 2 * normal),
        (6, (y,), (1, 2), y + 2 * normal),
        (7, (), (0.25,), u <= 0.25),
        (7, (x,), (), u <= x),
        (10, (), (0, 0.5), np.exp(normal / 2)),
        (12, (x,), (0.25, 2, 3, -1), 2 * np.where(u < 0.25, x, -1) + 3),
        (13, (), (2,), -np.log(u) / 2),
        (13, (x,), (2,), x / 2),
        (14, (), (2,), -np.log1p(-u) / 2),
        (14, (x,), (2,), -np.log1p(-x) / 2),
    ]:
        got = sample(number, *inputs, params=params, count=n, dtype=dtype)
        np.testing.assert_allclose(
            got,
            want,
            rtol=4 * eps(dtype),
            atol=200 * eps(dtype) * (number in (6, 10)),
            err_msg=str(number),
        )


def test_nd4j_numbers_a_column_major_array_by_memory():
    x = np.arange(1.0, 13.0).reshape(3, 4)
    z = np.zeros((3, 4), order="F")
    native.exec("random", 1, x, params=[0.5], out=z, state=native.RandomState(119))
    assert_same(z, x * (nd4j_uniforms(12).reshape(4, 3).T < 0.5))


@pytest.mark.parametrize(
    ("number", "params", "distribution"),
    [
        (0, (2, 5), stats.uniform(2, 3)),
        (6, (1, 2), stats.norm(1, 2)),
        (7, (0.3,), stats.bernoulli(0.3)),
        (10, (0, 0.5), stats.lognorm(0.5)),
        (11, (1, 2), stats.truncnorm(-2, 2, 1, 2)),
        (13, (2,), stats.expon(scale=0.5)),
        (14, (2,), stats.expon(scale=0.5)),
        *[
            (number, (n, p), stats.binom(n, p))
            for number in (8, 9)
            for n, p in [(7, 0.4), (30, 0.9), (20, 0.5), (500, 0.7), (10**9, 3e-9), (10**12, 0.2)]
        ],
        *[(15, (mean,), stats.poisson(mean)) for mean in (0.2, 9.9, 10, 300, 1e9)],
        *[(16, (shape, 4), stats.gamma(shape, scale=0.25)) for shape in (0.05, 0.7, 1, 3.5, 1e6)],
    ],
)
def test_samplers_fit_their_distributions(number, params, distribution):
    assert_fits(sample(number, params=params), distribution)


def test_parameters_for_each_element_or_trial():
    means = np.tile([0.0, 3.0, 80.0], 30_001)
    counts = sample(15, means, count=means.size)
    assert not counts[::3].any()
    assert_fits(counts[1::3], stats.poisson(3))
    assert_fits(counts[2::3], stats.poisson(80))
    assert_fits(
        sample(9, means / 80, params=(50, 0), count=means.size)[1::3], stats.binom(50, 3 / 80)
    )
    assert_fits(sample(16, means + 1, params=(0, 1), count=means.size)[1::3], stats.gamma(4))
    assert_fits(sample(8, np.array([1, 0.5, 0, 0.5, 1]), params=(4, 0)), stats.binom(2, 0.5, loc=1))


@pytest.mark.parametrize(
    "op",
    [op for op in native.ops() if op.family in ("random", "stateless")],
    ids=lambda op: op.name,
)
def test_every_dtype_has_the_same_bits_on_the_plainest_instruction_set(op):
    best = native.get_instruction_set()
    for dtype in op.dtypes:
        arity = {1: 1, 2: 1, 12: 1, 3: 2, 5: 2}.get(op.number, 0)
        inputs = [xp.astype(np.linspace(0, 0.01, 777), dtype)] * arity
        params = (
            (40, 0.5)
            if "binomial" in op.name
            else (1, 3, 2, 2)
            if dtype.kind != "f"
            else (0.5, 3, 2, 2)
        )
        results = []
        try:
            for name in (best, "neon" if best == "neon" else "baseline"):
                native.set_instruction_set(name)
                results.append(
                    native.exec(
                        op.family,
                        op.number,
                        *inputs,
                        params=params,
                        shape=777,
                        dtype=dtype,
                        state=native.RandomState(5),
                    )
                )
        finally:
            native.set_instruction_set(best)
        assert_same(*results)
        assert xp.all(xp.isfinite(results[0]))


@pytest.mark.parametrize(
    ("number", "inputs", "params", "cause"),
    [
        (7, (), (1.5,), "p is 1.5, but must be from 0 to 1"),
        (7, (np.array([0.5, np.nan]),), (), "an element of p is"),
        (6, (), (0, -1), "stddev is -1"),
        (8, (), (2.5, 0.5), "trials is 2.5"),
        (13, (), (0,), "lambda is 0"),
        (15, (np.array([1.0, -2.0]),), (), "an element of lambda is -2"),
        (16, (), (np.inf, 1), "alpha is inf"),
        (1, (), (0.5,), "takes 1 input"),
        (5, (np.ones(3), np.ones(2)), (), "a probability for each"),
    ],
)
def test_impossible_parameters_change_nothing(number, inputs, params, cause):
    z, state = np.zeros(2), native.RandomState(root=3, node=4)
    with pytest.raises(ValueError, match=cause):
        native.exec("random", number, *inputs, params=params, out=z, state=state)
    assert (z.tolist(), state.node) == ([0, 0], 4)


@pytest.mark.parametrize(
    ("options", "error", "cause"),
    [
        ({"minval": 2, "maxval": 1}, ValueError, "maxval - minval"),
        ({"minval": 2, "maxval": 2, "dtype": xp.int32}, ValueError, "must be below maxval"),
        ({"maxval": 300, "dtype": xp.uint8}, OverflowError, "out of range for uint8"),
        ({"dtype": xp.complex64}, TypeError, "z has dtype complex64"),
        ({"offset": -1}, ValueError, "offset is -1"),
        ({"seed": 5}, ValueError, "a pair"),
    ],
)
def test_bad_stateless_arguments(options, error, cause):
    with pytest.raises(error, match=cause):
        xp.random.stateless_uniform(3, **{"seed": (1, 2), **options})
