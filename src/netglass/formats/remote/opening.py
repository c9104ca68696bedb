"""From a URL to a model's bytes, and from its locations to the files beside it."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec

from netglass.errors import LimitError, UsageError, install_advice
from netglass.formats.onnx.external import (
    POINT_AT_IT,
    hidden_file,
    is_hidden,
    outside_file,
    relative_location,
)
from netglass.formats.remote.source import MissingFileError, RemoteSource
from netglass.formats.remote.urls import Url
from netglass.limits import MAX_REMOTE_DATA_FILES
from netglass.model.tensor import DataFile
from netglass.text import listing
from netglass.wire.sources import Source

_PACKAGES = ("fsspec", "httpx2", "huggingface_hub")
_HUB = r"hf://|https?://(www\.)?(huggingface\.co|hf\.co)/"
# The page about a file, on GitHub and on GitLab. With `raw` for `blob`, it is the file.
_FILE_PAGE = r"^(https://github\.com/[^/]+/[^/]+|https?://[^?#]+/-)/blob/"


def open_url(url: Url, member: str | None) -> tuple[RemoteSource, str | None]:
    """The file, and `member` unless that has chosen it in a repository."""
    if missing := [name for name in _PACKAGES if not find_spec(name)]:
        message = f"opening {url} needs {listing(missing)}"
        raise UsageError(message, help=install_advice("remote"))
    mirror = os.environ.get("HF_ENDPOINT", "").rstrip("/")
    if re.match(_HUB, url) or (mirror and url.startswith(f"{mirror}/")):
        from netglass.formats.remote import hub

        if address := hub.address_of(url):
            file, member = hub.open_model(address, member)
            return RemoteSource(file), member
    if url.lower().startswith(("http://", "https://")):
        from netglass.formats.remote.http import HttpFile, new_client

        raw = re.sub(_FILE_PAGE, r"\1/raw/", url.whole)
        return RemoteSource(HttpFile(raw, new_client())), member
    from netglass.formats.remote.filesystems import open_file

    return RemoteSource(open_file(url)), member


def data_files_beside(
    source: Source, locations: Collection[str], *, allow_hidden: bool
) -> dict[str, DataFile]:
    """By location. Each is a path below the model's folder, so none names another host."""
    assert isinstance(source, RemoteSource)
    model = source.file
    relatives = {location: relative_location(location) for location in locations}
    paths = list(dict.fromkeys(filter(None, relatives.values())))
    if len(paths) > MAX_REMOTE_DATA_FILES:
        message = f"{model.name} has more data files than the limit of {MAX_REMOTE_DATA_FILES:,}"
        raise LimitError(message, file=model.name, help="download its folder, and open it there")

    def open_path(path: str) -> DataFile:
        if not allow_hidden and is_hidden(path, posixpath.basename(model.name)):
            return hidden_file(path)
        try:
            return DataFile(RemoteSource(model.beside(path)))
        except MissingFileError as error:
            return DataFile(None, error.message, f"if you have the data file, {POINT_AT_IT}")

    with ThreadPoolExecutor(model.parallel_requests) as pool:
        files = dict(zip(paths, pool.map(open_path, paths), strict=True))
    if paths:
        model.confirm()  # Otherwise the data may be that of a later model.
    return {
        location: files[path] if path else outside_file(location)
        for location, path in relatives.items()
    }
