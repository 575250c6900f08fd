"""Generate text with GPT-2, traced once, with a key-value cache.

pip install huggingface_hub safetensors tokenizers
python examples/gpt2.py "The river ran past the old mill, and"
python examples/gpt2.py --save gpt2.fb
python examples/gpt2.py --graph gpt2.fb "The river ran past the old mill, and"
"""

import argparse
import json
import math
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import opnum as xp

#: The keys and the values of each layer, as [heads, positions, width].
Cache = list[tuple[xp.Array, xp.Array]]
#: From the new tokens and the cache, the scores of the next token and the longer cache.
Step = Callable[[xp.Array, Cache], tuple[xp.Array, Cache]]

FREE_AXES = {"tokens": 0, "cache": 1}


class GPT2:
    def __init__(self, weights: dict[str, Any], config: dict[str, Any]) -> None:
        self.weights = {
            name.removeprefix("transformer."): xp.asarray(array) for name, array in weights.items()
        }
        self.heads = config["n_head"]
        self.epsilon = config["layer_norm_epsilon"]

    def __call__(self, tokens: xp.Array, cache: Cache) -> tuple[xp.Array, Cache]:
        past = cache[0][0].shape[1]
        positions = xp.arange(past + tokens.shape[0])
        is_visible = positions <= positions[past:, None]
        x = self.weights["wte.weight"][tokens] + self.weights["wpe.weight"][positions[past:]]
        longer = []
        for layer, (keys, values) in enumerate(cache):
            name = f"h.{layer}"
            mixed = self.linear(f"{name}.attn.c_attn", self.norm(f"{name}.ln_1", x))
            by_head = xp.reshape(mixed, (x.shape[0], 3, self.heads, -1))
            queries, new_keys, new_values = xp.permute_dims(by_head, (1, 2, 0, 3))
            keys = xp.concat([keys, new_keys], axis=1)
            values = xp.concat([values, new_values], axis=1)
            longer.append((keys, values))
            scores = queries @ keys.mT / math.sqrt(keys.shape[2])
            attended = xp.softmax(xp.where(is_visible, scores, -math.inf)) @ values
            joined = xp.reshape(xp.permute_dims(attended, (1, 0, 2)), x.shape)
            x = x + self.linear(f"{name}.attn.c_proj", joined)
            hidden = self.linear(f"{name}.mlp.c_fc", self.norm(f"{name}.ln_2", x))
            x = x + self.linear(f"{name}.mlp.c_proj", gelu(hidden))
        return self.weights["wte.weight"] @ self.norm("ln_f", x[-1]), longer

    def linear(self, name: str, x: xp.Array) -> xp.Array:
        return x @ self.weights[f"{name}.weight"] + self.weights[f"{name}.bias"]

    def norm(self, name: str, x: xp.Array) -> xp.Array:
        centred = x - xp.mean(x, axis=-1, keepdims=True)
        scale = xp.rsqrt(xp.mean(centred * centred, axis=-1, keepdims=True) + self.epsilon)
        return centred * scale * self.weights[f"{name}.weight"] + self.weights[f"{name}.bias"]


def gelu(x: xp.Array) -> xp.Array:
    """The tanh form, with which GPT-2 was trained."""
    return 0.5 * x * (1 + xp.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x * x * x)))


def empty_cache(config: dict[str, Any]) -> Cache:
    heads = config["n_head"]
    none = xp.zeros((heads, 0, config["n_embd"] // heads), dtype=xp.float32)
    return [(none, none)] * config["n_layer"]


def step_of(graph: xp.Graph) -> Step:
    """A saved graph names the arrays within its arguments and results by their places."""

    def step(tokens: xp.Array, cache: Cache) -> tuple[xp.Array, Cache]:
        inputs = {f"cache.{i}.{j}": x for i, pair in enumerate(cache) for j, x in enumerate(pair)}
        scores, *arrays = graph.run({"tokens": tokens, **inputs}).values()
        return scores, list(zip(arrays[::2], arrays[1::2], strict=True))

    return step


def generate(step: Step, prompt: Sequence[int], cache: Cache, count: int) -> Iterator[int]:
    """The likeliest token each time."""
    tokens = list(prompt)
    for _ in range(count):
        scores, cache = step(xp.asarray(tokens), cache)
        tokens = [int(xp.argmax(scores))]
        yield tokens[0]


def file_of(model: str, name: str) -> str:
    if Path(model).is_dir():
        return str(Path(model, name))
    from huggingface_hub import hf_hub_download

    return str(hf_hub_download(model, name))


def load_config(model: str) -> dict[str, Any]:
    return dict(json.loads(Path(file_of(model, "config.json")).read_bytes()))


def load_model(model: str) -> GPT2:
    from safetensors.numpy import load_file

    return GPT2(load_file(file_of(model, "model.safetensors")), load_config(model))


def main() -> None:
    from tokenizers import Tokenizer

    parser = argparse.ArgumentParser(description="Generate text with GPT-2.")
    parser.add_argument("prompt", nargs="?", default="The river ran past the old mill, and")
    parser.add_argument("--model", default="distilbert/distilgpt2", help="a hub name or a folder")
    parser.add_argument("--tokens", type=int, default=40, help="how many to generate")
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--save", metavar="FILE", help="save the traced graph, and stop")
    source.add_argument("--graph", metavar="FILE", help="run a saved graph")
    source.add_argument("--eager", action="store_true", help="run op by op")
    options = parser.parse_args()

    config = load_config(options.model)
    tokenizer = Tokenizer.from_file(file_of(options.model, "tokenizer.json"))
    prompt = tokenizer.encode(options.prompt).ids
    if not prompt or options.tokens < 1 or len(prompt) + options.tokens > config["n_positions"]:
        parser.error(f"it needs a prompt and tokens, at most {config['n_positions']} together")
    step: Step
    if options.graph:
        step = step_of(xp.Graph.load(options.graph))
    elif options.eager:
        step = load_model(options.model)
    else:
        step = fused = xp.fuse(load_model(options.model), free_axes=FREE_AXES)
        if options.save:
            fused.trace(xp.asarray(prompt), empty_cache(config)).save(options.save)
            return
    start = time.perf_counter()
    tokens = list(generate(step, prompt, empty_cache(config), options.tokens))
    seconds = time.perf_counter() - start
    print(tokenizer.decode(prompt + tokens))
    print(f"{1000 * seconds / len(tokens):.1f} ms for each token", file=sys.stderr)


if __name__ == "__main__":
    main()
