"""Normalisation, recurrence, attention and losses."""

import itertools

import layer_references as reference
import numpy as np
import opnum as xp
import pytest
import scipy.special
from single_node import assert_close, check, refuse, sample, ways, wide

X = sample(2, 3, 4, 5)


def along(vector, axis):
    return vector.reshape(-1, *[1] * (X.ndim - 1 - axis % X.ndim))


@pytest.mark.parametrize("axes", [(3,), (-1,), (1,), (1, 2, 3), (0, 2)])
def test_standardize_and_layer_norm(axes):
    plain = reference.standardize(X, axes)
    check("standardize", [X], plain, i=axes)
    check("standardize", [wide(X), axes], plain)
    gain, bias = sample(3), sample(3, seed=1)
    check("layer_norm", [X, gain], plain * along(gain, 1), i=axes)
    check("layer_norm", [X, gain, bias], plain * along(gain, 1) + along(bias, 1), i=axes, b=[True])
    gain, bias = sample(5), sample(5, seed=1)
    check("layer_norm", [X, gain, bias], plain * gain + bias, i=axes, b=[False])


def test_standardize_has_no_epsilon():
    x = np.float32([[3, 3, 3, 3], [-1e-6, 1e-6, -1e-6, 1e-6]])
    want = np.float32([[0, 0, 0, 0], [-1, 1, -1, 1]])
    check("standardize", [x], want, i=[1])
    check("layer_norm", [x, [2.0] * 4, [1.0] * 4], 2 * want + 1, i=[1])
    refuse("standardize", [x], xp.OutOfRangeError, i=[2])
    refuse("layer_norm", [x, [2.0] * 3], i=[1])


def statistics(*shape, dtype="float32"):
    """Mean, variance, scale and offset."""
    return [
        sample(*shape, dtype=dtype, seed=seed, low=0.1 if seed == 1 else -2) for seed in range(4)
    ]


@pytest.mark.parametrize("axes", [[], [1], [-1], [2]])
@pytest.mark.parametrize(("has_scale", "has_offset"), [(0, 0), (0, 1), (1, 0), (1, 1)])
def test_batchnorm(axes, has_scale, has_offset):
    axis = axes[0] if axes else -1
    vectors = statistics(X.shape[axis])
    mean, variance, scale, offset = (along(each, axis) for each in vectors)
    want = reference.batch_norm(
        X, mean, variance, scale if has_scale else 1, offset * has_offset, 0.01
    )
    inputs = [X, *itertools.compress(vectors, [1, 1, has_scale, has_offset])]
    check("batchnorm", inputs, want, i=[has_scale, has_offset, *axes], t=[0.01])


def test_batchnorm_over_several_axes():
    arrays = statistics(1, 3, 1, 5, dtype="float64")
    want = reference.batch_norm(X, *arrays, 1e-5)
    check("batchnorm", [wide(X), *arrays], want, i=[1, 1, 1, 3], t=[1e-5])
    refuse("batchnorm", [X, *statistics(3)], i=[1, 1], t=[1e-5])
    refuse("batchnorm", [X, *statistics(5)[:2]], i=[1, 1], t=[1e-5])


@pytest.mark.parametrize(("given", "epsilon"), [([], 0.001), ([0.1], 0.1), ([0], 1.001e-5)])
@pytest.mark.parametrize(("layout", "axis"), [(0, 3), (1, 1)])
def test_fused_batch_norm(layout, axis, given, epsilon):
    mean, variance, scale, offset = statistics(X.shape[axis])
    variance[0] = 1e-4  # so that the least epsilon shows
    spread = [along(each, axis) for each in (mean, variance, scale, offset)]
    want = reference.batch_norm(X, *spread, epsilon)
    inputs = [X, scale, offset, mean, variance]
    check("fused_batch_norm", inputs, (want, None, None), i=[layout, 0], t=given, tolerance=1e-4)

    others = tuple(each for each in range(4) if each != axis)
    trained = reference.standardize(X, others, epsilon) * spread[2] + spread[3]
    # As in TensorFlow, only the reported variance is corrected for bias.
    want = (trained, wide(X).mean(others), wide(X).var(others, ddof=1))
    check("fused_batch_norm", inputs[:3], want, i=[layout, 1], t=given)


def test_fused_batch_norm_refuses():
    refuse("fused_batch_norm", [X, *statistics(5)[:2]], i=[0, 0], outputs=3)
    refuse("fused_batch_norm", [X, *statistics(5)], i=[1, 0], outputs=3)


def lrn(x, radius, bias, alpha, beta):
    channels = np.arange(x.shape[-1])
    near = np.abs(channels[:, None] - channels) <= radius
    return x / (bias + alpha * (wide(x) ** 2 @ near)) ** beta


