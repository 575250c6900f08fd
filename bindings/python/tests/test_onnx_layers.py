"""The layers that run as one step: their results, their bits, and that they are found."""

import numpy as np
import opnum as xp
import pytest
import scipy.special
from onnx_models import assert_close, check, codes, load, model, noise, reference, results, steps
from support import bits_everywhere, scattered

SEEDS = range(24)


def check_everywhere(body, feed, weights=None, **how):
    graph = check(body, feed, weights, **how)
    bits_everywhere(lambda: results(graph, feed))
    return " | ".join(steps(graph, feed))


def listed(values):
    return str([int(value) for value in values])


def random_window(rng, rank):
    kernel = rng.choice([1, 2, 3, 5], rank)
    text = f"""kernel_shape={listed(kernel)}, strides={listed(rng.integers(1, 4, rank))},
        pads={listed(rng.integers(0, np.tile(kernel, 2)))}"""
    return kernel, text


@pytest.mark.parametrize("seed", SEEDS)
def test_convolutions(seed):
    rng = np.random.default_rng(seed)
    rank = 1 + seed % 3
    groups, each_in, each_out = [(1, 19, 64), (1, 40, 7), (3, 4, 5), (37, 1, 1), (5, 1, 3)][
        seed % 5
    ]
    kernel, window = random_window(rng, rank)
    x = scattered(rng, noise(2, groups * each_in, *rng.integers(9, 14, rank)))
    weights = {"w": noise(groups * each_out, each_in, *kernel), "b": noise(groups * each_out)}
    dilations = listed(rng.integers(1, 3, rank))
    body = f"z = Conv<{window}, group={groups}, dilations={dilations}>(x, w, b)"
    summary = check_everywhere(body, {"x": x}, weights)
    assert ("depthwise" in summary) == (groups == 37 and rank < 3)


@pytest.mark.parametrize("seed", SEEDS)
def test_transposed_convolutions(seed):
    rng = np.random.default_rng(seed)
    rank, (groups, each_in, each_out) = 1 + seed % 2, [(1, 6, 5), (3, 2, 4), (20, 1, 1)][seed % 3]
    kernel, window = random_window(rng, rank)
    x = noise(2, groups * each_in, *rng.integers(7, 10, rank))
    weights = {"w": noise(groups * each_in, each_out, *kernel), "b": noise(groups * each_out)}
    dilations = listed(rng.integers(1, 3, rank))
    body = f"z = ConvTranspose<{window}, group={groups}, dilations={dilations}>(x, w, b)"
    check_everywhere(body, {"x": x}, weights)


@pytest.mark.parametrize("seed", SEEDS)
def test_pools_after_a_convolution(seed):
    rng = np.random.default_rng(seed)
    rank, channels = 1 + seed % 2, [16, 21, 70][seed % 3]
    op, extra = [("MaxPool", ""), ("AveragePool", f", count_include_pad={seed // 4 % 2}")][
        seed // 2 % 2
    ]
    body = f"""y = Conv(x, w)
        z = {op}<{random_window(rng, rank)[1]}, ceil_mode={seed // 8 % 2}{extra}>(y)"""
    feed = {"x": noise(2, 3, *rng.integers(5, 30, rank))}
    summary = check_everywhere(body, feed, {"w": noise(channels, 3, *[1] * rank)})
    assert op != "MaxPool" or "max pool" in summary


@pytest.mark.parametrize("seed", range(12))
def test_winograd(seed):
    rng = np.random.default_rng(seed)
    channels, filters = rng.choice([32, 48, 64, 80, 128], 2)
    feed = {"x": noise(rng.integers(1, 4), channels, *rng.integers(8, 24, 2))}
    weights = {"w": noise(filters, channels, 3, 3), "b": noise(filters)}
    body = f"y = Conv<pads={listed(rng.integers(0, 3, 4))}>(x, w, b)  z = Relu(y)"
    assert "(winograd add relu)" in check_everywhere(body, feed, weights)


