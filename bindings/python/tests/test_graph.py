from concurrent.futures import ThreadPoolExecutor

import numpy as np
import opnum as xp
import pytest
from flat_graph_writer import GraphWriter
from support import EXAMPLES, assert_same

X = np.random.default_rng(0).uniform(-3, 8, (3, 4)).astype(np.float32)
Y = np.random.default_rng(1).uniform(1, 2, (3, 4)).astype(np.float32)


def writer():
    graph = GraphWriter()
    graph.placeholder("x", "float32", [-1, 4])
    graph.constant("y", Y)
    graph.constant("w", np.asfortranarray(Y.T))
    return graph


@pytest.mark.parametrize("optimize", [False, True])
def test_graphs_that_nd4j_saved(saved_case, optimize):
    folder, case = saved_case
    inputs = {name: np.load(folder / file) for name, file in case["inputs"].items()}
    graph = xp.Graph.load(folder / "graph.fb")
    results = graph.run(inputs, list(case["outputs"]), optimize=optimize)
    for name, file in case["outputs"].items():
        np.testing.assert_allclose(
            np.asarray(results[name]),
            np.load(folder / file),
            case["rtol"],
            case["atol"],
            strict=True,
        )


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


def test_results_share_memory_with_nothing():
    graph = writer()
    graph.node("z", "add", ["x", "y"])
    graph.node("twin", "add", ["x", "y"])
    graph.node("view", "transpose", ["z"])
    loaded = xp.Graph.load(graph.to_bytes())
    results = loaded.run({"x": X}, ["z", "twin", "view"])
    results["z"][...] = 0
    loaded.run({"x": Y}, ["z", "twin", "view"])
    assert_same(results["twin"], X + Y)
    assert_same(results["view"], (X + Y).T)


def test_a_placeholder_can_have_a_stored_value():
    graph = writer()
    graph.node("z", "add", ["y", graph.placeholder("shift", "float32", [], default=1)])
    loaded = xp.Graph.load(graph.to_bytes())
    assert_same(loaded.run({}, "z")["z"], Y + 1)
    assert_same(loaded.run({"shift": np.float32(2)}, "z")["z"], Y + 2)
    assert_same(loaded.run({}, "z")["z"], Y + 1)


@pytest.mark.parametrize("optimize", [False, True])
def test_max_memory(optimize):
    graph = GraphWriter()
    graph.node(
        "z", "fill", [graph.placeholder("shape", "int32", [2]), graph.constant("v", X[0, 0])]
    )
    loaded, limits = xp.Graph.load(graph.to_bytes()), {"optimize": optimize, "max_memory": 1 << 20}
    with pytest.raises(MemoryError):
        loaded.run({"shape": np.int32([1000, 1000])}, "z", **limits)
    results = loaded.run({"shape": np.int32([10, 10])}, "z", **limits)
    assert_same(results["z"], np.full((10, 10), X[0, 0]))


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
        (b"PK\3\4 configuration.json coefficients.bin", "Deeplearning4j model.*ModelSerializer"),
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
