"""External data: the files are where runtimes look, and the tensors lie inside them."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path, PureWindowsPath

from netglass.checks.data_files import NamedFile, TensorExtent
from netglass.checks.findings import Severity
from netglass.checks.locations import at_node
from netglass.checks.registry import Problem, model_rule
from netglass.checks.rules.tensors import unless_unused
from netglass.checks.stored import Stored
from netglass.checks.subject import Subject, When
from netglass.errors import TensorDataError
from netglass.formats.onnx.external import DataFolder, relative_location
from netglass.graph.scope import Scope
from netglass.model.tensor import Tensor
from netglass.operators.catalog import find_operator
from netglass.text import human_bytes, listing, plural, quoted

_LARGEST_ALIGNMENT = 65_536
_KEYS = ("location", "offset", "length", "checksum")


def _of_whole(file: NamedFile, message: str, fix: str, *, fixable: bool = False) -> Problem:
    """One for the whole file, at the first tensor that needs it."""
    stored = [each for each, _ in file.users]
    message += f" ({plural(len(stored), 'tensor')})"
    return Problem(stored[0].location, message, fix, unless_unused(*stored), fixable)


def _is_outside(location: str) -> bool:
    return bool(location) and relative_location(location) is None


@model_rule("external-data-outside", Severity.ERROR)
def external_data_outside(subject: Subject) -> Iterator[Problem]:
    """A data file's location is an absolute path, or leads out of the model's folder."""
    for file in subject.data_files:
        if _is_outside(file.location):
            path = PureWindowsPath(file.location)
            is_beside = bool(path.anchor) and _lies_beside(subject, path.name, file)
            how = "an absolute path" if path.anchor else "outside the model's folder"
            fix = f"set the location to {quoted(path.name)}"
            yield _of_whole(
                file,
                f"the data file {quoted(file.location)} is {how}, which runtimes refuse",
                f"{fix}, which lies beside the model" if is_beside else f"{fix}, and move it there",
                fixable=is_beside,
            )


def _lies_beside(subject: Subject, name: str, file: NamedFile) -> bool:
    """Whether the model's folder has a file of that name which holds all the tensors."""
    origin = subject.model.origin
    if origin is None or origin.path is None:
        return False
    found = DataFolder(Path(origin.sources[0].name)).find(name)
    needed = max((extent.stop for extent in file.extents), default=0)
    return isinstance(found, Path) and found.stat().st_size >= needed


@model_rule("external-data-missing", Severity.ERROR)
def external_data_missing(subject: Subject) -> Iterator[Problem]:
    """A data file is not there, or can't be opened.

    Only a warning for a model that was not read from a folder, where there is no telling.
    """
    origin = subject.model.origin
    for file in subject.data_files:
        if file.opened.source is None and not _is_outside(file.location):
            problem = _of_whole(file, file.opened.problem, file.opened.help)
            is_certain = not file.location or (
                origin and (origin.path or origin.sources[0].is_remote)
            )
            yield problem if is_certain else problem._replace(severity=Severity.WARNING)


@model_rule("external-data-backslash", Severity.ERROR)
def external_data_backslash(subject: Subject) -> Iterator[Problem]:
    """A location has a Windows backslash, which Linux and macOS take as part of the name."""
    for file in subject.data_files:
        if "\\" in file.location and not _is_outside(file.location):
            yield _of_whole(
                file,
                f"the location {quoted(file.location)} has a backslash, so only Windows finds it",
                f"write it as {quoted(relative_location(file.location) or '')}",
                fixable=file.opened.source is not None,
            )


@model_rule("external-data-short", Severity.ERROR)
def external_data_short(subject: Subject) -> Iterator[Problem]:
    """A data file ends before its tensors do, or an offset or length is no number."""
    for file in subject.data_files:
        if (source := file.opened.source) is None:
            continue
        for stored in file.unplaced:
            message = f"the offset or length of {quoted(stored.name)} is not a number of bytes"
            yield Problem(stored.location, message, "save it again", unless_unused(stored))
        if cut := [each for each in file.extents if each.stop > source.size]:
            yield Problem(
                cut[0].stored.location,
                f"the data file {quoted(file.location)} has {source.size:,} bytes and needs "
                f"{max(each.stop for each in cut):,}, so it lacks {plural(len(cut), 'tensor')} "
                f"from {quoted(cut[0].stored.name)} on",
                "the download or copy probably stopped early; fetch the data file again",
                unless_unused(*(each.stored for each in cut)),
            )


