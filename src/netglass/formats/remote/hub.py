"""Models on Hugging Face, with the token, mirror and client that the user has set for it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from urllib.parse import quote

import httpx2
import huggingface_hub as hub
from huggingface_hub import constants

from netglass import __version__
from netglass.errors import FileError, NotAModelError, UsageError
from netglass.formats.forms import MODEL_SUFFIXES
from netglass.formats.members import choose_member
from netglass.formats.onnx.external import is_named_after
from netglass.formats.remote.http import TIMEOUT_SECONDS, HttpFile
from netglass.formats.remote.source import MissingFileError
from netglass.formats.remote.urls import Url
from netglass.text import human_bytes, lines_of

_ACCESS = "check its name; if it is private or gated, run `hf auth login` and accept its terms"
_MOST_LISTED = 40


def address_of(url: Url) -> hub.HfUri | None:
    """None for a web address that is no page or file of a repository."""
    try:
        address = hub.parse_hf_uri(str(url).rstrip("/"), endpoint=constants.ENDPOINT)
    except ValueError:
        address = None
    if url.startswith("hf://") and (address is None or address.type == "bucket"):
        advice = "write hf://OWNER/REPO, hf://OWNER/REPO/PATH or hf://OWNER/REPO@REVISION/PATH"
        raise UsageError(f"{url} does not name a repository", help=advice)
    return None if address is None or address.type == "bucket" else address


def open_model(address: hub.HfUri, member: str | None) -> tuple[HttpFile, str | None]:
    """The file, or the model that `member` chooses in a folder, and what is left of `member`."""
    if constants.HF_HUB_OFFLINE:
        message = f"can't fetch {_name(address)}: HF_HUB_OFFLINE is set"
        raise FileError(message, help="unset it, or give the path of a downloaded file")
    missing = None
    if "." in address.path_in_repo.rpartition("/")[2]:
        try:
            return _file(address), member
        except MissingFileError as error:
            missing = error  # A folder's name may have a dot too.
    try:
        sizes = _sizes(address)
    except FileError as error:
        raise missing or error from None
    return _file(replace(address, path_in_repo=_choose(_name(address), sizes, member))), None


def _file(address: hub.HfUri) -> HttpFile:
    url = hub.hf_hub_url(
        address.id, address.path_in_repo, repo_type=address.type, revision=address.revision
    )
    return HttpFile(url, hub.get_session(), _headers(), name=_name(address), access_advice=_ACCESS)


def _name(address: hub.HfUri) -> str:
    return address.to_uri().replace("hf://models/", "hf://")


def _headers() -> dict[str, str]:
    """Not the hub's own, which report on the user's environment and cost a request for that."""
    token = None if constants.HF_HUB_DISABLE_IMPLICIT_TOKEN else hub.get_token()
    login = {"authorization": f"Bearer {token}"} if token else {}
    return {"user-agent": f"netglass/{__version__}"} | login


def _sizes(address: hub.HfUri) -> dict[str, int]:
    """Of all files in and below the folder."""
    api = f"{constants.ENDPOINT}/api/{address.type}s/"
    tree = f"{quote(address.revision or 'main', safe='')}/{quote(address.path_in_repo)}"
    page, sizes = f"{api}{address.id}/tree/{tree.rstrip('/')}?recursive=true", {}
    try:
        while page.startswith(api):
            answer = hub.get_session().get(page, headers=_headers(), timeout=TIMEOUT_SECONDS)
            for entry in answer.raise_for_status().json():
                if entry["type"] == "file":
                    sizes[str(entry["path"])] = int(entry["size"])
            page = answer.links.get("next", {}).get("url", "")
    except httpx2.HTTPStatusError as error:
        reason = f"the server answers {error.response.status_code}"
    except (httpx2.HTTPError, ValueError, KeyError, TypeError) as error:
        reason = f"the request fails with {type(error).__name__}"
    else:
        return sizes
    raise FileError(f"can't list {_name(address)}: {reason}", file=_name(address), help=_ACCESS)


def _choose(name: str, sizes: Mapping[str, int], member: str | None) -> str:
    models = sorted(path for path in sizes if path.lower().endswith(MODEL_SUFFIXES))
    if not models and member is None:
        advice = "export it to ONNX, as with Optimum, or look for a repository that has one"
        raise NotAModelError(f"{name} holds no model that netglass reads", file=name, help=advice)
    try:
        return choose_member(name, models, member, also=list(sizes))
    except UsageError as error:
        lines = [
            f"{human_bytes(_with_data(path, sizes)):>9}  {path}"
            for path in error.members[:_MOST_LISTED]
        ]
        error.detail = lines_of([*lines, *error.members[_MOST_LISTED:]], most=_MOST_LISTED)
        raise


def _with_data(model: str, sizes: Mapping[str, int]) -> int:
    return sizes[model] + sum(size for path, size in sizes.items() if is_named_after(path, model))
