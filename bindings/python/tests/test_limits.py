"""Each limit is refused by name, in a process that has little memory and time."""

import os
import resource
import struct
import subprocess

import numpy as np
import pytest
from flat_graph_writer import ExpressionWriter
from flow_writer import FlowWriter, endless_loop

COMMAND = os.environ.get("OPNUM_COMMAND", "")
pytestmark = pytest.mark.skipif(not COMMAND, reason="OPNUM_COMMAND is not set")
LITTLE_MEMORY = ["--max-memory", "4MB"]


def cap():
    resource.setrlimit(resource.RLIMIT_CPU, (10, 10))
    # AddressSanitizer reserves terabytes of addresses.
    if "ASAN_OPTIONS" not in os.environ:
        resource.setrlimit(resource.RLIMIT_AS, (1 << 29, 1 << 29))


def refusal(*arguments):
    command = [COMMAND, "--threads", "1", *arguments]
    result = subprocess.run(command, capture_output=True, text=True, preexec_fn=cap)
    assert result.returncode == 1, result.stderr
    return result.stderr


def graph_of(build, writer=ExpressionWriter):
    graph = writer()
    build(graph)
    return graph.to_bytes()


def filled(g, *shape):
    return g.op("fill", np.int64(shape), dtype="float32", floats=[1])


def repeated_node(count, dependencies=0):
    """A list of nodes whose entries all point at one table, which follows it in the file."""
    graph = ExpressionWriter()
    graph.node("n", "no_op", [], after=[graph.constant("c", 1)] * dependencies)
    graph._variables.pop()
    rest = graph.to_bytes()
    root = struct.unpack_from("<I", rest)[0]
    slots = root - struct.unpack_from("<i", rest, root)[0]

    def target(slot):
        field = root + struct.unpack_from("<H", rest, slots + 4 + 2 * slot)[0]
        return field + struct.unpack_from("<I", rest, field)[0]

    node = target(2) + 4 + struct.unpack_from("<I", rest, target(2) + 4)[0]
    start = 40 + 4 * count + 4 * (count % 2)
    head = struct.pack("<I4x5H6xiIII", 24, 10, 12, 0, 4, 8, 16, start + target(1) - 28, 4, count)
    entries = start + node - 40 - 4 * np.arange(count + count % 2)
    return head + entries.astype("<u4").tobytes() + rest


def enter_deeply(g):
    value = g.value(0)
    for depth in range(70):
        value = g.op("enter", value, strings=[f"frame {depth}"])
    for _ in range(70):
        value = g.op("exit", value)


def fill_lists(g):
    """Each fits the limit by itself, and all are needed to the end."""
    lists = [g.op("create_list", 0, dtype=["float32"] * 2) for _ in range(50)]
    flow = lists[0][1]
    for items, _ in lists:
        flow = g.op("scatter_list", items, [-1], filled(g, 10_000, 0), flow, dtype="float32")
    for items, _ in lists:
        g.op("size_list", items, flow, dtype="int32")


CASES = {
    "rank": (lambda: graph_of(lambda g: filled(g, *[1] * 33)), [], "at most 32 axes"),
    "nodes": (lambda: repeated_node(2**22 + 1), [], "node limit of 4194304"),
    "expansion": (lambda: repeated_node(10**6), [], "repeat the same data"),
    "shared strings": (
        lambda: repeated_node(20_000, 500_000),
        [],
        "repeat the same data",
    ),
    "memory": (lambda: graph_of(lambda g: filled(g, 2**21)), LITTLE_MEMORY, "memory limit"),
    "the machine's memory": (lambda: graph_of(lambda g: filled(g, 2**50)), [], "memory limit"),
    "views": (
        lambda: graph_of(lambda g: g.op("unstack", filled(g, 2**20))),
        LITTLE_MEMORY,
        "memory limit",
    ),
    "lists": (lambda: graph_of(fill_lists), LITTLE_MEMORY, "memory limit"),
    "results": (lambda: graph_of(lambda g: g.op("unstack", filled(g, 2**21))), [], "1048576"),
    "sum": (
        lambda: graph_of(lambda g: g.op("reduce_sum", filled(g, 2**50))),
        LITTLE_MEMORY,
        "work limit",
    ),
    "product": (
        lambda: graph_of(lambda g: g.op("matmul", filled(g, 2, 2**45), filled(g, 2**45, 2))),
        LITTLE_MEMORY,
        "work limit",
    ),
    "iterations": (endless_loop, ["--max-iterations", "1000"], "limit of 1000"),
    "nesting": (lambda: graph_of(enter_deeply, FlowWriter), [], "64"),
}


@pytest.mark.parametrize(("content", "options", "name"), CASES.values(), ids=CASES)
def test_a_graph_is_refused(tmp_path, content, options, name):
    (tmp_path / "graph.fb").write_bytes(content())
    assert name in refusal("run", tmp_path / "graph.fb", *options)


def test_a_huge_file_is_not_read(tmp_path):
    with open(tmp_path / "huge.fb", "wb") as file:
        file.truncate(1 << 36)
    assert "file size limit of 2 GB" in refusal("inspect", tmp_path / "huge.fb")


@pytest.mark.parametrize(
    ("shape", "name"), [((1,) * 33, "at most 32 axes"), ((2**40,), "cut short")]
)
def test_an_array_is_refused(tmp_path, shape, name):
    with open(tmp_path / "x.npy", "wb") as file:
        header = {"descr": "<f4", "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(file, header)
    assert name in refusal("exec", "exp", tmp_path / "x.npy")
