"""Writes a ResNet of Hugging Face's Transformers as ONNX, so that resnet.py needs no PyTorch."""

from collections.abc import Iterator
from itertools import count, takewhile
from pathlib import Path
from typing import Any

from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file


class ResNet:
    """A value is the name of a node's output or of a weight."""

    def __init__(self, weights: dict[str, Any]) -> None:
        self.weights = weights
        self.nodes: list[Any] = []

    def __call__(self, images: str) -> str:
        x = self.op("Relu", self.convolution("resnet.embedder.embedder", images, stride=2))
        x = self.op("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
        for depth, stage in enumerate(self.parts("resnet.encoder.stages")):
            for index, block in enumerate(self.parts(f"{stage}.layers")):
                x = self.block(block, x, stride=2 if depth > 0 and index == 0 else 1)
        features = self.op("Flatten", self.op("GlobalAveragePool", x))
        return self.op("Gemm", features, "classifier.1.weight", "classifier.1.bias", transB=1)

    def block(self, name: str, x: str, stride: int) -> str:
        y, layers = x, list(self.parts(f"{name}.layer"))
        for layer in layers:
            y = self.convolution(layer, y, stride if layer == layers[-2] else 1)
            y = y if layer == layers[-1] else self.op("Relu", y)
        if self.has(f"{name}.shortcut"):
            x = self.convolution(f"{name}.shortcut", x, stride)
        return self.op("Relu", self.op("Add", y, x))

    def convolution(self, name: str, x: str, stride: int) -> str:
        filters = f"{name}.convolution.weight"
        padding = self.weights[filters].shape[-1] // 2
        y = self.op("Conv", x, filters, strides=[stride] * 2, pads=[padding] * 4)
        parts = ("weight", "bias", "running_mean", "running_var")
        return self.op("BatchNormalization", y, *(f"{name}.normalization.{p}" for p in parts))

    def op(self, kind: str, *inputs: str, **attributes: object) -> str:
        output = f"{kind}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [output], **attributes))
        return output

    def has(self, name: str) -> bool:
        return any(key.startswith(f"{name}.") for key in self.weights)

    def parts(self, name: str) -> Iterator[str]:
        return takewhile(self.has, (f"{name}.{index}" for index in count()))


def convert(safetensors_file: Path) -> bytes:
    network = ResNet(load_file(safetensors_file))
    scores = network("images")
    graph = helper.make_graph(
        network.nodes,
        "resnet",
        [helper.make_tensor_value_info("images", TensorProto.FLOAT, ["batch", 3, None, None])],
        [helper.make_tensor_value_info(scores, TensorProto.FLOAT, ["batch", None])],
        [numpy_helper.from_array(array, name) for name, array in network.weights.items()],
    )
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    return bytes(model.SerializeToString())
