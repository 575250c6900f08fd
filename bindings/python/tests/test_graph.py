from concurrent.futures import ThreadPoolExecutor

import numpy as np
import opnum as xp
import pytest
import scipy.special
from flat_graph_writer import GraphWriter
from support import EXAMPLES, assert_same

X = np.random.default_rng(0).uniform(-3, 8, (3, 4)).astype(np.float32)
Y = np.random.default_rng(1).uniform(1, 2, (3, 4)).astype(np.float32)
CONSTANTS = {
    "y": Y,
    "row": Y[0],
    "column": Y[:, 0].copy(),
    "w": np.asfortranarray(Y.T),
    "one": np.int32([1]),
    "none": np.int32([]),
    "wide": Y.astype(float),
    "mask": Y > 1.5,
}


def writer():
    graph = GraphWriter()
    graph.placeholder("x", "float32", [-1, 4])
    for name, value in CONSTANTS.items():
        graph.constant(name, value)
    return graph


def test_graphs_that_nd4j_saved(saved_case):
    folder, case = saved_case
    inputs = {name: np.load(folder / file) for name, file in case["inputs"].items()}
    results = xp.Graph.load(folder / "graph.fb").run(inputs, list(case["outputs"]))
    for name, file in case["outputs"].items():
        np.testing.assert_allclose(
            np.asarray(results[name]),
            np.load(folder / file),
            case["rtol"],
            case["atol"],
            strict=True,
        )


@pytest.mark.parametrize(
    ("op", "inputs", "options", "want"),
    [
        *[
            (op, "x y", {}, f(X, Y))
            for op, f in {
                "add": np.add,
                "subtract": np.subtract,
                "sub": np.subtract,
                "multiply": np.multiply,
                "divide": np.divide,
                "realdiv": np.divide,
                "reversesubtract": lambda x, y: y - x,
                "reversedivide": lambda x, y: y / x,
                "squaredsubtract": lambda x, y: (x - y) ** 2,
                "maximum": np.maximum,
                "minimum": np.minimum,
                "floordiv": np.floor_divide,
                "floormod": np.mod,
                "mod": np.mod,
                "truncatediv": lambda x, y: np.trunc(x / y),
                "tf_atan2": np.arctan2,
                "equals": np.equal,
                "not_equals": np.not_equal,
                "less": np.less,
                "less_equal": np.less_equal,
                "greater": np.greater,
                "greater_equal": np.greater_equal,
            }.items()
        ],
        *[
            (f"reduce_{name}", "x", {"integers": [1]}, f(X, axis=1))
            for name, f in {
                "sum": np.sum,
                "mean": np.mean,
                "max": np.max,
                "min": np.min,
                "prod": np.prod,
                "norm2": np.linalg.norm,
                "norm1": lambda x, axis: np.abs(x).sum(axis),
                "logsumexp": scipy.special.logsumexp,
            }.items()
        ],
        ("Pow", "y x", {}, Y**X),
        ("add", "x wide", {}, X + Y),
        ("boolean_and", "mask mask", {}, Y > 1.5),
        ("boolean_or", "mask mask", {}, Y > 1.5),
        ("boolean_xor", "mask mask", {}, Y < 0),
        ("boolean_not", "mask", {}, Y <= 1.5),
        ("identity", "x", {}, X),
        ("stop_gradient", "w", {}, Y.T),
        ("cast", "x", {"integers": [9]}, X.astype(np.int32)),
        ("mmul", "x w", {}, X @ Y.T),
        ("matmul", "x w", {"integers": [1, 1, 1], "floats": [2, 0]}, 2 * (X.T @ Y).T),
        ("xw_plus_b", "x y column", {"integers": [1]}, X @ Y.T + Y[:, 0]),
        ("biasadd", "x row", {}, X + Y[0]),
        ("relu", "x", {}, np.maximum(X, 0)),
        ("relu6", "x", {"floats": [1]}, np.clip(X, 1, 6)),
        ("lrelu", "x", {}, np.where(X < 0, X / 100, X)),
        ("elu", "x", {}, np.where(X < 0, np.expm1(X), X)),
        ("softmax", "x", {"integers": [0]}, scipy.special.softmax(X, 0)),
        ("log_softmax", "x", {}, scipy.special.log_softmax(X, 1)),
        ("reduce_sum", "x one", {"bools": [True]}, X.sum(1, keepdims=True)),
        ("argmax", "x", {"integers": [0]}, X.argmax(0).astype(np.int32)),
        ("argmin", "x", {}, X.argmin()),
        ("mul_scalar", "x", {"op_type": 10, "number": 2, "scalar": 2.0}, X * 2),
        ("pow_pairwise", "y x", {"op_type": 1, "number": 4}, Y**X),
        ("broadcastadd", "x column", {"op_type": 12, "dimensions": [0]}, X + Y[:, :1]),
        ("reduce_sum", "x", {"op_type": 6}, X.sum()),
        ("reduce_sum", "x none", {"op_type": 6, "dimensions": [0]}, X),
        ("var", "x", {"op_type": 17, "dimensions": [0]}, X.var(0, ddof=1)),
    ],
)
def test_nodes(op, inputs, options, want):
    graph = writer()
    graph.node("z", op, inputs.split(), dtype=want.dtype.name, **options)
    got = np.asarray(xp.Graph.load(graph.to_bytes()).run({"x": X})["z"])
    np.testing.assert_allclose(got, want, rtol=1e-5, atol=1e-6, strict=True)
    assert not np.shares_memory(got, X)


