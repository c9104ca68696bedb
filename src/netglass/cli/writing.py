"""What the commands that write a model share."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from netglass.cli.output import report
from netglass.cli.progress import progress_bar
from netglass.convert.models import save
from netglass.formats import forms
from netglass.formats.form import Form
from netglass.formats.neighbours import data_paths
from netglass.model.model import Model
from netglass.model.tensor import AnyTensor
from netglass.model.walk import all_tensors
from netglass.text import listing, printable
from netglass.wire.reads import identities, identity


def output_form(output: str, named: str | None = None) -> Form | None:
    """The form that OUT asks for, if any. A wrong OUT is refused before any work is done."""
    chosen = forms.form_named(named) if named else forms.form_by_suffix(output)
    is_wrong = not chosen.is_writable if chosen else bool(Path(output).suffix)
    if is_wrong:
        raise forms.unknown_suffix(output)
    return chosen


def write_model(model: Model, output: str, **settings: Any) -> list[Path]:
    """Save with a progress bar, and say what became of the external data."""
    old_data = data_paths(Path(output))
    with progress_bar(f"writing {output}") as progress:
        written = save(model, output, progress=progress, **settings)
    # An edit may have computed new weights from the model's data, or taken some from another's.
    note_data_sources(all_tensors(model) if written[1:] else (), model)
    in_use = identities(data_paths(Path(output))) if old_data else set()
    if unused := {str(path) for path in old_data if identity(path) not in {None, *in_use}}:
        report("note", printable(f"{output} no longer uses {listing(sorted(unused))}"))
    return written


def note_data_sources(tensors: Iterable[AnyTensor], model: Model | None = None) -> None:
    """A model chooses which files it calls its weights, so the user should see each one."""
    sources = (part.data_file.source for each in tensors for part in each.parts if part.data_file)
    own = model.origin.data_files if model and model.origin else ()
    if names := list(dict.fromkeys([*own, *(source.name for source in sources if source)])):
        report("note", printable(f"the external data is from {listing(names, most=len(names))}"))
