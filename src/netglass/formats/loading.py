"""Opening a model or a lone tensor, whatever its form."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from netglass.errors import DecodeError, NetglassError, NotAModelError, UsageError
from netglass.formats.collector import collector_paused
from netglass.formats.detect import Content, detect, empty_file
from netglass.formats.inputs import Input, Opened, open_input
from netglass.formats.onnx.damage import explain
from netglass.formats.onnx.external import DataFolder, attach_data_files
from netglass.formats.onnx.messages import GRAPH, MODEL, TENSOR
from netglass.formats.onnx.reader import Reader
from netglass.model.model import Model, Origin
from netglass.model.tensor import Tensor
from netglass.text import quoted

_ROOTS = {Content.MODEL: MODEL, Content.GRAPH: GRAPH, Content.TENSOR: TENSOR}


def load(
    source: Input,
    *,
    format: str | None = None,
    data_dir: str | os.PathLike[str] | None = None,
    mmap: bool = True,
) -> Model:
    """Open a model from a path, bytes or a binary file. No weights are read.

    `format` names the form, which is otherwise told from the content. `data_dir` is where external
    data lies, if not beside the model. With `mmap=False` all files are read whole and closed.
    """
    opened = open_input(source, mapped=mmap)
    found = read_any(opened, format=format, data_dir=data_dir, mmap=mmap)
    if isinstance(found, Tensor):
        raise NotAModelError(
            f"{opened.name} is a single tensor ({found.type}), not a model",
            file=opened.name,
            help=f"see it with `netglass tensor {opened.name}`, or ng.load_tensor in Python",
        )
    return found


def load_tensor(source: Input, *, data_dir: str | os.PathLike[str] | None = None) -> Tensor:
    """Open a file that holds one tensor, such as a test's `input_0.pb`."""
    opened = open_input(source, mapped=True)
    found = read_any(opened, data_dir=data_dir)
    if isinstance(found, Model):
        message = f"{opened.name} is a model, not a single tensor"
        raise UsageError(message, file=opened.name, help="open it with ng.load")
    return found


def read_any(
    opened: Opened,
    *,
    format: str | None = None,
    data_dir: str | os.PathLike[str] | None = None,
    mmap: bool = True,
) -> Model | Tensor:
    source, name, path = opened
    if format not in (None, "onnx"):
        raise UsageError(f"{quoted(str(format))} is not a format", help="use 'onnx'")
    if path is not None and source.size == 0:
        raise empty_file(name)
    content = Content.MODEL if format else detect(source, name)
    reader = Reader(source)
    found = _read(reader, content, name)
    folder = DataFolder(path, None if data_dir is None else Path(data_dir))
    data_files = attach_data_files(reader.external_tensors, folder, mapped=mmap)
    if isinstance(found, Tensor):
        return found
    model = found if isinstance(found, Model) else Model(found)
    real_path = path and Path(os.path.realpath(path))
    model.origin = Origin(source.name, real_path, source.size, "onnx", (source, *data_files))
    return model


def _read(reader: Reader, content: Content, name: str) -> Any:
    try:
        with collector_paused():
            return reader.read_all(_ROOTS[content])
    except DecodeError as error:
        raise explain(error, reader.source, name, _ROOTS[content]) from error
    except NetglassError as error:
        error.file = error.file or name
        raise
