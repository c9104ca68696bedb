"""`netglass tensor`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import click

from netglass.analysis import display
from netglass.analysis.parameters import parameter_count
from netglass.analysis.summary import describe_tensor
from netglass.analysis.weights import find_tensor, named_tensors, with_distinct_names
from netglass.cli import options
from netglass.cli.output import bold, dim, report, section, show, show_json, table
from netglass.errors import UsageError
from netglass.formats.loading import load_any
from netglass.graph.modules import weight_modules
from netglass.model.graph import Graph
from netglass.model.model import Model
from netglass.model.tensor import AnyTensor, SparseTensor, Tensor
from netglass.text import human_bytes, human_count, plural, printable

_VALUES_ON_A_SCREEN = 128


@click.command("tensor")
@click.argument("model", type=options.FILE)
@click.argument("name", required=False)
@click.option("-o", "--output", type=options.FILE, help="Export to .npy, .npz or .safetensors.")
@click.option("--constants", is_flag=True, help="List or export Constant nodes' values too.")
@click.option("--vectors", is_flag=True, help="List or export ESP-DL's test vectors instead.")
@click.option("--dequantize", is_flag=True, help="Give ESP-DL's integers as real values.")
@click.option("--all", "everything", is_flag=True, help="Print up to 10,000 values.")
@options.json_option
@options.reading_options
def command(
    model: str,
    name: str | None,
    output: str | None,
    constants: bool,
    vectors: bool,
    dequantize: bool,
    everything: bool,
    as_json: bool,
    **reading: Any,
) -> None:
    """List a model's weights, show one with statistics, or export them.

    MODEL may also be a single tensor, such as a test's input_0.pb.
    """
    found, _ = load_any(options.source(model), **reading)
    if isinstance(found, Tensor):
        tensors: Mapping[str, AnyTensor] = {found.name: found}
        name = found.name if name is None else name
    elif vectors:
        tensors = _test_vectors(found)
    else:
        tensors = named_tensors(found, constants=constants or bool(name), vectors=bool(name))
    if name is not None:
        name, tensor = find_tensor(tensors, name)
        tensors = {name: tensor}
    if dequantize:
        tensors = {key: _dequantized(each) for key, each in tensors.items()}

    if output is not None:
        from netglass.cli.writing import note_data_sources
        from netglass.convert.tensors import export_tensors

        export_tensors(tensors, output)
        note_data_sources(tensors.values())
        report("note", f"wrote {plural(len(tensors), 'tensor')} to {bold(output)}")
    if name is not None and (as_json or output is None):
        _show_tensor(name, tensors[name], everything, as_json)
    elif as_json:
        show_json({"tensors": [describe_tensor(*item) for item in tensors.items()]})
    elif output is None:
        modules = weight_modules(found, tensors.keys()) if isinstance(found, Model) else {}
        show(_listing(tensors, modules, constants))


def _test_vectors(model: Model) -> dict[str, AnyTensor]:
    graph = model.graph or Graph()
    if not graph.test_inputs and not graph.test_outputs:
        advice = "esp-ppq embeds them in a .espdl file with export_test_values=True"
        raise UsageError("the model has no test vectors", help=advice)
    return with_distinct_names((t.name, t) for t in (*graph.test_inputs, *graph.test_outputs))


def _dequantized(tensor: AnyTensor) -> AnyTensor:
    from netglass.espdl.dequantize import dequantize

    if isinstance(tensor, SparseTensor) or not tensor.exponents:
        return tensor
    is_index = tensor.exponents == (0,) and tensor.dtype.bits == 64
    return tensor if is_index else Tensor.from_numpy(dequantize(tensor), tensor.name)


def _listing(
    tensors: Mapping[str, AnyTensor], modules: Mapping[str, str], constants: bool
) -> list[str]:
    if not tensors:
        return ["no tensors" if constants else "no initializers (--constants lists Constant nodes)"]
    elements = sum(map(parameter_count, tensors.values()))
    size = sum(tensor.nbytes for tensor in tensors.values())
    title = f"{plural(len(tensors), 'tensor')}, {human_count(elements)} values, {human_bytes(size)}"
    rows = [
        (
            name,
            str(tensor.type),
            human_bytes(tensor.nbytes),
            display.storage_text(tensor),
            modules.get(name, ""),
        )
        for name, tensor in tensors.items()
    ]
    return [bold(title), *table(rows, "<<><<")]


def _show_tensor(name: str, tensor: AnyTensor, everything: bool, as_json: bool) -> None:
    from netglass.analysis.statistics import first_values, tensor_statistics

    statistics = tensor_statistics(tensor)
    most = display.MOST_VALUES_SHOWN if everything or as_json else _VALUES_ON_A_SCREEN
    values = first_values(tensor, most)
    if as_json:
        show_json(describe_tensor(name, tensor) | asdict(statistics) | {"values": values.tolist()})
        return
    facts = filter(
        None, (str(tensor.type), human_bytes(tensor.nbytes), display.storage_text(tensor))
    )
    cells = list(map(display.format_value, values))
    lines = [f"  {line}" for line in display.nested_lines(cells, tensor.shape)]
    if len(cells) < tensor.size:
        rest = "-o exports them all" if everything else "--all shows more, -o exports them all"
        lines.append(f"  {dim(f'{len(cells):,} of {tensor.size:,} shown ({rest})')}")
    rows = table(display.statistics_rows(statistics), "<<", labels=True)
    show(
        [
            f"{bold(name)}  {printable(', '.join(facts))}",
            *(["", *rows] if rows else []),
            *section("Values", lines),
        ]
    )
