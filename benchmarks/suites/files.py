"""Opening and saving."""

from __future__ import annotations

from pathlib import Path

from benchmarks.suite import REAL_MODELS, Suite, Target, netglass, python

ESPDL_SAMPLES = Path(__file__).parents[3] / "shared/espdl"

_STRESS_MODELS = (
    *("heavy-1g", "floats-100m", "external-4g"),
    *("wide-5k", "flat-10k", "deep-10k", "deep-100k", "varied-100k", "forest"),
)
_AHEAD_ON_EVERY_MODEL = dict.fromkeys(REAL_MODELS + _STRESS_MODELS, Target(1))

# The peers leave external data unread, which is their best case.
_ONNX_LOAD = "import onnx; m = onnx.load(sys.argv[1], load_external_data=False); "
_COUNT = "from collections import Counter; print(Counter(n.op_type for n in {nodes}))"


def _info(model: Path, scratch: Path) -> dict[str, list[str]]:
    ir_load = "import onnx_ir; m = onnx_ir.load(sys.argv[1]); "
    return {
        "netglass": netglass("info", model),
        "onnx": python(_ONNX_LOAD + _COUNT.format(nodes="m.graph.node"), model),
        "onnx-ir": python(ir_load + _COUNT.format(nodes="m.graph"), model),
    }


def _edit(model: Path, scratch: Path) -> dict[str, list[str]]:
    scripts = {
        "netglass": "import netglass as ng; m = ng.load(sys.argv[1]); "
        "m.metadata['author'] = 'me'; ng.save(m, sys.argv[2])",
        "onnx": _ONNX_LOAD + "m.metadata_props.add(key='author', value='me'); "
        "onnx.save(m, sys.argv[2])",
        "onnx-ir": "import onnx_ir; m = onnx_ir.load(sys.argv[1]); "
        "m.metadata_props['author'] = 'me'; onnx_ir.save(m, sys.argv[2])",
    }
    copy = scratch / "copy.onnx"
    commands = {name: python(script, model, copy) for name, script in scripts.items()}
    return commands | {
        "cp + sync": ["sh", "-c", 'cp "$0" "$1" && sync "$1"', str(model), str(copy)]
    }


def _espdl_info(model: Path, scratch: Path) -> dict[str, list[str]]:
    samples = sorted(ESPDL_SAMPLES.rglob("*.espdl"), key=lambda path: path.stat().st_size)
    return {"netglass": netglass("info", samples[-1]), "smallest": netglass("info", samples[0])}


SUITES = [
    Suite(
        "espdl-info",
        _espdl_info,
        "smallest",
        {"largest sample": Target(1.5)} if ESPDL_SAMPLES.is_dir() else {},
        reads_model=False,
    ),
    Suite(
        "info",
        _info,
        "onnx",
        _AHEAD_ON_EVERY_MODEL
        | {
            "minilm": Target(1 / 2, 60),
            "piper": Target(1 / 2, 60),
            "kokoro": Target(1 / 4, 60),
            "heavy-1g": Target(1 / 15, 60),
            "deep-100k": Target(1, in_every_round=True),
            "varied-100k": Target(1, in_every_round=True),
            "annotated-100k": Target(),
        },
    ),
    Suite(
        "edit",
        _edit,
        "onnx",
        # Saved to another folder, external-4g takes its data along, which onnx leaves behind.
        {name: target for name, target in _AHEAD_ON_EVERY_MODEL.items() if name != "external-4g"}
        | {"heavy-1g": Target(1, 150, beside=("cp + sync", 2))},
    ),
]