def test_only_what_the_outputs_need_runs():
    graph = writer()
    graph.placeholder("label", "float32", [])
    graph.node("loss", "mystery", ["späť 🙂", "label"])
    graph.node("worse", "enigma", ["loss"])
    graph.node("späť 🙂", "add", ["x", "x"])
    loaded = xp.Graph.load(graph.to_bytes())
    assert loaded.inputs[0] == ("x", xp.float32, (-1, 4))
    assert_same(loaded.run({"x": X.astype(float)}, "späť 🙂")["späť 🙂"], X + X)
    with pytest.raises(NotImplementedError, match="'enigma', 'mystery'"):
        loaded.run({"x": X})


def test_results_do_not_share_the_graphs_weights():
    loaded = xp.Graph.load(writer().to_bytes())
    loaded.run({}, "y")["y"][...] = 0
    assert_same(loaded.run({}, "y")["y"], Y)


@pytest.mark.parametrize(
    ("inputs", "output", "error", "cause"),
    [
        ({}, "z", ValueError, "missing input: 'x'"),
        ({"q": X}, "z", ValueError, "no variable 'q'; its inputs are 'x'"),
        ({"x": X}, "q", ValueError, "no variable 'q'"),
        ({"x": X * 1j}, "z", TypeError, "input 'x' has dtype complex64"),
        ({"x": X.T}, "z", ValueError, r"node 'z' \(mmul of float32\[4, 3\], float32\[4, 3\]\)"),
        ({"x": X}, "ring", ValueError, "depends on itself"),
        ({"x": X}, "lonely", ValueError, "takes 2 input"),
    ],
)
def test_errors_name_their_cause(inputs, output, error, cause):
    graph = writer()
    graph.node("z", "mmul", ["x", "w"])
    graph.node("ring", "add", ["ring", "x"])
    graph.node("lonely", "add", ["x"])
    with pytest.raises(error, match=cause):
        xp.Graph.load(graph.to_bytes()).run(inputs, [output])


def test_bad_files(tmp_path):
    dangling = writer()
    dangling.node("z", "add", ["x", "nowhere"])
    for content, cause in [
        (b"", "only 0 bytes"),
        (b"PK\3\4" * 9, "zip"),
        (writer().to_bytes()[:200], "damaged"),
        (dangling.to_bytes(), "does not exist"),
    ]:
        (tmp_path / "bad.fb").write_bytes(content)
        with pytest.raises(ValueError, match=rf"bad\.fb.*{cause}"):
            xp.Graph.load(tmp_path / "bad.fb")
    with pytest.raises(FileNotFoundError):
        xp.Graph.load(tmp_path / "absent.fb")


def test_threads_share_one_graph():
    graph, images = xp.Graph.load(EXAMPLES / "digits.fb"), np.load(EXAMPLES / "digits_images.npy")
    with ThreadPoolExecutor(4) as pool:
        digits = pool.map(
            lambda i: graph.run({"images": images[i % 8][None]})["digits"].item(), range(80)
        )
    assert list(digits) == [3, 1, 4, 1, 5, 9, 2, 6] * 10
