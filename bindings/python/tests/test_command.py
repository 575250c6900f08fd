"""The opnum command, which the variable OPNUM_COMMAND names."""

import io
import os
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import onnx
import pytest
from flat_graph_writer import GraphWriter
from flow_writer import endless_loop
from onnx_models import model
from support import DTYPES, EXAMPLES, assert_same

PROGRAM = os.environ.get("OPNUM_COMMAND", "")
IS_FOR_WINDOWS = PROGRAM.endswith(".exe")
COMMAND = ["wine", PROGRAM] if IS_FOR_WINDOWS else [PROGRAM]
DIGITS = ["run", EXAMPLES / "digits.fb", "-i", f"images={EXAMPLES / 'digits_images.npy'}"]
pytestmark = pytest.mark.skipif(not PROGRAM, reason="OPNUM_COMMAND is not set")


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("x.npy", np.float32([[1, 2], [3, 4]]))


def opnum(*arguments, status=0, **environment):
    result = subprocess.run(
        [*COMMAND, *arguments], capture_output=True, text=True, env=os.environ | environment
    )
    assert result.returncode == status, result.stderr
    return result.stderr if status else result.stdout


def test_graphs_that_nd4j_saved(saved_case):
    folder, case = saved_case
    inputs = [
        word for name, file in case["inputs"].items() for word in ("-i", f"{name}={folder / file}")
    ]
    outputs = [word for name, file in case["outputs"].items() for word in ("-o", f"{name}={file}")]
    opnum("run", folder / "graph.fb", *inputs, *outputs)
    for file in case["outputs"].values():
        np.testing.assert_allclose(
            np.load(file), np.load(folder / file), case["rtol"], case["atol"], strict=True
        )


def test_the_example():
    assert opnum(*DIGITS, "-o", "digits") == "digits: int64 [8]\n[3, 1, 4, 1, 5, 9, 2, 6]\n"
    assert "argmax of each row: [3, 1, 4, 1, 5, 9, 2, 6]\ndigits" in opnum(*DIGITS)
    assert "images  float32 [?, 7]" in opnum("inspect", EXAMPLES / "digits.fb")


@pytest.mark.parametrize("dtype", DTYPES)
def test_npy_as_numpy_writes_it(dtype):
    values = (np.arange(24).reshape(2, 3, 4) * (1 + 2j if "complex" in dtype else 1)).astype(dtype)
    swapped = values if dtype == "bfloat16" else values.astype(values.dtype.newbyteorder(">"))
    for version, array in [
        (1, values),
        (2, swapped),
        (3, np.asfortranarray(swapped)),
        (1, values[0, 0, 1, ...]),
        (1, values[:0]),
    ]:
        with open("in.npy", "wb") as file:
            np.lib.format.write_array(file, array, (version, 0))
        opnum("exec", "identity", "in.npy", "-o", "out.npy")
        assert_same(np.load("out.npy").view(dtype), array.astype(dtype))


@pytest.mark.parametrize(
    ("arguments", "printed"),
    [
        ("subtract x.npy -1.5", "float32 [2, 2]\n[[2.5, 3.5],\n [4.5, 5.5]]\n"),
        ("transform_strict.3 x.npy -p 2,-1", "float32 [2, 2]\n[[1, 3],\n [5, 7]]\n"),
        ("sum x.npy", "float32 []\n10\n"),
        ("argmax x.npy --dims 0 --keep-dims", "int64 [1, 2]\n[[1, 1]]\n"),
        ("assign x.npy --dtype bool", "bool [2, 2]\n[[true, true],\n [true, true]]\n"),
        ("stateless_bits --shape 1 --dtype uint32 --seed 42,7", f"uint32 [1]\n[{0xCFCE62C2}]\n"),
        ("uniform --shape 1 --seed 119 -p 0,8388608", f"float32 [1]\n[{0xEAB78970 >> 9}]\n"),
    ],
)
def test_exec(arguments, printed):
    assert opnum("exec", *arguments.split()) == printed


