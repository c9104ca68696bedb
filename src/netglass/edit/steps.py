"""Edits as the command line spells them: a flag and its text.

Within a name, `\\=`, `\\,` and `\\\\` stand for the plain characters. What follows the first
plain `=` is taken as it is.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from netglass.edit.draft import Edit
from netglass.edit.edits.add_outputs import AddOutputs
from netglass.edit.edits.extract import Extract
from netglass.edit.edits.extract_nodes import ExtractNodes
from netglass.edit.edits.fit import Fit
from netglass.edit.edits.fix import Fix
from netglass.edit.edits.float16 import Float16
from netglass.edit.edits.freeze_weights import FreezeWeights
from netglass.edit.edits.inline_functions import InlineFunctions
from netglass.edit.edits.insert import Insert, Replace
from netglass.edit.edits.join import Append, Join, Prepend
from netglass.edit.edits.merge_weights import MergeWeights
from netglass.edit.edits.prune import Prune
from netglass.edit.edits.remove_node import RemoveNode
from netglass.edit.edits.rename import Rename
from netglass.edit.edits.rename_node import RenameNode
from netglass.edit.edits.set_attribute import SetAttribute
from netglass.edit.edits.set_batch import SetBatch
from netglass.edit.edits.set_dim import SetDim, with_dims_gathered
from netglass.edit.edits.set_input import SetInput
from netglass.edit.edits.set_metadata import SetMetadata
from netglass.edit.edits.set_opset import SetOpset
from netglass.edit.edits.set_type import SetType
from netglass.edit.edits.set_weight import SetWeight
from netglass.edit.edits.simplify import Simplify
from netglass.edit.edits.sort import Sort
from netglass.edit.edits.strip_docs import StripDocs
from netglass.edit.settings import EditSetting, SampleFile, with_settings_applied
from netglass.errors import UsageError
from netglass.model.types import Dim
from netglass.text import printable, quoted, suggestion


class Flag(NamedTuple):
    form: str
    """How its text is written. Empty if it takes none."""
    edit: Callable[..., Edit]
    """Takes the parts of the text."""
    help: str


def _dim(text: str) -> Dim:
    return None if text == "?" else int(text) if re.fullmatch(r"[-+]?[0-9]{1,30}", text) else text


_TEXT = "TEXT"

FLAGS_BY_JOB = {
    "Simplify and tidy": {
        "--simplify": Flag("", Simplify, "Fold, fuse and clean, keeping the results."),
        "--skip-pass": Flag(
            "NAME",
            lambda name: EditSetting("--skip-pass", "--simplify", Simplify, "skip", [name]),
            "Leave a pass out of --simplify.",
        ),
        "--freeze-weights": Flag("", FreezeWeights, "Take weights off the list of inputs."),
        "--inline-functions": Flag("", InlineFunctions, "Replace calls by their functions' nodes."),
        "--prune": Flag("", Prune, "Remove what no output needs."),
        "--sort": Flag("", Sort, "Put the nodes in an order that can run."),
        "--merge-weights": Flag("", MergeWeights, "Keep one of each set of equal weights."),
        "--strip-docs": Flag("", StripDocs, "Remove doc strings and exporters' stack traces."),
        "--fix": Flag("", Fix, "Repair what `check` marks as fixable."),
    },
    "Convert": {
        "--opset": Flag(
            "N",
            lambda number: SetOpset(_dim(number) or number),
            "Convert to another opset, up or down.",
        ),
        "--float16": Flag("", Float16, "Convert to float16, except the nodes that need float32."),
        "--keep-float32": Flag(
            "A,B",
            lambda *names: EditSetting(
                "--keep-float32", "--float16", Float16, "keep_float32", names
            ),
            "Nodes, modules or operators that --float16 is to leave.",
        ),
        "--no-run": Flag(
            "",
            lambda: EditSetting("--no-run", "--float16", Float16, "measure", False),
            "Have --float16 go by the graph alone.",
        ),
        "--samples": Flag("FILE.npz", SampleFile, "Inputs for --float16 and --verify to run on."),
        "--fit": Flag("TARGET", Fit, "Rewrite what a target refuses or leaves on the CPU."),
        "--lossy": Flag(
            "",
            lambda: EditSetting("--lossy", "--fit", Fit, "lossy", True),
            "Let --fit dequantise, approximate, and compute in 32 bits what had 64.",
        ),
    },
    "Change the interface": {
        "--batch": Flag(
            "N|NAME",
            lambda size: SetBatch(_dim(size)),
            "Change the batch size, also where it is baked in. A name frees it.",
        ),
        "--set-dim": Flag(
            "NAME=N",
            lambda name, size: SetDim(name, _dim(size)),
            "Give a dimension, or INPUT:AXIS, a size, a name or ?.",
        ),
        "--set-type": Flag("NAME=DTYPE", SetType, "Give an input or output another element type."),
        "--rename": Flag("OLD=NEW", Rename, "Rename a value, or else a node."),
        "--add-outputs": Flag(
            "A,B", lambda *names: AddOutputs(names), "Make inner values outputs; * is all."
        ),
    },
    "Cut and join": {
        "--inputs": Flag(
            "A,B",
            lambda *names: Extract(inputs=names),
            "Cut the model so that it starts at these values.",
        ),
        "--outputs": Flag(
            "A,B", lambda *names: Extract(outputs=names), "Cut it so that it ends at these."
        ),
        "--extract-nodes": Flag(
            "A,B", lambda *nodes: ExtractNodes(nodes), "Keep these nodes or modules."
        ),
        "--prepend": Flag("MODEL", Prepend, "Put another model before this one."),
        "--append": Flag("MODEL", Append, "Put another model after this one."),
        "--connect": Flag(
            "OUTPUT=INPUT",
            lambda *pair: EditSetting(
                "--connect", "--prepend or --append", Join, "connect", [pair], is_for_nearest=True
            ),
            "Connect these when joining the models.",
        ),
    },
    "Change nodes, weights and metadata": {
        "--rename-node": Flag("NODE=NEW", RenameNode, "Rename a node."),
        "--remove-node": Flag("NODE", RemoveNode, "Remove a node; its consumers get its input."),
        "--insert": Flag(
            _TEXT, Insert, "Add nodes. 'x = Relu(x)' comes between x and its consumers."
        ),
        "--replace": Flag("NODE=TEXT", Replace, "Put nodes in a node's place: 'act=Gelu(x)'."),
        "--set-input": Flag("NODE:POSITION=VALUE", SetInput, "Have a node read another value."),
        "--set-attribute": Flag("NODE:NAME=VALUE", SetAttribute, "Set an attribute of a node."),
        "--remove-attribute": Flag(
            "NODE:NAME", lambda node, name: SetAttribute(node, name, None), "Remove an attribute."
        ),
        "--set-weight": Flag("NAME=FILE.npy", SetWeight, "Replace the values of a weight."),
        "--set-metadata": Flag("KEY=VALUE", SetMetadata, "Set an entry of the model's metadata."),
        "--remove-metadata": Flag("KEY", lambda key: SetMetadata(key, None), "Remove an entry."),
    },
}
FLAGS = {name: flag for flags in FLAGS_BY_JOB.values() for name, flag in flags.items()}

_LIST = "A,B"
_ESCAPED = r"\\[\\=,]"


class Step(NamedTuple):
    """One edit as text, such as `Step("--rename", "old=new")`."""

    flag: str
    text: str = ""

    @classmethod
    def of(cls, flag: str, *parts: str) -> Step:
        """From plain parts, which may hold any character: `Step.of("--rename", "a=b", "c")`."""
        form = _flag(flag).form
        count = len(parts) if form == _LIST else len(re.split("[:=]", form)) if form else 0
        if len(parts) != count:
            raise UsageError(f"{flag} takes {form or 'nothing'}, not {len(parts)} parts")
        if form == _TEXT:
            return cls(flag, *parts)
        names, value = (parts[:-1], f"={parts[-1]}") if "=" in form else (parts, "")
        escaped = (re.sub(r"[\\=,]", r"\\\g<0>", name) for name in names)
        return cls(flag, ("," if form == _LIST else ":").join(escaped) + value)

    @property
    def arguments(self) -> list[str]:
        """Its words on a command line, not yet quoted for a shell."""
        return [self.flag, self.text] if _flag(self.flag).form else [self.flag]

    def edit(self) -> Edit:
        flag = _flag(self.flag)
        parts = _parts(flag.form, self.text)
        if parts is None:
            message = f"{self.flag} takes {flag.form or 'no text'}, not {quoted(self.text)}"
            raise UsageError(message)
        return flag.edit(*parts)


def _flag(name: str) -> Flag:
    if name not in FLAGS:
        advice = suggestion(name, FLAGS) or "`netglass edit --help` lists them"
        raise UsageError(f"there is no edit {printable(name)}", help=advice)
    return FLAGS[name]


def _parts(form: str, text: str) -> list[str] | None:
    """None if the text is not of that form."""
    if not form:
        return None if text else []
    if form == _TEXT:
        return [text]
    names, rest = [text], []
    if form == _LIST:
        names = re.findall(rf"(?:{_ESCAPED}|[^,])+", text)
    elif "=" in form:
        if not (match := re.fullmatch(rf"((?:{_ESCAPED}|[^=])*+)=(.*)", text, re.DOTALL)):
            return None
        names, rest = [match[1]], [match[2]]
    if ":" in form:
        names = list(names[0].rpartition(":")[::2])
    plain = [re.sub(_ESCAPED, lambda match: match[0][1], name) for name in names]
    return plain + rest if plain and all(plain) else None


def parse(steps: Iterable[Edit | tuple[str, str]]) -> list[Edit]:
    """The edits that steps stand for. `--inputs` and `--outputs` side by side make one cut."""
    edits: list[Edit] = []
    cut: Extract | None = None
    is_lone = isinstance(steps, str | Step) or not isinstance(steps, Iterable)
    for step in [steps] if is_lone else steps:
        if isinstance(step, Edit):
            edit, cut = step, None
        elif not isinstance(edit := _as_step(step).edit(), Extract):
            cut = None
        elif cut is None:
            cut = edit
        else:
            edits.pop()
            edit = cut = Extract([*cut.inputs, *edit.inputs], [*cut.outputs, *edit.outputs])
        edits.append(edit)
    return with_dims_gathered(with_settings_applied(edits))


def _as_step(step: object) -> Step:
    match step:
        case [str(flag), str(text)]:
            return Step(flag, text)
    example = """[ng.edit.Rename("x", "image"), ("--batch", "4")]"""
    raise UsageError(f"{step!r:.60} is not an edit", help=f"give a list such as {example}")
