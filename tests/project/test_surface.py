"""What the user docs show is pinned in surface.txt, and must keep working."""

from tests.project import surface


def test_nothing_pinned_has_gone(tmp_path):
    assert sorted(surface.pinned() - surface.offered(tmp_path) - {*surface.members()}) == []


def test_only_what_the_docs_show_is_pinned():
    assert sorted(surface.pinned() - surface.shown_in_docs(surface.pinned())) == []