def test_ops_and_info():
    assert ["transform_strict", "29", "tanh", "Tanh", "float,complex"] in [
        line.split() for line in opnum("ops").splitlines()
    ]
    assert opnum("info", OPNUM_ISA="baseline", OPNUM_NUM_THREADS="3").split()[4:7] in (
        ["baseline", "threads", "3"],
        ["neon", "threads", "3"],
    )
    assert "OPNUM_ISA is 'avx'" in opnum("info", status=1, OPNUM_ISA="avx")


def saved(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "ends inside its header"),
        (b"1,2,3\n4,5,6\n", "not a .npy file"),
        (b"PK\3\4" * 9, ".npz"),
        (saved(np.ones(100))[:-1], "cut short"),
        (
            saved(np.ones(100)).replace(b"(100,), }" + b" " * 11, b"(10000000000000,), }"),
            "cut short",
        ),
        (saved(np.ones(100)).replace(b"(100,)", b"(-10,)"), "negative size"),
        (saved(np.ones(100)).replace(b"shape", b"sh\x1bpe"), r"unknown key 'sh\x1bpe'"),
        (saved(np.array(["text"])), "'<U4' is not supported"),
        (saved(np.zeros(1, "i4,f4")), "records"),
    ],
    ids=range(9),
)
def test_bad_npy_files(content, cause, tmp_path):
    (tmp_path / "bad.npy").write_bytes(content)
    message = opnum("exec", "abs", "bad.npy", status=1)
    assert "bad.npy" in message
    assert cause in message


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("exec transform_strict.35 x.npy", "unknown op number 35"),
        ("exec affine x.npy", "too few parameters"),
        ("exec bitwise_and x.npy 1", "dtype float32"),
        ("exec uniform --shape 1 -p 0,1 --seed 1,2", "takes two seeds"),
        ("exec abs x.npy --seed 1", "only a random op"),
        ("exec abs absent.npy", "No such file"),
        ("exec abs x.npy -o .", "Is a directory"),
        ("inspect x.npy", "not a valid FlatGraph"),
        ("ops nonsense", "the families are"),
    ],
)
def test_errors_name_their_cause(arguments, cause):
    assert cause in opnum(*arguments.split(), status=1)


def test_a_failed_run_replaces_no_file(tmp_path):
    before = (tmp_path / "x.npy").read_bytes()
    assert "cannot write" in opnum(
        *DIGITS, "-o", "digits=x.npy", "-o", "probabilities=absent/s.npy", status=1
    )
    assert (tmp_path / "x.npy").read_bytes() == before
    assert os.listdir() == ["x.npy"]


def test_paths_are_in_any_script():
    os.mkdir("größe")
    for op in ("negative", "square"):
        opnum("exec", op, "x.npy", "-o", "größe/日本.npy")
    opnum("exec", "sqrt", "größe/日本.npy", "-o", "größe/日本.npy")
    assert_same(np.load("größe/日本.npy"), np.load("x.npy"))
    assert os.listdir("größe") == ["日本.npy"]


@pytest.mark.parametrize("is_external", [False, True])
def test_an_onnx_model_with_large_weights(is_external):
    x, w = np.load("x.npy"), np.arange(20_000, dtype=np.float32).reshape(2, -1)
    os.mkdir("models")
    made = model("z = MatMul(x, w)", {"x": x}, {"w": w})
    onnx.save(made, "models/m.onnx", save_as_external_data=is_external, location="w.bin")
    opnum("run", "models/m.onnx", "-i", "x=x.npy", "-o", "z=z.npy")
    assert_same(np.load("z.npy"), x @ w)


def test_names_stay_text(tmp_path):
    graph = GraphWriter()
    graph.node("\x1b[2J", "identity", [graph.placeholder("a=b:0", "float32", [2, 2])])
    (tmp_path / "g.fb").write_bytes(graph.to_bytes())
    assert opnum("run", "g.fb", "-i", "a=b:0=x.npy").startswith(r"\x1b[2J: float32 [2, 2]")


def test_limits():
    Path("loop.fb").write_bytes(endless_loop())
    assert "limit of 500 iterations" in opnum("run", "loop.fb", "--max-iterations", "500", status=1)
    assert "memory limit of 100" in opnum(*DIGITS, "--max-memory", "100B", status=1)


