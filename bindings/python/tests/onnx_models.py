"""Small ONNX models from text, and ONNX Runtime as the reference for them."""

import numpy as np
import onnx
import onnxruntime
import opnum as xp
from onnx import helper, numpy_helper

onnxruntime.set_default_logger_severity(4)


def noise(*shape, seed=0, dtype="f4"):
    return np.random.default_rng([seed, *shape]).standard_normal(shape).astype(dtype)


def codes(*shape, dtype="u1", seed=0):
    limits = np.iinfo(dtype)
    rng = np.random.default_rng([seed, *shape])
    return rng.integers(limits.min, limits.max, shape, dtype, endpoint=True)


def model(body, feed, weights=None, outputs="z", opset=21, functions=""):
    """`body` has nodes in ONNX's text form. Every size of an input is free."""
    text = f"""<ir_version: 10, opset_import: ["" : {opset}, "com.microsoft" : 1, "own" : 1]>
        main () => ({outputs}) {{ {body} }} {functions}"""
    made = onnx.parser.parse_model(text)
    for name, x in feed.items():
        kind = helper.np_dtype_to_tensor_dtype(x.dtype)
        made.graph.input.append(helper.make_tensor_value_info(name, kind, [None] * x.ndim))
    for name, x in (weights or {}).items():
        is_made = isinstance(x, onnx.TensorProto)
        made.graph.initializer.append(
            x if is_made else numpy_helper.from_array(np.asarray(x), name)
        )
    return made


def load(made):
    return xp.Graph.load(made.SerializeToString())


def results(graph, feed, **options):
    return tuple(np.asarray(each) for each in graph.run(feed, **options).values())


def reference(made, feed):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    # Without VNNI, its quick int8 kernel saturates.
    options.add_session_config_entry("session.x64quantprecision", "1")
    return onnxruntime.InferenceSession(made.SerializeToString(), options).run(None, feed)


def assert_close(got, want, tolerance=2e-5):
    """The tolerance follows the largest element. For integers it is a distance."""
    assert (got.dtype, got.shape) == (want.dtype, want.shape)
    scale = np.abs(want[np.isfinite(want)]).max(initial=0) if want.dtype.kind == "f" else 1
    np.testing.assert_allclose(got.astype("f8"), want.astype("f8"), 0, tolerance * float(scale))


def check(body, feed, weights=None, tolerance=2e-5, **how):
    """With the passes and without them, the model gives what ONNX Runtime does."""
    made = model(body, feed, weights, **how)
    graph, wanted = load(made), reference(made, feed)
    for optimize in (True, False):
        for got, want in zip(results(graph, feed, optimize=optimize), wanted, strict=True):
            assert_close(got, want, tolerance)
    return graph


def steps(graph, feed):
    return [step.summary for step in graph.plan(feed)]
