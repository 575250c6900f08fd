"""ONNX's control flow, sequences and functions, and ops whose shapes follow their elements."""

import numpy as np
import opnum as xp
import pytest
from onnx_models import check, load, model, noise, results

ONE = {"one": np.int64(1), "zero": np.int64(0), "yes": np.bool_(True)}


@pytest.mark.parametrize("first", [False, True])
@pytest.mark.parametrize("second", [False, True])
def test_nested_branches(first, second):
    body = """y = Relu(x)
        z, same = If(first) <
            then_branch = outer () => (a, b) {
                a = If(second) <
                    then_branch = p () => (c) { t = Transpose(w)  c = MatMul(y, t) },
                    else_branch = q () => (d) { d = Constant<value_floats=[1.0, 2.0]>() }>
                b = Identity(y) },
            else_branch = other () => (e, f) { e = Concat<axis=0>(x, y)  f = Identity(w) }>"""
    feed = {"x": noise(3, 80), "first": np.array(first), "second": np.array([second])}
    check(body, feed, {"w": noise(64, 80)}, outputs="z, same")


def test_a_branch_that_is_not_taken_does_not_run():
    body = """z = If(c) <then_branch = t () => (a) { a = Gather(x, far) },
                         else_branch = e () => (b) { b = Neg(x) }>"""
    feed = {"x": noise(3), "c": np.array(False)}
    graph = check(body, feed, {"far": np.int64(7)})
    with pytest.raises(IndexError, match="index 7 is out of range"):
        graph.run(feed | {"c": np.array(True)})


@pytest.mark.parametrize("count", [0, 1, 6])
@pytest.mark.parametrize("limit", [3.0, 1e9])
def test_a_loop_with_both_conditions(count, limit):
    body = """outside = Tanh(x)
        last, all = Loop(n, yes, x) <body = b (int64 i, bool c, float[2, 64] h)
                => (bool go, float[2, 64] next, float[2, 64] kept) {
            p = MatMul(h, w)
            next = Add(p, outside)
            f = Cast<to=1>(i)
            go = Less(f, limit)
            kept = Mul(next, f) }>
        z = Add(last, outside)"""
    feed = {"x": noise(2, 64), "n": np.array(count)}
    check(body, feed, ONE | {"w": noise(64, 64) / 8, "limit": np.float32(limit)}, outputs="z, all")


def test_nested_loops_whose_values_grow():
    body = """z = Loop(n, "", x) <body = outer (int64 i, bool c, float[?] h)
            => (bool go, float[?] longer) {
        go = Identity(c)
        longer = Loop(i, "", h) <body = inner (int64 j, bool d, float[?] g)
                => (bool on, float[?] more) {
            on = Identity(d)
            is_first = Equal(j, zero)
            more = If(is_first) <then_branch = t () => (float[?] a) { a = Concat<axis=0>(g, x) },
                                 else_branch = e () => (float[?] b) { b = Add(g, g) }> }> }>"""
    check(body, {"x": noise(2), "n": np.array(5)}, ONE)


def test_two_loops_that_share_what_lies_between_them():
    loop = """<body = b (int64 i, bool c, float[3] h) => (bool go, float[3] next) {{
        go = Identity(c)  next = Add(h, {}) }}>"""
    body = f"""a = Sin(x)  first = Loop(n, "", x) {loop.format("a")}
        b = Mul(first, a)  second = Loop(n, "", a) {loop.format("b")}
        z = Add(second, b)"""
    check(body, {"x": noise(3), "n": np.array(4)})


def test_an_endless_loop_is_stopped():
    body = 'z = Loop("", yes, x) <body = b (i, c, h) => (c, next) { next = Neg(h) }>'
    with pytest.raises(RuntimeError, match="limit of 50 iterations"):
        load(model(body, {"x": noise(2)}, ONE)).run({"x": noise(2)}, max_iterations=50)


