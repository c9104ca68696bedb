"""What is measured, against whom, and the targets."""

from __future__ import annotations

import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

ESPDL_SAMPLES = Path(__file__).parents[2] / "shared/espdl"


class Target(NamedTuple):
    """At most `ratio` times the peer's time, in under `megabytes`."""

    ratio: float | None = None
    megabytes: float | None = None


@dataclass(frozen=True)
class Suite:
    name: str
    commands: Callable[[Path, Path], dict[str, list[str]]]
    """For a model and a scratch folder, netglass's command and then its peers'."""
    yardstick: str
    """The peer that the targets refer to."""
    targets: dict[str, Target]
    reads_model: bool = True
    also_reads: tuple[str, ...] = ()


def python(code: str, *arguments: object) -> list[str]:
    return [sys.executable, "-c", f"import sys; {code}", *map(str, arguments)]


def netglass(*arguments: object) -> list[str]:
    return [str(Path(sys.executable).with_name("netglass")), *map(str, arguments)]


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


_BUILD_WITH_NETGLASS = """import netglass as ng
g = ng.GraphBuilder()
x = y = g.input("x", "float32", ["batch", 8])
for _ in range(25_000):
    y = g.op.Add(g.op.Softmax(g.op.Relu(g.op.Mul(y, x)), axis=-1), y)
g.output(y, "float32", ["batch", 8], name="y")
g.save(sys.argv[1])
"""
_BUILD_WITH_HELPER = """import onnx
from onnx import helper
nodes, y = [], "x"
def add(op, *inputs, **attributes):
    name = f"/{op}_{len(nodes)}"
    nodes.append(helper.make_node(op, inputs, [name + "_output_0"], name, **attributes))
    return name + "_output_0"
for _ in range(25_000):
    y = add("Add", add("Softmax", add("Relu", add("Mul", y, "x")), axis=-1), y)
x, y = (helper.make_tensor_value_info(name, 1, ["batch", 8]) for name in ("x", y))
onnx.save(helper.make_model(helper.make_graph(nodes, "main_graph", [x], [y])), sys.argv[1])
"""


def _build(model: Path, scratch: Path) -> dict[str, list[str]]:
    return {
        "netglass": python(_BUILD_WITH_NETGLASS, scratch / "built.onnx"),
        "onnx.helper": python(_BUILD_WITH_HELPER, scratch / "built.onnx"),
    }


def _profile(model: Path, scratch: Path) -> dict[str, list[str]]:
    imports = "import onnx_ir; from onnx_shape_inference import infer_symbolic_shapes; "
    peer = imports + "infer_symbolic_shapes(onnx_ir.load(sys.argv[1]))"
    return {"netglass": netglass("profile", model), "onnx-shape-inference": python(peer, model)}


def _profile_deep(model: Path, scratch: Path) -> dict[str, list[str]]:
    return {
        "netglass": netglass("profile", model),
        "onnx-ir opening": _info(model, scratch)["onnx-ir"],
    }


def _espdl_info(model: Path, scratch: Path) -> dict[str, list[str]]:
    samples = sorted(ESPDL_SAMPLES.rglob("*.espdl"), key=lambda path: path.stat().st_size)
    return {"netglass": netglass("info", samples[-1]), "smallest": netglass("info", samples[0])}


def _draw(model: Path, scratch: Path) -> dict[str, list[str]]:
    return {
        "netglass": netglass("draw", model, "--flat", "-o", scratch / "picture.svg"),
        "Netron": [sys.executable, "-m", "benchmarks.netron_show", str(model)],
    }


def _draw_beside(*flags: str, peer: str) -> Callable[[Path, Path], dict[str, list[str]]]:
    """A model drawn by default or with `flags`, beside deep-10k."""

    def commands(model: Path, scratch: Path) -> dict[str, list[str]]:
        draw = netglass("draw", "-o", scratch / "picture.svg")
        deep = [*draw, str(model.with_name("deep-10k.onnx")), *peer.split()[1:]]
        return {"netglass": [*draw, str(model), *flags], peer: deep}

    return commands


_REAL = ("minilm", "minilm_q", "piper", "kokoro", "kokoro_q")

SUITES = [
    Suite("draw", _draw, "Netron", {"piper": Target(1 / 3)}),
    Suite(
        "draw-deep",
        _draw_beside(peer="deep-10k"),
        "deep-10k",
        {"deep-100k": Target(13)},
        also_reads=("deep-10k",),
    ),
    Suite(
        "draw-flat",
        _draw_beside("--flat", peer="deep-10k --flat"),
        "deep-10k --flat",
        {
            "flat-10k": Target(1.25),
            "wide-5k": Target(1.25),
            "deep-100k": Target(13),
        },
        also_reads=("deep-10k",),
    ),
    Suite("profile", _profile, "onnx-shape-inference", dict.fromkeys(_REAL, Target(1 / 2))),
    Suite("profile-deep", _profile_deep, "onnx-ir opening", {"deep-100k": Target(1)}),
    Suite(
        "espdl-info",
        _espdl_info,
        "smallest",
        {"largest sample": Target(1.5)} if ESPDL_SAMPLES.is_dir() else {},
        reads_model=False,
    ),
    Suite("build", _build, "onnx.helper", {"100,000 nodes": Target(1)}, reads_model=False),
    Suite(
        "info",
        _info,
        "onnx",
        {
            "minilm": Target(1 / 2, 60),
            "minilm_q": Target(),
            "piper": Target(1 / 2, 60),
            "kokoro": Target(1 / 4, 60),
            "kokoro_q": Target(),
            "heavy-1g": Target(1 / 15, 60),
            "floats-100m": Target(),
            "external-4g": Target(),
            "wide-5k": Target(),
            "flat-10k": Target(),
            "deep-10k": Target(),
            "deep-100k": Target(1.5),
            "forest": Target(1.5),
        },
    ),
    Suite(
        "edit",
        _edit,
        "cp + sync",
        {
            "minilm": Target(),
            "piper": Target(),
            "kokoro": Target(),
            "heavy-1g": Target(2, 150),
            "deep-100k": Target(),
            "forest": Target(),
        },
    ),
]
