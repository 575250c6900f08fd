"""Whole models, written with the nodes that an import from TensorFlow gives."""

import itertools
import math

import layer_references as reference
import numpy as np
import opnum as xp
import pytest
import scipy.special
from flat_graph_writer import CODES, ExpressionWriter
from single_node import assert_close, sample, wide

BATCHES = [2, 1, 7, 2]
TOLERANCE = 1e-4
RSQRT = {"op_type": 0, "number": 3}
ERF = {"op_type": 3, "number": 45}
MEAN = {"op_type": 5, "number": 0, "bools": [True, True]}

VOCABULARY, POSITIONS, WIDTH, HEADS, INNER, EPSILON = 50, 16, 32, 4, 72, 1e-12
DEPTH = WIDTH // HEADS
SEEDS = itertools.count()


def weights(*shape, low=-0.4, high=0.4):
    return sample(*shape, low=low, high=high, seed=next(SEEDS))


def dense_weights(inputs, outputs):
    return weights(inputs, outputs), weights(outputs)


def norm_weights():
    return weights(WIDTH, low=0.5, high=1.5), weights(WIDTH)


WORDS, PLACES, FIRST_NORM = weights(VOCABULARY, WIDTH), weights(POSITIONS, WIDTH), norm_weights()
LAYERS = [
    {
        **{name: dense_weights(WIDTH, WIDTH) for name in ("query", "key", "value", "mix")},
        "norm1": norm_weights(),
        "up": dense_weights(WIDTH, INNER),
        "down": dense_weights(INNER, WIDTH),
        "norm2": norm_weights(),
    }
    for _ in range(2)
]


class BertWriter(ExpressionWriter):
    def __init__(self):
        super().__init__()
        ids, mask = (self.placeholder(name, "int32", [-1, -1]) for name in ("ids", "mask"))
        self.batch, self.length = self.size(ids, 0), self.size(ids, 1)
        words = self.op("gather", WORDS, self.op("reshape", ids, [-1]), 0)
        places = self.op("slice", PLACES, [0, 0], self.op("stack", self.length, -1))
        x = self.op("add", self.reshape(words, self.batch, self.length, WIDTH), places)
        x = self.op("reshape", self.layer_norm(x, *FIRST_NORM), [-1, WIDTH])
        mask = self.op("cast", mask, integers=[CODES["float32"]], dtype="float32")
        mask = self.reshape(mask, self.batch, 1, 1, self.length)
        penalty = self.op("multiply", self.op("subtract", 1.0, mask), -10000.0)
        for layer in LAYERS:
            attended = self.attention(x, penalty, layer)
            x = self.layer_norm(self.op("add", attended, x), *layer["norm1"])
            fed = self.dense(self.gelu(self.dense(x, *layer["up"])), *layer["down"])
            x = self.layer_norm(self.op("add", fed, x), *layer["norm2"])
        self.op("identity", self.reshape(x, self.batch, self.length, WIDTH), name="output")

    def size(self, x, axis):
        shape = self.op("shape_of", x, integers=[CODES["int32"]], dtype="int32")
        return self.op("strided_slice", shape, [axis], [axis + 1], [1], integers=[0, 0, 0, 0, 1])

    def reshape(self, x, *sizes):
        return self.op("reshape", x, self.op("stack", *sizes, integers=[0]))

    def dense(self, x, w, bias):
        return self.op("biasadd", self.op("matmul", x, w), bias)

    def layer_norm(self, x, gain, bias):
        mean = self.op("reduce_mean", x, [-1], **MEAN)
        squares = self.op("squaredsubtract", x, self.op("stop_gradient", mean))
        variance = self.op("add", self.op("reduce_mean", squares, [-1], **MEAN), EPSILON)
        scale = self.op("multiply", self.op("rsqrt", variance, **RSQRT), gain)
        shift = self.op("subtract", bias, self.op("multiply", mean, scale))
        return self.op("add", self.op("multiply", x, scale), shift)

    def gelu(self, x):
        erf = self.op("erf", self.op("realdiv", x, math.sqrt(2)), **ERF)
        return self.op("multiply", x, self.op("multiply", 0.5, self.op("add", 1.0, erf)))

    def attention(self, x, penalty, layer):
        def heads(name):
            split = self.reshape(self.dense(x, *layer[name]), self.batch, self.length, HEADS, DEPTH)
            return self.op("permute", split, [0, 2, 1, 3])

        scores = self.op("matmul", heads("query"), heads("key"), integers=[0, 1])
        scores = self.op("add", self.op("multiply", scores, DEPTH**-0.5), penalty)
        context = self.op("matmul", self.op("softmax", scores), heads("value"))
        rows = self.op("multiply", self.batch, self.length)
        context = self.reshape(self.op("permute", context, [0, 2, 1, 3]), rows, WIDTH)
        return self.dense(context, *layer["mix"])


