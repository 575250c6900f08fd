"""examples/gpt2.py on a small random model, beside a NumPy one that keeps no cache."""

import runpy
from pathlib import Path

import numpy as np
import opnum as xp
import pytest
import scipy.special

EXAMPLE = runpy.run_path(str(Path(__file__).parents[3] / "examples/gpt2.py"))
WIDTH, HEADS, LAYERS, WORDS = 24, 3, 2, 50
CONFIG = {"n_embd": WIDTH, "n_head": HEADS, "n_layer": LAYERS, "layer_norm_epsilon": 1e-5}
PROMPT = [7, 3, 41, 0]


def random_weights():
    shapes = {"ln_f": (WIDTH,), "wte": (WORDS, WIDTH), "wpe": (20, WIDTH)}
    for layer in range(LAYERS):
        shapes |= {
            f"h.{layer}.ln_1": (WIDTH,),
            f"h.{layer}.ln_2": (WIDTH,),
            f"h.{layer}.attn.c_attn": (WIDTH, 3 * WIDTH),
            f"h.{layer}.attn.c_proj": (WIDTH, WIDTH),
            f"h.{layer}.mlp.c_fc": (WIDTH, 4 * WIDTH),
            f"h.{layer}.mlp.c_proj": (4 * WIDTH, WIDTH),
        }
    rng = np.random.default_rng(2)
    return {
        f"{name}.{part}": rng.standard_normal(sizes, np.float32) * 0.4
        for name, shape in shapes.items()
        for part, sizes in (("weight", shape), ("bias", shape[-1:]))
    }


WEIGHTS = random_weights()


def reference_scores(tokens):
    def linear(name, x):
        return x @ WEIGHTS[f"{name}.weight"] + WEIGHTS[f"{name}.bias"]

    def norm(name, x):
        x = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-5)
        return x * WEIGHTS[f"{name}.weight"] + WEIGHTS[f"{name}.bias"]

    count = len(tokens)
    x = np.float64(WEIGHTS["wte.weight"][tokens]) + WEIGHTS["wpe.weight"][:count]
    for name in (f"h.{layer}" for layer in range(LAYERS)):
        parts = np.split(linear(f"{name}.attn.c_attn", norm(f"{name}.ln_1", x)), 3 * HEADS, axis=1)
        heads = []
        for query, key, value in (parts[head::HEADS] for head in range(HEADS)):
            scores = np.where(np.tri(count), query @ key.T / np.sqrt(WIDTH / HEADS), -np.inf)
            heads.append(scipy.special.softmax(scores, axis=1) @ value)
        x = x + linear(f"{name}.attn.c_proj", np.hstack(heads))
        h = linear(f"{name}.mlp.c_fc", norm(f"{name}.ln_2", x))
        h = h / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (h + 0.044715 * h**3)))
        x = x + linear(f"{name}.mlp.c_proj", h)
    return WEIGHTS["wte.weight"] @ norm("ln_f", x)[-1]


@pytest.mark.parametrize("way", ["eager", "fused", "saved"])
def test_each_token_has_the_scores_of_the_whole_text(way):
    model, traces = EXAMPLE["GPT2"](WEIGHTS, CONFIG), []

    def counted(tokens, cache):
        traces.append(1)
        return model(tokens, cache)

    cache = EXAMPLE["empty_cache"](CONFIG)
    step = model if way == "eager" else xp.fuse(counted, free_axes=EXAMPLE["FREE_AXES"])
    if way == "saved":
        step = EXAMPLE["step_of"](xp.Graph.load(step.trace(xp.asarray(PROMPT), cache).to_bytes()))
    text = []
    for tokens in [PROMPT, [5], [49], [8, 8, 1], [2]]:
        text += tokens
        scores, cache = step(xp.asarray(tokens), cache)
        np.testing.assert_allclose(scores, reference_scores(text), atol=1e-4)
    assert len(traces) == (way != "eager")
