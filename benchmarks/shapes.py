"""What a shape that a graph has never seen costs, in time and memory.

A six-layer transformer encoder of MiniLM's size is traced with a free batch and length. It runs 100
new shapes, and then the same 100 again.
"""

import argparse
import math
import os
import time
from pathlib import Path

import numpy as np
import opnum as xp

LAYERS, HEADS, VOCABULARY, LONGEST = 6, 12, 30_522, 512


class Encoder:
    def __init__(self, width: int) -> None:
        rng = np.random.default_rng(0)

        def drawn(*shape: int) -> xp.Array:
            return xp.asarray(rng.standard_normal(shape, np.float32) * 0.05)

        def dense(inputs: int, outputs: int) -> tuple[xp.Array, xp.Array]:
            return drawn(inputs, outputs), drawn(outputs)

        self.words, self.positions = drawn(VOCABULARY, width), drawn(LONGEST, width)
        self.layers = [
            {name: dense(width, width) for name in ("query", "key", "value", "mix")}
            | {"widen": dense(width, 4 * width), "narrow": dense(4 * width, width)}
            | {name: (drawn(width) + 1, drawn(width)) for name in ("norm_1", "norm_2")}
            for _ in range(LAYERS)
        ]

    def __call__(self, tokens: xp.Array, mask: xp.Array) -> xp.Array:
        batch, length = tokens.shape
        x = self.words[tokens] + self.positions[:length]
        penalty = (1 - mask[:, None, None, :]) * -1e9
        for layer in self.layers:
            query, key, value = (
                xp.permute_dims(
                    xp.reshape(linear(x, *layer[name]), (batch, length, HEADS, -1)), (0, 2, 1, 3)
                )
                for name in ("query", "key", "value")
            )
            weights = xp.softmax(query @ key.mT / math.sqrt(key.shape[-1]) + penalty)
            attended = xp.reshape(xp.permute_dims(weights @ value, (0, 2, 1, 3)), x.shape)
            x = norm(x + linear(attended, *layer["mix"]), *layer["norm_1"])
            hidden = xp.gelu(linear(x, *layer["widen"]))
            x = norm(x + linear(hidden, *layer["narrow"]), *layer["norm_2"])
        return xp.sum(x * mask[..., None], axis=1) / xp.sum(mask, axis=1, keepdims=True)


def linear(x: xp.Array, weights: xp.Array, bias: xp.Array) -> xp.Array:
    return x @ weights + bias


def norm(x: xp.Array, gain: xp.Array, bias: xp.Array) -> xp.Array:
    centred = x - xp.mean(x, axis=-1, keepdims=True)
    return (
        centred / xp.sqrt(xp.mean(centred * centred, axis=-1, keepdims=True) + 1e-12) * gain + bias
    )


def megabytes() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--width", type=int, default=384, help="a multiple of 12")
    parser.add_argument("--batch", type=int, default=4, help="the largest")
    parser.add_argument("--length", type=int, default=64, help="the largest")
    options = parser.parse_args()
    rng = np.random.default_rng(1)

    def inputs(*shape: int) -> dict[str, xp.Array]:
        tokens = xp.asarray(rng.integers(0, VOCABULARY, shape))
        return {"tokens": tokens, "mask": xp.ones(shape, dtype=xp.float32)}

    first = inputs(2, options.length + 1)
    traced = xp.fuse(Encoder(options.width)).trace(**first, free_axes=dict.fromkeys(first))
    graph = xp.Graph.load(traced.to_bytes())
    graph.run(first)
    places = rng.choice(options.batch * options.length, 100, replace=False)
    feeds = [inputs(1 + place // options.length, 1 + place % options.length) for place in places]

    def seconds() -> float:
        start = time.perf_counter()
        for feed in feeds:
            graph.run(feed)
        return time.perf_counter() - start

    before = megabytes()
    new = seconds()
    added = megabytes() - before
    again = seconds()
    print(
        f"100 new shapes {new:.3f} s, again {again:.3f} s: {new / again:.2f}; {added:.0f} MB more"
    )


if __name__ == "__main__":
    main()
