"""Times three small networks in opnum, ONNX Runtime and PyTorch, at batch 1 and 256.

    python benchmarks/models.py [--models mlp,lenet] [--rounds 5]
    (needs the scoreboard's packages, onnx and onnxruntime)

The networks have the shapes of ND4J's MNIST examples, and random weights. Each library runs in a
process of its own, on all cores, and is suspended outside its turn, so that its spinning threads
slow no other. A time is the lowest median of the rounds. A ratio is the peer's time over opnum's:
above 1, opnum is ahead. If the outputs disagree, nothing is reported and the exit status is 1.
"""

import argparse
import math
import multiprocessing
import os
import signal
import statistics
import sys
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import dataclass
from multiprocessing.connection import Connection
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray
from timing import median_seconds

BATCHES = (1, 256)
SECONDS_PER_TURN = 0.3
STEPS = 28

Array = NDArray[Any]
Value = Any  # a library's own array, or its stand-in for one while a graph is built


class Layers(Protocol):
    """What the networks are made of. Images are NCHW, and kernels [kH, kW, in, out]."""

    def weights(self, array: Array) -> Value: ...
    def kernel(self, array: Array) -> Value: ...
    def apply(self, function: str, x: Value) -> Value: ...
    def softmax(self, x: Value) -> Value: ...
    def add(self, x: Value, y: Value) -> Value: ...
    def multiply(self, x: Value, y: Value) -> Value: ...
    def dense(self, x: Value, w: Value, bias: Value) -> Value: ...
    def convolve(self, x: Value, kernel: Value, bias: Value) -> Value: ...
    def pool(self, x: Value) -> Value: ...
    def reshape(self, x: Value, shape: Sequence[int]) -> Value: ...
    def join(self, x: Value, y: Value) -> Value: ...
    def split(self, x: Value, count: int) -> Sequence[Value]: ...
    def unstack(self, x: Value, count: int) -> Sequence[Value]: ...


def mlp(on: Layers, x: Value, w: Sequence[Value]) -> Value:
    hidden = on.apply("tanh", on.dense(x, w[0], w[1]))
    return on.softmax(on.dense(hidden, w[2], w[3]))


def lenet(on: Layers, x: Value, w: Sequence[Value]) -> Value:
    x = on.reshape(x, (-1, 1, 28, 28))
    x = on.pool(on.apply("relu", on.convolve(x, w[0], w[1])))
    x = on.pool(on.apply("relu", on.convolve(x, w[2], w[3])))
    x = on.apply("relu", on.dense(on.reshape(x, (-1, 800)), w[4], w[5]))
    return on.softmax(on.dense(x, w[6], w[7]))


def lstm(on: Layers, x: Value, w: Sequence[Value]) -> Value:
    """TensorFlow's BasicLSTMCell, unrolled over the rows of an image."""
    kernel, bias, w_out, bias_out, forget_bias, zeros = w
    h = c = zeros
    for row in on.unstack(x, STEPS):
        i, candidate, f, o = on.split(on.dense(on.join(row, h), kernel, bias), 4)
        kept = on.multiply(c, on.apply("sigmoid", on.add(f, forget_bias)))
        c = on.add(kept, on.multiply(on.apply("sigmoid", i), on.apply("tanh", candidate)))
        h = on.multiply(on.apply("tanh", c), on.apply("sigmoid", o))
    return on.softmax(on.dense(h, w_out, bias_out))


@dataclass(frozen=True)
class Model:
    forward: Callable[[Layers, Value, Sequence[Value]], Value]
    dtype: str
    example: tuple[int, ...]
    layers: Sequence[tuple[int, ...]]  # the weights' shapes; each layer has a bias too
    state: int = 0

    def input(self, batch: int) -> Array:
        return np.random.default_rng(batch).random((batch, *self.example)).astype(self.dtype)

    def parameters(self, on: Layers, batch: int) -> list[Value]:
        rng = np.random.default_rng(0)
        arrays: list[Array] = []
        for shape in self.layers:
            arrays.append(rng.normal(0, math.sqrt(2 / math.prod(shape[:-1])), shape))
            arrays.append(rng.normal(0, 0.1, shape[-1]))
        if self.state:
            arrays += [np.ones(()), np.zeros((batch, self.state))]
        return [(on.kernel if a.ndim == 4 else on.weights)(a.astype(self.dtype)) for a in arrays]


