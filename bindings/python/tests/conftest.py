import json
import re
import zlib
from contextlib import contextmanager
from pathlib import Path

import opnum as xp
import pytest

SHARED_GRAPHS = Path(__file__).parents[4] / "shared/graphs"


def pytest_addoption(parser):
    parser.addoption("--keep-graphs", type=Path, help="save small graphs there, for the fuzzer")
    parser.addoption("--graphs-on", help="run every graph and named op on this device")
    parser.addoption("--nd4j-classpath", help="of ND4J's binaries and OpServer, to compare with")


@contextmanager
def skipped_if_cpu_only():
    try:
        yield
    except NotImplementedError as error:
        if not re.search(r"(multinomial|shuffle|dropout).* has no (\w+ )?kernel", str(error)):
            raise
        pytest.skip(str(error))


@pytest.fixture(autouse=True)
def _graphs_on_a_device(request, monkeypatch):
    """Tests that were written for the CPU then check the device."""
    device = request.config.getoption("--graphs-on")
    if device is None:
        return
    run, call = xp.Graph.run, xp.native.call

    def run_there(graph, *args, **options):
        if options.get("out"):
            pytest.skip("the arrays to fill are on the CPU")
        with skipped_if_cpu_only():
            results = run(graph, *args, **options, device=device)
        return {name: result.to_device("cpu") for name, result in results.items()}

    def call_there(name, *inputs, **arguments):
        arrays = [xp.asarray(each) for each in inputs]
        if not all(isinstance(array, xp.Array) for array in arrays):
            return call(name, *inputs, **arguments)
        with skipped_if_cpu_only():
            results = call(name, *(array.to_device(device) for array in arrays), **arguments)
        return tuple(result.to_device("cpu") for result in results)

    monkeypatch.setattr(xp.Graph, "run", run_there)
    monkeypatch.setattr(xp.native, "call", call_there)


@pytest.fixture
def keep_graph(request):
    """Saves a small graph under a name, if seeds for the fuzzers are asked for."""
    seeds = request.config.getoption("--keep-graphs")

    def keep(graph, name):
        if seeds is not None and len(content := graph.to_bytes()) < 16_000:
            folder = seeds / ("onnx" if graph.format == "onnx" else "graph")
            folder.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)

    return keep


@pytest.fixture(autouse=True)
def _keep_graphs(request, monkeypatch, keep_graph):
    if request.config.getoption("--keep-graphs") is None:
        return
    run, names = xp.Graph.run, iter("abcd")

    def run_and_keep(graph, *args, **options):
        if name := next(names, None):
            keep_graph(graph, f"{zlib.crc32(request.node.nodeid.encode()):08x}{name}")
        return run(graph, *args, **options)

    monkeypatch.setattr(xp.Graph, "run", run_and_keep)


@pytest.fixture(autouse=True)
def _default_threads():
    yield
    xp.set_num_threads(0)


@pytest.fixture(
    params=sorted(path.parent.name for path in SHARED_GRAPHS.glob("*/case.json")) or [None]
)
def saved_case(request):
    if request.param is None:
        pytest.skip(f"the graphs that ND4J saved are not at {SHARED_GRAPHS}")
    folder = SHARED_GRAPHS / request.param
    return folder, json.loads((folder / "case.json").read_text())
