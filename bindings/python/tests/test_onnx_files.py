"""Loading ONNX models, saving and sharing them, and refusing bad files."""

import os
import pickle
import subprocess
from concurrent.futures import ThreadPoolExecutor

import dask.array as da
import numpy as np
import onnx
import opnum as xp
import opnum.dask
import pytest
from onnx import helper, numpy_helper
from onnx_models import assert_close, load, model, noise, reference, results

FLOAT = onnx.TensorProto.FLOAT
X = {"x": noise(3, 32, 8, 8)}


def network():
    """It has weights in each of the layouts that the reader chooses among."""
    body = """c = Conv(x, panels)  d = Conv<pads=[1, 1, 1, 1]>(c, filters)
        shape = Shape(d)  batch = Gather(shape, first)  rows = Concat<axis=0>(batch, rest)
        flat = Reshape(d, rows)  y = Gemm<transB=1>(flat, turned)  z = MatMul(y, plain)
        a = Softmax(z)"""
    weights = {
        "panels": noise(64, 32, 3, 3),
        "filters": noise(24, 64, 3, 3) / 500,
        "first": [0],
        "rest": [-1],
    }
    weights |= {"turned": noise(128, 864) / 30, "plain": noise(128, 50) / 10}
    made = model(body, X, weights, "z, a, y")
    made.graph.input[0].CopyFrom(helper.make_tensor_value_info("x", FLOAT, ["batch", 32, None, 8]))
    return made


def check_network(graph):
    for got, want in zip(results(graph, X), reference(network(), X), strict=True):
        assert_close(got, want)


def save_apart(folder, **options):
    folder.mkdir(exist_ok=True)
    onnx.save(
        network(),
        folder / "model.onnx",
        save_as_external_data=True,
        size_threshold=0,
        **{"location": "weights"} | options,
    )
    return folder / "model.onnx"


def test_a_model_describes_itself():
    graph = load(network())
    assert (graph.format, graph.format_version) == ("onnx", 10)
    assert graph.inputs == (("x", xp.float32, (-1, 32, -1, 8)),)
    assert [output.name for output in graph.outputs] == list(graph.run(X)) == ["z", "a", "y"]
    assert graph.axis_names == {"x": ("batch", None, None, None)}
    assert graph.nodes[0] == ("c", "Conv", True, ("x", "panels"), ("c",))
    with pytest.raises(ValueError, match="axis 1 of input 'x' has size 5"):
        graph.run({"x": noise(1, 5, 8, 8)})


@pytest.mark.parametrize("source", ["bytes", "file", "pipe"])
def test_a_model_gives_back_its_bytes(source, tmp_path):
    content, path = network().SerializeToString(), tmp_path / "named.fb"
    if source == "pipe":
        os.mkfifo(path)
    with ThreadPoolExecutor() as pool:
        writing = pool.submit(path.write_bytes, content)
        if source != "pipe":
            writing.result()
        graph = xp.Graph.load(content if source == "bytes" else path)
    check_network(graph)
    assert graph.to_bytes() == content


@pytest.mark.parametrize("name", ["panels", "filters", "turned", "plain"])
def test_a_weight_can_be_asked_for_or_fed(name):
    made = network()
    stored = next(
        numpy_helper.to_array(each) for each in made.graph.initializer if each.name == name
    )
    graph = load(made)
    np.testing.assert_array_equal(graph.run({}, name)[name], stored)
    assert_close(results(graph, X | {name: -stored})[0], -reference(made, X)[0])


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "i1", "u2", "i4", "u4", "i8", "u8", "?", "c8"])
@pytest.mark.parametrize("count", [0, 5, 9000])
def test_elements_in_typed_fields(dtype, count, tmp_path):
    values = (noise(count) * 100).astype("i8").astype(dtype)
    tensor = helper.make_tensor("w", helper.np_dtype_to_tensor_dtype(values.dtype), [count], values)
    onnx.save(made := model("z = Identity(w)", {}, {"w": tensor}), tmp_path / "model.onnx")
    graph = xp.Graph.load(tmp_path / "model.onnx")
    np.testing.assert_array_equal(graph.run()["z"], values, strict=True)
    assert graph.to_bytes() == made.SerializeToString()


