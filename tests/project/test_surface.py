"""What the user docs show is pinned in surface.txt, and must keep working."""

import re

import pytest

from tests.project import surface
from tests.support.paths import ROOT


@pytest.fixture(scope="module")
def offered(tmp_path_factory):
    return surface.offered(tmp_path_factory.mktemp("surface"))


def test_nothing_pinned_has_gone(offered):
    assert sorted(surface.pinned() - offered - {*surface.members()}) == []


def test_the_manual_has_every_json_key(offered):
    code = " ".join(re.findall(r"`[^`]+`", (ROOT / "docs/json.md").read_text()))
    keys = (line for line in offered if "json ." in line)

    assert (
        sorted(key for key in keys if key.rpartition(".")[2] not in re.findall(r"\w+", code)) == []
    )


def test_only_what_the_docs_show_is_pinned():
    assert sorted(surface.pinned() - surface.shown_in_docs(surface.pinned())) == []
