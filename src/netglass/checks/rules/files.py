"""Files: whether a runtime can read one at all."""

from __future__ import annotations

from collections.abc import Iterator

from netglass.checks.findings import Severity
from netglass.checks.locations import WHOLE_FILE, at_body, at_field
from netglass.checks.registry import Problem, model_rule
from netglass.checks.subject import Subject, When
from netglass.formats import forms
from netglass.limits import MAX_PROTOBUF_BYTES
from netglass.text import human_bytes

UNREADABLE = "unreadable"

# Protobuf reads 100 nested messages, and each level of subgraphs takes three.
_MOST_SUBGRAPH_LEVELS = 32


@model_rule(UNREADABLE, Severity.ERROR, When.ALWAYS)
def unreadable(subject: Subject) -> Iterator[Problem]:
    """The file is missing, damaged or not a model, or it is in a format that the target lacks."""
    if subject.model.format not in subject.target.occasions:
        fix = "name a chip as the target, or make an ONNX model of it with `netglass convert`"
        yield Problem(WHOLE_FILE, f"{subject.title} can't read {subject.tree.dialect.title}", fix)


@model_rule("misleading-name", Severity.WARNING, When.ALWAYS)
def misleading_name(subject: Subject) -> Iterator[Problem]:
    """The file's name promises a form that a runtime reads, and it holds another."""
    if not (origin := subject.model.origin) or not origin.path:
        return
    file = origin.sources[0]
    promised, actual = forms.form_by_suffix(file.name), forms.form_named(origin.form)
    is_wrapped = (file.name, file.size) != (origin.name, origin.size)
    if promised in (forms.BINARY, forms.ESPDL) and (is_wrapped or promised != actual):
        held = "is compressed or an archive" if is_wrapped else f"holds {actual.title}"
        message = f"the file is named as {promised.title} but {held}, so no runtime loads it"
        plain = forms.form_named(subject.model.format)
        fix = f"use `netglass convert FILE new{plain.suffixes[0]}`"
        if actual.is_writable:
            yield Problem(WHOLE_FILE, message, fix)
        else:  # It was made for a runtime, which goes by the name.
            fix = f"name it {actual.suffixes[0]}, or {fix}"
            yield Problem(WHOLE_FILE, message, fix, Severity.ERROR)


@model_rule("protobuf-limit", Severity.ERROR)
def protobuf_limit(subject: Subject) -> Iterator[Problem]:
    """The file is over 2 GiB, or its subgraphs nest too deep, for the protobuf library to read."""
    origin = subject.model.origin
    if origin and origin.form == forms.BINARY.name and origin.size > MAX_PROTOBUF_BYTES:
        message = f"the file has {human_bytes(origin.size)}, and protobuf reads under 2 GiB"
        fix = "move the weights out with `netglass convert --external-data`"
        yield Problem(WHOLE_FILE, message, fix)
    if deep := [scope for scope in subject.scopes if scope.depth > _MOST_SUBGRAPH_LEVELS]:
        message = f"subgraphs nest over {_MOST_SUBGRAPH_LEVELS} deep, which protobuf does not read"
        yield Problem(at_body(deep[0]), message, "move the inner graphs into functions")


@model_rule("no-graph", Severity.ERROR, When.ALWAYS)
def no_graph(subject: Subject) -> Iterator[Problem]:
    """The model has no graph."""
    if subject.model.graph is None:
        yield Problem(at_field("graph"), "the model has no graph", "export it again")