def bert_in_numpy(ids, mask):
    def dense(x, w, bias):
        return x @ w + bias

    def norm(x, gain, bias):
        return reference.standardize(x, -1, EPSILON) * gain + bias

    x = norm(wide(WORDS)[ids] + PLACES[: ids.shape[1]], *FIRST_NORM)
    for layer in LAYERS:
        q, k, v = (
            dense(x, *layer[name]).reshape(*ids.shape, HEADS, DEPTH)
            for name in ("query", "key", "value")
        )
        scores = np.einsum("bqhd,bkhd->bhqk", q, k) / math.sqrt(DEPTH)
        attention = scipy.special.softmax(np.where(mask[:, None, None], scores, -np.inf), -1)
        context = np.einsum("bhqk,bkhd->bqhd", attention, v).reshape(x.shape)
        x = norm(x + dense(context, *layer["mix"]), *layer["norm1"])
        x = norm(x + dense(reference.gelu(dense(x, *layer["up"])), *layer["down"]), *layer["norm2"])
    return x


def loaded(module, arrays):
    """The module in float64, with the arrays as its parameters in their order."""
    for parameter, array in zip(module.double().parameters(), arrays, strict=True):
        parameter.detach().numpy()[...] = array
    return module.eval()


def bert_in_pytorch(ids, mask):
    torch = pytest.importorskip("torch")
    words = loaded(torch.nn.Embedding(VOCABULARY, WIDTH), [WORDS])
    norm = loaded(torch.nn.LayerNorm(WIDTH, EPSILON), FIRST_NORM)
    x = norm(words(torch.tensor(ids)) + torch.tensor(PLACES[: ids.shape[1]]))
    for layer in LAYERS:
        joined = zip(layer["query"], layer["key"], layer["value"], strict=True)
        arrays = [np.concatenate(each, -1) for each in joined]
        arrays += [each for name in ("mix", "up", "down", "norm1", "norm2") for each in layer[name]]
        encoder = torch.nn.TransformerEncoderLayer(
            WIDTH, HEADS, INNER, 0, "gelu", EPSILON, batch_first=True
        )
        encoder = loaded(encoder, [each.T for each in arrays])
        x = encoder(x, src_key_padding_mask=torch.tensor(mask == 0))
    return x.detach().numpy()


@pytest.mark.parametrize("optimize", [False, True])
@pytest.mark.parametrize("expected", [bert_in_numpy, bert_in_pytorch])
def test_a_bert_encoder(expected, optimize):
    graph, rng = xp.Graph.load(BertWriter().to_bytes()), np.random.default_rng(0)
    for batch, length in zip(BATCHES, [9, POSITIONS, 5, 9], strict=True):
        ids = rng.integers(0, VOCABULARY, (batch, length), np.int32)
        mask = (np.arange(length) <= rng.integers(0, length, (batch, 1))).astype(np.int32)
        want = expected(ids, mask)
        results = graph.run({"ids": ids, "mask": mask}, ["output"], optimize=optimize)
        assert_close(results["output"], want, TOLERANCE)


