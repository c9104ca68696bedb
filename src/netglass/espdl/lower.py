"""ESP-DL to standard ONNX, for the chip that is named or that the model points to."""

from __future__ import annotations

from netglass.errors import UsageError, warn
from netglass.espdl.hints import chip_hint, chip_in_path, chips_by_weights
from netglass.espdl.lowering.driver import lower_for
from netglass.espdl.verify import replay
from netglass.model.graph import Graph
from netglass.model.model import Model, checked
from netglass.run.staging import has_runtime
from netglass.targets.espressif import Chip, chip_named
from netglass.text import listing


def lower(model: Model, *, target: str | None = None) -> Model:
    """An ONNX model that computes what the chip would, with the same inputs and outputs.

    Each streaming cache adds one input and one output, for its state.
    """
    checked(model)
    if model.format != "espdl":
        raise UsageError("the model is ONNX already; only ESP-DL is lowered for a chip")
    chip = _guess_chip(model) if target is None else chip_named(target)
    able = chips_by_weights(model.graph or Graph())
    if chip not in able.chips:
        warn(f"{chip.name} could not run this file, since {able.reason}")
    lowered = lower_for(model, chip)
    for note in lowered.notes:
        warn(note)
    return lowered.model


def _guess_chip(model: Model) -> Chip:
    graph, chips = model.graph or Graph(), chip_hint(model).chips
    if len(chips) == 1:
        return chips[0]
    lowered = {chip: lower_for(model, chip, expose_tests=True) for chip in chips}
    if all(each.model.graph == lowered[chips[0]].model.graph for each in lowered.values()):
        return chips[0]  # Nothing in it is rounded.
    if graph.test_outputs and has_runtime():
        replays = {chip: replay(graph, each) for chip, each in lowered.items()}
        exact = [chip for chip in chips if not any(o.max_difference for o in replays[chip])]
        if exact and all(lowered[c].model.graph == lowered[exact[0]].model.graph for c in exact):
            return exact[-1]
    if (named := chip_in_path(model)) is not None and named in chips:
        warn(f"took the chip to be {named.name}, from the path alone; --target says otherwise")
        return named
    raise UsageError(
        "can't tell which chip the model is for, and they round differently",
        help=f"give --target {listing([chip.name for chip in chips], last='or')}",
    )