def test_a_scan_along_other_axes_and_backward():
    body = """last, z = Scan(h, x, y) <num_scan_inputs=2, scan_input_axes=[1, -1],
        scan_input_directions=[1, 0], scan_output_axes=[-1], scan_output_directions=[1],
        body = b (float[3] state, float[3] p, float[3] q) => (float[3] next, float[3] kept) {
            product = Mul(state, p)  next = Add(product, q)  kept = Neg(next) }>"""
    check(body, {"h": noise(3), "x": noise(3, 5), "y": noise(3, 5, seed=1)}, outputs="last, z")


def test_sequences_never_change():
    body = """parts = SplitToSequence<axis=1>(x, sizes)
        longer = SequenceInsert(parts, y)
        other = SequenceInsert(parts, x)
        front = SequenceInsert(longer, x, zero)
        same = Identity(front)
        shorter = SequenceErase(same, one)
        z = ConcatFromSequence<axis=1>(shorter)
        last = SequenceAt(longer, end)
        rival = SequenceAt(other, end)
        count = SequenceLength(parts)"""
    weights = ONE | {"sizes": [2, 1, 3], "end": np.int64(-1)}
    check(body, {"x": noise(2, 6), "y": noise(2, 1)}, weights, outputs="z, last, rival, count")


def test_a_sequence_is_carried_and_mapped():
    body = """empty = SequenceEmpty()
        all = Loop(n, "", empty) <body = b (int64 i, bool c, seq(float) s)
                => (bool go, seq(float) next) {
            go = Identity(c)  f = Cast<to=1>(i)  item = Mul(x, f)  next = SequenceInsert(s, item) }>
        mapped = SequenceMap(all, x, all) <body = m (float[3] a, float[3] b, float[3] c)
            => (float[3] d) { d = Sum(a, b, c) }>
        z = ConcatFromSequence<axis=-1, new_axis=1>(mapped)"""
    x = noise(3)
    feed = {"x": x, "n": np.array(4)}
    np.testing.assert_allclose(
        results(load(model(body, feed)), feed)[0], x[:, None] * [1, 3, 5, 7], 1e-6
    )


@pytest.mark.parametrize("lengths", [(2, 3), (3, 2)])
def test_scanned_inputs_must_have_one_length(lengths):
    body = """z = Scan(x, y) <num_scan_inputs=2,
        body = add (float a, float b) => (float c) { c = Add(a, b) }>"""
    feed = {"x": noise(lengths[0]), "y": noise(lengths[1])}
    graph = load(model(body, feed))
    with pytest.raises(ValueError, match="differ in length"):
        graph.run(feed)
    np.testing.assert_array_equal(graph.run(dict.fromkeys(feed, feed["x"]))["z"], 2 * feed["x"])


@pytest.mark.parametrize("lengths", [(2, 3), (3, 2)])
def test_mapped_sequences_must_have_one_length(lengths):
    body = """xs = SplitToSequence(x)  ys = SplitToSequence(y)
        sums = SequenceMap(xs, ys) <body = add (float[1] a, float[1] b) => (float[1] c) {
            c = Add(a, b) }>
        z = ConcatFromSequence<axis=0>(sums)"""
    feed = {"x": noise(lengths[0]), "y": noise(lengths[1])}
    graph = load(model(body, feed))
    with pytest.raises(ValueError, match="differ in length: {} and {}".format(*lengths)):
        graph.run(feed)
    np.testing.assert_array_equal(graph.run(dict.fromkeys(feed, feed["x"]))["z"], 2 * feed["x"])


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (
            "s = SequenceConstruct(x)  z = SequenceAt(s, one)",
            r"\[1\] is out of range for a sequence of 1",
        ),
        ("z = SequenceConstruct(x)", "a sequence was given where an array is needed"),
        ("z = SequenceLength(x)", "was given where a sequence is needed"),
        ("s = SequenceEmpty()  z = ConcatFromSequence<axis=0>(s)", "the sequence is empty"),
        (
            "s = SequenceConstruct(x, one)  z = ConcatFromSequence<axis=0, new_axis=1>(s)",
            "cannot be joined",
        ),
    ],
)
def test_misused_sequences(body, message):
    with pytest.raises((IndexError, TypeError, ValueError), match=message):
        load(model(body, {"x": noise(2)}, ONE)).run({"x": noise(2)})


