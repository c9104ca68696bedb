"""Models behind a URL, from a server that the test starts."""

import json
import os
import shutil
import time

import fsspec
import onnx
import pytest
from huggingface_hub import constants, hf_hub_download

import netglass as ng
from netglass.formats.remote import http, opening
from tests.support.command import run, run_json
from tests.support.espdl import VECTORS
from tests.support.models import dense_model, export, weights_of
from tests.support.serving import FileServer

PROTO, OTHER = (dense_model(seed, width=400, layers=6) for seed in (0, 1))
SECRET = "s3cr3t"


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(http, "PAUSES", (0, 0))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")


@pytest.fixture
def server(tmp_path):
    """With whole.onnx, and split.onnx beside its data."""
    export(PROTO, tmp_path / "served/split.onnx")
    onnx.save(PROTO, tmp_path / "served/whole.onnx")
    with FileServer(tmp_path / "served") as server:
        yield server


@pytest.fixture
def mirror(server):
    with FileServer(server.folder) as mirror:
        yield mirror


def weights(model):
    return {tensor.name: tensor.tobytes() for tensor in model.graph.initializers}


def test_info_equals_the_local_one_from_few_bytes(server):
    path = server.folder / "whole.onnx"

    assert run_json("info", f"{server.url}/whole.onnx") == run_json("info", path)

    assert server.bytes_sent() < path.stat().st_size / 20
    assert len(server.requests) <= 2 + len(PROTO.graph.initializer)


def test_a_weight_is_fetched_only_when_it_is_asked_for(server):
    url = f"{server.url}/split.onnx"

    assert run_json("info", url) == run_json("info", server.folder / "split.onnx")
    assert server.bytes_sent("split.onnx.data") == 0

    weight = ng.load(url).graph.initializers[2]
    assert weight.tobytes() == weights_of(PROTO)["w2"]
    assert server.bytes_sent("split.onnx.data") == weight.nbytes


@pytest.mark.parametrize("name", ["whole.onnx", "split.onnx"])
@pytest.mark.parametrize("lacks", ["", "has_ranges", "has_etags"])
def test_convert_downloads_the_same_bytes(server, tmp_path, name, lacks):
    vars(server)[lacks] = False

    assert run("convert", f"{server.url}/{name}", tmp_path / name).exit_code == 0

    for served in server.folder.glob(f"{name}*"):
        assert (tmp_path / served.name).read_bytes() == served.read_bytes()
    assert server.bytes_sent() < 1.1 * PROTO.ByteSize()


@pytest.mark.slow
def test_every_command_takes_a_url(server, tmp_path):
    url, espdl = f"{server.url}/split.onnx", f"{server.url}/a.espdl"
    shutil.copyfile(VECTORS / "softmax_s3_s8.espdl", server.folder / "a.espdl")

    assert run_json("check", url)["files"][0]["verdict"] == "ok"
    assert run_json("diff", url, server.folder / "split.onnx")["identical"]
    assert run_json("profile", url, "--dim", "n=1")["macs"] == 6 * 400 * 400
    assert run_json("tensor", url, "w1") == run_json("tensor", server.folder / "split.onnx", "w1")
    assert run_json("edit", url, "-o", tmp_path / "e.onnx", "--inputs", "h3")["written"]
    assert weights_of(tmp_path / "e.onnx").items() < weights_of(PROTO).items()
    assert run("draw", url, "-o", tmp_path / "p.svg").exit_code == 0
    assert ng.pack([espdl], server.folder / "pack.espdl") == ["a.espdl"]
    assert ng.unpack(f"{server.url}/pack.espdl", tmp_path) == [tmp_path / "a.espdl"]


def test_a_redirect_is_followed_without_the_password_and_again_once_its_link_expires(
    server, mirror
):
    links = iter(range(100))
    server.intercept = lambda asked: asked.answer(
        302, location=f"{mirror.url}/whole.onnx?link={next(links)}"
    )
    model = ng.load(server.url.replace("://", f"://me:{SECRET}@") + "/whole.onnx")

    mirror.intercept = lambda asked: asked.path.endswith("link=0") and asked.answer(403)

    assert weights(model) == weights_of(PROTO)
    assert ["authorization" in each.headers for each in server.requests] == [True, True]
    assert not any("authorization" in each.headers for each in mirror.requests)


def in_turn(*faults):
    """Answers with each fault once, and then rightly."""
    pending = list(faults)
    return lambda asked: pending and pending.pop(0)(asked)


