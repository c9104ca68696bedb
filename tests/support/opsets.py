"""Converting ONNX's node tests and real models to other opsets, judged by onnx and onnxruntime.

`python -m tests.support.opsets [MODEL...]` prints the figures.
"""

import sys
import tempfile
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
import onnx

import netglass as ng
from netglass.run.feeds import make_feeds
from netglass.run.seeds import seeded
from tests.support.models import session

_OPSETS = 11, 13, 17, 21
_PLAIN = [getattr(onnx.TensorProto, name) for name in ("FLOAT", "INT32", "INT64", "BOOL")]


def _array(given):
    is_proto = isinstance(given, onnx.TensorProto)
    return onnx.numpy_helper.to_array(given) if is_proto else np.asarray(given)


def _fault(case, data):
    """Why a model does not give the expected values, if it does not."""
    try:
        runner = session(data)
        for inputs, outputs in case.data_sets:
            feeds = dict(
                zip((v.name for v in case.model.graph.input), map(_array, inputs), strict=False)
            )
            for found, expected in zip(runner.run(None, feeds), map(_array, outputs), strict=True):
                if expected.dtype.kind in "OUS":
                    np.testing.assert_array_equal(found, expected)
                else:
                    np.testing.assert_allclose(found, expected, case.rtol, case.atol, strict=True)
    except Exception as error:
        return " ".join(str(error).split()) or "differs"
    return None


def runnable(cases, *, any_type=False):
    """Those on plain tensors and in the default domain, that onnxruntime gets right."""
    for case in cases:
        graph = case.model.graph
        types = {value.type.tensor_type.elem_type for value in (*graph.input, *graph.output)}
        is_plain = "_expanded" not in case.name and (any_type or types <= set(_PLAIN))
        is_default = all(node.domain in ("", "ai.onnx") for node in graph.node)
        if is_plain and is_default and not _fault(case, case.model.SerializeToString()):
            yield case


def outcome(case, opset):
    """`right`, `refused` or `wrong`, and why."""
    try:
        data = ng.to_bytes(ng.edit.apply(ng.load(case.model), [ng.edit.SetOpset(opset)]).model)
    except (ng.edit.EditError, ng.UsageError) as refusal:
        return "refused", " ".join(str(refusal).split())
    try:
        onnx.checker.check_model(data, full_check=True)
    except Exception as error:
        return "wrong", str(error)
    fault = _fault(case, data)
    return ("wrong", fault) if fault else ("right", "")


def agreements(path, opsets, folder):
    """For each, the lowest SNR of an output in dB, once the result has passed onnx's full check."""
    model, saved = ng.load(path), Path(folder) / "model.onnx"
    feeds = make_feeds(model)

    def run(each):
        ng.save(seeded(each), saved)
        return session(saved, optimise=False).run(None, feeds)

    expected = run(model)
    for opset in opsets:
        found = run(ng.edit.apply(model, [ng.edit.SetOpset(opset)]).model)
        onnx.checker.check_model(saved, full_check=True)
        ratios = [
            np.sum(np.square(old, dtype=float)) / np.sum(np.square(new - old, dtype=float))
            for old, new in zip(expected, found, strict=True)
            if not np.array_equal(old, new)
        ]
        yield 10 * np.log10(np.min(ratios, initial=np.inf))


def main(paths):
    from onnx.backend.test.loader import load_model_tests

    for path in paths:
        with tempfile.TemporaryDirectory() as folder:
            figures = (
                f"{n}: {snr:.0f} dB"
                for n, snr in zip(_OPSETS, agreements(path, _OPSETS, folder), strict=True)
            )
            print(Path(path).stem, *figures, sep="  ", flush=True)
    with warnings.catch_warnings(action="ignore"):
        cases = list(runnable(load_model_tests(kind="node")))
    for opset in (11, 13, 17, 23):
        counts = Counter(outcome(case, opset)[0] for case in cases)
        print(f"opset {opset}: {counts['right'] / len(cases):.1%} of {len(cases)}", dict(counts))


if __name__ == "__main__":
    main(sys.argv[1:])