def test_functions_with_defaults_references_and_left_out_inputs():
    header = '<domain: "own", opset_import: ["" : 21, "own" : 1]>'
    functions = f"""{header} Leak <slope: float = 0.25> (a, low) => (b, a2) {{
            c = LeakyRelu<alpha: float = @slope>(a)  b = Clip(c, low)  a2 = Identity(a) }}
        {header} Twice <rate> (a) => (d) {{
            b, c = own.Leak<slope: float = @rate>(a)
            k = Constant<value = float[1] {{ -0.1 }}>()
            e, f = own.Leak(c, k)
            d = Add(b, e) }}"""
    x = noise(40)
    graph = load(
        model("y = own.Twice<rate=0.5>(x)  z = own.Twice(y)", {"x": x}, functions=functions)
    )

    def twice(a, rate):
        return np.maximum(a, a * rate) + np.maximum(a, a / 4).clip(-0.1)

    np.testing.assert_allclose(results(graph, {"x": x})[0], twice(twice(x, 0.5), 0.25), 1e-6)


def test_nodes_may_come_in_any_order():
    x = noise(4)
    graph = load(model("z = Add(y, x)  y = Neg(w)  w = Abs(x)", {"x": x}))
    np.testing.assert_array_equal(results(graph, {"x": x})[0], x - abs(x))


@pytest.mark.parametrize("seed", range(3))
def test_a_network_goes_on_after_a_shape_that_follows_the_elements(seed):
    body = """t = Transpose(w)
        scores = ReduceMax<keepdims=0>(x, last)
        is_kept = Greater(scores, bar)
        rows = Compress<axis=0>(x, is_kept)
        y = MatMul(rows, t)
        is_large = Greater(y, bar)
        places = NonZero(is_large)
        coordinates = Transpose(places)
        z = GatherND(y, coordinates)"""
    weights = {"w": noise(5, 7), "last": [-1], "bar": np.float32(1.2)}
    check(body, {"x": noise(300, 7, seed=seed)}, weights, outputs="z, places")


def test_random_ops_follow_their_distributions_and_seeds():
    body = """normal = RandomNormal<shape=[20000], mean=3.0, scale=2.0>()
        uniform = RandomUniformLike<low=-1.0, high=5.0, seed=4.0>(normal)
        classes = Multinomial<sample_size=20000>(logits)
        coins = Bernoulli(chances)
        dropped, kept = Dropout(chances, ratio, yes)"""
    weights = ONE | {"logits": np.log([[1, 3, 4]], dtype="f4"), "ratio": np.float32(0.2)}
    weights["chances"] = np.full(20000, 0.4, "f4")
    graph = load(model(body, {}, weights, "normal, uniform, classes, coins, dropped, kept"))
    normal, uniform, classes, coins, dropped, kept = results(graph, {}, seed=1)
    figures = [
        normal.mean(),
        normal.std(),
        uniform.mean(),
        uniform.min(),
        coins.mean(),
        kept.mean(),
    ]
    np.testing.assert_allclose(figures, [3, 2, 2, -1, 0.4, 0.8], 0.03)
    np.testing.assert_allclose(np.bincount(classes[0]) / 20000, [0.125, 0.375, 0.5], atol=0.015)
    np.testing.assert_allclose(dropped, kept * 0.5, 1e-6)
    again = graph.run(seed=2)
    assert xp.all(again["uniform"] == uniform)
    assert not xp.any(again["normal"] == normal)