FAULTS = {
    "401": lambda asked: asked.answer(401),
    "404": lambda asked: asked.answer(404),
    "429": lambda asked: asked.answer(429, retry_after=0),
    "503": lambda asked: asked.answer(503),
    "cut": lambda asked: asked.send_file("whole.onnx", most=100),
    "sent nothing": lambda asked: time.sleep(0.6) or True,
    "redirects": lambda asked: asked.answer(302, location=asked.path),
    "not valid": lambda asked: asked.answer(302, location="file:///whole.onnx"),
    "valid HTTP": lambda asked: asked.answer(302, location=":a:b"),
    "other bytes": lambda asked: asked.answer(206, b"ab", content_range="bytes 5-6/99"),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_a_lasting_fault_is_named_without_the_token(server, tmp_path, monkeypatch, cause):
    monkeypatch.setattr(http, "TIMEOUT_SECONDS", 0.3 if cause == "sent nothing" else 10)
    server.intercept = FAULTS[cause]
    url = server.url.replace("://", f"://me:{SECRET}@") + f"/whole.onnx?token={SECRET}"

    result = run("convert", url, tmp_path / "o.onnx")

    assert (result.exit_code, cause in result.stderr) == (2, True)
    assert SECRET not in result.output
    assert not (tmp_path / "o.onnx").exists()


@pytest.mark.parametrize("cause", ["429", "503", "cut", "sent nothing"])
def test_a_passing_fault_changes_no_byte(server, monkeypatch, cause):
    monkeypatch.setattr(http, "TIMEOUT_SECONDS", 0.5 if cause == "sent nothing" else 10)
    model = ng.load(f"{server.url}/whole.onnx")

    server.intercept = in_turn(FAULTS[cause])

    assert weights(model) == weights_of(PROTO)


def test_a_connection_that_is_always_cut_still_gets_there(server):
    server.intercept = lambda asked: asked.send_file("whole.onnx", most=100_000)

    assert weights(ng.load(f"{server.url}/whole.onnx")) == weights_of(PROTO)


def test_a_range_of_an_unknown_whole_leads_to_one_download(server):
    server.intercept = in_turn(lambda asked: asked.answer(206, b"a", content_range="bytes 0-0/*"))

    with pytest.warns(ng.NetglassWarning):
        assert weights(ng.load(f"{server.url}/whole.onnx")) == weights_of(PROTO)


def test_no_command_shows_the_token(server, tmp_path):
    url, page = f"{server.url}/split.onnx?token={SECRET}", tmp_path / "p.html"
    lines = [
        *(["info", url], ["check", url], ["check", url, "--json"], ["diff", url, url]),
        *(["profile", url], ["convert", url, tmp_path / "o.onnx"], ["draw", url, "-o", page]),
    ]

    results = [run(*line) for line in lines]

    assert {result.exit_code for result in results} == {0}
    assert SECRET not in "".join(result.output for result in results) + page.read_text()
    assert all(each.path.endswith(SECRET) for each in server.requests)


@pytest.mark.parametrize("has_etags", [True, False])
@pytest.mark.filterwarnings("ignore::netglass.NetglassWarning")
def test_a_file_that_changes_midway_is_never_mixed(server, tmp_path, has_etags):
    server.has_etags, path = has_etags, server.folder / "whole.onnx"
    os.utime(path, (0, 0))
    model = ng.load(f"{server.url}/whole.onnx")

    onnx.save(OTHER, path)

    for _ in range(2):
        with pytest.raises(ng.FileError, match="has changed"):
            ng.save(model, tmp_path / "o.onnx")
    assert not (tmp_path / "o.onnx").exists()


def test_a_model_is_not_paired_with_the_data_of_the_next_one(server):
    os.utime(server.folder / "split.onnx", (0, 0))
    server.intercept = lambda asked: (
        asked.command == "HEAD" and export(OTHER, server.folder / "split.onnx")
    )

    with pytest.raises(ng.FileError, match="has changed"):
        ng.load(f"{server.url}/split.onnx")


def test_a_server_that_refuses_head_still_gives_the_data(server):
    server.intercept = lambda asked: asked.command == "HEAD" and asked.answer(403)

    assert weights(ng.load(f"{server.url}/split.onnx")) == weights_of(PROTO)


@pytest.mark.parametrize(
    "location",
    [
        *("../split.onnx.data", "%2e%2e/split.onnx.data", "/split.onnx.data", ".env"),
        *("{mirror}/split.onnx.data", "//{host}/split.onnx.data", "{file}", "file://{file}"),
    ],
)
def test_data_comes_from_nowhere_but_the_models_folder(server, mirror, location):
    proto, data = (
        onnx.load(server.folder / "split.onnx", load_external_data=False),
        "split.onnx.data",
    )
    places = {"mirror": mirror.url, "host": mirror.url[7:], "file": server.folder / data}
    for tensor in proto.graph.initializer:
        tensor.external_data[0].value = location.format(**places)
    (server.folder / "sub").mkdir()
    (server.folder / "sub/m.onnx").write_bytes(proto.SerializeToString())
    shutil.copy(server.folder / data, server.folder / "sub/.env")

    with pytest.raises(ng.TensorDataError):
        weights(ng.load(f"{server.url}/sub/m.onnx"))

    assert run_json("check", f"{server.url}/sub/m.onnx", status=1)
    assert not mirror.requests
    assert all(each.path.startswith("/sub/") for each in server.requests)


def test_fsspecs_schemes_work_and_notice_a_change(server, tmp_path):
    memory = fsspec.filesystem("memory")
    for name in ("split.onnx", "split.onnx.data"):
        memory.pipe(f"/models/{name}", (server.folder / name).read_bytes())
    archive = shutil.make_archive(tmp_path / "models", "zip", server.folder)

    assert weights(ng.load(f"zip://split.onnx::{archive}")) == weights_of(PROTO)
    assert weights(ng.load((server.folder / "split.onnx").as_uri())) == weights_of(PROTO)
    assert weights(ng.load("memory://models/split.onnx")) == weights_of(PROTO)

    model = ng.load("memory://models/split.onnx")
    memory.pipe("/models/split.onnx.data", bytes(memory.size("/models/split.onnx.data")))
    with pytest.raises(ng.FileError, match="has changed"):
        weights(model)
    for url in ("memory://models/none.onnx", "nonsense://m.onnx"):
        with pytest.raises(ng.FileError):
            ng.load(url)


@pytest.fixture
def hub(server, mirror, monkeypatch):
    """The server as a mirror of Hugging Face, which sends each download on to another host."""
    template = server.url + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr(constants, "ENDPOINT", server.url)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setenv("HF_ENDPOINT", server.url)
    monkeypatch.setenv("HF_TOKEN", SECRET)

    def answer(asked):
        if asked.path.startswith("/api/models/me/net/tree/"):
            files = [
                {"type": "file", "path": path.name, "size": path.stat().st_size, "oid": "0"}
                for path in server.folder.iterdir()
            ]
            return asked.answer(200, json.dumps(files).encode())
        return asked.answer(302, location=f"{mirror.url}/{asked.path.rpartition('/')[2]}")

    server.intercept = answer
    return server


@pytest.mark.parametrize(
    ("url", "revision"),
    [
        ("hf://me/net/split.onnx", "main"),
        ("hf://me/net@refs/pr/3/split.onnx", "refs%2Fpr%2F3"),
        ("{hub}/me/net/blob/v2/split.onnx?download=true", "v2"),
    ],
)
def test_the_hubs_addresses_and_its_token(hub, mirror, url, revision):
    assert weights(ng.load(url.format(hub=hub.url))) == weights_of(PROTO)

    assert {each.path.split("/")[4] for each in hub.requests} == {revision}
    assert {each.headers["authorization"] for each in hub.requests} == {f"Bearer {SECRET}"}
    assert SECRET not in repr(mirror.requests)


def test_a_repository_lists_its_models_with_their_sizes(hub):
    with pytest.raises(ng.UsageError) as raised:
        ng.load("hf://me/net")

    assert (raised.value.needs, raised.value.members) == ("member", ["split.onnx", "whole.onnx"])
    assert raised.value.detail.count("3.66 MiB") == 2
    assert weights(ng.load("hf://me/net", member="split.onnx")) == weights_of(PROTO)


def test_a_missing_extra_names_itself(server, monkeypatch):
    monkeypatch.setattr(opening, "find_spec", lambda name: None)

    result = run("info", f"{server.url}/whole.onnx")

    assert (result.exit_code, "`remote`" in result.stderr, server.requests) == (2, True, [])


@pytest.mark.filterwarnings("ignore::netglass.NetglassWarning")
def test_a_model_on_hugging_face(real_model):
    local = ng.load(real_model("minilm"))
    try:
        hf_hub_download("Xenova/all-MiniLM-L6-v2", "config.json", force_download=True)
    except (OSError, ValueError):
        pytest.skip("can't reach Hugging Face")

    remote = ng.load("hf://Xenova/all-MiniLM-L6-v2/onnx/model.onnx")

    assert ng.summarize(remote) == ng.summarize(local)
    assert remote.graph.initializers[-1].tobytes() == local.graph.initializers[-1].tobytes()
