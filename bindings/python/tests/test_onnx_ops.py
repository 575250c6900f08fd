"""What ONNX's node tests leave out: old opsets, Microsoft's ops, and less usual arguments."""

import numpy as np
import onnx
import pytest
from onnx_models import check, codes, load, model, noise, results

MS = "com.microsoft."
X = noise(2, 5, 12)


@pytest.mark.parametrize(
    ("opset", "body"),
    [
        (7, "z = Softmax(x)"),
        (11, "z = LogSoftmax<axis=-2>(x)"),
        (7, "z = Hardmax(x)"),
        (7, "z = Clip<min=-0.5, max=0.25>(x)"),
        (7, "z = Slice<starts=[1, -7], ends=[9, -1], axes=[1, 2]>(x)"),
        (7, "z = Pad<pads=[0, 1, 2, 0, -1, 3], value=1.5>(x)"),
        (7, 'z = Pad<pads=[0, 1, 2, 0, 2, 3], mode="reflect">(x)'),
        (7, "y = Unsqueeze<axes=[0, 3]>(x)  z = Squeeze<axes=[3]>(y)"),
        (7, "y, z = Split<axis=2, split=[5, 7]>(x)"),
        (7, "z, i = TopK<k=3, axis=1>(x)"),
        (7, "z = ReduceSum<axes=[0, 2], keepdims=0>(x)"),
        (7, "z = Dropout<ratio=0.3>(x)"),
        (7, "z = Upsample<scales=[1.0, 2.0, 1.5]>(x)"),
        (10, "s = Constant<value=float[3] {1, 0.6, 2.5}>()  z = Resize(x, s)"),
        (10, 's = Constant<value=float[3] {1, 2, 2.5}>()  z = Resize<mode="linear">(x, s)'),
        (21, 'z = AveragePool<kernel_shape=[5], strides=[3], auto_pad="SAME_LOWER">(x)'),
        (21, "y, z = MaxPool<kernel_shape=[3], strides=[2], pads=[1, 1]>(x)"),
    ],
)
def test_other_opsets(opset, body, request):
    if "TopK" in body and request.config.getoption("--graphs-on"):
        pytest.skip("it runs only on the CPU")
    check(body, {"x": X}, opset=opset)


@pytest.mark.parametrize(("op", "gates"), [("RNN", 1), ("GRU", 3), ("LSTM", 4)])
@pytest.mark.parametrize("direction", ["forward", "reverse", "bidirectional"])
@pytest.mark.parametrize("is_unusual", [False, True])
def test_recurrent_layers(op, gates, direction, is_unusual):
    ways = 2 if direction == "bidirectional" else 1
    weights = {"w": noise(ways, gates * 6, 12) / 2, "r": noise(ways, gates * 6, 6) / 2}
    weights |= {"b": noise(ways, gates * 12), "p": noise(ways, 18)}
    feed = {
        "x": noise(7, 3, 12),
        "n": np.int32([7, 2, 5]),
        "h": noise(ways, 3, 6),
        "c": noise(ways, 3, 6, seed=1),
    }
    options = ""
    if is_unusual:
        names = {
            "RNN": ['"LeakyRelu"'],
            "GRU": ['"HardSigmoid"', '"Softsign"'],
            "LSTM": ['"HardSigmoid"', '"Tanh"', '"Softsign"'],
        }
        options = {"RNN": "", "GRU": ", linear_before_reset=1", "LSTM": ", input_forget=1"}[op]
        options += f""", clip=1.5, activations=[{", ".join(names[op] * ways)}],
            activation_alpha={[0.3, 0.1][:ways]}, activation_beta={[0.4, 0.6][:ways]}"""
    outputs, more = ("z, last, cell", ", c, p") if op == "LSTM" else ("z, last", "")
    body = (
        f'{outputs} = {op}<hidden_size=6, direction="{direction}"{options}>(x, w, r, b, n, h{more})'
    )
    check(body, feed, weights, outputs=outputs)