@pytest.mark.skipif(IS_FOR_WINDOWS, reason="it reads the signals of a Linux process")
def test_ctrl_c_cancels_a_run():
    Path("loop.fb").write_bytes(endless_loop())
    with subprocess.Popen([*COMMAND, "run", "loop.fb"], stderr=subprocess.PIPE, text=True) as run:
        # The handler is set just before the run starts.
        while run.poll() is None and not catches_interrupts(run.pid):
            time.sleep(0.01)
        run.send_signal(signal.SIGINT)
        assert (run.stderr.read(), run.wait()) == ("opnum: the run was cancelled\n", 130)


def catches_interrupts(pid):
    with open(f"/proc/{pid}/status") as status:
        caught = next(line for line in status if line.startswith("SigCgt")).split()[1]
    return int(caught, 16) >> (signal.SIGINT - 1) & 1


def test_fused_groups_are_shown():
    assert "(matmul add) > tanh" in opnum("inspect", EXAMPLES / "digits.fb")
    Path("loop.fb").write_bytes(endless_loop())
    assert "depend on the inputs' values" in opnum("inspect", "loop.fb")
    for option, group in [([], "(matmul add) > tanh"), (["--no-optimize"], " tanh ")]:
        result = subprocess.run(
            [*COMMAND, *DIGITS, "--profile", *option], capture_output=True, text=True
        )
        assert "[3, 1, 4, 1, 5, 9, 2, 6]" in result.stdout
        assert result.stderr.startswith("time (us)")
        assert group in result.stderr


def test_names_stay_text_in_a_drawing():
    graph = GraphWriter()
    graph.placeholder('a"] -> b; \\N &lt;\n', "float32", [2])
    graph.node("<b>", "add", ['a"] -> b; \\N &lt;\n'] * 2)
    graph.node("z", "multiply", ["<b>", "<b>"])
    with open("odd.fb", "wb") as file:
        file.write(graph.to_bytes())
    drawing = opnum("inspect", "odd.fb", "--dot")
    assert r'label="a\"] -> b; \\N &amp;lt;\\x0a\nfloat32 [2]"' in drawing
    assert drawing.count("v0 -> n0;") == 2
    assert 'label="(add multiply)"' in drawing


def test_a_missing_cuda_library_is_named(tmp_path):
    other = "kernel32.dll" if IS_FOR_WINDOWS else "libm.so.6"
    for path, cause in [(tmp_path / "no.so", "cannot be loaded"), (other, "is not opnum's")]:
        message = opnum(*DIGITS, "--device", "cuda", status=1, OPNUM_CUDA_LIBRARY=str(path))
        assert cause in message
        assert cause in opnum("info", OPNUM_CUDA_LIBRARY=str(path))
    assert "there is no device 'gpu'" in opnum(*DIGITS, "--device", "gpu", status=1)


def test_named_ops_are_listed():
    assert "\n  matmul(x y)  I: transpose_x" in opnum("ops")
    assert opnum("ops").endswith(opnum("ops", "named"))
    assert "matmul" not in opnum("ops", "transform_strict")
    assert len(opnum("ops", "mmul").splitlines()) == 3
    heading = opnum("ops", "split").partition(":")[0]
    assert "  split(x [axis]) -> parts+  I: count axis=0" in opnum("ops", heading.lower())
    assert "transform_strict" in opnum("ops", "nothing", status=1)


def test_strings():
    g = GraphWriter()
    g.node("z", "transpose", [g.placeholder("x", "utf8", [-1, 2])], dtype="utf8")
    Path("g.fb").write_bytes(g.to_bytes())
    Path("x.txt").write_bytes('grüß\n\n"\\\x1b\r\n日本'.encode())
    printed = 'z: string [2, 2]\n[["grüß", "\\"\\\\\\u001b"], ["", "日本"]]\n'
    assert opnum("run", "g.fb", "-i", "x=x.txt") == printed
    assert "x  string [?, 2]" in opnum("inspect", "g.fb")
    assert "printed, not saved" in opnum("run", "g.fb", "-i", "x=x.txt", "-o", "z=z", status=1)
    assert "lines of text" in opnum("run", "g.fb", "-i", "x=x.npy", status=1)
    assert "cannot read 'absent'" in opnum("run", "g.fb", "-i", "x=absent", status=1)