MODELS = {
    "mlp": Model(mlp, "float32", (784,), [(784, 128), (128, 10)]),
    "lenet": Model(
        lenet, "float32", (784,), [(5, 5, 1, 20), (5, 5, 20, 50), (800, 500), (500, 10)]
    ),
    "lstm": Model(lstm, "float64", (STEPS, 28), [(28 + 128, 4 * 128), (128, 10)], state=128),
}


class Opnum:
    def __init__(self) -> None:
        import opnum

        self.xp: Any = opnum

    def trace(self, model: Model, x: Array) -> Value:
        parameters = model.parameters(self, len(x))

        def network(x: Value) -> Value:
            return model.forward(self, x, parameters)

        return self.xp.fuse(network).trace(x)

    def prepare(self, model: Model, x: Array) -> Callable[[], Value]:
        graph, feeds = self.trace(model, x), {"x": self.xp.asarray(x)}
        return lambda: graph.run(feeds, ["output"])["output"]

    def mode(self) -> AbstractContextManager[object]:
        return nullcontext()

    def weights(self, array: Array) -> Value:
        return array

    def kernel(self, array: Array) -> Value:
        return array

    def apply(self, function: str, x: Value) -> Value:
        if function == "relu":
            return self.xp.native.call("relu", x)[0]
        return getattr(self.xp, function)(x)

    def softmax(self, x: Value) -> Value:
        return self.xp.softmax(x, axis=-1)

    def add(self, x: Value, y: Value) -> Value:
        return self.xp.add(x, y)

    def multiply(self, x: Value, y: Value) -> Value:
        return self.xp.multiply(x, y)

    def dense(self, x: Value, w: Value, bias: Value) -> Value:
        return x @ w + bias

    def convolve(self, x: Value, kernel: Value, bias: Value) -> Value:
        integers = [*kernel.shape[:2], 1, 1, 0, 0, 1, 1, 0, 0]
        return self.xp.native.call("conv2d", x, kernel, bias, integers=integers)[0]

    def pool(self, x: Value) -> Value:
        return self.xp.native.call("maxpool2d", x, integers=[2, 2, 2, 2, 0, 0, 1, 1, 0, 0, 0])[0]

    def reshape(self, x: Value, shape: Sequence[int]) -> Value:
        return self.xp.reshape(x, shape)

    def join(self, x: Value, y: Value) -> Value:
        return self.xp.concat([x, y], axis=1)

    def split(self, x: Value, count: int) -> Sequence[Value]:
        return list(self.xp.native.call("split", x, integers=[count, 1]))

    def unstack(self, x: Value, count: int) -> Sequence[Value]:
        return [x[:, index] for index in range(count)]


