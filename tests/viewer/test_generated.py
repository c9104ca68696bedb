"""What the page shares with Python."""

from tools.generate_page import FOLDER, generate


def test_the_generated_files_are_current():
    stored = {path.name: path.read_text("utf-8") for path in FOLDER.iterdir()}

    assert stored == generate(), "run `make generate`"