def test_winograd_gives_what_the_plain_sum_does_with_infinities():
    x = np.abs(noise(1, 32, 8, 8))
    x[0, 3, 2, 5], x[0, 7, 6, 1], x[0, 0, 7, 7] = np.inf, np.nan, 3e38
    x[0, 0, 7, 6] = 3e38
    weights = {"w": np.abs(noise(32, 32, 3, 3)) / 100}
    graph = load(model("z = Conv<pads=[1, 1, 1, 1]>(x, w)", {"x": x}, weights))
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(x[0], 1)[1:-1], (3, 3), (1, 2))
    want = np.einsum("cyxij,ocij->oyx", windows.astype("f8"), weights["w"])
    assert "winograd" in steps(graph, {"x": x})
    np.testing.assert_allclose(results(graph, {"x": x})[0][0], want, 1e-5)


@pytest.mark.parametrize(
    ("filters", "layer"),
    [((48, 32, 3, 3), "winograd"), ((32, 1, 3, 3), "depthwise"), ((70, 32, 1, 1), "convolution")],
)
def test_a_whole_block_is_one_step(filters, layer):
    count = filters[0]
    weights = {name: noise(count, seed=ord(name)) for name in "sbm"}
    weights |= {"w": noise(*filters), "v": noise(count) ** 2, "u": noise(count, 32, 1, 1)}
    body = f"""skip = Conv(x, u)
        skipped = Sigmoid(skip)
        y = Conv<auto_pad="SAME_UPPER", group={32 // filters[1]}>(x, w)
        normal = BatchNormalization(y, s, b, m, v)
        sum = Add(skipped, normal)
        z = HardSwish(sum)"""
    assert "multiply add add hard_swish)" in check_everywhere(
        body, {"x": noise(2, 32, 9, 7)}, weights
    )
    assert f"({layer} " in check_everywhere(body, {"x": noise(1, 32, 6, 11)}, weights)


@pytest.mark.parametrize("rows", [1, 3, 7, 16, 50, 130])
@pytest.mark.parametrize(("depth", "columns"), [(300, 192), (64, 1000), (700, 70), (513, 577)])
@pytest.mark.parametrize("transposes", [0, 1])
def test_products_with_endings(rows, depth, columns, transposes):
    w = noise(depth, columns)
    weights = {
        "w": w.T.copy() if transposes else w,
        "b": noise(columns),
        "g": noise(columns, seed=1),
    }
    weights |= {"low": np.float32(-9), "high": np.float32(6)}
    body = f"""y = Gemm<transB={transposes}>(x, w, b)
        scaled = Mul(g, y)
        rest = Sub(scaled, skip)
        z = Clip(rest, low, high)"""
    feed = {"x": noise(rows, depth), "skip": noise(rows, columns, seed=2)}
    summary = check_everywhere(body, feed, weights, tolerance=2e-4)
    assert summary == "(matmul add multiply subtract maximum minimum)"


def test_an_output_may_be_the_array_that_an_ending_adds():
    feed = {"x": noise(9, 600), "skip": noise(9, 64)}
    weights = {"w": noise(600, 64), "b": noise(64)}
    graph = load(model("y = Gemm(x, w, b)  z = Add(y, skip)", feed, weights))
    want = feed["x"].astype("f8") @ weights["w"] + weights["b"] + feed["skip"]
    graph.run(feed, out={"z": feed["skip"]})
    assert_close(feed["skip"], want.astype("f4"))


