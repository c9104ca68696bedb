"""`info` from a server that takes 50 ms a request. Exits with 1 if a target was missed."""

from __future__ import annotations

import argparse
import subprocess
import sys
import time
from importlib import import_module
from pathlib import Path

from benchmarks.__main__ import model_path, print_row
from benchmarks.suite import netglass

_DELAY_SECONDS, _MOST_SECONDS, _LARGEST_SHARE = 0.05, 10, 0.05


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=Path.home() / ".cache/netglass/models")
    folder, all_met = parser.parse_args().folder, True
    serving = import_module("tests.support.serving")
    print("\n### remote\n")
    print_row("model", "time", "requests", "bytes fetched", "equals the local, 10 s, 5%")
    print_row(*["---"] * 5)
    for name in ("minilm", "kokoro", "heavy-1g"):
        path = model_path(folder, name)
        with serving.FileServer(folder, delay=_DELAY_SECONDS) as server:
            start = time.perf_counter()
            remote = subprocess.check_output(
                netglass("info", f"{server.url}/{path.name}", "--json")
            )
            seconds = time.perf_counter() - start
        share = server.bytes_sent() / path.stat().st_size
        is_equal = remote == subprocess.check_output(netglass("info", path, "--json"))
        is_met = is_equal and seconds <= _MOST_SECONDS and share < _LARGEST_SHARE
        verdict = "met" if is_met else "MISSED"
        print_row(name, f"{seconds:.1f} s", len(server.requests), f"{share:.2%}", verdict)
        all_met &= is_met
    return 0 if all_met else 1


if __name__ == "__main__":
    sys.exit(main())
