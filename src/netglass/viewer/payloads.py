"""What only a served page asks and is told. `page/payloads.py` has the rest."""

from __future__ import annotations

from typing import Literal, NewType, NotRequired, TypedDict

from netglass.page.payloads import Row, TensorId

VersionId = NewType("VersionId", int)
"""One model: a file at one revision, after some edits. It never comes to mean another."""


class ProblemData(TypedDict):
    message: str
    where: NotRequired[str]
    detail: NotRequired[str]
    help: NotRequired[str]
    needs: NotRequired[Literal["", "key", "member", "data", "force", "newer"]]
    """What would get past it. `newer` is the file's latest revision."""
    members: NotRequired[list[str]]
    model: NotRequired[VersionId]
    """The one that needs a key or a member."""


class OpenFileData(TypedDict):
    name: str
    member: str
    latest: VersionId
    """The file as it is now, without edits."""


class VersionData(TypedDict):
    document: int
    base: VersionId
    """The same revision without edits."""
    edits: int
    previous: VersionId | None
    """Where Undo leads."""


class StatusData(TypedDict):
    release: str
    given: int
    """How many documents the viewer started with. Two are compared."""
    dims: dict[str, int]
    documents: list[OpenFileData]
    versions: list[VersionData]
    """By their ids."""
    largestUpload: int
    activity: str
    """The step that some long work is at."""


class FilesData(TypedDict):
    identity: str
    """Tells its file from others of the same name, in a later session too."""
    missing: list[str]
    members: list[str]
    member: str


class UploadedData(TypedDict):
    opened: list[VersionId]
    completed: tuple[VersionId, VersionId] | None
    """A model that got its data or its key, and the same with them."""


class SubjectData(TypedDict):
    """What is drawn: one model, or two as one."""

    models: list[VersionId]
    dims: dict[str, int]
    body: str
    grouping: str
    hidden: list[str]
    costed: bool


class CaptionsData(TypedDict):
    weights: bool
    attributes: bool
    attribute_filter: str
    names: bool
    ports: bool
    edges: str


class LayoutData(TypedDict):
    """Which sheet of a subject is wanted."""

    start: str
    open: list[str]
    shut: list[str]
    inside: str
    sideways: bool
    color: str | None
    captions: CaptionsData
    reveal: NotRequired[str]
    """An item, to which the groups on the way are opened."""
    within: NotRequired[str]
    """A group, which is opened with all in it."""


class FindingData(TypedDict):
    code: str
    severity: str
    message: str
    where: str
    fix: str
    fixable: bool
    excerpt: list[str]
    items: list[str]
    """The nodes or pills at fault."""
    groups: list[str]
    """The groups around those."""


class PlacementData(TypedDict):
    """Where a target would run the nodes, by the ids of their boxes."""

    taken: list[str]
    elsewhere: list[str]
    partitions: int


class CheckReportData(TypedDict):
    target: str
    caveats: list[str]
    """What the check left out."""
    placement: PlacementData | None
    counts: dict[str, int]
    """By severity."""
    totals: dict[str, int]
    """By code, with those that are not listed."""
    findings: list[FindingData]


class EditRequestData(TypedDict):
    """A flag of `netglass edit`, the items that it is about, and the rest of its text."""

    flag: str
    ids: NotRequired[list[str]]
    tensor: NotRequired[TensorId]
    parts: NotRequired[list[str]]
    other: NotRequired[VersionId]
    """The model to join, which stands for the first of the parts."""
    settings: NotRequired[list[list[str]]]
    """The flags that only configure it, each with its parts."""
    samples: NotRequired[str]
    """The upload that has real inputs."""
    target: NotRequired[str]
    force: NotRequired[bool]


class EditData(TypedDict):
    changes: list[str]
    findings: list[FindingData]
    """Those that it brought."""


class EditsData(TypedDict):
    edits: list[EditData]
    command: str


class StatisticsData(TypedDict):
    rows: list[Row]
    histogram: list[int]
    range: tuple[float, float]


class TimesData(TypedDict):
    microseconds: list[tuple[str, float]]
    """By item, for one run. A Loop or a call has only what its members leave, so that sums hold."""
    traced: float
    """The share of the kernels' time that these cover."""
    summary: str


class SnrPointData(TypedDict):
    id: str
    title: str
    snr: float
    """Cut to a finite range."""
    text: str


class AccuracyData(TypedDict):
    sentences: list[str]
    outputs: list[Row]
    culprit: str | None
    overflow: str | None
    points: list[SnrPointData]
    """In the order of the flow."""
    layers: list[SnrPointData]
