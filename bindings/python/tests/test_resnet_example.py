"""examples/resnet.py on a small random model, beside SciPy's correlations."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import scipy.ndimage
import scipy.signal
import scipy.special
from onnx_models import noise
from PIL import Image
from safetensors.numpy import save_file

EXAMPLE = Path(__file__).parents[3] / "examples/resnet.py"


def test_it_gives_the_likeliest_labels(tmp_path):
    weights = {}

    def layer(name, x, count, size, stride=1):
        filters = noise(count, len(x), size, size, seed=len(weights)) / (size * len(x))
        gain, bias, mean, root = noise(4, count, 1, 1, seed=len(weights))
        parts = {"weight": gain, "bias": bias, "running_mean": mean, "running_var": root**2 + 1}
        weights.update({f"{name}.normalization.{k}": part.ravel() for k, part in parts.items()})
        weights[f"{name}.convolution.weight"] = filters
        wide = np.pad(x, [(0, 0), *[(size // 2,) * 2] * 2])
        y = np.concatenate([scipy.signal.correlate(wide, each, "valid") for each in filters])
        return (y[:, ::stride, ::stride] - mean) / np.sqrt(root**2 + 1 + 1e-5) * gain + bias

    photo = np.random.default_rng(0).integers(0, 256, (256, 256, 3), np.uint8)
    x = (photo[16:-16, 16:-16] / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    x = np.maximum(layer("resnet.embedder.embedder", x.transpose(2, 0, 1), 4, 7, 2), 0)
    x = scipy.ndimage.maximum_filter(x, (1, 3, 3))[:, ::2, ::2]
    for stage, index, stride in [(0, 0, 1), (1, 0, 2), (1, 1, 1)]:
        name = f"resnet.encoder.stages.{stage}.layers.{index}"
        y = np.maximum(layer(f"{name}.layer.0", x, 2, 1), 0)
        y = np.maximum(layer(f"{name}.layer.1", y, 2, 3, stride), 0)
        x = layer(f"{name}.shortcut", x, 4, 1, stride) if stride > 1 else x
        x = np.maximum(x + layer(f"{name}.layer.2", y, 4, 1), 0)
    matrix, bias = noise(5, 4) / 4, noise(5)
    want = scipy.special.softmax(matrix @ x.mean((1, 2)) + bias)

    weights |= {"classifier.1.weight": matrix, "classifier.1.bias": bias}
    save_file(weights, tmp_path / "model.safetensors")
    (tmp_path / "config.json").write_text(json.dumps({"id2label": dict(enumerate("abcde"))}))
    Image.fromarray(photo).save(tmp_path / "photo.png")
    command = [sys.executable, "-B", EXAMPLE, tmp_path / "photo.png", "--model", tmp_path]
    lines = subprocess.check_output(command, text=True).splitlines()[1:]
    got = {label: float(share) / 100 for share, label in (line.split("%  ") for line in lines)}
    assert got == pytest.approx({"abcde"[i]: want[i] for i in np.argsort(want)[-3:]}, abs=6e-4)
