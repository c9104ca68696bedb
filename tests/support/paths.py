import json
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SHARED = ROOT.parent / "shared"


def shared_entries(listing, key, where=lambda entry: True):
    """The entries of a JSON list under ../shared as test parameters, or one skipped parameter."""
    if not SHARED.is_dir():
        return [pytest.param(None, marks=pytest.mark.skip(reason="needs the folder ../shared"))]
    entries = json.loads((SHARED / listing).read_text())
    return [pytest.param(entry, id=entry[key]) for entry in entries if where(entry)]
