import json
import os
import shutil
import warnings

import pytest
from hypothesis import settings

from benchmarks.make_models import REAL
from tests.support.paths import ROOT, SHARED

# onnxruntime reads this when it is first imported, here and in each child process.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

pytest.register_assert_rewrite(
    "tests.support.agreement", "tests.support.command", "tests.support.geometry"
)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


_MARKS_BY_FIXTURE = {"browser": "browser", "real_model": "slow", "node_cases": "slow"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    slow = set((ROOT / "tests/slow.txt").read_text().split())
    for item in items:
        if item.nodeid.partition("[")[0] in slow:
            item.add_marker("slow")
        for fixture in _MARKS_BY_FIXTURE.keys() & item.fixturenames:
            item.add_marker(_MARKS_BY_FIXTURE[fixture])


@pytest.fixture(scope="session")
def node_cases():
    from onnx.backend.test.loader import load_model_tests

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return load_model_tests(kind="node")


@pytest.fixture(scope="session")
def real_model():
    """Gives the path of a real model by name, downloading it once."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    def fetch(name):
        cached = try_to_load_from_cache(*REAL[name])
        try:
            return cached if isinstance(cached, str) else hf_hub_download(*REAL[name])
        except Exception as error:
            pytest.skip(f"can't download {name} from Hugging Face: {type(error).__name__}")

    return fetch


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("needs the folder ../shared")
    return SHARED


@pytest.fixture(scope="session")
def cases(shared, tmp_path_factory):
    """A copy of ../shared/cases, with its links made."""
    folder = tmp_path_factory.mktemp("cases") / "cases"
    shutil.copytree(shared / "cases", folder, copy_function=shutil.copyfile)
    for path in [folder, *folder.rglob("*")]:
        path.chmod(0o755)
    for case in json.loads((folder / "cases.json").read_text()):
        for link, target in (case["links"] or {}).items():
            (folder / link).parent.mkdir(parents=True, exist_ok=True)
            (folder / link).symlink_to(target)
    return folder
