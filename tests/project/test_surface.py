"""The public surface is pinned in surface.txt. A line may be added to it, and never taken out.

`python -m tests.project.test_surface` prints the surface as it is.
"""

import inspect
import re
import tempfile
from pathlib import Path

import click

import netglass as ng
from netglass import cli
from netglass.build.example import example_model
from netglass.checks.rules import all_rules
from tests.support.command import run_json
from tests.support.paths import ROOT

PINNED = Path(__file__).with_name("surface.txt")
DOCUMENTED = {
    word
    for page in (ROOT / "docs").glob("*.md")
    for code in re.findall(r"`([^`\n]+)`", page.read_text())
    for word in re.findall(r"\w+", code)
}
# Their keys come from the model.
MAPPINGS = {"opsets", "metadata", "ops", "scopes", "by_dtype", "quant_types", "layouts", "chips"}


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


def names():
    for prefix, module in (("ng", ng), ("ng.edit", ng.edit), ("ng.wire", ng.wire)):
        for name in module.__all__:
            thing = getattr(module, name)
            if inspect.isfunction(thing):
                yield from signature(f"{prefix}.{name}", thing)
            else:
                yield f"{prefix}.{name}"
                yield from members(f"{prefix}.{name}", thing) if inspect.isclass(thing) else ()


def members(prefix, kind):
    own = (each for each in kind.__mro__ if each.__module__.startswith("netglass"))
    found = {name for each in own for name in (*vars(each), *inspect.get_annotations(each))}
    for name in found & DOCUMENTED:
        if name.startswith("_") or (name, prefix[:8]) == ("run", "ng.edit."):  # `apply` calls that.
            continue
        member = getattr(kind, name, None)
        is_method = inspect.isfunction(member) or inspect.ismethod(member)
        yield from signature(f"{prefix}.{name}", member) if is_method else [f"{prefix}.{name}"]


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
        ("verify", espdl),
        ("edit", first, "-o", folder / "d.onnx", "--prune", "--verify"),
    ]
    for arguments in reports:
        yield from keys(f"{arguments[0]} --json ", run_json(*arguments))
    for arguments in (("check", broken), ("diff", first, second, "--run")):
        yield from keys(f"{arguments[0]} --json ", run_json(*arguments, status=1))
    yield from keys("draw .json ", ng.draw(ng.load(first), other=model, expand="all").to_dict())


def surface(folder):
    codes = (f"finding {code}" for code in all_rules())
    return sorted({*names(), *flags(), *json_keys(folder), *codes})


def test_nothing_public_has_gone_and_what_is_new_is_pinned(tmp_path):
    assert surface(tmp_path) == PINNED.read_text().splitlines()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print("\n".join(surface(Path(scratch))))