@pytest.mark.parametrize("radius", [0, 1, 2, 9])
def test_lrn(radius):
    check("lrn", [X], lrn(X, radius, 2, 0.3, 0.75), i=[radius], t=[2, 0.3, 0.75])
    check("lrn", [wide(X)], lrn(X, radius, 1, 1, 0.5), i=[radius], t=[1, 1, 0.5])
    refuse("lrn", [X], i=[radius], t=[1])


def test_the_reference_normalisations_agree_with_pytorch():
    torch = pytest.importorskip("torch")
    layers, x = torch.nn.functional, torch.tensor(wide(X))
    vectors = statistics(3, dtype="float64")
    got = layers.batch_norm(x, *map(torch.tensor, vectors), eps=0.01)
    assert_close(got.numpy(), reference.batch_norm(X, *(along(v, 1) for v in vectors), 0.01))
    got = layers.layer_norm(x, (4, 5), eps=0.01)
    assert_close(got.numpy(), reference.standardize(X, (2, 3), 0.01))
    # PyTorch divides alpha by the width of the window.
    got = layers.local_response_norm(x.transpose(1, 3), 3, 0.3 * 3, 0.75, 2).transpose(1, 3)
    assert_close(got.numpy(), lrn(X, 1, 2, 0.3, 0.75))


STEPS, BATCH, FEATURES, UNITS = 5, 4, 3, 6
FORWARD, BACKWARD, SUMMED, JOINED, STACKED = range(5)
OPTIONAL = ("bias", "lengths", "h", "c", "peephole")
ACTIVATIONS = {
    0: np.tanh,
    1: lambda x: np.maximum(x, 0),
    2: scipy.special.expit,
    7: lambda x: np.clip(0.2 * x + 0.5, 0, 1),
}


def lstm_case(present, direction=FORWARD, activations=(2, 0, 0), clip=0, dtype="float32"):
    """The inputs and the three outputs, with sequences as [time, batch, features]."""
    passes = 2 if direction >= SUMMED else 1
    shapes = {
        "wx": (FEATURES, 4 * UNITS),
        "wr": (UNITS, 4 * UNITS),
        "bias": (4 * UNITS,),
        "h": (BATCH, UNITS),
        "c": (BATCH, UNITS),
        "peephole": (3 * UNITS,),
    }
    given = ["wx", "wr", *(name for name in OPTIONAL if name in present)]
    arrays = {
        name: sample(passes, *shape, low=-0.7, high=0.7, seed=seed, dtype=dtype) * (name in given)
        for seed, (name, shape) in enumerate(shapes.items())
    }
    x = sample(STEPS, BATCH, FEATURES, dtype=dtype)
    lengths = np.int32([5, 2, 0, 1] if "lengths" in present else [STEPS] * BATCH)
    functions = [ACTIVATIONS[each] for each in activations]
    every, last = np.zeros((STEPS, passes, BATCH, UNITS)), np.zeros((2, passes, BATCH, UNITS))
    for side, row in itertools.product(range(passes), np.flatnonzero(lengths)):
        times = np.arange(lengths[row])
        # Alone, ND4J's backward pass reads the last steps. Beside a forward one it reads the first.
        times = STEPS - 1 - times if direction == BACKWARD else times[::-1] if side else times
        wx, wr, bias, h, c, peephole = (each[side] for each in arrays.values())
        every[times, side, row], *last[:, side, row] = reference.lstm(
            x[times, row], wx, wr, bias, h[row], c[row], peephole, functions, clip
        )
    if passes == 1:
        arrays, last = {name: each[0] for name, each in arrays.items()}, last[:, 0]
    if direction == JOINED:
        every = np.concatenate([every[:, 0], every[:, 1]], -1)
    elif direction != STACKED:
        every = every.sum(1)
    return [x, *((arrays | {"lengths": lengths})[name] for name in given)], [every, *last]


def check_lstm(present, layout=0, direction=FORWARD, wanted=(True,) * 3, **options):
    inputs, outputs = lstm_case(present, direction, **options)
    if layout in (1, 2):
        order = (1, 0, 2) if layout == 1 else (1, 2, 0)
        inputs[0], outputs[0] = inputs[0].transpose(order).copy(), outputs[0].transpose(order)
    check(
        "lstmLayer",
        inputs,
        tuple(itertools.compress(outputs, wanted)),
        i=[layout, direction, *options.get("activations", (2, 0, 0))],
        t=[options.get("clip", 0)],
        b=[*(name in present for name in OPTIONAL), *wanted],
    )


