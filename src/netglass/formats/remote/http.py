"""Files over HTTP, by ranges. Every answer is held against the first, so versions never mix."""

from __future__ import annotations

import os
import re
import tempfile
import time
from collections.abc import Callable, Mapping
from http import HTTPStatus
from threading import RLock
from typing import TypeVar
from urllib.parse import quote

import httpx2

from netglass.errors import FileError, LimitError, file_errors, warn
from netglass.formats.remote.source import MOST_PARALLEL_REQUESTS, MissingFileError, RemoteFile
from netglass.formats.remote.urls import Url
from netglass.limits import MAX_DOWNLOAD_BYTES
from netglass.text import human_bytes
from netglass.wire.sources import FileSource

TIMEOUT_SECONDS = 10.0
PAUSES = (0.5, 2.0)
"""The seconds before each further try."""

_LONGEST_PAUSE = 15
_FIRST_BYTES = 16 << 10
_VALIDATORS = ("etag", "last-modified")
_TRANSIENT = (408, 429, 500, 502, 503, 504)
_REFUSALS = (400, 401, 403, 404, 410)

_Result = TypeVar("_Result")


def new_client() -> httpx2.Client:
    """It takes proxies and certificates from the environment."""
    return httpx2.Client()


class HttpFile(RemoteFile):
    parallel_requests = MOST_PARALLEL_REQUESTS

    def __init__(
        self,
        url: str,
        client: httpx2.Client,
        headers: Mapping[str, str] | None = None,
        *,
        name: str = "",
        access_advice: str = "the link may have expired, or need a login; get a fresh one",
        is_read_at_once: bool = True,
    ) -> None:
        """`headers` go to the URL's own host, and to no other that it redirects to."""
        self.name = name or str(Url(url))
        self._url = url
        self._client = client
        self._headers = dict(headers or {})
        self._access_advice = access_advice
        self._direct: httpx2.URL | None = None
        """Where a redirect to another host led, which spares the detour until that link expires."""
        self._validators: dict[str, str] | None = None
        self._start = b""
        self._copy: FileSource | None = None
        self._lock = RLock()
        self.size = -1
        if is_read_at_once:
            self._start = self._get(0, _FIRST_BYTES)
        elif not self._head():
            self._get(0, 1)

    def beside(self, relative: str) -> HttpFile:
        address, mark, query = self._url.partition("#")[0].partition("?")
        path = quote(os.fsencode(relative))
        return HttpFile(
            f"{address.rpartition('/')[0]}/{path}{mark}{query}",
            self._client,
            self._headers,
            name=f"{self.name.rpartition('/')[0]}/{relative}",
            access_advice=self._access_advice,
            is_read_at_once=False,
        )

    def fetch(self, start: int, stop: int) -> bytes:
        known = self._start[start:stop]
        return known + self._get(start + len(known), stop) if start + len(known) < stop else known

    def confirm(self) -> None:
        self._get(0, 1)

    def is_versioned(self) -> bool:
        return bool(self._validators) or self._copy is not None

    def download(self) -> None:
        self._start = b""
        if self._copy is None:
            self._exchange("GET", dict, self._keep)

    def close(self) -> None:
        if self._copy is not None:
            self._copy.close()

    def _head(self) -> bool:
        """Whether the server tells the size so. Some sign a link for GET alone."""

        def take(response: httpx2.Response) -> bool:
            if (size := _plain_length(response)) is not None:
                self._hold_to_version(response, size)
            return size is not None

        try:
            return self._exchange("HEAD", dict, take)
        except _StatusError:
            return False

    def _get(self, start: int, stop: int) -> bytes:
        """As many of those bytes as the file has. After a cut, it goes on where that came."""
        received = bytearray()

        def wanted() -> dict[str, str]:
            return {"range": f"bytes={start + len(received)}-{stop - 1}"}

        def take(response: httpx2.Response) -> None:
            if response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
                self._hold_to_version(response, 0)
            elif response.status_code == HTTPStatus.OK:
                self._keep(response)
            elif _is_encoded(response) or response.headers.get("content-range", "").endswith("*"):
                self.download()  # Such ranges can't be put together.
            else:
                end = self._check_range(response, start + len(received))
                for piece in response.iter_raw():
                    received.extend(piece)
                    if start + len(received) > min(end, stop):
                        raise self._failure("the server sends other bytes than were asked for")
                if start + len(received) < end:
                    raise httpx2.ReadError("")

        while self._copy is None and (
            self.size < 0 or start + len(received) < min(stop, self.size)
        ):
            before = len(received)
            try:
                self._exchange("GET", wanted, take)
            except _BrokenError:
                if len(received) - before < _FIRST_BYTES:
                    raise
        return bytes(received) if self._copy is None else self._copy.read(start, stop - start)

    def _check_range(self, response: httpx2.Response, start: int) -> int:
        """Gives where the bytes that the server sends will end."""
        pattern = r"bytes (\d{1,18})-(\d{1,18})/(\d{1,18})"
        stated = re.fullmatch(pattern, response.headers.get("content-range", ""), re.ASCII)
        if not stated or not int(stated[1]) == start <= int(stated[2]):
            raise self._failure("the server sends other bytes than were asked for")
        self._hold_to_version(response, int(stated[3]))
        return int(stated[2]) + 1

    def _keep(self, response: httpx2.Response) -> None:
        """Take the whole file into a nameless temporary one."""
        with self._lock:
            if self._copy is not None:
                return
            if (size := _plain_length(response) or 0) > 1 << 20:
                warn(f"downloading all {human_bytes(size)} of {self.name}, as its server demands")
            with (
                file_errors("download to", tempfile.gettempdir()),
                tempfile.TemporaryFile() as file,
            ):
                for piece in response.iter_bytes():
                    file.write(piece)
                    if max(size, file.tell()) > MAX_DOWNLOAD_BYTES:
                        limit = human_bytes(MAX_DOWNLOAD_BYTES)
                        message = f"{self.name} is past the limit of {limit} for one download"
                        raise LimitError(message, help="use a server that takes range requests")
                file.flush()
                self._hold_to_version(response, file.tell())
                self._copy = FileSource(self.name, descriptor=os.dup(file.fileno()))

    def _hold_to_version(self, response: httpx2.Response, size: int) -> None:
        found = {key: response.headers[key] for key in _VALIDATORS if key in response.headers}
        if self._validators is None:
            self._validators, self.size = found, size
        # Mirrors of one file agree on its ETag, but may not on its date.
        key = next((key for key in self._validators if key in found), None)
        if size != self.size or (key and _strong(found[key]) != _strong(self._validators[key])):
            raise self.changed()

    def _exchange(
        self,
        method: str,
        headers: Callable[[], dict[str, str]],
        take: Callable[[httpx2.Response], _Result],
    ) -> _Result:
        """Send a request and take its answer, trying again where that may help."""
        pauses, has_stalled = iter(PAUSES), False
        while True:
            direct, pause = self._direct, next(pauses, None)
            try:
                with self._client.stream(
                    method,
                    direct or self._url,
                    headers=({} if direct else self._headers)
                    | {"accept-encoding": "identity"}
                    | headers(),
                    follow_redirects=True,
                    timeout=TIMEOUT_SECONDS,
                ) as response:
                    status = response.status_code
                    if status in (200, 206, 416):
                        if method == "GET" and response.url.netloc != httpx2.URL(self._url).netloc:
                            self._direct = response.url
                        return take(response)
                    if direct and status in _REFUSALS:
                        self._direct, pauses, pause = None, iter(PAUSES), 0
                    elif status not in _TRANSIENT or (pause := _pause(response, pause)) is None:
                        raise self._refusal(status)
            except httpx2.TimeoutException:
                if has_stalled or pause is None:
                    reason = f"the server sent nothing for {TIMEOUT_SECONDS:g} seconds"
                    raise self._failure(reason, _BrokenError) from None
                has_stalled = True
            except (httpx2.ConnectError, httpx2.ProxyError) as error:
                advice = "check the address, your network and any proxy"
                raise self._failure(f"no connection ({error})", help=advice) from None
            except (httpx2.NetworkError, httpx2.RemoteProtocolError):
                if pause is None:
                    raise self._failure("the connection was cut", _BrokenError) from None
            except httpx2.TooManyRedirects:
                raise self._failure("the server redirects without end") from None
            except (httpx2.HTTPError, httpx2.InvalidURL, ValueError):  # Their texts quote it.
                reason = "the address, or what the server answers, is not valid HTTP"
                raise self._failure(reason, help="check the address") from None
            time.sleep(pause)

    def _refusal(self, status: int) -> FileError:
        reason = f"the server answers {status} {httpx2.codes.get_reason_phrase(status)}".strip()
        if status in (401, 403):
            return self._failure(reason, _AbsentError, self._access_advice)
        if status in (404, 410):
            return self._failure(reason, _AbsentError, "check the address")
        if status in _TRANSIENT:
            return self._failure(
                reason, help="it is busy, or limits your requests; try again later"
            )
        return self._failure(reason, _StatusError, "check the address")

    def _failure(
        self,
        reason: str,
        kind: type[FileError] = FileError,
        help: str = "try again, or download the file and give its path",
    ) -> FileError:
        return kind(f"can't fetch {self.name}: {reason}", file=self.name, help=help)


class _BrokenError(FileError):
    """The connection stalled or was cut, again and again."""


class _StatusError(FileError):
    """The server refuses the request as it was made."""


class _AbsentError(_StatusError, MissingFileError):
    pass


def _pause(response: httpx2.Response, usual: float | None) -> float | None:
    """How long to wait before another try, or None if that is too long."""
    asked = response.headers.get("retry-after", "")
    if usual is None or not asked.isdecimal():
        return usual
    return float(asked) if float(asked) <= _LONGEST_PAUSE else None


def _is_encoded(response: httpx2.Response) -> bool:
    return str(response.headers.get("content-encoding", "identity")) != "identity"


def _plain_length(response: httpx2.Response) -> int | None:
    length = response.headers.get("content-length", "")
    return int(length) if length.isdecimal() and not _is_encoded(response) else None


def _strong(validator: str) -> str:
    return validator.removeprefix("W/")
