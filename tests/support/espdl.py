"""The ESP-DL samples of ../shared, and the vectors that tools/export_espdl_vectors.py made."""

from tests.support.paths import ROOT, SHARED, shared_entries

FOLDERS = ("espressif", "generated", "generated/containers")
VECTORS = ROOT / "tests/espdl/vectors"
CHIPS = {"s3": "esp32s3", "p4": "esp32p4", "c": "esp32"}


def samples(where=lambda entry: True, folders=FOLDERS):
    """Entries of expected.json as test parameters, each with its `path`."""
    found = []
    for folder in folders:
        for parameter in shared_entries(f"espdl/{folder}/expected.json", "file", where):
            if (entry := parameter.values[0]) is None:
                return [parameter]
            entry["path"] = SHARED / "espdl" / folder / entry["file"]
            found.append(parameter)
    return found


def key_of(entry):
    return ["--key", entry["key"]] if "key" in entry else []