@model_rule("external-data-key", Severity.ERROR)
def external_data_key(subject: Subject) -> Iterator[Problem]:
    """A tensor's external data has a key that onnxruntime refuses, such as `basepath`."""
    users: dict[str, list[Stored]] = {}
    for stored, part in subject.external:
        for key in part.external_data:
            if key not in _KEYS and not key.startswith("prepacked"):
                users.setdefault(key, []).append(stored)
    for key, stored_with in users.items():
        count = plural(len(stored_with), "tensor")
        yield Problem(
            stored_with[0].location,
            f"the external data of {count} has the key {quoted(key)}, which onnxruntime refuses",
            f"remove it; the keys are {listing(_KEYS)}",
            unless_unused(*stored_with),
        )


@model_rule("external-data-length-zero", Severity.WARNING)
def external_data_length_zero(subject: Subject) -> Iterator[Problem]:
    """A tensor's external length is 0. onnxruntime goes by its shape; other tools read nothing."""
    for stored, part in subject.external:
        if part.stated_length() == 0 and part.nbytes:
            message = f"the external length of {quoted(stored.name)} is 0"
            fix = f"set it to {part.nbytes}"
            yield Problem(stored.location, message, fix, fixable=_is_readable(part))


def _is_readable(tensor: Tensor) -> bool:
    try:
        return len(tensor.external_span()) == tensor.nbytes
    except TensorDataError:
        return False


@model_rule("external-data-overlap", Severity.WARNING)
def external_data_overlap(subject: Subject) -> Iterator[Problem]:
    """Two tensors share a part of their bytes. Sharing all of them, as tied weights do, is fine."""
    for file in subject.data_files:
        extents = file.extents
        reaching = accumulate(extents, _further)
        for earlier, extent in zip(reaching, extents[1:], strict=False):
            if extent.start < min(earlier.stop, extent.stop) and earlier[:2] != extent[:2]:
                names = f"{quoted(earlier.stored.name)} and {quoted(extent.stored.name)}"
                message = f"{names} overlap in {quoted(file.location)}, at byte {extent.start:,}"
                fix = "one of them has the wrong offset, and so wrong values; export it again"
                yield Problem(extent.stored.location, message, fix)


def _further(first: TensorExtent, second: TensorExtent) -> TensorExtent:
    return second if second.stop > first.stop else first


@model_rule("external-data-orphaned", Severity.WARNING)
def external_data_orphaned(subject: Subject) -> Iterator[Problem]:
    """No tensor uses a part of a data file, as after saves that append. A note if under a tenth."""
    for file in subject.data_files:
        source = file.opened.source
        if source is None or subject.model.training_info:  # Training graphs may use the rest.
            continue
        if not all(_is_readable(part) for _, part in file.users):
            continue
        unused, end = 0, 0
        for start, stop in [*(each[:2] for each in file.extents), (source.size, source.size)]:
            alignment = min(start & -start, _LARGEST_ALIGNMENT)
            unused += start - end if start - end >= max(alignment, 1) else 0
            end = max(end, stop)
        if unused:
            yield Problem(
                file.users[0][0].location._replace(position=None, value=""),
                f"no tensor uses {human_bytes(unused)} of the {human_bytes(source.size)} "
                f"in {quoted(file.location)}",
                "unless another model shares the file, save this one anew to drop them",
                Severity.NOTE if unused < source.size / 10 else None,
                fixable=True,
            )


@model_rule("external-operand", Severity.ERROR, When.RUNTIME)
def external_operand(subject: Subject) -> Iterator[Problem]:
    """A shape, an axis or a like operand lies in a data file, where onnxruntime can't read it."""
    for scope in subject.scopes if subject.external else ():
        for name, tensor in scope.initializers.items():
            if isinstance(tensor, Tensor) and tensor.is_external and name not in scope.defaults:
                for position in dict.fromkeys(scope.consumers.get(name, ())):
                    if _is_read_on_loading(subject, scope, position, name):
                        node = scope.nodes[position]
                        yield Problem(
                            at_node(scope, position, input=node.inputs.index(name)),
                            f"{node.op} needs {quoted(name)} on loading, and it is external data",
                            "bring it into the model's file: `netglass convert --inline`",
                        )


def _is_read_on_loading(subject: Subject, scope: Scope, position: int, name: str) -> bool:
    node = scope.nodes[position]
    operator = find_operator(node.domain, node.op_type)
    if operator is None or not operator.inline or not subject.frames[scope]:
        return False
    call = subject.frames[scope][0].call_at(position)
    read = [node.inputs[call.index(port)] for port in operator.inline.split() if call.has(port)]
    # Inference gives up before it reads them, unless it has the shape and all of these.
    return (
        name in read and call.input(0).shape is not None and None not in map(scope.constant, read)
    )