@pytest.mark.parametrize("rows", [1, 5, 40, 200])
@pytest.mark.parametrize(("columns", "transposes"), [(128, 0), (128, 1), (150, 0), (150, 1)])
@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_halves_are_multiplied_as_they_are_stored(rows, columns, transposes, dtype):
    x, w = noise(rows, 300, dtype=dtype), noise(300, columns, dtype=dtype)
    weights = {"w": w.T.copy() if transposes else w}
    graph = load(model(f"z = Gemm<transB={transposes}>(x, w)", {"x": x}, weights))
    (got,) = bits_everywhere(lambda: results(graph, {"x": x}))
    exact = x.astype("f8") @ w.astype("f8")
    np.testing.assert_allclose(
        got.astype("f8"), exact, 2**-8 if dtype == "bfloat16" else 2**-11, 1e-4
    )


def test_a_layer_in_halves_rounds_only_where_it_casts():
    body = """a = MatMul(x, w)  b = Add(a, big)  t = Transpose(b)  f = Flatten<axis=0>(t)
        s = Slice(f, one, nine, one)  z = Sub(s, big)  c = Cast<to=1>(s)"""
    weights = {"w": noise(40, 64, dtype="f2"), "big": np.float16(4096)}
    weights |= {"one": np.int64([1]), "nine": np.int64([9])}
    feed = {"x": noise(5, 40, dtype="f2")}
    graph = load(model(body, feed, weights, outputs="z, c"))
    want = (feed["x"].astype("f8") @ weights["w"]).T.reshape(1, -1)[:, 1:9]
    z, c = results(graph, feed)
    assert_close(z, want.astype("f2"), 2e-3)
    assert_close(c, (want + 4096).astype("f2").astype("f4"), 0)