@pytest.mark.parametrize(
    "body",
    [
        f"z = {MS}Gelu(x)",
        f"z = {MS}BiasGelu(x, b)",
        f"z = {MS}FastGelu(x, b)",
        f"z = {MS}QuickGelu<alpha=1.3>(x)",
        f"z = {MS}FusedMatMul<alpha=0.5, transB=1>(x, x)",
        f"z = {MS}FusedMatMul<transA=1, transBatchA=1, transBatchB=1>(x, x)",
        f"""y = Flatten<axis=2>(x)
            z = {MS}FusedGemm<activation="LeakyRelu", activation_alpha=0.2>(y, w, b)""",
        f'z = {MS}FusedConv<activation="Clip", activation_params=[-1.0, 2.0]>(x, k)',
        "z = SimplifiedLayerNormalization<epsilon=0.01>(x, g)",
        f"z = {MS}SkipLayerNormalization<epsilon=0.01>(x, y0, g, b, b)",
        f"""n, "", "", s = {MS}SkipSimplifiedLayerNormalization<epsilon=0.01>(x, y0, g, b)
            z = Add(n, s)""",
    ],
)
def test_fused_ops(body):
    weights = {"w": noise(12, 12), "b": noise(12), "g": noise(12, seed=1), "k": noise(4, 5, 3)}
    check(body, {"x": X, "y0": noise(2, 5, 12, seed=1)}, weights)


def test_fused_embeddings():
    feed = {
        "t": np.int32([[3, 1, 8], [0, 2, 2]]),
        "s": np.int32([[0, 0, 1], [0, 1, 1]]),
        "m": np.int32([[1, 1, 1], [1, 1, 0]]),
    }
    weights = {
        "words": noise(9, 8),
        "places": noise(5, 8),
        "parts": noise(2, 8),
        "g": noise(8),
        "b": noise(8, seed=1),
    }
    body = f"""z, n, sum = {MS}EmbedLayerNormalization<epsilon=0.001>(
        t, s, words, places, parts, g, b, m)"""
    check(body, feed, weights, outputs="z, n, sum")


MASKS = {
    "lengths": np.int32([5, 3]),
    "ends and starts": np.int32([5, 4, 0, 1]),
    "keys": np.int32([[1, 1, 1, 1, 1], [1, 1, 0, 1, 0]]),
    "pairs": np.int32(noise(2, 5, 5) > -0.5) | np.eye(5, dtype="i4"),
}


@pytest.mark.parametrize("mask", MASKS)
def test_fused_attention(mask):
    weights = {"w": noise(12, 33) / 3, "b": noise(33), "bias": noise(1, 3, 5, 5)}
    body = f'z = {MS}Attention<num_heads=3, qkv_hidden_sizes=[12, 12, 9]>(x, w, b, m, "", bias)'
    check(body, {"x": X, "m": MASKS[mask]}, weights)


def test_fused_attention_with_a_past():
    feed = {"x": X, "past": noise(2, 2, 3, 4, 4)}
    body = f'z, present = {MS}Attention<num_heads=3, unidirectional=1>(x, w, b, "", past)'
    check(body, feed, {"w": noise(12, 36) / 3, "b": noise(36)}, outputs="z, present")


def test_multi_head_attention():
    feed = {"q": X, "k": noise(2, 5, 12, seed=1), "v": noise(2, 5, 12, seed=2), "m": MASKS["keys"]}
    check(
        f"z = {MS}MultiHeadAttention<num_heads=3, scale=0.4>(q, k, v, b, m)", feed, {"b": noise(36)}
    )
    feed |= {"keys": noise(2, 3, 7, 4), "values": noise(2, 3, 7, 4, seed=1)}
    check(f"z = {MS}MultiHeadAttention<num_heads=3>(q, keys, values)", feed)
    body = f"""z, a, b = {MS}MultiHeadAttention<num_heads=3, unidirectional=1>(
        q, k, v, "", "", "", keys, values)"""
    check(body, feed, outputs="z, a, b")


