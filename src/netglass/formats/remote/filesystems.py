"""Files in any of fsspec's file systems, such as s3:// and gs://, as the user has set them up."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import fsspec

from netglass.errors import FileError, UsageError
from netglass.formats.remote.source import MissingFileError, RemoteFile
from netglass.formats.remote.urls import Url

# What the file systems call the marks of a version.
_VERSION_KEYS = ("size", "ETag", "etag", "generation", "sha", "CRC", "mtime", "modify", "created")


def open_file(url: Url) -> RemoteFile:
    try:
        with _errors(url):
            system, path = fsspec.url_to_fs(url.whole)
    except ImportError as error:
        raise UsageError(f"can't open {url}: a package is missing", help=str(error)) from None
    return _SystemFile(system, path, str(url))


class _SystemFile(RemoteFile):
    def __init__(self, system: Any, path: str, name: str) -> None:
        self._system, self._path, self.name = system, path, name
        self._version = self._look()
        self.size = self._version["size"]

    def beside(self, relative: str) -> RemoteFile:
        path, name = (
            posixpath.join(posixpath.dirname(each), relative) for each in (self._path, self.name)
        )
        return _SystemFile(self._system, path, name)

    def fetch(self, start: int, stop: int) -> bytes:
        with _errors(self.name):
            data = bytes(self._system.cat_file(self._path, start=start, end=stop))
        self.confirm()
        if len(data) != stop - start:
            message = f"can't fetch {self.name}: other bytes came than were asked for"
            raise FileError(message, file=self.name, help="download it, and give its path")
        return data

    def confirm(self) -> None:
        if self._look() != self._version:
            raise self.changed()

    def _look(self) -> dict[str, Any]:
        with _errors(self.name):
            self._system.invalidate_cache(self._path)
            info = self._system.info(self._path)
        if info["type"] != "file" or info.get("islink") or info.get("size") is None:
            message = f"{self.name} is not a plain file"
            raise MissingFileError(message, file=self.name, help="name the model's file")
        return {key: info.get(key) for key in _VERSION_KEYS}


@contextmanager
def _errors(name: str) -> Iterator[None]:
    """Each file system has errors of its own, whose texts may quote a password."""
    try:
        yield
    except ImportError:
        raise
    except (FileNotFoundError, PermissionError) as error:
        reason = "access is denied" if isinstance(error, PermissionError) else "it is not there"
        advice = "check the address and your credentials"
        raise MissingFileError(f"can't fetch {name}: {reason}", file=name, help=advice) from None
    except Exception as error:
        message = f"can't fetch {name}: fsspec fails with {type(error).__name__}"
        advice = "check the scheme, the address and your credentials"
        raise FileError(message, file=str(name), help=advice) from None