class OnnxRuntime:
    """A value is the name of a node's output or of an initializer."""

    def __init__(self) -> None:
        import onnx
        import onnxruntime

        self.onnx: Any = onnx
        self.runtime: Any = onnxruntime
        self.nodes: list[Any] = []
        self.initializers: list[Any] = []

    def prepare(self, model: Model, x: Array) -> Callable[[], Value]:
        helper, self.nodes, self.initializers = self.onnx.helper, [], []
        output = model.forward(self, "x", model.parameters(self, len(x)))
        dtype = helper.np_dtype_to_tensor_dtype(x.dtype)
        graph = helper.make_graph(
            self.nodes,
            "network",
            [helper.make_tensor_value_info("x", dtype, x.shape)],
            [helper.make_tensor_value_info(output, dtype, (len(x), 10))],
            self.initializers,
        )
        saved = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
        options = self.runtime.SessionOptions()
        options.graph_optimization_level = self.runtime.GraphOptimizationLevel.ORT_ENABLE_ALL
        # Its default counts the host's cores, even those that this process may not use.
        options.intra_op_num_threads = usable_cores()
        session = self.runtime.InferenceSession(
            saved.SerializeToString(), options, providers=["CPUExecutionProvider"]
        )
        feeds = {"x": x}
        return lambda: session.run([output], feeds)[0]

    def mode(self) -> AbstractContextManager[object]:
        return nullcontext()

    def node(self, op: str, *inputs: str, count: int = 1, **attributes: object) -> list[str]:
        outputs = [f"node_{len(self.nodes)}_{index}" for index in range(count)]
        self.nodes.append(self.onnx.helper.make_node(op, inputs, outputs, **attributes))
        return outputs

    def weights(self, array: Array) -> Value:
        name = f"weights_{len(self.initializers)}"
        self.initializers.append(self.onnx.numpy_helper.from_array(array, name))
        return name

    def kernel(self, array: Array) -> Value:
        return self.weights(array.transpose(3, 2, 0, 1).copy())

    def apply(self, function: str, x: Value) -> Value:
        return self.node(function.capitalize(), x)[0]

    def softmax(self, x: Value) -> Value:
        return self.node("Softmax", x, axis=-1)[0]

    def add(self, x: Value, y: Value) -> Value:
        return self.node("Add", x, y)[0]

    def multiply(self, x: Value, y: Value) -> Value:
        return self.node("Mul", x, y)[0]

    def dense(self, x: Value, w: Value, bias: Value) -> Value:
        return self.node("Gemm", x, w, bias)[0]

    def convolve(self, x: Value, kernel: Value, bias: Value) -> Value:
        return self.node("Conv", x, kernel, bias)[0]

    def pool(self, x: Value) -> Value:
        return self.node("MaxPool", x, kernel_shape=[2, 2], strides=[2, 2])[0]

    def reshape(self, x: Value, shape: Sequence[int]) -> Value:
        return self.node("Reshape", x, self.weights(np.array(shape, np.int64)))[0]

    def join(self, x: Value, y: Value) -> Value:
        return self.node("Concat", x, y, axis=1)[0]

    def split(self, x: Value, count: int) -> Sequence[Value]:
        return self.node("Split", x, count=count, axis=1)

    def unstack(self, x: Value, count: int) -> Sequence[Value]:
        return self.split(self.node("Flatten", x)[0], count)


class PyTorch:
    def __init__(self) -> None:
        import torch

        self.torch: Any = torch

    def prepare(self, model: Model, x: Array) -> Callable[[], Value]:
        parameters, tensor = model.parameters(self, len(x)), self.torch.tensor(x)
        return lambda: model.forward(self, tensor, parameters)

    def mode(self) -> AbstractContextManager[object]:
        mode: AbstractContextManager[object] = self.torch.inference_mode()
        return mode

    def weights(self, array: Array) -> Value:
        return self.torch.tensor(array)

    def kernel(self, array: Array) -> Value:
        return self.weights(array.transpose(3, 2, 0, 1).copy())

    def apply(self, function: str, x: Value) -> Value:
        return getattr(x, function)()

    def softmax(self, x: Value) -> Value:
        return x.softmax(-1)

    def add(self, x: Value, y: Value) -> Value:
        return x + y

    def multiply(self, x: Value, y: Value) -> Value:
        return x * y

    def dense(self, x: Value, w: Value, bias: Value) -> Value:
        return self.torch.addmm(bias, x, w)

    def convolve(self, x: Value, kernel: Value, bias: Value) -> Value:
        return self.torch.conv2d(x, kernel, bias)

    def pool(self, x: Value) -> Value:
        return self.torch.max_pool2d(x, 2)

    def reshape(self, x: Value, shape: Sequence[int]) -> Value:
        return x.reshape(shape)

    def join(self, x: Value, y: Value) -> Value:
        return self.torch.cat((x, y), 1)

    def split(self, x: Value, count: int) -> Sequence[Value]:
        return list(x.chunk(count, 1))

    def unstack(self, x: Value, count: int) -> Sequence[Value]:
        return list(x.unbind(1))


