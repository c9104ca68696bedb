"""Every example in the docs runs, and prints and exits as the page shows."""

import contextlib
import io
import re
import shlex
import shutil

import click
import pytest

import netglass as ng
from netglass.build.example import example_model
from netglass.cli import COMMANDS, netglass
from tests.support.command import run
from tests.support.paths import ROOT, SHARED

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def assert_shows(shown, printed):
    """A line of `...` on the page stands for any lines."""
    parts = [re.escape(part.strip("\n")) for part in re.split(r"(?m)^ *\.\.\.$", shown)]
    assert re.fullmatch(".*".join(parts), printed.strip("\n"), re.DOTALL), printed


def run_console(block):
    """A command exits with 0, unless a comment after it says `exit status N`."""
    for command, shown in re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", block):
        program, *arguments = shlex.split(command, comments=True)
        assert program == "netglass"
        result = run(*arguments)
        status = re.search(r"#.*\bexit status (\d)", command)
        assert result.exit_code == (int(status[1]) if status else 0), (command, result.output)
        if shown:
            assert_shows(shown, result.output)


def run_script(block, names):
    """A comment after `print(...)` is what it prints."""
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(block, names)
    for expected in re.findall(r"(?m)^ *print\(.*\)  # (.*)$", block):
        assert expected in printed.getvalue().splitlines()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_lead_somewhere(page, tmp_path, monkeypatch):
    text, names = page.read_text(), {}
    monkeypatch.chdir(tmp_path)
    ng.save(example_model(), "model.onnx")
    for name, source in re.findall(r"<!-- (\S+) is shared/(\S+) -->", text):
        if not SHARED.is_dir():
            pytest.skip("needs the folder ../shared")
        shutil.copyfile(SHARED / source, name)

    for language, block in re.findall(r"(?ms)^```(python|console)\n(.*?)^```", text):
        run_console(block) if language == "console" else run_script(block, names)
    for link in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (page.parent / link).exists()


def test_the_references_are_complete():
    api, commands = ((ROOT / "docs" / name).read_text() for name in ("api.md", "commands.md"))

    for name in [*ng.__all__, *ng.wire.__all__]:
        assert re.search(rf"`(ng\.|netglass\.)?{name}\b", api + (ROOT / "docs/wire.md").read_text())
    for name in ng.edit.__all__:
        assert re.search(rf"`(ng\.edit\.)?{name}\b", (ROOT / "docs/editing.md").read_text())
    for name in COMMANDS:
        options = netglass.get_command(click.Context(netglass), name).params
        assert f"## {name}" in commands
        assert all(f"`{o.opts[0]}" in commands for o in options if isinstance(o, click.Option))
