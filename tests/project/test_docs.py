"""Every example in the docs runs, and prints and exits as the page shows."""

import contextlib
import io
import re
import shlex
import shutil
from importlib.util import find_spec

import pytest

import netglass as ng
from netglass.build.example import example_model
from tests.support.command import run
from tests.support.paths import ROOT, SHARED
from tools import generate_reference

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
MOST_WORDS = 20_000
NUMBER = r"\d[\d,.]*(?:e[-+]\d+)?"


def assert_shows(shown, printed):
    """A line of `...` on the page stands for any lines."""
    parts = [re.escape(part.strip("\n")) for part in re.split(r"(?m)^ *\.\.\.$", shown)]
    assert re.fullmatch(".*".join(parts), printed.strip("\n"), re.DOTALL), printed


def run_console(block):
    """A comment after a command may say `exit status N`, if that is not 0, or `figures vary`."""
    for command, shown in re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", block):
        program, *arguments = shlex.split(command, comments=True)
        assert program == "netglass"
        result = run(*arguments)
        status = re.search(r"#.*\bexit status (\d)", command)
        assert result.exit_code == (int(status[1]) if status else 0), (command, result.output)
        if command.endswith("# figures vary"):
            assert_shows(*(re.sub(NUMBER, "N", text) for text in (shown, result.output)))
        elif shown:
            assert_shows(shown, result.output)


def run_script(block, names):
    """A comment after `print(...)` is what it prints."""
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(block, names)
    for expected in re.findall(r"(?m)^ *print\(.*\)  # (.*)$", block):
        assert expected in printed.getvalue().splitlines()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, real_model, tmp_path, monkeypatch):
    text, names = page.read_text(), {}
    monkeypatch.chdir(tmp_path)
    ng.save(example_model(), "model.onnx")
    for name, source in re.findall(r"<!-- (\S+) is shared/(\S+) -->", text):
        if not SHARED.is_dir():
            pytest.skip("needs the folder ../shared")
        shutil.copyfile(SHARED / source, name)
    for name, source in re.findall(r"<!-- (\S+) is the real model (\S+) -->", text):
        shutil.copyfile(real_model(source), name)
    if "--fit qnn" in text and not find_spec("onnxruntime_qnn"):
        pytest.skip("needs the extra qnn")

    for language, block in re.findall(r"(?ms)^```(python|console)\n(.*?)^```", text):
        run_console(block) if language == "console" else run_script(block, names)


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)$", page.read_text())
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_to_a_file_and_its_heading():
    broken = []
    for page in [*PAGES, *(ROOT / "benchmarks").glob("*.md")]:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append((page.name, path, anchor))

    assert broken == []


def test_the_readme_leads_to_every_page():
    readme = PAGES[0].read_text()

    assert [page.name for page in PAGES[1:] if f"{page.name})" not in readme] == []


def test_the_manual_stays_short():
    assert sum(len(page.read_text().split()) for page in PAGES) <= MOST_WORDS


def test_the_generated_pages_are_current():
    pages = generate_reference.pages()

    stale = [path.name for path, text in pages.items() if path.read_text("utf-8") != text]

    assert stale == [], "run `make generate`"


def test_the_api_shows_every_public_name():
    text = "".join(
        (ROOT / f"docs/{name}.md").read_text() for name in ("api", "building", "rewriting")
    )
    code = " ".join(re.findall(r"(?s)```.*?```|`[^`]+`", text))

    assert {*ng.__all__, *ng.wire.__all__, *ng.edit.__all__} - {*re.findall(r"\w+", code)} == set()