LIBRARIES: dict[str, type[Opnum | OnnxRuntime | PyTorch]] = {
    "opnum": Opnum,
    "onnxruntime": OnnxRuntime,
    "torch": PyTorch,
}
PEERS = list(LIBRARIES)[1:]
Row = tuple[str, int]


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def serve(name: str, connection: Connection) -> None:
    """Answers each row with its output and its seconds."""
    library = LIBRARIES[name]()
    connection.send(None)
    row = connection.recv()
    with library.mode():
        while True:
            prepared, model = row, MODELS[row[0]]
            call = library.prepare(model, model.input(row[1]))
            while row == prepared:
                connection.send((np.asarray(call()).copy(), median_seconds(call, SECONDS_PER_TURN)))
                row = connection.recv()


class Worker:
    def __init__(self, name: str) -> None:
        context = multiprocessing.get_context("spawn")
        self.name = name
        self.connection, theirs = context.Pipe()
        self.process = context.Process(target=serve, args=(name, theirs))
        self.process.start()
        theirs.close()
        self.answer()

    def take_turn(self, row: Row) -> tuple[Array, float]:
        self.send_signal(signal.SIGCONT)
        self.connection.send(row)
        output, seconds = self.answer()
        return output, seconds

    def answer(self) -> Any:
        try:
            answer = self.connection.recv()
        except EOFError:
            sys.exit(f"{self.name} failed")
        self.send_signal(signal.SIGSTOP)
        return answer

    def send_signal(self, number: int) -> None:
        assert self.process.pid is not None
        os.kill(self.process.pid, number)


def measure(row: Row, workers: Sequence[Worker], rounds: int) -> dict[str, float]:
    times = dict.fromkeys(LIBRARIES, math.inf)
    tolerance = 1e-4 if MODELS[row[0]].dtype == "float32" else 1e-9
    for _ in range(rounds):
        outputs = {}
        for worker in workers:
            outputs[worker.name], seconds = worker.take_turn(row)
            times[worker.name] = min(times[worker.name], seconds)
        ours = outputs["opnum"]
        for peer in PEERS:
            theirs = outputs[peer]
            is_alike = (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
            if not (is_alike and np.allclose(ours, theirs, tolerance, tolerance / 100)):
                sys.exit(f"{row[0]} at batch {row[1]}: opnum and {peer} disagree")
    return times


def report(times: dict[Row, dict[str, float]]) -> None:
    titles = [*LIBRARIES, *(f"vs {peer}" for peer in PEERS)]
    print(f"{'microseconds':<18}" + "".join(f"{title:>16}" for title in titles))
    for (model, batch), took in times.items():
        cells = [f"{took[name] * 1e6:>16.1f}" for name in LIBRARIES]
        cells += [f"{took[peer] / took['opnum']:>16.2f}" for peer in PEERS]
        print(f"{f'{model}, batch {batch}':<18}" + "".join(cells))
    means = [
        statistics.geometric_mean(took[peer] / took["opnum"] for took in times.values())
        for peer in PEERS
    ]
    print(f"{'geometric mean':<{18 + 16 * len(LIBRARIES)}}" + "".join(f"{m:>16.2f}" for m in means))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--models", default=",".join(MODELS), help="default: %(default)s")
    parser.add_argument("--rounds", type=int, default=5, help="default: %(default)s")
    parser.add_argument("--save", metavar="FOLDER", help="only save the graphs for batch 1 there")
    options = parser.parse_args()
    names = options.models.split(",")
    if not set(names) <= set(MODELS):
        parser.error(f"the models are {', '.join(MODELS)}")
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    if options.save:
        for name in names:
            Opnum().trace(MODELS[name], MODELS[name].input(1)).save(f"{options.save}/{name}.fb")
        return
    with ExitStack() as stack:
        workers = []
        for name in LIBRARIES:
            workers.append(Worker(name))
            stack.callback(workers[-1].process.kill)
        rows = [(name, batch) for name in names for batch in BATCHES]
        report({row: measure(row, workers, options.rounds) for row in rows})


if __name__ == "__main__":
    main()
