"""The node tests that the onnx package generates, where they have only tensors of our dtypes."""

import re
import warnings

import numpy as np
import onnx
import opnum as xp
from onnx.backend.test.case.node import collect_testcases
from onnx.reference import ReferenceEvaluator
from support import DTYPES

# Their expected values come from NumPy's generator.
RANDOM = re.compile("bernoulli|random|multinomial|training_dropout")
UNSUPPORTED = re.compile(
    "image_decoder|tfidfvectorizer|dequantizepacked|test_pack_|test_unpack_"
    "|averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True"
)


def has_our_dtype(value):
    code = value.type.tensor_type.elem_type
    return code != 0 and onnx.helper.tensor_dtype_to_np_dtype(code).name in DTYPES


def is_in_scope(case):
    graph = case.model.graph
    return (
        all(map(has_our_dtype, [*graph.input, *graph.output]))
        and all(node.domain in ("", "ai.onnx") for node in graph.node)
        and not RANDOM.search(case.name)
    )


def as_numpy(value):
    is_message = isinstance(value, onnx.TensorProto)
    return onnx.numpy_helper.to_array(value) if is_message else np.asarray(value)


def agrees(case, got, want):
    if (got.shape, got.dtype) != (want.shape, want.dtype):
        return False
    if want.dtype.kind in "biu":
        return np.array_equal(got, want)
    # References for halves round at each step, and a transform's error follows its largest value.
    rtol = max(case.rtol, {"float16": 2**-8, "bfloat16": 2**-5}.get(want.dtype.name, 0))
    atol = case.atol + (1e-6 * np.abs(want).max() if re.search("dft|stft", case.name) else 0)
    return np.allclose(got.astype("c16"), want.astype("c16"), rtol, atol, equal_nan=True)


def passes(case, run):
    for inputs, outputs in case.data_sets:
        names = [value.name for value in case.model.graph.input]
        results = run(dict(zip(names, map(as_numpy, inputs), strict=True)))
        pairs = zip(map(np.asarray, results), map(as_numpy, outputs), strict=True)
        if not all(agrees(case, got, want) for got, want in pairs):
            return False
    return True


def outcome_of(case):
    graph = xp.Graph.load(case.model.SerializeToString())
    try:
        if passes(case, lambda feed: graph.run(feed).values()):
            return "passed"
    except NotImplementedError as error:
        return (
            "only on the CPU" if re.search(r"has no (\w+ )?kernel", str(error)) else "unsupported"
        )
    # Some write an op out as a formula that is less exact than the expected values.
    evaluator = ReferenceEvaluator(case.model)
    return "wrong" if passes(case, lambda feed: evaluator.run(None, feed)) else "impossible"


def test_node_tests(keep_graph, request):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        cases = list(filter(is_in_scope, collect_testcases(None)))
        outcomes = {case.name: outcome_of(case) for case in cases}
    for case in cases:
        keep_graph(xp.Graph.load(case.model.SerializeToString()), case.name)
    assert [name for name, outcome in outcomes.items() if outcome == "wrong"] == []
    refused = [name for name, outcome in outcomes.items() if outcome == "unsupported"]
    assert [name for name in refused if not UNSUPPORTED.search(name)] == []
    assert len(cases) >= 1900
    least_share = 0.95 if request.config.getoption("--graphs-on") else 0.97
    assert list(outcomes.values()).count("passed") >= least_share * len(cases)
