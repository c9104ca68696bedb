"""ESP-DL's files: packs, declarations, tables and biases are as the runtime expects."""

from __future__ import annotations

from collections.abc import Iterator

from netglass.checks.findings import Severity
from netglass.checks.locations import WHOLE_FILE
from netglass.checks.registry import Problem
from netglass.errors import TensorDataError
from netglass.espdl.checks.network import Layer, Network, chip_rule
from netglass.espdl.operators import OPERATORS
from netglass.formats.espdl.containers import read_pack
from netglass.formats.espdl.files import container_of
from netglass.formats.espdl.layouts import LogicalOrder
from netglass.model.dtypes import DType
from netglass.model.tensor import Tensor
from netglass.targets.target import When
from netglass.text import quoted
from netglass.wire.sources import Span

_EXPORT_AGAIN = "export the model again with a current esp-ppq"


@chip_rule("espdl-damaged", Severity.ERROR, When.ESPDL)
def espdl_damaged(network: Network) -> Iterator[Problem]:
    """A pack's size or digest is wrong, a value has no value_info, or a weight is cut short."""
    container = container_of(network.subject.model)
    if container and container.pack and not read_pack(container.pack, "").intact:
        message = "the size or SHA-256 digest of the pack is wrong"
        yield Problem(WHOLE_FILE, message, "fetch it or pack it again")
    listed = {"", *(value.name for value in network.graph.value_info)}
    for layer in network.layers:
        for index, name in enumerate(layer.node.outputs):
            if name not in listed:
                message = f"{quoted(name)} has no value_info, so its type and exponent are unknown"
                yield Problem(layer.at(output=index, value=name), message, _EXPORT_AGAIN)
    for stored in network.stored:
        # A weight in the chip's order has its full length until it is read.
        raw = stored.tensor.raw_data if isinstance(stored.tensor, Tensor) else None
        if isinstance(raw, Span) and isinstance(raw.source, LogicalOrder):
            try:
                raw.source.view(0, 0)
            except TensorDataError as error:
                message = f"the weight {quoted(stored.name)} can't be read: {error.detail}"
                yield Problem(stored.location, message, _EXPORT_AGAIN)


@chip_rule("espdl-table", Severity.ERROR, When.ESPDL)
def espdl_table(network: Network) -> Iterator[Problem]:
    """A look-up table is missing, has the wrong size, or has another exponent than the output."""
    for layer in network.layers:
        if layer.op in OPERATORS and (fault := _table_fault(layer)):
            name = layer.setting("lut", "")
            yield Problem(layer.at(attribute="lut", value=name), fault, _EXPORT_AGAIN)


def _table_fault(layer: Layer) -> str:
    name, is_needed = layer.setting("lut", ""), layer.op in ("LUT", "Gelu")
    if not name:
        return f"{layer.op} needs a table, and has none" if is_needed else ""
    if not layer.has_table:
        return ""
    if (table := layer.network.weights.get(name)) is None:
        return f"the table {quoted(name)} is missing"
    sizes = [256] if layer.quant_type == "S8" else [2**bits + 1 for bits in range(17)]
    if table.size not in sizes:
        wanted = "256" if layer.quant_type == "S8" else "a power of two, and one more"
        return f"the table {quoted(name)} has {table.size:,} entries, not {wanted}"
    output = layer.network.exponents(layer.output)
    if output and table.exponents != output:
        return (
            f"the table {quoted(name)} has the exponent {list(table.exponents)}, not {list(output)}"
        )
    return ""


@chip_rule("espdl-bias-type", Severity.ERROR, When.ESPDL)
def espdl_bias_type(network: Network) -> Iterator[Problem]:
    """A bias is not int32 in an int8 layer, or not int64 in an int16 one, as in old files."""
    for layer in network.layers_of("Conv Gemm"):
        wanted = {"S8": DType.INT32, "S16": DType.INT64}.get(layer.quant_type)
        if wanted and (bias := layer.weight(2)) and bias.dtype is not wanted:
            message = (
                f"the bias {quoted(bias.name)} is {bias.dtype}, and the runtime needs {wanted}"
            )
            yield Problem(layer.at(input=2, value=bias.name), message, _EXPORT_AGAIN)
