"""Each command on other large graphs, beside deep-10k. Exits with 1 if one grows too fast."""

from __future__ import annotations

import argparse
import sys
import tempfile
from pathlib import Path

from benchmarks.__main__ import model_path, print_row
from benchmarks.measure import run_once
from benchmarks.suite import netglass
from benchmarks.wheel import use_wheel

_COMMANDS = {
    "info": "info {model}",
    "tensor": "tensor {model}",
    "profile": "profile {model}",
    "check": "check {model}",
    "diff": "diff {model} {model}",
    "draw": "draw {model} -o {scratch}/out.svg",
    "edit": "edit {model} -o {scratch}/out.onnx --prune",
    "convert": "convert {model} {scratch}/out.onnx --external-data",
}
_BASE, _OTHERS = "deep-10k", ("deep-100k", "flat-10k", "wide-5k", "forest")
_LEEWAY = 1.5
"""How much faster than the file's size a command's time or memory may grow."""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=Path.home() / ".cache/netglass/models")
    models = {name: model_path(parser.parse_args().folder, name) for name in (_BASE, *_OTHERS)}
    sizes = {
        name: path.stat().st_size / models[_BASE].stat().st_size for name, path in models.items()
    }
    print("\n### growth\n")
    print_row("command", _BASE, *(f"{name} ({sizes[name]:.1f})" for name in _OTHERS))
    print_row(*["---"] * (len(_OTHERS) + 2))
    all_met = True
    with tempfile.TemporaryDirectory() as scratch:
        use_wheel(Path(scratch), compiled=True)
        for command, line in _COMMANDS.items():
            base, *others = (
                run_once(
                    netglass(*(word.format(model=path, scratch=scratch) for word in line.split()))
                )
                for path in models.values()
            )
            cells = []
            for name, other in zip(_OTHERS, others, strict=True):
                ratios = other.seconds / base.seconds, other.peak_mib / base.peak_mib
                is_met = max(ratios) <= _LEEWAY * max(sizes[name], 1)
                cells.append(", ".join(f"{each:.1f}" for each in ratios) + " MISSED" * (not is_met))
                all_met &= is_met
            print_row(command, base, *cells)
    return 0 if all_met else 1


if __name__ == "__main__":
    sys.exit(main())
