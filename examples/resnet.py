"""Say what photographs show, with a ResNet in ONNX's format.

scripts/run_example.sh resnet photo.jpg

Or, where opnum is installed:

pip install huggingface_hub onnx pillow safetensors
python examples/resnet.py photo.jpg [--model NAME_OR_FOLDER]
"""

import argparse
import json
from pathlib import Path

import numpy as np
import opnum as xp
from numpy.typing import NDArray
from PIL import Image, ImageOps
from resnet_to_onnx import convert

# How ImageNet's photographs were prepared for training.
SIDE, MARGIN = 224, 16
MEANS, DEVIATIONS = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)

ONNX_FILES = ["model.onnx", "onnx/model.onnx"]


def folder_of(model: str) -> Path:
    if Path(model).is_dir():
        return Path(model)
    from huggingface_hub import snapshot_download

    wanted = ["config.json", "model.safetensors", *ONNX_FILES]
    return Path(snapshot_download(model, allow_patterns=wanted))


def load_graph(folder: Path) -> xp.Graph:
    """Many models are published only as weights, and those are converted."""
    for name in ONNX_FILES:
        if (folder / name).exists():
            return xp.Graph.load(folder / name)
    return xp.Graph.load(convert(folder / "model.safetensors"))


def pixels_of(path: str) -> NDArray[np.float32]:
    """The middle of the photograph, as [channels, height, width]."""
    with Image.open(path) as photo:
        upright = ImageOps.exif_transpose(photo).convert("RGB")
    square = ImageOps.crop(ImageOps.fit(upright, (SIDE + 2 * MARGIN,) * 2), MARGIN)
    pixels = (np.asarray(square) / 255 - MEANS) / DEVIATIONS
    return np.asarray(pixels, np.float32).transpose(2, 0, 1)


def main() -> None:
    parser = argparse.ArgumentParser(description="Say what photographs show.")
    parser.add_argument("photos", nargs="+")
    parser.add_argument("--model", default="microsoft/resnet-50", help="a hub name or a folder")
    options = parser.parse_args()

    folder = folder_of(options.model)
    labels = json.loads((folder / "config.json").read_bytes())["id2label"]
    graph = load_graph(folder)
    for path in options.photos:
        scores, *_ = graph.run({graph.inputs[0].name: pixels_of(path)[None]}).values()
        probabilities = xp.softmax(scores[0])
        print(path)
        for index in xp.argsort(probabilities, descending=True)[:3]:
            print(f"{float(probabilities[index]):7.1%}  {labels[str(index)]}")


if __name__ == "__main__":
    main()
