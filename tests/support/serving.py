"""A web server for a folder, with ranges, that notes each request and misbehaves on demand."""

import re
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from typing import NamedTuple
from urllib.parse import unquote


class Request(NamedTuple):
    method: str
    path: str
    headers: dict


class FileServer(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, folder, *, delay=0.0):
        super().__init__(("127.0.0.1", 0), Handler)
        self.folder, self.delay = folder, delay
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.has_ranges = self.has_etags = True
        self.intercept = lambda handler: False
        """May answer a request itself, and then gives True."""
        self.requests, self.sent = [], []
        """`sent` has the name and length of each body."""
        Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, address):
        """Clients hang up when they have had enough."""

    def bytes_sent(self, name=None):
        return sum(length for each, length in self.sent if name in (None, each))


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        server = self.server
        headers = {key.lower(): value for key, value in self.headers.items()}
        server.requests.append(Request(self.command, self.path, headers))
        time.sleep(server.delay)
        if not server.intercept(self):
            self.send_file(unquote(self.path.partition("?")[0].lstrip("/")))

    do_HEAD = do_GET  # noqa: N815

    def answer(self, status, body=b"", *, most=None, **headers):
        """With `most`, the connection is cut after so many bytes."""
        self.send_response(status)
        for key, value in ({"content_length": len(body)} | headers).items():
            self.send_header(key.replace("_", "-"), str(value))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body[:most])
        self.close_connection = most is not None
        return True

    def send_file(self, name, *, most=None):
        server, path = self.server, self.server.folder / name
        if not path.is_file():
            return self.answer(404)
        status, size = 200, path.stat().st_size
        headers = {"etag": f'"{path.stat().st_mtime_ns}"'} if server.has_etags else {}
        if self.command == "HEAD":
            return self.answer(200, content_length=size, **headers)
        start, stop = 0, size
        if server.has_ranges and (asked := re.findall(r"\d+", self.headers.get("range", ""))):
            status, start, stop = 206, int(asked[0]), min(int(asked[1]) + 1, size)
            if start >= size:
                return self.answer(416)
            headers["content_range"] = f"bytes {start}-{stop - 1}/{size}"
        with path.open("rb") as file:
            file.seek(start)
            server.sent.append((name, stop - start))
            return self.answer(status, file.read(stop - start), most=most, **headers)

    def log_message(self, *arguments):
        pass
