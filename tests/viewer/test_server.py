"""The command, and whom the server answers."""

import http.client
import json
import signal
import socket
import socketserver
import subprocess
import threading
from contextlib import suppress
from urllib.parse import urlsplit

import onnx
import pytest

import netglass as ng
from tests.support.command import command_line, run
from tests.support.models import dense_model


@pytest.fixture(scope="module")
def viewer(example):
    with ng.view(example, port=0, browser=False) as running:
        yield running


def ask(viewer, path, body=None, **headers):
    """A path that starts with a slash goes without the token."""
    url = urlsplit(viewer.url)
    connection = http.client.HTTPConnection(url.netloc)
    target = path if path.startswith("/") else url.path + path
    connection.request("GET" if body is None else "POST", target, body, headers)
    response = connection.getresponse()
    return response.status, response.read(), response.headers


def test_the_page_comes_with_a_policy_from_the_loopback_address(viewer):
    status, _, headers = ask(viewer, "")

    assert (status, urlsplit(viewer.url).hostname) == (200, "127.0.0.1")
    assert "default-src 'none'" in headers["Content-Security-Policy"]
    assert "unsafe" not in headers["Content-Security-Policy"]


@pytest.mark.parametrize("body", [None, "{}"])
@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "example.org"},
        {"Host": "localhost.example.org:80"},
        {"Host": ""},
        {"Origin": "http://example.org"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
)
def test_a_wrong_host_or_origin_is_refused(viewer, body, headers):
    path = "api/status" if body else ""

    assert ask(viewer, path, body)[0] == 200
    assert ask(viewer, path, body, **headers)[0] == 403


@pytest.mark.parametrize(
    "path", ["/", "/main.js", f"/{'0' * 32}/", "/api/status", "//", "/%C3%A9/"]
)
def test_a_wrong_token_is_refused(viewer, path):
    assert [ask(viewer, path, body)[0] for body in (None, "{}")] == [403, 403]


@pytest.mark.parametrize(
    "path", ["../server.py", "%2e%2e/server.py", "files/..", "graph/", __file__]
)
def test_no_other_file_is_served(viewer, path):
    assert ask(viewer, f"./{path}")[0] == ask(viewer, path.lstrip("/"))[0] == 404


@pytest.mark.parametrize("name", ["a/..%2F..%2F..%2Fx", "a/%2Ftmp%2Fx", "../x", "a/"])
def test_an_upload_stays_in_its_folder(viewer, name):
    assert "error" in json.loads(ask(viewer, f"upload/{name}", "x")[1])


def test_too_large_an_upload_is_refused_before_it_is_read(viewer):
    _, answer, _ = ask(viewer, "upload/a/m.onnx", "", **{"Content-Length": str(2**40)})

    assert "past the limit" in json.loads(answer)["error"]["message"]


def test_a_garbled_request_gets_an_error_and_the_server_goes_on(viewer, capfd):
    answers = [json.loads(ask(viewer, "api/sheet", body)[1]) for body in ("{", "[]", "{}")]

    assert all("error" in answer for answer in answers)
    assert ask(viewer, "")[0] == 200
    assert capfd.readouterr().err == ""


def test_no_edit_makes_the_server_read_a_file(viewer):
    ask(viewer, "api/status", "{}")
    subject = {"models": [0], "dims": {}, "body": "graph", "grouping": "auto", "hidden": []}
    request = {"flag": "--set-weight", "parts": ["head.bias", "w.npy"]}
    body = {"subject": subject | {"costed": False}, "request": request, "model": 0}

    _, answer, _ = ask(viewer, "api/edit", json.dumps(body))

    assert "the viewer has no edit" in json.loads(answer)["error"]["message"]


def test_the_page_works_through_a_forwarded_port(viewer, visit):
    url = urlsplit(viewer.url)

    def pump(source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)

    def forward(near, *_):
        with socket.create_connection((url.hostname, url.port)) as far:
            threading.Thread(target=pump, args=(far, near), daemon=True).start()
            pump(near, far)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), forward) as tunnel:
        tunnel.daemon_threads = True
        threading.Thread(target=tunnel.serve_forever, args=[0.05], daemon=True).start()
        page = visit(f"http://localhost:{tunnel.server_address[1]}{url.path}")

        assert "/stem/Relu" in page.ids()
        visit.leave()
        tunnel.shutdown()


@pytest.mark.parametrize(("words", "stop"), [(["view"], "SIGTERM"), ([], "SIGHUP")])
def test_the_command_prints_its_address_first_and_stops_quietly(visit, tmp_path, words, stop):
    onnx.save(dense_model(), tmp_path / "m.onnx")
    command = command_line(*words, tmp_path / "m.onnx", "--no-browser", "--port", 0)
    number = getattr(signal, stop, signal.SIGTERM)
    former = signal.signal(number, signal.SIG_DFL)  # Under nohup, the child would ignore it too.
    job = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    signal.signal(number, former)
    with job:
        try:
            visit(job.stdout.readline().strip()).shows("m.onnx")
            visit.leave()
        finally:
            job.send_signal(number)

        assert job.communicate(timeout=20) == ("", "Press Ctrl+C to stop.\n")
        assert job.returncode == 0


def test_a_missing_file_and_a_busy_port_are_errors(viewer, tmp_path):
    missing = run(tmp_path / "nothing.onnx")
    busy = run("view", "--port", urlsplit(viewer.url).port)

    assert (missing.exit_code, busy.exit_code) == (2, 2)
    assert "no such file" in missing.stderr
    assert "can't listen on port" in busy.stderr