CHANNELS, EXPANDED, SIZE = 8, 48, (10, 9)
KERNELS = [
    weights(1, 1, CHANNELS, EXPANDED),
    weights(3, 3, EXPANDED, 1),
    weights(1, 1, EXPANDED, CHANNELS),
]
# Scale, offset, mean and variance. The scales are large enough to reach relu6's upper bound.
NORMS = [
    [weights(n, low=1, high=4), weights(n), weights(n), weights(n, low=0.5, high=2)]
    for n in (EXPANDED, EXPANDED, CHANNELS)
]


def inverted_residual(stride):
    g = ExpressionWriter()
    x = g.placeholder("images", "float32", [-1, *SIZE, CHANNELS])
    for stage, (kernel, norm) in enumerate(zip(KERNELS, NORMS, strict=True)):
        op, step = ("depthwise_conv2d", stride) if stage == 1 else ("conv2d", 1)
        x = g.op(op, x, kernel, integers=[-1, -1, step, step, 0, 0, 1, 1, 1, 1])
        x, _, _ = g.op(
            "fused_batch_norm", x, *norm, integers=[0, 0], floats=[0.001], dtype=["float32"] * 3
        )
        x = g.op("relu6", x, floats=[0]) if stage < 2 else x
    g.op(*(("add", x, "images") if stride == 1 else ("identity", x)), name="output")
    return g.to_bytes()


def block_in_numpy(x, stride):
    for stage, (kernel, norm) in enumerate(zip(KERNELS, NORMS, strict=True)):
        convolve = reference.convolve_depthwise if stage == 1 else reference.convolve
        strides = (stride, stride) if stage == 1 else (1, 1)
        paddings = reference.same_paddings(x.shape[2:], kernel.shape[:2], strides, (1, 1))
        scale, offset, mean, variance = (each[:, None, None] for each in norm)
        x = convolve(x, kernel, strides, paddings, (1, 1))
        x = reference.batch_norm(x, mean, variance, scale, offset, 0.001)
        x = np.clip(x, 0, 6) if stage < 2 else x
    return x


def block_in_pytorch(x, stride):
    torch = pytest.importorskip("torch")
    nn = torch.nn
    norms = [loaded(nn.BatchNorm2d(len(each[0]), 0.001), each[:2]) for each in NORMS]
    for module, (_, _, mean, variance) in zip(norms, NORMS, strict=True):
        module.running_mean.numpy()[...], module.running_var.numpy()[...] = mean, variance
    expand, project = (KERNELS[index].transpose(3, 2, 0, 1) for index in (0, 2))
    depthwise = nn.Conv2d(EXPANDED, EXPANDED, 3, stride, groups=EXPANDED, bias=False)
    block = nn.Sequential(
        loaded(nn.Conv2d(CHANNELS, EXPANDED, 1, bias=False), [expand]),
        norms[0],
        nn.ReLU6(),
        # At stride 2 the even height needs one cell of padding, and it goes at the end.
        nn.ZeroPad2d((1, 1, 1 if stride == 1 else 0, 1)),
        loaded(depthwise, [KERNELS[1].transpose(2, 3, 0, 1)]),
        norms[1],
        nn.ReLU6(),
        loaded(nn.Conv2d(EXPANDED, CHANNELS, 1, bias=False), [project]),
        norms[2],
    )
    return block(torch.tensor(wide(x))).detach().numpy()


@pytest.mark.parametrize("optimize", [False, True])
@pytest.mark.parametrize("stride", [1, 2])
@pytest.mark.parametrize("expected", [block_in_numpy, block_in_pytorch])
def test_a_mobilenet_v2_block(expected, stride, optimize):
    graph = xp.Graph.load(inverted_residual(stride))
    for seed, batch in enumerate(BATCHES):
        images = sample(batch, *SIZE, CHANNELS, seed=seed)
        want = expected(images.transpose(0, 3, 1, 2), stride).transpose(0, 2, 3, 1)
        results = graph.run({"images": images}, ["output"], optimize=optimize)
        assert_close(results["output"], want + images if stride == 1 else want, TOLERANCE)
