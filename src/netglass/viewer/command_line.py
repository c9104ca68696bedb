"""The edits that were made in the page, as a command."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from netglass.viewer.versions import Amendment, Intent, Version


def output_name(version: Version) -> str:
    document = version.document
    stem = Path(document.reading.get("member") or document.name).stem
    return f"{stem}-edited.{version.revision.model().format}"


def command_line(version: Version) -> str:
    """It never holds the key."""
    output = output_name(version)
    source, *reading = _opening_words(version)
    commands = []
    for edits in _runs(version.edits):
        words = ["netglass", "edit", source, "-o", output, *reading]
        words += [word for edit in edits for step in edit.steps for word in step.arguments]
        words += [word for edit in edits for word in _size_words(edit.intent)]
        if targets := [edit.intent.target for edit in edits if edit.intent.target]:
            words += ["--target", targets[-1]]
        if any(edit.intent.force for edit in edits):
            words.append("--force")
        commands.append(shlex.join(words))
        source, reading = output, []
    return " && ".join(commands)


def _opening_words(version: Version) -> Iterator[str]:
    document = version.document
    is_named = isinstance(document.source, Path) and not document.is_upload
    if (origin := version.revision.model().origin) and origin.sources[0].is_remote:
        yield origin.sources[0].name
    else:
        yield str(document.source) if is_named else document.name
    reading = {
        "--member": document.reading.get("member"),
        "--data-dir": is_named and document.reading.get("data_dir"),
        "--key": document.reading.get("key") and "KEY",
    }
    yield from (word for flag, text in reading.items() if text for word in (flag, str(text)))
    if document.reading.get("allow_hidden_data"):
        yield "--allow-hidden-data"


def _size_words(intent: Intent) -> Iterator[str]:
    for name, size in intent.dims.items():
        yield from ("--dim", f"{name}={size}")
    for name, shape in intent.shapes.items():
        yield from ("--shape", f"{name}={'x'.join(map(str, shape))}")


def _runs(edits: Sequence[Amendment]) -> list[list[Amendment]]:
    """In one command a setting holds for every edit of its kind, and a size for every edit."""
    runs: list[list[Amendment]] = [[]]
    for edit in edits:
        alike = (each.intent for each in runs[-1] if each.intent.flag == edit.intent.flag)
        if any(x.settings != edit.intent.settings or x.dims or x.shapes for x in alike):
            runs.append([])
        runs[-1].append(edit)
    return runs