@pytest.mark.parametrize("present", [("bias", "h", "c"), OPTIONAL])
@pytest.mark.parametrize(
    ("layout", "direction"), [*itertools.product(range(3), range(STACKED)), (3, STACKED)]
)
def test_lstm_layouts_and_directions(layout, direction, present):
    check_lstm(present, layout, direction)


@pytest.mark.parametrize("present", [(), *[(name,) for name in OPTIONAL]], ids=str)
def test_lstm_optional_inputs(present):
    check_lstm(present)


@pytest.mark.parametrize("wanted", list(itertools.product([True, False], repeat=3))[1:-1])
def test_lstm_optional_outputs(wanted):
    check_lstm(("bias",), wanted=wanted)


@pytest.mark.parametrize(
    "options",
    [
        {"activations": (7, 0, 0)},
        {"activations": (2, 1, 0)},
        {"activations": (0, 2, 1)},
        {"clip": 0.25},
        {"dtype": "float64"},
    ],
    ids=str,
)
def test_lstm_options(options):
    check_lstm(("bias", "c", "peephole"), **options)


def test_lstm_refuses():
    (x, wx, wr), _ = lstm_case(())
    plain = {"i": [0, 0, 2, 0, 0], "t": [0], "b": [False] * 5 + [True, False, False]}
    with_lengths = plain | {"b": [False, True, *plain["b"][2:]]}
    refuse("lstmLayer", [x[..., :2], wx, wr], **plain)
    refuse("lstmLayer", [x, wx, wr[:-1]], **plain)
    refuse("lstmLayer", [x, wx, wr], **plain | {"i": [0, SUMMED, 2, 0, 0]})
    refuse("lstmLayer", [x, wx, wr], **plain | {"i": [5, 0, 2, 0, 0]})
    refuse("lstmLayer", [x, wx, wr], **with_lengths)
    refuse("lstmLayer", [x, wx, wr, [1, 1]], **with_lengths)
    refuse("lstmLayer", [x, wx, wr, [1, 1, 1, STEPS + 1]], **with_lengths)


def test_the_reference_lstm_agrees_with_pytorch():
    torch = pytest.importorskip("torch")
    (x, wx, wr, bias, h, c), want = lstm_case(("bias", "h", "c"), JOINED, dtype="float64")
    layer = torch.nn.LSTM(FEATURES, UNITS, bidirectional=True).double()
    arrays = {"weight_ih": wx, "weight_hh": wr, "bias_ih": bias, "bias_hh": 0 * bias}
    layer.load_state_dict(
        {
            f"{name}_l0{suffix}": torch.tensor(array[side].T)
            for name, array in arrays.items()
            for side, suffix in enumerate(["", "_reverse"])
        }
    )
    every, last = layer(torch.tensor(x), (torch.tensor(h), torch.tensor(c)))
    for got, expected in zip([every, *last], want, strict=True):
        assert_close(got.detach().numpy(), expected)


@pytest.mark.parametrize("heads", [(), (3,)])
@pytest.mark.parametrize("is_scaled", [0, 1])
@pytest.mark.parametrize("mask", [None, np.float32([[1, 1, 0, 1, 0], [0, 1, 1, 1, 1]])])
def test_dot_product_attention(heads, is_scaled, mask):
    q, k, v = sample(2, *heads, 4, 3), sample(2, *heads, 4, 5), sample(2, *heads, 6, 5)
    scores = wide(k).swapaxes(-1, -2) @ q / (2 if is_scaled else 1)
    if mask is not None:
        scores = np.where(mask.reshape(2, *[1] * len(heads), 5, 1), scores, -np.inf)
    weights = scipy.special.softmax(scores, -2)
    inputs = [q, k, v] if mask is None else [q, k, v, mask]
    check("dot_product_attention", inputs, v @ weights, i=[is_scaled, 0])
    check("dot_product_attention", inputs, (v @ weights, weights), i=[is_scaled, 1])
    refuse("dot_product_attention", [q, k, v[..., :4], *inputs[3:]], i=[is_scaled, 0])


LOGITS = sample(4, 3)
PROBABILITIES = scipy.special.softmax(LOGITS, 1)
LABELS = np.eye(3, dtype=np.float32)[[2, 0, 1, 1]]


def reduced(losses, weights, mode):
    weights = np.broadcast_to(wide(weights), losses.shape)
    if mode == 0:
        return losses * weights
    divisor = [1, weights.sum(), np.count_nonzero(weights)][mode - 1]
    return np.sum(losses * weights) / divisor if divisor else np.float64(0)


def log_losses(epsilon):
    p = wide(PROBABILITIES)
    return -LABELS * np.log(p + epsilon) - (1 - LABELS) * np.log(1 - p + epsilon)


def cross_entropies(smoothing):
    labels = wide(LABELS) * (1 - smoothing) + smoothing / 3
    return -np.sum(labels * scipy.special.log_softmax(wide(LOGITS), 1), 1)


