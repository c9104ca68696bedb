"""`netglass diff`."""

from __future__ import annotations

import os
from typing import Any

import click

from netglass.cli import options
from netglass.cli.diff_text import diff_lines
from netglass.cli.help import Command
from netglass.cli.output import report, show, show_json
from netglass.compare.comparison import Diff, RunRequest, diff
from netglass.errors import NetglassError
from netglass.model.model import Model
from netglass.text import printable

# What git passes to a diff command: path, old file, hash, mode, new file, hash, mode. After a
# rename, the new path and a message follow.
_GIT_OLD_FILE, _GIT_NEW_FILE = 1, 4


@click.command("diff", cls=Command)
@click.argument("files", nargs=-1, type=options.FILE, metavar="A B")
@click.option(
    "--no-weights", is_flag=True, help="Compare the weights' types, but not their values."
)
@click.option("--run", is_flag=True, help="Run both on the same inputs, and compare the results.")
@click.option("--min-snr", type=float, metavar="DB", help="Pass if each output keeps this SNR.")
@click.option("--atol", type=float, metavar="X", help="Pass within this absolute tolerance.")
@click.option("--rtol", type=float, metavar="X", help="Pass within this relative tolerance.")
@options.chip_option
@click.option("--git", is_flag=True, help="Take the arguments that git gives a diff command.")
@options.inputs_option(several=True)
@options.seed_option
@options.timeout_option
@options.all_option
@options.json_option
@options.size_options
@options.reading_options
def command(
    files: tuple[str, ...], show_all: bool, no_weights: bool, git: bool, as_json: bool, **rest: Any
) -> None:
    """Show what changed from model A to model B.

    The exit status is 1 if they differ. With --min-snr, --atol or --rtol, it is 1 only if
    their outputs do. Those three, --inputs, --dim and --shape imply --run.
    """
    reading = options.take_reading(rest)
    request = RunRequest(**rest)
    request.validate()

    def compare(first: Model, second: Model, title: str) -> Diff:
        found = diff(first, second, weights=not no_weights)
        try:
            found.run_both(request)
        finally:  # What differs is worth telling even if a model does not run.
            if as_json:
                show_json(found.to_dict())
            else:
                show(diff_lines(found, title, show_all=show_all))
        return found

    if git:
        if len(files) <= _GIT_NEW_FILE:
            show([f"{printable(' '.join(files))}  not merged"])
            return
        try:
            versions = (files[_GIT_OLD_FILE], files[_GIT_NEW_FILE])
            first, second = (_version(file, reading) for file in versions)
            compare(first, second, files[0])
        except NetglassError as error:  # Any status but 0 would end the whole `git diff`.
            report("warning", f"can't compare {printable(files[0])}: {error}")
        return
    if len(files) != 2:
        raise click.UsageError(f"give two models, not {len(files)}")
    first, second = (options.open_model(file, reading) for file in files)
    found = compare(first, second, " -> ".join(files))
    if problem := next(iter(found.unreadable_weights.values()), None):
        problem.help += "; --no-weights compares the rest"
        raise problem
    passes = (request.is_gate or found.identical) and (found.run is None or found.run.agrees)
    raise click.exceptions.Exit(0 if passes else 1)


def _version(file: str, reading: dict[str, Any]) -> Model:
    """git names the null device for a file that was added or deleted."""
    return Model() if file in ("/dev/null", os.devnull) else options.open_model(file, reading)
