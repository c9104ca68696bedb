"""The names, flags, codes and JSON keys that netglass offers, and which of them the docs show.

`python -m tests.project.surface` pins those that the docs have come to show.
"""

import inspect
import re
from pathlib import Path
from tempfile import TemporaryDirectory

import click

import netglass as ng
from netglass import cli
from netglass.build.example import example_model
from netglass.checks.rules import all_rules
from tests.support.command import run_json
from tests.support.paths import ROOT

PINNED = Path(__file__).with_name("surface.txt")
FOR_DEVELOPERS = {"architecture.md"}
# Their keys come from the model.
MAPPINGS = {
    "sizes",
    "unattributed",
    "opsets",
    "metadata",
    "ops",
    "scopes",
    "by_dtype",
    "quant_types",
    "layouts",
    "chips",
}


def signature(name, function):
    """Those by position share a line, since their order counts. Each keyword has its own."""
    parameters = [
        each.replace(annotation=each.empty)
        for each in inspect.signature(function).parameters.values()
        if each.name != "self"
    ]
    keywords = [each for each in parameters if each.kind is each.KEYWORD_ONLY]
    yield f"{name}({', '.join(str(each) for each in parameters if each not in keywords)})"
    yield from (f"{name} takes {each}" for each in keywords)


def public():
    for prefix, module in (("ng", ng), ("ng.edit", ng.edit), ("ng.wire", ng.wire)):
        yield from ((f"{prefix}.{name}", getattr(module, name)) for name in module.__all__)


def lines(name, thing):
    is_callable = inspect.isfunction(thing) or inspect.ismethod(thing)
    return signature(name, thing) if is_callable else [name]


def members():
    """Also those that are internal, since only the docs tell them apart."""
    for prefix, kind in public():
        for base in getattr(kind, "__mro__", ()):
            is_ours = base.__module__.startswith("netglass")
            for name in (*vars(base), *inspect.get_annotations(base)) if is_ours else ():
                yield from lines(f"{prefix}.{name}", getattr(kind, name, None))


def flags():
    for name in cli.COMMANDS:
        for each in cli.netglass.get_command(click.Context(cli.netglass), name).params:
            words = each.opts if isinstance(each, click.Option) else [each.human_readable_name]
            yield from (f"netglass {name} {word}" for word in words)


def keys(prefix, data):
    if isinstance(data, list):
        yield from (key for each in data for key in keys(f"{prefix}[]", each))
    elif isinstance(data, dict):
        for key, each in data.items():
            yield f"{prefix}.{key}"
            is_by_name = key in MAPPINGS or (key == "inputs" and isinstance(each, dict))
            yield from () if is_by_name else keys(f"{prefix}.{key}", each)


def json_keys(folder):
    first, second, broken = (folder / f"{name}.onnx" for name in "abc")
    espdl = ROOT / "tests/espdl/vectors/blocks_s3_s8.espdl"
    ng.save(model := example_model(), first)
    model.graph.initializers[0].set_values(model.graph.initializers[0].numpy() * 2)
    model.graph.nodes[1].op_type, model.graph.nodes[2].name = "Elu", "renamed"
    ng.save(model, second)
    model.graph.nodes[1].inputs = ["missing"]
    ng.save(model, broken)
    reports = [
        *(("info", each) for each in (first, espdl)),
        *(("tensor", first, *name) for name in ([], ["head.bias"])),
        ("profile", first, "--dim", "batch=1"),
        ("profile", first, "--measure", "--repeats", "1"),
        ("run", first),
        ("verify", espdl),
        ("edit", first, "-o", folder / "d.onnx", "--prune", "--verify"),
    ]
    for arguments in reports:
        yield from keys(f"{arguments[0]} --json ", run_json(*arguments))
    for arguments in (("check", broken), ("diff", first, second, "--run")):
        yield from keys(f"{arguments[0]} --json ", run_json(*arguments, status=1))
    yield from keys("draw .json ", ng.draw(ng.load(first), other=model, expand="all").to_dict())


def offered(folder):
    names = (line for name, thing in public() for line in lines(name, thing))
    codes = (f"finding {code}" for code in all_rules())
    return {*names, *flags(), *json_keys(folder), *codes}


def pinned():
    return set(PINNED.read_text().splitlines())


def shown_in_docs(surface):
    """The lines whose name stands as code in a page for users. Arguments go by position."""
    pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
    text = "".join(page.read_text() for page in pages if page.name not in FOR_DEVELOPERS)
    code = " ".join(re.findall(r"(?s)```.*?```|`[^`]+`", text))
    words = {*re.findall(r"[\w-]+", code), *re.findall(r"\w+", code)}

    def name(line):
        return re.findall(r"[\w-]+", re.sub(r"[(=].*", "", line))[-1]

    return {line for line in surface if name(line) in words}


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        surface = pinned() | shown_in_docs(offered(Path(folder)))
    PINNED.write_text("".join(f"{line}\n" for line in sorted(surface)))