@pytest.mark.parametrize("mode", range(4))
@pytest.mark.parametrize(
    "weights", [1.5, 0.0, [[2.0], [0.0], [0.5], [1.0]], [[0.0, 1.0, 3.0]], LABELS + 1], ids=range(5)
)
def test_log_loss(weights, mode):
    for epsilon in (0, 0.01):
        want = reduced(log_losses(epsilon), weights, mode)
        check("log_loss", [PROBABILITIES, weights, LABELS], want, i=[mode], t=[epsilon])


@pytest.mark.parametrize("mode", range(4))
@pytest.mark.parametrize("weights", [1.5, 0.0, [2.0, 0.0, 0.5, 1.0]], ids=range(3))
def test_softmax_cross_entropy_loss(weights, mode):
    op, inputs = "softmax_cross_entropy_loss", [LOGITS, weights, LABELS]
    for smoothing in (0, 0.2):
        want = reduced(cross_entropies(smoothing), weights, mode)
        if mode:
            check(op, inputs, want, i=[mode], t=[smoothing])
            continue
        # Unreduced losses are a vector in some versions of ND4J, and a column in others.
        for way, run in ways(op, inputs, ["float32"], i=[mode], t=[smoothing]):
            assert_close(run()[0].ravel(), want, context=way)


@pytest.mark.parametrize("op", ["log_loss", "softmax_cross_entropy_loss"])
def test_losses_refuse(op):
    refuse(op, [PROBABILITIES, 1.0, LABELS], i=[4], t=[0])
    refuse(op, [PROBABILITIES, 1.0, LABELS[:3]], i=[1], t=[0])
    refuse(op, [PROBABILITIES, [1.0, 1.0], LABELS], i=[1], t=[0])


def test_the_reference_losses_agree_with_pytorch():
    torch = pytest.importorskip("torch")
    logits, p, labels = (torch.tensor(wide(each)) for each in (LOGITS, PROBABILITIES, LABELS))
    got = torch.nn.functional.binary_cross_entropy(p, labels, reduction="none")
    assert_close(got.numpy(), log_losses(0))
    got = torch.nn.functional.cross_entropy(logits, labels, label_smoothing=0.2)
    assert_close(got.numpy(), reduced(cross_entropies(0.2), 1, 3))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("length", [2, 7, 300])
def test_standardize_at_any_scale_and_distance(dtype, length):
    limits = np.finfo(dtype)
    steps = np.resize([0, 1, 3, 0, 2], length)
    farthest = 2.0**limits.nmant
    lines = [
        (steps + farthest) * 2.0**power for power in (0, -70, 70, limits.maxexp - limits.nmant - 1)
    ]
    lines += [steps * float(limits.smallest_subnormal), (steps - 1.5) * (float(limits.max) / 2)]
    want = np.broadcast_to(reference.standardize(steps, 0), (len(lines), length))
    check("standardize", [np.array(lines, dtype)], want, i=[1])
    check("standardize", [np.array(lines, dtype).T], want.T, i=[0])
    constant = np.array([[limits.max] * length, [0.1] * length, [limits.tiny] * length], dtype)
    check("standardize", [constant], np.zeros_like(constant), i=[1])


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_a_line_that_is_not_finite_normalises_to_nan(bad):
    x = np.float32([[1, bad], [bad, bad], [1, 3]])
    want = np.float32([[np.nan, np.nan], [np.nan, np.nan], [-1, 1]])
    check("standardize", [x], want, i=[1])
    check("layer_norm", [x, [2.0, 2.0], [0.5, 0.5]], 2 * want + 0.5, i=[1])


def test_a_label_or_weight_of_zero_leaves_its_term_out():
    logits = np.float32([[1, -np.inf, 2], [1, -np.inf, 2], [1, -np.inf, 2], [1, np.nan, 2]])
    labels = np.float32([[0, 0, 1], [0, 1, 0], [0, 1, 0], [0, 0, 0]])
    want = [np.log1p(np.exp(-1)), np.inf, 0, np.nan]
    check("softmax_cross_entropy_loss", [logits, [1.0, 1, 0, 1], labels], want, i=[0], t=[0])
    check("log_loss", [[0.0, 1, 0], 1.0, [0.0, 1, 1]], [0, 0, np.inf], i=[0], t=[0])


def test_label_smoothing_is_spread_over_axis_1():
    logits, labels = np.zeros((1, 2, 4), np.float32), np.zeros((1, 2, 4), np.float32)
    want = np.full((1, 2), 4 * 0.2 / 2 * np.log(4))
    check("softmax_cross_entropy_loss", [logits, 1.0, labels], want, i=[0], t=[0.2])
