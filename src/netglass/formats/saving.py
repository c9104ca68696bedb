"""Saving a model in any form, so that it owns its data and is whole on disk at every moment."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from netglass.errors import LimitError, UsageError, warn
from netglass.formats import forms
from netglass.formats.form import Encoded, Form, Key, WriteRequest
from netglass.formats.neighbours import DataNames, data_paths, leads_to
from netglass.formats.onnx import placement as placements
from netglass.formats.onnx.external import location_of, relative_location
from netglass.formats.onnx.placement import Placement
from netglass.formats.onnx.writer import total_size
from netglass.limits import MAX_PROTOBUF_BYTES
from netglass.model.model import Model
from netglass.text import human_bytes, listing, plural, quoted
from netglass.wire.atomic import Progress, Transaction, is_stream, locked, replacing, through_link
from netglass.wire.reads import files_read, identities, identity, reading
from netglass.wire.sources import Span, files_behind, read_blob


def save(
    model: Model,
    path: Path,
    form: Form,
    *,
    external_data: bool | None = None,
    share_data: bool = False,
    encrypt: Key | Literal[False] | None = None,
    progress: Progress | None = None,
) -> list[Path]:
    """Write the model, and give the paths written: its own, then those of its data files."""
    if share_data and external_data is not None:
        raise UsageError("shared data stays where it is, so it can't be moved out or inline")
    if external_data and not form.has_external_data:
        raise UsageError(f"{form.title} keeps its weights in the one file")
    if is_stream(path):
        if external_data or share_data:
            raise UsageError(f"{path} is a pipe or device, so no data file can lie beside it")
        external_data = False
    with reading(model.input_files):
        data_files = None
        while data_files is None:
            job = _Save(model, path, form, encrypt, external_data, share_data)
            data_files = job.write(progress)
    job.warn()
    return [path, *data_files]


def to_bytes(
    model: Model,
    form: Form = forms.BINARY,
    *,
    inline: bool = False,
    encrypt: Key | Literal[False] | None = None,
) -> bytes:
    substitutes = placements.inlined(model).substitutes if inline else {}
    encoded = form.write(WriteRequest(model, substitutes, encrypt))
    _check_size(encoded, "save it to a path, so that the weights can go in a data file")
    _warn_of_losses(form, encoded)
    return b"".join(map(read_blob, encoded.blobs))


def byte_size(model: Model, form: Form = forms.BINARY) -> int:
    return total_size(form.write(WriteRequest(model, {})).blobs)


class _Save:
    """One try at a save: planned when it is made, and carried out by `write`."""

    def __init__(
        self,
        model: Model,
        target: Path,
        form: Form,
        encrypt: Key | Literal[False] | None,
        external_data: bool | None,
        share_data: bool,
    ) -> None:
        self._model, self._target, self._form = model, target, form
        origin = model.origin
        own_path = origin.path if origin and not origin.in_archive else None
        onto_itself = own_path is not None and identity(own_path) in identities([target])
        self._request = WriteRequest(model, {}, encrypt, onto_itself)
        # What is saved over a link leaves the model that it led to as it was, with its data.
        self._in_place = own_path is not None and leads_to(own_path, target)
        self._own = [
            file
            for file in model.input_files
            if (self._in_place and file.status) or (onto_itself and Path(file.path) == own_path)
        ]
        Transaction(own=self._own).refuse_inputs(target)
        self._placement, self._encoded = self._place(external_data, share_data)
        self._names = [file.name for file in self._placement.files]

    def _place(self, external_data: bool | None, share: bool) -> tuple[Placement, Encoded]:
        """The first placement with which the model file is small enough."""
        model, target = self._model, self._target
        if external_data is False or not self._form.has_external_data:
            placement = placements.inlined(model) if self._form.has_external_data else Placement()
            encoded = self._encode(placement)
            _check_size(encoded, "keep the weights in a data file: use --external-data")
            return placement, encoded
        if external_data is None:
            placement = placements.kept(model, target, in_place=self._in_place, share=share)
            if _fits(encoded := self._encode(placement)):
                return placement, encoded
        for moved in (placements.weights, placements.large_tensors):
            placement = placements.repacked(model, target, moved(model), share=share)
            if _fits(encoded := self._encode(placement)):
                break
        _check_size(encoded, "even with its weights in a data file it is too large; split it")
        return placement, encoded

    def _encode(self, placement: Placement, names: Sequence[str] | None = None) -> Encoded:
        substitutes = placement.substitutes_with(names or [file.name for file in placement.files])
        return self._form.write(self._request._replace(substitutes=substitutes))

    def write(self, progress: Progress | None) -> list[Path] | None:
        """Gives the data files, or None if another save has replaced one that the plan reuses."""
        placement, target, blobs = self._placement, self._target, self._encoded.blobs
        total = total_size(blobs) + sum(file.size for file in placement.files)
        with Transaction(progress, total, own=self._own) as transaction:
            if is_stream(target):
                with replacing(target) as stream:
                    transaction.stream(stream, blobs)
                return []
            if not (placement.files or placement.reused or placement.missing):
                # Data is looked for beside a link, so only one lone file replaces another there.
                if target.is_symlink() and not data_paths(target):
                    target = through_link(target)
                draft = transaction.write(target, blobs)
                self._keep_readable([target])
                transaction.commit([(draft, target)])
                return []
            drafts = [
                transaction.write(target, file.blobs, like=target.parent / file.name)
                for file in placement.files
            ]
            final = transaction.write(target, blobs)
            with locked(target.parent):
                if not all(source.is_file(path) for path, source in placement.reused.items()):
                    return None
                return self._commit(transaction, final, drafts)

    def _commit(self, transaction: Transaction, final: Path, drafts: list[Path]) -> list[Path]:
        placement, target = self._placement, self._target
        if not drafts:
            self._keep_readable([target])
            transaction.commit([(final, target)])
            return []
        free_names = self._look_around()
        names = [free_names.claim(wanted) for wanted in self._names]
        if names != self._names:
            final = transaction.write(target, self._encode(placement, names).blobs)
        self._names, paths = names, [target.with_name(name) for name in names]
        self._keep_readable([target, *paths])

        # The old model needs the old data, and the new one the new. So a model that finds the new
        # data under spare names goes in first. That frees the names which the old one used.
        spares = [
            target.with_name(free_names.claim_free()) if os.path.lexists(path) else path
            for path in paths
        ]
        moves, superseded = [], []
        if spares != paths:
            interim = self._encode(placement, [spare.name for spare in spares])
            moves.append((transaction.write(target, interim.blobs), target))
        for draft, spare, path in zip(drafts, spares, paths, strict=True):
            if spare != path:
                moves.append((transaction.twin(draft, target), path))
                superseded.append(spare)
        first = list(zip(drafts, spares, strict=True))
        transaction.commit([*moves, (final, target)], first=first, then_remove=superseded)
        return paths

    def _look_around(self) -> DataNames:
        placement, inputs = self._placement, files_read()
        own = {file.path for file in self._own} if self._in_place else set()
        missing = map(relative_location, set(map(location_of, placement.missing)))
        spared = [
            *(Path(file.path) for file in inputs if file.path not in own),
            *(self._target.parent / location for location in missing if location),
            *placement.reused,
        ]
        return DataNames(self._target, (Path(file.path) for file in inputs), spared)

    def _keep_readable(self, replaced: list[Path]) -> None:
        """Let the model go on reading its weights from files that are about to be replaced."""
        blobs = [*self._encoded.blobs, *(b for file in self._placement.files for b in file.blobs)]
        own = self._model.origin.sources if self._model.origin else ()
        going = identities(replaced)
        for source in files_behind([*blobs, *(Span(each, 0, each.size) for each in own)]):
            if identity(source.path) in going:
                source.outlive_replacement()

    def warn(self) -> None:
        _warn_of_losses(self._form, self._encoded)
        for file, name in zip(self._placement.files, self._names, strict=True):
            if name != file.name:
                warn(f"the data went to {name}, since {file.name} may belong to something else")
        if missing := self._placement.missing:
            names = listing(list(map(quoted, dict.fromkeys(map(location_of, missing)))))
            warn(
                f"{self._target} lacks the values of {plural(len(missing), 'tensor')}: "
                f"it still refers to {names}, which could not be read"
            )


def _fits(encoded: Encoded) -> bool:
    return total_size(encoded.blobs) <= MAX_PROTOBUF_BYTES


def _check_size(encoded: Encoded, advice: str) -> None:
    if not _fits(encoded):
        raise LimitError(
            f"the model would take {human_bytes(total_size(encoded.blobs))} in one piece, past "
            "protobuf's limit of 2 GiB, and no other tool would open it",
            help=advice,
        )


def _warn_of_losses(form: Form, encoded: Encoded) -> None:
    if encoded.losses:
        warn(f"left out, since {form.title} can't hold them: {listing(encoded.losses, most=20)}")