def test_halves_take_no_memory_as_floats():
    x, w = noise(2, 512, dtype="f2"), noise(512, 1000, dtype="f2")
    for body in ("z = MatMul(x, w)", "a = Cast<to=1>(x)  b = Cast<to=1>(w)  z = MatMul(a, b)"):
        got = results(load(model(body, {"x": x}, {"w": w})), {"x": x}, max_memory=w.nbytes // 4)[0]
        np.testing.assert_allclose(got, x.astype("f8") @ w, 1e-3, 1e-4)


CHANGES = {
    "none": "masked = Identity(scores)",
    "bias for each key": "scaled = Div(scores, root)  masked = Add(scaled, keys)",
    "whole bias": "scaled = Mul(small, scores)  masked = Add(bias, scaled)",
    "kept": "masked = Where(mask, scores, lowest)",
    "dropped": "masked = Where(mask, lowest, scores)",
    "capped": "a = Div(scores, root)  b = Tanh(a)  c = Mul(b, root)  masked = Add(c, bias)",
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize(("queries", "keys", "size"), [(5, 3, 7), (70, 200, 32), (130, 97, 20)])
def test_attention_is_found_in_its_written_out_form(change, queries, keys, size):
    rng = np.random.default_rng(1)
    shapes = {"q": (queries, size), "k": (keys, size), "v": (keys, size + 3)}
    feed = {
        name: scattered(rng, noise(2, 3, *shape, seed=ord(name))) for name, shape in shapes.items()
    }
    feed |= {"keys": noise(2, 1, 1, keys), "bias": noise(3, queries, keys)}
    feed["mask"] = noise(queries, keys) > 0
    weights = {"root": np.float32(5.1), "small": np.float32(0.3), "lowest": np.float32(-3e38)}
    body = f"""kt = Transpose<perm=[0, 1, 3, 2]>(k)
        scores = MatMul(q, kt)
        {CHANGES[change]}
        weights = Softmax(masked)
        z = MatMul(weights, v)"""
    assert check_everywhere(body, feed, weights) == "attention"


@pytest.mark.parametrize("zeroes", [False, True])
def test_attention_with_rows_that_are_masked_or_not_finite(zeroes):
    bias = np.zeros((6, 150), "f4")
    bias[0], bias[1, :120], bias[2, 140], bias[3, 5] = -np.inf, -np.inf, np.nan, np.inf
    feed = {"q": noise(6, 8), "k": noise(8, 150), "v": noise(150, 4), "bias": bias}
    cleaning = "bad = IsNaN(p)  w = Where(bad, zero, p)" if zeroes else "w = Identity(p)"
    body = f"s = MatMul(q, k)  m = Add(s, bias)  p = Softmax(m)  {cleaning}  z = MatMul(w, v)"
    graph = load(model(body, feed, {"zero": np.float32(0)}))
    with np.errstate(invalid="ignore"):
        weights = scipy.special.softmax(feed["q"] @ feed["k"] + bias, 1)
    weights[[0, 2, 3]] = 0 if zeroes else np.nan
    assert steps(graph, feed) == ["attention"]
    assert_close(results(graph, feed)[0], weights @ feed["v"])


def test_long_attention_stores_no_scores():
    q, k, v = (noise(1, 2, 1500, 16, seed=seed) for seed in range(3))
    feed = {"q": q, "k": k, "v": v}
    graph = load(model("z = Attention(q, k, v)", feed, opset=23))
    want = scipy.special.softmax(q @ k.mT / 4, -1) @ v
    assert_close(results(graph, feed, max_memory=1 << 20)[0], want)


def test_a_traced_function_gets_the_same_layers():
    def block(x, gain):
        centred = x - xp.mean(x, axis=-1, keepdims=True)
        x = centred / xp.sqrt(xp.mean(centred * centred, axis=-1, keepdims=True) + 1e-5) * gain
        return xp.softmax(x @ x.mT / 8) @ x

    x, gain = noise(2, 30, 64), noise(64)
    graph = xp.fuse(block).trace(x, gain)
    assert steps(graph, {"x": x, "gain": gain}) == ["(normalisation multiply)", "attention"]
    y = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5) * gain
    assert_close(
        results(graph, {"x": x, "gain": gain})[0], scipy.special.softmax(y @ y.mT / 8, -1) @ y
    )


NORMALISATIONS = {
    "one op": "z = LayerNormalization(x, g, b)",
    "written out": """m = ReduceMean(x, last)  d = Sub(x, m)  s = Pow(d, two)
        v = ReduceMean(s, last)
        e = Add(v, small)  r = Sqrt(e)  n = Div(d, r)  y = Mul(n, g)  z = Add(y, b)""",
    "root mean square": """s = Mul(x, x)  v = ReduceMean(s, last)  e = Add(small, v)  r = Sqrt(e)
        i = Reciprocal(r)  n = Mul(x, i)  y = Mul(g, n)  z = Add(y, b)""",
}


@pytest.mark.parametrize("form", NORMALISATIONS)
@pytest.mark.parametrize("shape", [(64,), (3, 1, 101), (2, 5, 2500)])
@pytest.mark.parametrize("offset", [0, 1000])
def test_normalisation(form, shape, offset):
    x = noise(*shape) + np.float32(offset)
    weights = {"g": noise(shape[-1], seed=1), "b": noise(shape[-1], seed=2), "last": [-1]}
    weights |= {"two": np.float32(2), "small": np.float32(1e-5)}
    graph = load(model(NORMALISATIONS[form], {"x": x}, weights))
    wide = x.astype("f8")
    wide -= 0 if form == "root mean square" else wide.mean(-1, keepdims=True)
    want = wide / np.sqrt((wide**2).mean(-1, keepdims=True) + 1e-5) * weights["g"] + weights["b"]
    assert steps(graph, {"x": x}) == ["(normalisation multiply add)"]
    assert_close(bits_everywhere(lambda: results(graph, {"x": x}))[0], want.astype("f4"))


@pytest.mark.parametrize("seed", SEEDS)
def test_integer_products_are_exact(seed):
    rng = np.random.default_rng(seed)
    left, right = ["u1", "i1"][seed % 2], ["i1", "u1"][seed // 2 % 2]
    rows, depth, columns = (
        rng.choice([1, 5, 53]),
        rng.choice([3, 64, 301]),
        rng.choice([1, 64, 150]),
    )
    a, b = codes(2, rows, depth, dtype=left), codes(depth, columns, dtype=right)
    # These would saturate the 16-bit sums of pairs that x86 has an instruction for.
    a[0, 0], b[:, 0] = np.iinfo(left).max, np.iinfo(right).min
    zeros = [np.zeros((), right), codes(dtype=right), codes(columns, dtype=right)][seed % 3]
    feed = {"a": scattered(rng, a), "p": codes(dtype=left, seed=seed)}
    weights = {"b": b, "q": zeros, "s": noise(columns)}
    exact = (a.astype("i4") - feed["p"]) @ (b.astype("i4") - zeros)
    for body, want in (
        ("z = MatMulInteger(a, b, p, q)", exact),
        (
            "y = MatMulInteger(a, b, p, q)  f = Cast<to=1>(y)  z = Mul(f, s)",
            exact.astype("f4") * weights["s"],
        ),
    ):
        graph = load(model(body, feed, weights))
        assert "int8 matmul" in " ".join(steps(graph, feed))
        assert_close(bits_everywhere(lambda graph=graph: results(graph, feed))[0], want, 0)
        assert_close(results(graph, feed, optimize=False)[0], want, 0)


def quantised_filters(rng, dtype):
    """A convolution's attributes, its input, and weights with their scales and zero points."""
    rank = rng.choice([1, 2, 2, 3])
    kernel, window = random_window(rng, rank)
    groups, each_in, each_out = [(1, 3, 72), (1, 8, 9), (1, 37, 24), (2, 40, 3), (40, 1, 1)][
        rng.integers(5)
    ]
    count, dilations = groups * each_out, rng.choice([1, 1, 2], rank)
    x = codes(2, groups * each_in, *rng.integers(9, 12, rank), dtype=dtype)
    zeros = codes(count, dtype="i1") // 8 * rng.choice(np.int8([0, 1]))
    weights = {"w": codes(count, each_in, *kernel, dtype="i1"), "wz": zeros}
    weights |= {"ws": (np.abs(noise(count)) + 0.1) / np.float32(300 * np.sqrt(each_in))}
    weights |= {"xs": np.float32(0.1), "xz": codes(1, dtype=dtype)[0]}
    weights |= {"zs": np.float32(0.3), "zz": codes(2, dtype=dtype)[1]}
    return f"group={groups}, dilations={listed(dilations)}, {window}", {"x": x}, weights


DEQUANTISED = "a = DequantizeLinear(x, xs, xz) f = DequantizeLinear<axis=0>(w, ws, wz)"


@pytest.mark.parametrize("seed", SEEDS)
def test_quantised_convolutions(seed):
    attributes, feed, weights = quantised_filters(np.random.default_rng(seed), "ui"[seed % 2] + "1")
    weights["b"] = codes(len(weights["w"]), dtype="i2").astype("i4")
    graph = load(
        model(f"z = QLinearConv<{attributes}>(x, xs, xz, w, ws, wz, zs, zz, b)", feed, weights)
    )
    # ONNX Runtime takes only one zero point for all filters, so it does this in floats.
    written_out = f"""{DEQUANTISED} bs = Mul(xs, ws) c = DequantizeLinear<axis=0>(b, bs)
        y = Conv<{attributes}>(a, f, c) z = QuantizeLinear(y, zs, zz)"""
    (want,) = reference(model(written_out, feed, weights), feed)
    (got,) = bits_everywhere(lambda: results(graph, feed))
    assert_close(got, want, 1)
    assert np.mean(got != want) < 1e-3
    assert_close(results(graph, feed, optimize=False)[0], got, 0)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_convolution_of_dequantised_arrays(seed):
    attributes, feed, weights = quantised_filters(np.random.default_rng(seed), "iu"[seed % 2] + "1")
    summary = check_everywhere(f"{DEQUANTISED} z = Conv<{attributes}>(a, f)", feed, weights)
    assert ("int8 matmul" in summary) == attributes.startswith("group=1,")


@pytest.mark.parametrize(
    ("product", "axis", "shape", "is_exact"),
    [
        ("MatMul", 1, (50, 70), True),
        ("MatMul", 0, (50, 70), False),
        ("Gemm<transB=1, alpha=0.5>", 0, (70, 50), True),
        ("Gemm<transB=1>", 1, (70, 50), False),
    ],
)
def test_a_product_of_dequantised_arrays(product, axis, shape, is_exact):
    weights = {"w": codes(*shape), "ws": noise(shape[axis]), "wz": codes(shape[axis])}
    weights |= {"xs": np.float32(0.1), "xz": np.int8(-7)}
    body = f"{DEQUANTISED.replace('=0', f'={axis}')} z = {product}(a, f)"
    summary = check_everywhere(body, {"x": codes(13, 50, dtype="i1")}, weights)
    assert ("int8 matmul" in summary) == is_exact


@pytest.mark.parametrize("code", [2, 3])
@pytest.mark.parametrize("last", ["Identity(q)", "Cast<to=1>(q)"])
def test_a_layer_casts_to_bytes_as_a_cast_does(code, last):
    values = [np.nan, np.inf, -np.inf, -0.5, 0.99, -128.7, 127.5, 255.9, 256, -1e30, -3.2]
    feed = {"x": np.resize(np.float32(values), (1, 20, 3, 5))}
    body = f"y = Conv<group=20>(x, w) q = Cast<to={code}>(y) r = {last} z = Add(r, r)"
    graph = load(model(body, feed, {"w": np.ones((20, 1, 1, 1), "f4")}))
    dtype = np.dtype("u1" if code == 2 else "i1")
    want = np.clip(np.nan_to_num(feed["x"]), np.iinfo(dtype).min, np.iinfo(dtype).max).astype(dtype)
    want = want.astype("f4") if "Cast" in last else want
    assert "(depthwise cast" in " ".join(steps(graph, feed))
    assert bits_everywhere(lambda: results(graph, feed))[0].tobytes() == (want + want).tobytes()


@pytest.mark.parametrize("rows", [1, 3, 19, 300])
@pytest.mark.parametrize(("bits", "size"), [(4, 32), (4, 128), (8, 64), (4, 16), (2, 32)])
@pytest.mark.parametrize("has_zeros", [False, True])
def test_weights_in_blocks(rows, bits, size, has_zeros):
    depth, columns = 200, 103
    blocks = -(-depth // size)
    weights = {
        "w": codes(columns, blocks, size * bits // 8),
        "s": noise(columns * blocks),
        "b": noise(columns),
    }
    weights["zeros"] = codes(columns * -(-blocks * bits // 8))

    def unpacked(packed, count):
        return (packed.reshape(columns, -1, 1) >> np.arange(0, 8, bits) & 2**bits - 1).reshape(
            columns, -1
        )[:, :count]

    zeros = unpacked(weights["zeros"], blocks)[..., None] if has_zeros else 2 ** (bits - 1)
    steps_of_scale = unpacked(weights["w"], blocks * size).reshape(columns, blocks, size) - zeros
    matrix = (steps_of_scale * weights["s"].reshape(columns, blocks, 1)).reshape(columns, -1)[
        :, :depth
    ]
    feed = {"x": noise(rows, depth)}
    body = f"""z = com.microsoft.MatMulNBits<K={depth}, N={columns}, bits={bits},
        block_size={size}>(x, w, s, {"zeros" if has_zeros else '""'}, "", b)"""
    graph, want = (
        load(model(body, feed, weights)),
        (feed["x"] @ matrix.T + weights["b"]).astype("f4"),
    )
    assert ("(quantised matmul add)" in steps(graph, feed)) == (bits >= 4 and size >= 32)
    assert_close(bits_everywhere(lambda: results(graph, feed))[0], want)
    assert_close(results(graph, feed, optimize=False)[0], want)