@pytest.mark.parametrize("is_one_file", [False, True])
def test_external_weights_are_taken_in(is_one_file, tmp_path):
    graph = xp.Graph.load(save_apart(tmp_path, all_tensors_to_one_file=is_one_file))
    for file in tmp_path.iterdir():
        file.unlink()
    check_network(graph)
    check_network(pickle.loads(pickle.dumps(graph)))
    graph.save(tmp_path / "whole.onnx")
    assert onnx.load(tmp_path / "whole.onnx") == network()


def test_a_cache_may_keep_the_model_and_its_weights_behind_links(tmp_path):
    save_apart(tmp_path / "blobs")
    (tmp_path / "snapshot").mkdir()
    for name in ("model.onnx", "weights"):
        (tmp_path / "snapshot" / name).symlink_to(f"../blobs/{name}")
    check_network(xp.Graph.load(tmp_path / "snapshot/model.onnx"))


def with_entry(path, key, value):
    made = onnx.load(path, load_external_data=False)
    next(each for each in made.graph.initializer[0].external_data if each.key == key).value = value
    path.write_bytes(made.SerializeToString())


@pytest.mark.parametrize(
    "location", ["../weights", "sub/../../weights", "absolute", "link", "folder/weights", ""]
)
def test_external_weights_must_lie_within_the_folder(location, tmp_path):
    path = save_apart(tmp_path / "model")
    (tmp_path / "weights").write_bytes((path.parent / "weights").read_bytes())
    (path.parent / "link").symlink_to(tmp_path / "weights")
    (path.parent / "folder").symlink_to(tmp_path)
    with_entry(path, "location", str(tmp_path / "weights") if location == "absolute" else location)
    with pytest.raises(ValueError, match=r"tensor 'panels'.* lies outside the model's folder"):
        xp.Graph.load(path)


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("location", "absent", "cannot read 'absent'|No such file"),
        ("location", "pipe", "'pipe' is not a regular file"),
        ("offset", "9000000", "needs 73728 bytes from offset 9000000"),
        ("offset", "-1", "its offset is '-1'"),
        ("length", "12", "its length is 12"),
    ],
)
def test_bad_external_weights(key, value, message, tmp_path):
    path = save_apart(tmp_path)
    os.mkfifo(tmp_path / "pipe")
    with_entry(path, key, value)
    with pytest.raises((ValueError, FileNotFoundError), match=message):
        xp.Graph.load(path)


def test_bytes_have_no_folder(tmp_path):
    with pytest.raises(NotImplementedError, match="must be loaded by its path"):
        xp.Graph.load(save_apart(tmp_path).read_bytes())


def test_every_truncation_is_refused(tmp_path):
    content = network().SerializeToString()
    for length in [*range(4, 700, 7), *range(700, len(content) - 50, 30011)]:
        (tmp_path / "cut.onnx").write_bytes(content[:length])
        for source in (content[:length], tmp_path / "cut.onnx"):
            with pytest.raises(ValueError, match="not a valid ONNX model"):
                xp.Graph.load(source)


@pytest.mark.parametrize("dims", [[7], [2**40], [2**40, 2**40], [-3, -2], [1] * 40])
@pytest.mark.parametrize("values", [np.float32(range(6)), np.int64(range(6))])
@pytest.mark.parametrize("is_raw", [False, True])
def test_sizes_that_lie(dims, values, is_raw):
    kind = helper.np_dtype_to_tensor_dtype(values.dtype)
    tensor = helper.make_tensor("w", kind, [6], values.tobytes() if is_raw else values, is_raw)
    tensor.dims[:] = dims
    with pytest.raises(ValueError, match="not a valid ONNX model: tensor"):
        load(model("z = Neg(w)", {}, {"w": tensor}))


def chain_of_functions(count, calls):
    header = '<domain: "own", opset_import: ["" : 21, "own" : 1]>'
    bodies = [
        " ".join(f"v{k + 1} = own.F{i + 1}(v{k})" for k in range(calls)) for i in range(count)
    ]
    texts = [f"{header} F{i} (v0) => (v{calls}) {{ {body} }}" for i, body in enumerate(bodies)]
    return "\n".join([*texts, f"{header} F{count} (a) => (b) {{ b = Neg(a) }}"])


