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
from netglass.cli.help import Command
from netglass.cli.output import bold, dim, section, show, show_json, show_written, table
from netglass.errors import UsageError
from netglass.formats.loading import load_any
from netglass.graph.modules import weight_modules
from netglass.model.graph import Graph
from netglass.model.model import Model
from netglass.model.tensor import AnyTensor, SparseTensor, Tensor
from netglass.text import human_bytes, human_count, plural, printable

_VALUES_ON_A_SCREEN = 128


@click.command("tensor", cls=Command)
@click.argument("model", type=options.FILE)
@click.argument("name", required=False)
@click.option(
    "-o",
    "--output",
    type=options.OUTPUT,
    metavar="FILE",
    help="Export to .npy, .npz or .safetensors.",
)
@click.option("--constants", is_flag=True, help="List or export Constant nodes' values too.")
@click.option("--vectors", is_flag=True, help="List or export ESP-DL's test vectors instead.")
@click.option("--dequantize", is_flag=True, help="Give ESP-DL's integers as real values.")
@options.all_option
@options.json_option
@options.reading_options
def command(
    model: str,
    name: str | None,
    output: str | None,
    constants: bool,
    vectors: bool,
    dequantize: bool,
    show_all: bool,
    as_json: bool,
    **reading: Any,
) -> None:
    """List a model's weights, show one with its statistics, or export them.

    NAME may be the module that is listed with a weight. MODEL may be a single tensor, such as a
    test's input_0.pb. At most 10,000 values are printed.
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
        if name not in tensors and isinstance(found, Model):
            name = _weight_of_module(found, tensors, name) or name
        name, tensor = find_tensor(tensors, name)
        tensors = {name: tensor}
    if dequantize:
        tensors = {key: _dequantized(each) for key, each in tensors.items()}

    if output is not None:
        from netglass.cli.writing import note_data_sources
        from netglass.convert.tensors import export_tensors

        export_tensors(tensors, output)
        note_data_sources(tensors.values())
    if as_json:
        show_json(_as_dict(tensors, name) | {"written": [output] if output else []})
    elif output is not None:
        show_written([output])
    elif name is not None:
        show(_details(name, tensors[name], show_all))
    else:
        modules = weight_modules(found, tensors.keys()) if isinstance(found, Model) else {}
        show(_listing(tensors, modules, constants))


def _weight_of_module(model: Model, tensors: Mapping[str, AnyTensor], module: str) -> str | None:
    """A weight such as `onnx::MatMul_837` is listed with its module, which can stand for it."""
    modules = weight_modules(model, tensors.keys())
    found = [name for name, each in modules.items() if f"/{each}".endswith(f"/{module}")]
    return found[0] if len(found) == 1 else None


def _test_vectors(model: Model) -> dict[str, AnyTensor]:
    graph = model.graph or Graph()
    if not graph.test_inputs and not graph.test_outputs:
        advice = "esp-ppq embeds them in a .espdl file with export_test_values=True"
        raise UsageError("the model has no test vectors", help=advice)
    return with_distinct_names((t.name, t) for t in (*graph.test_inputs, *graph.test_outputs))


def _dequantized(tensor: AnyTensor) -> AnyTensor:
    from netglass.model.exponents import dequantize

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


def _as_dict(tensors: Mapping[str, AnyTensor], name: str | None) -> dict[str, Any]:
    if name is None:
        return {"tensors": [describe_tensor(*item) for item in tensors.items()]}
    from netglass.analysis.statistics import first_values, tensor_statistics

    tensor = tensors[name]
    values = first_values(tensor, display.MOST_VALUES_SHOWN).tolist()
    return describe_tensor(name, tensor) | asdict(tensor_statistics(tensor)) | {"values": values}


def _details(name: str, tensor: AnyTensor, show_all: bool) -> list[str]:
    from netglass.analysis.statistics import first_values, tensor_statistics

    values = first_values(tensor, display.MOST_VALUES_SHOWN if show_all else _VALUES_ON_A_SCREEN)
    facts = filter(
        None, (str(tensor.type), human_bytes(tensor.nbytes), display.storage_text(tensor))
    )
    cells = list(map(display.format_value, values))
    lines = [f"  {line}" for line in display.nested_lines(cells, tensor.shape)]
    if len(cells) < tensor.size:
        rest = "-o exports them all" if show_all else "--all shows more, -o exports them all"
        lines.append(f"  {dim(f'{len(cells):,} of {tensor.size:,} shown ({rest})')}")
    rows = table(display.statistics_rows(tensor_statistics(tensor)), "<<", labels=True)
    return [
        f"{bold(name)}  {printable(', '.join(facts))}",
        *(["", *rows] if rows else []),
        *section("Values", lines),
    ]