ANGLES = {"cos": np.cos(noise(20, 8)), "sin": np.sin(noise(20, 8))}


@pytest.mark.parametrize(
    ("new", "held", "lasts"), [(6, 0, [5, 5]), (1, 6, [6, 6]), (1, 6, [6, 3]), (4, 5, [8])]
)
@pytest.mark.parametrize(
    "options",
    ["", ", do_rotary=1, local_window_size=3", ", do_rotary=1, rotary_interleaved=1, softcap=2.0"],
)
@pytest.mark.parametrize("is_packed", [False, True])
def test_group_query_attention(new, held, lasts, options, is_packed):
    batch = len(lasts)
    feed = {
        "q": noise(batch, new, 128 if is_packed else 64),
        "k": noise(batch, new, 32),
        "v": noise(batch, new, 32, seed=1),
    }
    feed |= {"keys": noise(batch, 2, held, 16), "values": noise(batch, 2, held, 16, seed=1)}
    feed |= {"lasts": np.int32(lasts), "total": np.array(new + held, "i4")}
    body = f"""z, a, b = {MS}GroupQueryAttention<num_heads=4, kv_num_heads=2{options}>(
        q, {'"", ""' if is_packed else "k, v"}, keys, values, lasts, total
        {", cos, sin" if options else ""})"""
    check(body, feed, ANGLES, outputs="z, a, b")


@pytest.mark.parametrize("positions", [[3], [[0, 1, 2, 3, 4], [9, 4, 4, 0, 19]]])
@pytest.mark.parametrize(
    ("options", "width"), [("interleaved=1", 32), ("num_heads=2, rotary_embedding_dim=16", 48)]
)
def test_fused_rotary_embedding(positions, options, width):
    feed = {"x": noise(2, 5, width), "p": np.int64(positions)}
    check(f"z = {MS}RotaryEmbedding<{options}>(x, p, cos, sin)", feed, ANGLES)


QUANTISED = {
    "s": np.float32(0.05),
    "p": np.uint8(121),
    "t": np.float32(0.11),
    "q": np.uint8(99),
    "fine": np.float32(1 / 256),
}
QUANTISED |= {
    "w": codes(12, 36, dtype="i1") // 2,
    "ws": np.abs(noise(36)) / 300,
    "wz": np.zeros(36, "i1"),
}
QUANTISED |= {"b": noise(36), "c": codes(36, dtype="i2").astype("i4"), "none": np.uint8(0)}


@pytest.mark.parametrize(
    "body",
    [
        f"z = {MS}QLinearAdd(a, s, p, a, t, q, t, p)",
        f"z = {MS}QLinearMul(a, s, p, a, t, q, t, p)",
        f"z = {MS}QLinearSigmoid(a, s, p, fine, none)",
        f"z = {MS}QLinearLeakyRelu<alpha=0.3>(a, s, p, t, q)",
        f"z = {MS}QLinearSoftmax<axis=-1, opset=13>(a, s, p, fine, none)",
        f"z = {MS}QLinearGlobalAveragePool(a, s, p, t, q)",
        f"z = {MS}QLinearAveragePool<kernel_shape=[3], strides=[2]>(a, s, p, t, q)",
        f"z = {MS}QLinearConcat<axis=1>(t, q, a, s, p, a, t, q)",
        f"y = Flatten<axis=2>(a)  z = {MS}QGemm<alpha=0.5>(y, s, p, w, ws, wz, c, t, q)",
    ],
)
def test_fused_ops_on_quantised_arrays(body):
    check(body, {"a": codes(2, 5, 12)}, QUANTISED, tolerance=1)


