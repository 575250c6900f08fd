"""Arrays of strings in graphs."""

import pickle
from pathlib import Path

import numpy as np
import opnum as xp
import pytest
from flow_writer import FlowWriter
from support import assert_same

WORDS = np.array([["a", "", "grüß"], ["日本語", "a", "🙂 b"]])


@pytest.fixture
def g():
    return FlowWriter()


def run(g, output, **inputs):
    graph = xp.Graph.load(g.to_bytes())
    plain, optimized = (graph.run(inputs, output, optimize=each)[output] for each in (False, True))
    assert plain.tolist() == optimized.tolist()
    return optimized


def assert_strings(result, expected):
    assert isinstance(result, xp.Strings)
    assert (result.shape, result.tolist()) == (np.shape(expected), np.asarray(expected).tolist())


def offsets(*numbers, order="<"):
    return np.array(numbers, f"{order}i8").tobytes()


@pytest.mark.parametrize("stored", [WORDS, WORDS.T, WORDS[0, 2], WORDS[:0]])
def test_stored_strings_are_read_back_and_saved_again(g, stored):
    g.text("words", stored)
    graph = xp.Graph.load(g.to_bytes())
    for each in (graph, xp.Graph.load(graph.to_bytes()), pickle.loads(pickle.dumps(graph))):
        result = each.run({}, "words")["words"]
        assert_strings(result, stored)
        np.testing.assert_array_equal(np.asarray(result), stored)


def test_a_graph_that_nd4j_saved():
    graph = xp.Graph.load(Path(__file__).parent / "data/strings.fb")
    assert graph.inputs == (("p", str, (-1,)),)
    results = graph.run({"p": ["é"]}, ["z", "one", "p"])
    assert [x.tolist() for x in results.values()] == [[["a", "bc"], ["", "def"]], "hello", ["é"]]


def test_the_layout_of_early_2019(g):
    g.string_buffer("words", (2,), offsets(2, 0, 1, 3, order=">") + b"abc")
    assert_strings(run(g, "words"), ["a", "bc"])


@pytest.mark.parametrize(
    ("shape", "content"),
    [
        ((2,), offsets(0, 1)),
        ((2,), offsets(0, 1, 4) + b"abc"),
        ((2,), offsets(0, 2, 1) + b"abc"),
        ((2,), offsets(0, -1, 3) + b"abc"),
        ((2,), offsets(0, 1, 2**63 - 1) + b"abc"),
        ((2,), offsets(1, 2, 3) + b"abcdefghijk"),
        ((2,), offsets(3, 0, 1, 3, order=">") + b"abc"),
        ((2**40,), offsets(0, 1, 3) + b"abc"),
        ((), b"abc"),
    ],
)
def test_a_damaged_buffer_is_refused(g, shape, content):
    g.string_buffer("words", shape, content)
    with pytest.raises(ValueError, match="not a valid FlatGraph: variable 'words'"):
        xp.Graph.load(g.to_bytes())


@pytest.mark.parametrize(
    "fed",
    [WORDS, WORDS.tolist(), WORDS.astype(object), np.char.encode(WORDS), xp.Strings(WORDS)],
    ids=["unicode", "lists", "objects", "bytes", "own"],
)
def test_a_placeholder_is_fed(g, fed):
    z = g.op("transpose", g.placeholder("x", "utf8", [2, -1]))
    assert_strings(run(g, z, x=fed), WORDS.T)


def test_any_bytes_pass_unchanged(g):
    z = g.op("identity", g.placeholder("x", "utf8"))
    result = run(g, z, x=run(g, z, x=[b"\xff\xfe", "a\0b\0"]))
    assert np.asarray(result, object).tolist() == ["\udcff\udcfe", "a\0b\0"]
    assert run(g, z, x="text").tolist() == "text"
    assert run(g, z, x=np.empty((0, 3), str)).shape == (0, 3)


