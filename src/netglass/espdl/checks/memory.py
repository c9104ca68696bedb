"""ESP-DL's memory: how much flash and RAM a model takes."""

from __future__ import annotations

from collections.abc import Iterator

from netglass.checks.findings import Severity
from netglass.checks.locations import WHOLE_FILE
from netglass.checks.registry import Problem
from netglass.espdl.checks.network import Network, chip_rule
from netglass.espdl.memory import arena_bytes
from netglass.formats.espdl.containers import read_header
from netglass.formats.espdl.files import container_of
from netglass.targets.target import When
from netglass.text import human_bytes


@chip_rule("espdl-memory", Severity.NOTE, When.CHIP)
def espdl_memory(network: Network) -> Iterator[Problem]:
    """An estimate of flash and RAM, without streaming state and the kernels' scratch buffers.

    For an ONNX model, it is of the graph as it stands, in int8.
    """
    is_exported = network.is_exported
    made = [name for layer in network.layers for name in layer.node.outputs if name]
    sizes = {}
    for name in (*(value.name for value in network.graph.required_inputs), *made):
        if (size := network.byte_size(name)) is None:
            return
        sizes[name] = size
    arena = arena_bytes(network.scope, lambda name: sizes.get(name, 0))
    weights = sum(
        each.tensor.nbytes if is_exported else each.tensor.size for each in network.stored
    )
    container = container_of(network.subject.model)
    header = container and read_header(container.data, "")
    flash = header.stop if header else weights
    if header and header.encrypted:
        weights, advice = flash, "an encrypted model is held in RAM whole"
    elif header and header.kind == "EDL1":
        advice = "exported again as EDL2, its weights could stay in flash"
    else:
        advice = f"with param_copy=false the weights stay in flash, for {human_bytes(arena)} of RAM"
    yield Problem(
        WHOLE_FILE,
        f"{'it takes' if is_exported else 'in int8 it would take'} an estimated "
        f"{human_bytes(flash)} of flash and {human_bytes(arena + weights)} of RAM: "
        f"{human_bytes(arena)} for activations and {human_bytes(weights)} for weights",
        advice,
    )