@pytest.mark.parametrize(
    "body",
    [
        f"z = {MS}DynamicQuantizeMatMul(x, w, ws, wz, b)",
        f"z = {MS}MatMulIntegerToFloat(a, w, s, ws, p, wz, b)",
        f'z = {MS}QAttention<num_heads=3>(a, w, b, s, ws, "", p, wz)',
    ],
)
def test_quantised_products_that_give_floats(body):
    check(body, {"a": codes(2, 5, 12), "x": X}, QUANTISED)


@pytest.mark.parametrize("kind", [onnx.TensorProto.INT4, onnx.TensorProto.UINT4])
def test_weights_of_four_bits(kind):
    values = codes(5, 32) % 16 - (np.int64(8) if kind == onnx.TensorProto.INT4 else 0)
    weights = {
        "w": onnx.helper.make_tensor("w", kind, values.shape, values.ravel().tolist()),
        "s": noise(5, 2),
    }
    feed = {"i": np.int64([[4, 0], [1, 4]])}
    check("z = DequantizeLinear<axis=1, block_size=16>(w, s)", feed, weights)
    check(f"z = {MS}GatherBlockQuantized<block_size=16>(w, i, s)", feed, weights)
    with pytest.raises(NotImplementedError, match=r"'Neg of u?int4 \(opset 21\)'"):
        load(model("z = Neg(w)", {}, weights)).run()


def test_packed_embeddings():
    weights = {"w": codes(5, 16), "s": noise(5, 2), "zeros": codes(5, 1)}
    for inputs in ("w, i, s", "w, i, s, zeros"):
        check(
            f"z = {MS}GatherBlockQuantized<block_size=16>({inputs})",
            {"i": np.int64([3, 0])},
            weights,
        )


def test_log_softmax_keeps_the_digits_of_a_result_near_zero():
    feed = {"x": np.float32([[0, -20, -30], [5, 5, -np.inf]])}
    (got,) = results(load(model("z = LogSoftmax(x)", feed)), feed)
    rest = np.exp(-20) + np.exp(-30)
    np.testing.assert_allclose(got, [[-rest, -20, -30], [-np.log(2), -np.log(2), -np.inf]], 1e-6)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (
            "z = Add(x, i)",
            "node 'z' \\(Add of float32\\[2, 5, 12\\], int64\\[1\\]\\): .* both dtypes",
        ),
        ("z = Concat(x, x)", "attribute 'axis' is missing"),
        ("z = Concat<axis=1.0>(x, x)", "attribute 'axis' has the wrong type"),
        ('z = Gelu<approximate="fast">(x)', "approximate is 'fast', but must be one of: none tanh"),
        ('z = Reshape(x, "")', r"input 1 \(shape\) is missing|takes 2 input"),
        ("z = Cast<to=17>(x)", "to is float8e4m3fn"),
        ("y, z = Relu(x)", "it has no output 1"),
        ("z = Conv(x, x, x)", "do not fit|must have shape"),
    ],
)
def test_bad_nodes_are_refused_by_name(body, message):
    with pytest.raises((NotImplementedError, TypeError, ValueError), match=message):
        load(model(body, {"x": X}, {"i": [1]})).run({"x": X})


@pytest.mark.skipif("config.getoption('--graphs-on')", reason="it runs only on the CPU")
def test_faint_bins_of_a_short_time_transform_keep_their_phase():
    x, window = 1 + 1e-6 * noise(1, 400), np.hanning(21)[:20].astype("f4")
    made = model("z = STFT(x, step, w)", {"x": x}, {"step": np.int64(20), "w": window})
    want = np.fft.rfft(x.reshape(1, -1, 20).astype("f8") * window)
    (got,) = results(load(made), {"x": x})
    np.testing.assert_allclose(got[..., 0] + 1j * got[..., 1], want, 1e-5)


def test_scattered_updates_need_their_shape_and_not_only_their_count():
    feed = {"x": noise(4, 3), "i": np.array([[0], [2]]), "u": noise(3, 2)}
    with pytest.raises(ValueError, match="the updates"):
        load(model("z = ScatterND(x, i, u)", feed)).run(feed)