@pytest.mark.parametrize(
    ("op", "operands", "integers", "expected"),
    [
        ("reshape", [[3, 2]], [], WORDS.reshape(3, 2)),
        ("permute", [[1, 0]], [], WORDS.T),
        ("expand_dims", [], [1], WORDS[:, None]),
        ("tile", [[1, 2]], [], np.tile(WORDS, 2)),
        ("reverse", [[1]], [], WORDS[:, ::-1]),
        ("broadcast_to", [[2, 2, 3]], [], [WORDS, WORDS]),
        ("gather", [[2, 2, 0]], [1], WORDS[:, [2, 2, 0]]),
        ("gather_nd", [[[1, 0]]], [], ["日本語"]),
        ("slice", [[0, 1], [2, 2]], [], WORDS[:, 1:]),
        ("split", [], [2], WORDS[:1]),
        ("split", [1], [3], WORDS[:, :1]),
        ("split_v", [[2, 1]], [1], WORDS[:, :2]),
        ("strided_slice", [[1], [2], [1]], [0, 0, 0, 0, 1], WORDS[1]),
        ("mirror_pad", [[[0, 0], [1, 0]]], [0], WORDS[:, [1, 0, 1, 2]]),
        ("roll", [1, 1], [], np.roll(WORDS, 1, 1)),
        ("repeat", [], [2, 0], np.repeat(WORDS, 2, 0)),
        ("reverse_sequence", [[2, 1]], [1, 0], [WORDS[0, [1, 0, 2]], WORDS[1]]),
        ("dynamic_partition", [[1, 0]], [2], WORDS[1:]),
        ("scatter_upd", [[1, 0], "x"], [], WORDS[::-1]),
        ("flatten", [], [99], WORDS.ravel()),
        ("expose", [], [], WORDS),
        ("unstack", [], [1], WORDS[:, 0]),
        ("stack", ["x"], [0], [WORDS, WORDS]),
    ],
)
def test_shape_ops_move_them(g, op, operands, integers, expected):
    z = g.op(op, g.placeholder("x", "utf8"), *operands, integers=integers)
    assert_strings(run(g, z, x=WORDS), expected)


def test_fed_and_stored_strings_meet(g):
    x, stored = g.placeholder("x", "utf8"), g.text("stored", ["a", "b"])
    joined = g.op("concat", x, stored, 0, bools=[True])
    same = g.op("equals", x, stored, dtype="bool")
    picked = g.op("select", same, g.op("fill", [2], g.text("mark", "="), dtypes=["utf8"]), x)
    shape = g.op("shape_of", joined, dtype="int32")
    numbers, _ = g.op("identity_n", shape, x, dtype=["int32", "utf8"])
    for fed in (["a", "c"], ["d", "b"]):
        assert_strings(run(g, joined, x=fed), [*fed, "a", "b"])
    assert_strings(run(g, picked, x=["a", "c"]), ["=", "c"])
    assert_same(np.asarray(run(g, numbers, x=["a"])), np.int32([3]))


def test_they_pass_through_branches_and_loops(g):
    x = g.placeholder("x", "utf8")
    (doubled,) = g.repeat(2, [x], lambda _, words: [g.op("concat", words, words, integers=[0])])
    z = g.cond(g.scalar("p", "bool"), [doubled], lambda x: x, lambda x: g.op("reverse", x, [0]))
    assert_strings(run(g, z, x=["a", "b"], p=True), ["a", "b"] * 4)
    assert_strings(run(g, z, x=["a", "b"], p=False), ["b", "a"] * 4)


