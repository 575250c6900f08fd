"""Time published models, as ONNX files, on opnum beside ONNX Runtime and OpenVINO.

    python benchmarks/published_models.py [--match REGEX] [--rounds 2] [--folder FOLDER]

Models come from the Hugging Face hub, as ONNX or exported once by PyTorch. Each library runs each
row in a fresh process, on all cores, in the file's own precision. A row's ratio is the faster
peer's time over opnum's. opnum's result is checked against ONNX Runtime's, and a row that it fails
counts as 0. "first" is the seconds from the file's name to the first result, and "MB" the peak
memory.

    pip install numpy onnx onnxscript onnxruntime openvino torch transformers timm
"""

import argparse
import json
import math
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

Feed = dict[str, np.ndarray]
Run = Callable[[Feed], list[np.ndarray]]
LIBRARIES = ("onnxruntime", "openvino", "opnum")
rng = np.random.default_rng(5)


@dataclass
class Row:
    name: str
    file: Callable[[Path], Path]  # fetches or exports into the folder
    work: Callable[[Run], np.ndarray]
    tolerance: float = 1e-4  # on the norm of the difference, over the norm of the result


def hub(repo: str, name: str) -> Callable[[Path], Path]:
    def file(_: Path) -> Path:
        from huggingface_hub import hf_hub_download

        return Path(hf_hub_download(repo, name))

    return file


def exported(
    name: str, make: Callable[[], tuple[Any, Feed, dict[str, dict[int, str]]]]
) -> Callable[[Path], Path]:
    """`make` gives a module, example inputs, and their free axes."""

    def file(folder: Path) -> Path:
        if not (path := folder / f"{name}.onnx").exists():
            import torch

            torch.manual_seed(1)
            module, example, free = make()
            shapes = tuple(
                dict.fromkeys(free.get(key, {}), torch.export.Dim.DYNAMIC) for key in example
            )
            torch.onnx.export(
                module.eval(),
                tuple(map(torch.from_numpy, example.values())),
                path,
                input_names=list(example),
                dynamic_shapes=shapes,
                verbose=False,
            )
        return path

    return file


def vision(name: str) -> Callable[[Path], Path]:
    """A name with a tag has trained weights. Others have random ones, and statistics to fit."""

    def make() -> Any:
        import timm
        import torch

        module = timm.create_model(name, pretrained="." in name)
        with torch.no_grad():
            for _ in range(0 if "." in name else 30):
                module.train()(torch.randn(2, 3, 96, 96))
        return module, {"images": np.zeros((2, 3, 224, 224), "f4")}, {"images": {0: "batch"}}

    return exported(name, make)


def whisper_encoder() -> Any:
    from transformers import WhisperModel

    return (
        WhisperModel.from_pretrained("openai/whisper-tiny").encoder,
        {"mel": np.zeros((1, 80, 3000), "f4")},
        {},
    )


def decoder(repo: str, layers: int, heads: int, width: int) -> Callable[[Path], Path]:
    """Tokens and the cache go in; the last token's logits and the longer cache come out."""

    def make() -> Any:
        import torch
        from transformers import AutoModelForCausalLM, DynamicCache

        class Step(torch.nn.Module):  # type: ignore[misc]
            def __init__(self) -> None:
                super().__init__()
                self.model = AutoModelForCausalLM.from_pretrained(repo, dtype=torch.float32)

            def forward(self, tokens: Any, past: Any) -> Any:
                cache = DynamicCache()
                for layer in range(layers):
                    cache.update(past[layer, 0], past[layer, 1], layer)
                logits = self.model(
                    tokens, past_key_values=cache, use_cache=True, logits_to_keep=1
                ).logits
                return logits[:, -1], torch.stack(
                    [torch.stack([c.keys, c.values]) for c in cache.layers]
                )

        example = {
            "tokens": np.ones((1, 3), "i8"),
            "past": np.zeros((layers, 2, 1, heads, 5, width), "f4"),
        }
        return Step(), example, {"tokens": {1: "new"}, "past": {4: "old"}}

    return exported(repo.split("/")[1], make)


def generate(layers: int, heads: int, width: int, count: int) -> Callable[[Run], np.ndarray]:
    """Each call starts at another length, as a server's requests do, so its shapes are new."""
    tokens, lengths = rng.integers(1000, 20_000, (1, 64 + count)), iter(range(10**9))

    def work(run: Run) -> np.ndarray:
        prompt = 8 + next(lengths) * 7 % 40
        logits, past = run(
            {"tokens": tokens[:, :prompt], "past": np.zeros((layers, 2, 1, heads, 0, width), "f4")}
        )
        for at in range(prompt, prompt + count):
            logits, past = run({"tokens": tokens[:, at : at + 1], "past": past})
        return logits

    return work


