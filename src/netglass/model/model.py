"""The model as a whole."""

from __future__ import annotations

from dataclasses import field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

from netglass.errors import UsageError
from netglass.model.graph import Function, Graph, Opset, opset_versions
from netglass.model.part import Part, part
from netglass.model.spelling import Spelling
from netglass.wire.reads import InputFile
from netglass.wire.sources import Source

if TYPE_CHECKING:
    from netglass.model.devices import DeviceConfiguration


class PackEntry(NamedTuple):
    """A model's place in a file that holds several of its own form."""

    data: bytes
    """The whole pack."""
    member: str
    members: tuple[str, ...]


class Origin(NamedTuple):
    """Where a model was loaded from."""

    name: str
    path: Path | None
    size: int
    form: str
    sources: tuple[Source, ...]
    """All that its tensors read from: the model's own file, then its data files."""
    container: object = None
    """What a format needs to save an unchanged model as the same bytes."""
    files: frozenset[InputFile] = frozenset()
    """All that was read to load it, a key included."""
    has_external_data: bool = False
    data_files: tuple[str, ...] = ()
    """The names of those that could be opened."""
    in_archive: bool = False
    member: str = ""
    members: tuple[str, ...] = ()
    """The models of the archive or pack that it is one of."""
    pack: PackEntry | None = None


@part
class TrainingInfo(Part):
    """Graphs that set up and update the weights, and which results go to which weights."""

    initialization: Graph | None = None
    algorithm: Graph | None = None
    initialization_binding: dict[str, str] = field(default_factory=dict)
    update_binding: dict[str, str] = field(default_factory=dict)
    spelling: Spelling | None = field(default=None, compare=False)


@part
class Model(Part):
    """A neural network. Change its fields freely: nothing is cached or derived.

    A loaded model keeps its files open to read weights on demand. `close`, or the end of a
    `with` block, lets go of them at once; otherwise that happens when its tensors are collected.
    """

    graph: Graph | None = None
    opsets: list[Opset] = field(default_factory=list)
    ir_version: int = 0
    producer_name: str = ""
    producer_version: str = ""
    domain: str = ""
    model_version: int = 0
    doc_string: str = ""
    metadata: dict[str, str] = field(default_factory=dict)
    functions: list[Function] = field(default_factory=list)
    training_info: list[TrainingInfo] = field(default_factory=list)
    device_configurations: list[DeviceConfiguration] = field(default_factory=list)
    format: str = "onnx"
    """Whose operators and conventions the graph follows: `onnx` or `espdl`."""
    origin: Origin | None = field(default=None, compare=False)
    spelling: Spelling | None = field(default=None, compare=False)

    @property
    def opset_versions(self) -> dict[str, int]:
        """The imported version of each domain. The default domain is `""`."""
        return opset_versions(self.opsets)

    @property
    def input_files(self) -> frozenset[InputFile]:
        """What was read to load it."""
        return self.origin.files if self.origin else frozenset()

    def close(self) -> None:
        """Let go of the model's files. Weights that were not read can't be read afterwards."""
        for source in self.origin.sources if self.origin else ():
            source.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        name = f" {self.origin.name!r}" if self.origin and self.origin.name else ""
        return f"<Model{name}: {self.format}, IR {self.ir_version}, {self.graph or 'no graph'}>"


def checked(model: object) -> Model:
    """For public functions, which are easily handed a path or a ModelProto."""
    if not isinstance(model, Model):
        message = f"expected a netglass Model, not a {type(model).__name__}"
        raise UsageError(message, help="ng.load makes one, from a path or an onnx.ModelProto")
    return model