@pytest.mark.parametrize(
    ("op", "inputs", "options"),
    [
        ("add", ["words", "words"], {}),
        ("less", ["words", "words"], {}),
        ("equals", ["words", [1, 2]], {}),
        ("cast", ["words"], {"integers": [9]}),
        ("concat", ["words", [1, 2]], {"integers": [0]}),
        ("gather", [[1.0, 2.0, 3.0], "words"], {}),
        ("reshape", ["words", "words"], {}),
        ("split", [[1, 2, 3, 4], "words"], {"integers": [2]}),
        ("fill", [[2], "words"], {"dtypes": ["bool"]}),
        ("abs", ["words"], {"op_type": 1, "number": 0}),
        ("switch", [1, "words"], {}),
        ("merge", ["words", [1, 2]], {}),
        ("unstack_list", ["words"], {}),
        ("split_string", [[1, 2], 1], {}),
    ],
)
def test_a_code_is_never_taken_for_a_number(g, op, inputs, options):
    # Whatever the file says that the value between them is.
    g.op("identity", g.text("stored", ["a", "b"]), name="words", dtype="int64")
    g.op(op, *inputs, name="z", **options)
    with pytest.raises(TypeError, match=rf"node 'z' \({op} of .*strings can only"):
        run(g, "z")
    assert_strings(run(g, "words"), ["a", "b"])


def test_bad_inputs_and_outputs(g):
    g.placeholder("x", "utf8")
    g.placeholder("y", "float32")
    graph = xp.Graph.load(g.to_bytes())
    for inputs in ({"x": [1]}, {"x": np.arange(2)}, {"x": ["a", ["b"]]}, {"y": ["a"]}):
        with pytest.raises(TypeError):
            graph.run(inputs, list(inputs))
    with pytest.raises(ValueError, match="ragged"):
        graph.run({"x": [["a"], []]}, "x")
    with pytest.raises(TypeError, match="'x' holds strings"):
        graph.run({"x": ["a"]}, out={"x": np.zeros(1, np.int64)})
    with pytest.raises(TypeError, match="the graph takes strings"):
        graph.plan({"x": [1]}, "x")


def test_the_memory_limit_counts_their_bytes(g):
    z = g.op("tile", g.text("long", ["x" * 10_000]), [1000])
    with pytest.raises(MemoryError, match="memory limit"):
        xp.Graph.load(g.to_bytes()).run({}, z, max_memory=1 << 20)


@pytest.mark.parametrize("delimiter", [" ", ", ", "本", "aab", "aba"])
@pytest.mark.parametrize(
    "text",
    [
        "a b",
        ["first string", "a  b, c ", "", "日本語"],
        [["a, b c"], [", "]],
        [],
        "aaababababaabab",
    ],
)
def test_splitting(g, text, delimiter):
    inputs = g.placeholder("x", "utf8"), g.text("delimiter", delimiter)
    places, pieces = g.op("compat_string_split", *inputs, dtype=["int64", "utf8"])
    alone = g.op("split_string", *inputs)
    expected = {
        (*place, index): piece
        for place, whole in np.ndenumerate(text)
        for index, piece in enumerate(whole.split(delimiter))
    }
    assert_same(np.asarray(run(g, places, x=text)), np.int64(list(expected)).ravel())
    for output in (pieces, alone):
        assert_strings(run(g, output, x=text), list(expected.values()))


@pytest.mark.parametrize("delimiter", ["", ["a", "b"]])
def test_a_bad_delimiter_is_refused(g, delimiter):
    g.op("split_string", g.text("x", "a b"), g.text("delimiter", delimiter), name="z")
    with pytest.raises(ValueError, match=r"node 'z' \(split_string of strings.*the delimiter"):
        run(g, "z")


@pytest.mark.parametrize("default", [None, "?"])
def test_pieces_become_a_dense_array(g, default):
    inputs = g.text("x", ["a b c", "d"]), g.text("delimiter", " ")
    places, pieces = g.op("compat_string_split", *inputs, dtype=["int64", "utf8"])
    rest = [g.text("default", default)] if default else []
    z = g.op("compat_sparse_to_dense", places, [2, 3], pieces, *rest, dtype="utf8")
    assert_strings(run(g, z), [["a", "b", "c"], ["d", default or "", default or ""]])


def test_an_assertion_gives_its_message(g):
    parts = g.text("first", "zu groß:"), g.scalar("x"), g.text("second", "x\n< 5")
    g.op("Assert", g.less("x", 5), *parts, name="guard")
    with pytest.raises(ValueError, match=r'node .guard.*"zu groß: x < 5"'):
        run(g, "guard", x=5)