def sentences(*shapes: tuple[int, int]) -> Callable[[Run], np.ndarray]:
    feeds = []
    for batch, length in shapes:
        mask = (np.arange(length) < rng.integers(length // 2 + 1, length + 1, (batch, 1))).astype(
            "i8"
        )
        feeds.append(
            {
                "input_ids": rng.integers(1000, 20_000, mask.shape),
                "attention_mask": mask,
                "token_type_ids": 0 * mask,
            }
        )
    return lambda run: [run(feed)[0] for feed in feeds][-1]


def noise(name: str, *shape: int) -> Callable[[Run], np.ndarray]:
    feed = {name: rng.standard_normal(shape, "f4")}
    return lambda run: run(feed)[0]


def rows() -> list[Row]:
    minilm = hub("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
    return [
        Row("MiniLM, 1 x 16 tokens", minilm, sentences((1, 16))),
        Row("MiniLM, 16 x 128", minilm, sentences((16, 128))),
        Row(
            "MiniLM, 100 shapes", minilm, sentences(*[(1 + n % 2, 5 + n // 2) for n in range(100)])
        ),
        Row(
            "MiniLM int8, 8 x 64",
            hub("Xenova/all-MiniLM-L6-v2", "onnx/model_quantized.onnx"),
            sentences((8, 64)),
            0.2,
        ),
        Row("ResNet-18, 1 image", vision("resnet18.a1_in1k"), noise("images", 1, 3, 224, 224)),
        Row(
            "MobileNetV3, 1 image", vision("mobilenetv3_large_100"), noise("images", 1, 3, 224, 224)
        ),
        Row(
            "Whisper tiny encoder",
            exported("whisper-tiny", whisper_encoder),
            noise("mel", 1, 80, 3000),
            1e-3,
        ),
        Row(
            "distilgpt2, 48 tokens",
            decoder("distilbert/distilgpt2", 6, 12, 64),
            generate(6, 12, 64, 48),
        ),
    ]


def load(library: str, path: Path) -> Run:
    if library == "onnxruntime":
        import onnxruntime

        onnxruntime.set_default_logger_severity(4)
        session = onnxruntime.InferenceSession(path)
        return lambda feed: session.run(None, feed)
    if library == "openvino":
        # The package's own `__init__` pulls in a converter that reports usage, so keep that out.
        sys.modules["openvino.tools.ovc"] = None  # type: ignore[assignment]
        import openvino

        options = {
            "INFERENCE_PRECISION_HINT": "f32",
            "PERFORMANCE_HINT": "LATENCY",
            "ENABLE_HYPER_THREADING": True,
        }
        request = openvino.Core().compile_model(path, "CPU", options).create_infer_request()
        return lambda feed: list(request.infer(feed).to_tuple())
    import opnum

    graph = opnum.Graph.load(path)
    return lambda feed: [np.asarray(value) for value in graph.run(feed).values()]


def serve(library: str, row: Row, path: Path, result: Path) -> None:
    start = time.perf_counter()
    run = load(library, path)
    np.save(result, row.work(run))
    first, deadline = time.perf_counter() - start, time.perf_counter() + 1.5
    samples: list[float] = []
    while len(samples) < 3 or time.perf_counter() < deadline:
        start = time.perf_counter()
        row.work(run)
        samples.append(time.perf_counter() - start)
    peak = int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024
    print(json.dumps([statistics.median(samples) * 1e3, first, peak]))


def measure(index: int, row: Row, path: Path, rounds: int) -> dict[str, list[float]]:
    """For each library that was right: milliseconds, seconds to the first result, megabytes."""
    figures: dict[str, list[float]] = {}
    with tempfile.TemporaryDirectory() as folder:
        for library in LIBRARIES * rounds:
            command = [
                sys.executable,
                sys.argv[0],
                "--worker",
                library,
                str(index),
                str(path),
                f"{folder}/{library}.npy",
            ]
            done = subprocess.run(command, capture_output=True, text=True)
            if done.returncode:
                print(f"{library}: {row.name}: {done.stderr.strip()[-150:]}", file=sys.stderr)
                continue
            got, want = np.load(f"{folder}/{library}.npy"), np.load(f"{folder}/onnxruntime.npy")
            if got.shape != want.shape or not np.linalg.norm(
                got - want
            ) <= row.tolerance * np.linalg.norm(want):
                print(
                    f"{library}: {row.name}: the result differs from ONNX Runtime's",
                    file=sys.stderr,
                )
                continue
            new = json.loads(done.stdout.splitlines()[-1])
            figures[library] = list(map(min, new, figures.get(library, new)))
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--match", default="")
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--folder", type=Path, default=Path.home() / ".cache/opnum-models")
    parser.add_argument("--worker", nargs=4, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.worker:
        library, index, path, result = options.worker
        serve(library, rows()[int(index)], Path(path), Path(result))
        return
    options.folder.mkdir(parents=True, exist_ok=True)
    chosen = [
        (i, row, row.file(options.folder))
        for i, row in enumerate(rows())
        if re.search(options.match, row.name)
    ]
    print(
        f"{'':<26}"
        + "".join(f"{name + ' ms':>16}{'first':>6}{'MB':>6}" for name in LIBRARIES)
        + f"{'ratio':>7}{'to ORT':>7}"
    )
    to_best, to_ort = [], []
    for index, row, path in chosen:
        figures = measure(index, row, path, options.rounds)
        ort, openvino, ours = (figures.get(name, [math.inf] * 3) for name in LIBRARIES)
        to_best.append(min(ort[0], openvino[0]) / ours[0])
        to_ort.append(ort[0] / ours[0])
        cells = "".join(
            f"{ms:>16.2f}{first:>6.2f}{peak:>6.0f}" for ms, first, peak in (ort, openvino, ours)
        )
        print(f"{row.name:<26}{cells}{to_best[-1]:>7.2f}{to_ort[-1]:>7.2f}", flush=True)
    best, ort_only = (statistics.geometric_mean(r) if min(r) > 0 else 0 for r in (to_best, to_ort))
    print(f"geomean {best:.2f}, worst {min(to_best):.2f}, to ONNX Runtime {ort_only:.2f}")


if __name__ == "__main__":
    main()