@pytest.mark.parametrize(
    ("body", "functions", "message"),
    [
        ("y = Add(x, z)  z = Neg(y)", "", "depends on itself"),
        (
            "z = If(x) <then_branch = t () => (z) {}, else_branch = e () => (x) {}>",
            "",
            "depends on itself",
        ),
        ("z = Neg(absent)", "", "'absent' is used, but no input, initializer or node defines it"),
        ("z = Neg(x)  z = Abs(x)", "", "two values are named 'z'"),
        ("z = other.Neg(x)", "", "imports no opset for 'other.Neg'"),
        (
            "z = own.F0(x)",
            chain_of_functions(1, 1).replace("own.F1", "own.F0"),
            "a function calls itself",
        ),
        ("z = own.F0(x)", chain_of_functions(60, 1), "nested more than 48 deep"),
        ("z = own.F0(x)", chain_of_functions(40, 2), "too large for a file of its size"),
    ],
    ids=lambda text: text[:20],
)
def test_bad_structure(body, functions, message):
    with pytest.raises(ValueError, match=message):
        load(model(body, X, functions=functions))


def field(number, content):
    size, length = len(content), b""
    while size > 127:
        size, length = size >> 7, length + bytes([size & 127 | 128])
    return bytes([number << 3 | 2]) + length + bytes([size]) + content


def test_subgraphs_that_are_nested_without_end(tmp_path):
    graph = b""
    for _ in range(3000):
        branch = field(5, field(1, b"else_branch") + field(6, graph))
        graph = field(1, field(1, b"x") + field(4, b"If") + branch)
    content = b"\x08\x0a" + field(8, b"\x10\x15") + field(7, graph + field(11, field(1, b"x")))
    (tmp_path / "deep.onnx").write_bytes(content)
    with pytest.raises(ValueError, match="nested more than 48 deep"):
        xp.Graph.load(tmp_path / "deep.onnx")


def test_a_pointer_of_git_lfs_is_told_from_a_model():
    with pytest.raises(ValueError, match="git lfs pull"):
        xp.Graph.load(b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 5\n")


def test_unsupported_ops_are_listed_at_once():
    body = """y = Neg(x)  a = own.Strange(y)  b = Relu<shape=3>(a)  c = RegexFullMatch(b)
        z = If(c) <then_branch = t () => (d) { d = Pack(x) }, else_branch = e () => (y) {}>"""
    graph = load(model(body, X))
    with pytest.raises(NotImplementedError) as refusal:
        graph.run(X)
    assert str(refusal.value).endswith(
        "'Pack (opset 21)', 'RegexFullMatch (opset 21)', 'Relu with shape (opset 21)', "
        "'own.Strange (opset 1)'"
    )
    np.testing.assert_array_equal(graph.run(X, "y")["y"], -X["x"])
    with pytest.raises(NotImplementedError, match=r"'Neg \(opset 30\)'"):
        load(model("z = Neg(x)", X, opset=30)).run(X)


def test_dask_runs_chunks_of_a_batch():
    x = noise(7, 32, 8, 8)
    chunked = opnum.dask.run(load(network()), {"x": da.from_array(x, (3, -1, -1, -1))})
    assert_close(np.asarray(chunked["a"].compute()), reference(network(), {"x": x})[1])


def test_threads_share_a_model_with_mixed_shapes():
    graph, batches = load(network()), [noise(count, 32, 8, 8) for count in range(1, 9)]
    with ThreadPoolExecutor(16) as pool:
        together = list(pool.map(lambda x: results(graph, {"x": x})[0].tobytes(), batches * 8))
    assert together == [results(load(network()), {"x": x})[0].tobytes() for x in batches] * 8


@pytest.mark.skipif("OPNUM_COMMAND" not in os.environ, reason="OPNUM_COMMAND is not set")
def test_the_command(tmp_path):
    def command(*arguments):
        done = subprocess.run(
            [os.environ["OPNUM_COMMAND"], *arguments],
            capture_output=True,
            text=True,
            cwd=tmp_path,
            check=True,
        )
        return " ".join((done.stdout + done.stderr).split())

    save_apart(tmp_path)
    np.save(tmp_path / "x.npy", X["x"])
    assert command("inspect", "model.onnx").startswith(
        "format: ONNX, IR version 10 inputs: x float32 [batch, 32, ?, 8] outputs: z other a other y"
    )
    assert "winograd" in command("run", "model.onnx", "-i", "x=x.npy", "-o", "a=a.npy", "--profile")
    assert_close(np.load(tmp_path / "a.npy"), reference(network(), X)[1])
