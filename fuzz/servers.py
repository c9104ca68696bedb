"""Fuzzing what a server answers. The server is a function, so no socket is opened."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import chain, islice, repeat
from unittest.mock import patch

import httpx2

import netglass as ng
from fuzz.target import Target, WrongResultError, strict_warnings
from netglass.formats.remote.http import HttpFile
from netglass.formats.remote.source import RemoteSource

_FILE = bytes(range(251)) * 400
_READS = ((0, 100), (90_000, 10), (20_000, 70_000), (len(_FILE) - 5, 50))
_MOST_REQUESTS = 500
_SCRIPTS = """
etag: W/"a" | last-modified: Tue, 01 Jan 2030 00:00:00 GMT
status: 302 | location: http://other.test/signed?x=1 ;; ;; status: 403
status: 429 | retry-after: 1 ;; cut: 100 ;; status: 503
status: 200 | content-length: 100400
content-encoding: gzip ;; content-range: bytes 0-9/*
content-range: bytes 0-99/100400 | cut: 100 ;; status: 416
"""


class _Body(httpx2.SyncByteStream):
    def __init__(self, data: bytes) -> None:
        self._data = data

    def __iter__(self) -> Iterator[bytes]:
        yield self._data


class HttpTarget(Target):
    """The input lists how each answer differs from an honest one: in status, headers or length."""

    layers = ("formats", "wire")

    def seeds(self, models: list[bytes]) -> list[bytes]:
        return _SCRIPTS.strip().encode().splitlines()

    def run(self, data: bytes) -> bool:
        scripts = islice(chain(data.split(b";;"), repeat(b"")), _MOST_REQUESTS)

        def answer(request: httpx2.Request) -> httpx2.Response:
            if (script := next(scripts, None)) is None:
                raise WrongResultError("endless", "it goes on asking")
            return _answer(request, script)

        client = httpx2.Client(transport=httpx2.MockTransport(answer), trust_env=False)
        with strict_warnings(), patch("time.sleep"):
            try:
                file = HttpFile("http://models.test/a.onnx", client)
                source = RemoteSource(file)
                found = [source.read(*each) for each in _READS]
                file.beside("a.data").close()
                source.close()
            except ng.NetglassError as error:
                str(error).encode()
                return False
        # A server that misstates what it sends can't be found out.
        is_honest = not re.search(rb"(?i)status|content-range|content-encoding", data)
        if is_honest and found != [_FILE[start : start + size] for start, size in _READS]:
            raise WrongResultError("other-bytes", data)
        return True


def _answer(request: httpx2.Request, script: bytes) -> httpx2.Response:
    status, body, headers = 200, _FILE, {b"etag": b'"a"'}
    if wanted := re.fullmatch(r"bytes=(\d+)-(\d+)", request.headers.get("range", "")):
        start = int(wanted[1])
        status, body = 206, _FILE[start : int(wanted[2]) + 1]
        headers[b"content-range"] = b"bytes %d-%d/%d" % (start, start + len(body) - 1, len(_FILE))
    headers[b"content-length"] = b"%d" % len(body)
    for line in script.split(b"|"):
        key, _, text = (part.strip() for part in line.partition(b":"))
        if key == b"status" and re.fullmatch(rb"[1-5]\d\d", text):
            status = int(text)
        elif key == b"cut" and re.fullmatch(rb"\d{1,6}", text):
            body = body[: int(text)]
        elif key:
            headers[key.lower()] = text
    return httpx2.Response(status, headers=list(headers.items()), stream=_Body(body))
