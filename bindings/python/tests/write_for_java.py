"""Writes the files that the Java tests read.

python write_for_java.py FOLDER
"""

import shutil
import sys
from pathlib import Path

import numpy as np
import onnx
import opnum as xp
from flow_writer import endless_loop
from support import DTYPES
from traced_functions import (
    ND4J_FUNCTIONS,
    OWN_FUNCTIONS,
    SIZE_FUNCTIONS,
    X,
    Y,
    samples_of_other_sizes,
)


def write_fused(folder, function, x=X, free_axes=()):
    """The graph is traced for X, and the expected output is for x."""
    fused = xp.fuse(lambda x, y: function(xp, x, y))
    folder.mkdir(parents=True)
    fused.trace(X, Y, free_axes={"x": free_axes}).save(folder / "graph.fb")
    for name, array in {"x": x, "y": Y, "output": fused(x, Y)}.items():
        np.save(folder / name, np.asarray(array))


def training_step(w, mean_square, mean, x, y):
    loss, gradient = xp.value_and_grad(lambda w: xp.mean((x @ w - y) ** 2))(w)
    update, mean_square[...], mean[...] = xp.native.call(
        "adam_updater", gradient, mean_square, mean, floats=[0.02, 0.9, 0.999, 1e-8]
    )
    w -= update
    return {"loss": loss}


def write_embedder(folder):
    """Each token's vector is one-hot, so a cosine counts the tokens that two sentences share."""
    vocabulary = ["[UNK]", "[CLS]", "[SEP]", "cafe", "##s", "open", "!"]
    made = onnx.parser.parse_model("""<ir_version: 10, opset_import: ["" : 21]>
        main (int64[batch, length] input_ids, int64[batch, length] attention_mask,
              int64[batch, length] token_type_ids)
        => (int64 count, float[batch, length, 7] last_hidden_state) {
          last_hidden_state = Gather(table, input_ids)
          count = ReduceSum<keepdims=0>(attention_mask)
        }""")
    made.graph.initializer.append(onnx.numpy_helper.from_array(np.eye(7, dtype="f4"), "table"))
    (folder / "onnx").mkdir(parents=True)
    onnx.save(made, folder / "onnx/model.onnx", save_as_external_data=True, size_threshold=0)
    (folder / "vocab.txt").write_text("\n".join(vocabulary))


def main():
    root = Path(sys.argv[1])
    shutil.rmtree(root, ignore_errors=True)
    for name, function in (ND4J_FUNCTIONS | OWN_FUNCTIONS).items():
        write_fused(root / "fused" / name, function)
        if name != "one element":
            write_fused(root / f"fused/{name}, of one row", function, X[:1], free_axes=0)
    for name, function in SIZE_FUNCTIONS.items():
        for x in samples_of_other_sizes():
            write_fused(root / f"fused/{name}, at {x.shape}", function, x, free_axes=(0, 1))
    examples = [*np.zeros((3, 2)), np.zeros((5, 2)), np.zeros(5)]
    xp.fuse(training_step).trace(*examples, free_axes={"x": 0, "y": 0}).save(root / "step.fb")
    (root / "endless.fb").write_bytes(endless_loop())
    write_embedder(root / "embedder")
    (root / "npy").mkdir()
    for dtype in DTYPES:
        np.save(root / "npy" / dtype, np.array([[0, 1], [1, 1]]).astype(dtype))
    np.save(root / "npy/big_fortran", np.asfortranarray(np.arange(6, dtype=">i4").reshape(2, 3)))
    rng = xp.random.Generator(7)
    np.savez(
        root / "draws",
        uniform=rng.uniform(1, 2, (2, 3), xp.float32),
        normal=rng.normal(1, 2, 5),
        integers=rng.integers(-3, 9, 6, xp.int8),
        choice=rng.choice(9, 4, False),
        permutation=rng.permutation(8),
    )


if __name__ == "__main__":
    main()
