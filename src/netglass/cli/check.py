"""`netglass check`."""

from __future__ import annotations

from functools import partial
from typing import Any

import click

from netglass.checks.files import Checked, SharedSizes, check_file, model_paths
from netglass.checks.rules import all_rules
from netglass.checks.runner import check, known_codes
from netglass.cli import options, run_options
from netglass.cli.findings import as_annotations, as_text
from netglass.cli.output import show, show_json, table
from netglass.targets.registry import target_named
from netglass.text import plural


def _list_rules(context: click.Context, parameter: click.Parameter, wanted: bool) -> None:
    if wanted and not context.resilient_parsing:
        rows = ((each.code, each.severity, each.summary) for each in all_rules().values())
        show(table(rows, "<<<"))
        context.exit()


@click.command("check")
@click.argument("paths", metavar="MODEL...", nargs=-1, required=True, type=options.FILE)
@click.option(
    "--target",
    help="What it must run on: onnxruntime, a release such as onnxruntime:1.17, "
    "esp32, esp32s3, esp32p4, tensorrt, webgpu, qnn, qnn:SOC, openvino, "
    "or a provider such as cuda.",
)
@click.option("--weights", is_flag=True, help="Also scan the weights for NaN, Inf and zero scales.")
@click.option("--run", is_flag=True, help="Also have onnxruntime load and run it.")
@run_options.inputs_option
@run_options.timeout_option
@click.option("--strict", is_flag=True, help="Exit with 1 on warnings too.")
@click.option("--select", metavar="CODES", multiple=True, help="Report only these rules.")
@click.option("--ignore", metavar="CODES", multiple=True, help="Do not report these rules.")
@click.option("--all", "unfold", is_flag=True, help="Show every finding, not three of each kind.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "json", "github"]),
    default="text",
    help="github prints annotations for GitHub Actions.",
)
@click.option(
    "--rules",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_list_rules,
    help="List the rules and their codes.",
)
@options.json_option
@options.size_options
@options.reading_options
def command(
    paths: tuple[str, ...], strict: bool, unfold: bool, form: str, as_json: bool, **given: Any
) -> None:
    """Say whether models will run, and if not, why and what fixes it.

    A MODEL may be a folder. The exit status is 1 if there is an error.
    """
    asked, given = given, options.take_reading(given)
    # A slip in these is the user's, and must not pass for a fault of the first model.
    known_codes(asked["select"] + asked["ignore"])
    if asked["target"] is not None:
        target_named(asked["target"])

    form = "json" if as_json else form
    results: list[Checked] = []
    files = dict.fromkeys(found for each in paths for found in model_paths(each))
    sizes = SharedSizes(asked["dims"], asked["shapes"])
    judge = partial(sizes.check if len(files) > 1 else check, **asked)
    for path in files:
        for checked in check_file(options.source(path), path, judge, **given):
            if form != "json":
                lines = (as_text if form == "text" else as_annotations)(checked, unfold=unfold)
                is_apart = results and (results[-1].report.findings or checked.report.findings)
                show(["", *lines] if is_apart and form == "text" else lines)
            results.append(checked)

    if len(files) > 1:
        sizes.confirm_all_used()
    verdicts = [each.report.verdict for each in results]
    if form == "json":
        show_json({"files": [each.to_dict(unfold=unfold) for each in results]})
    elif len(results) > 1:
        counts = f"{verdicts.count('error')} with errors, {verdicts.count('warning')} with warnings"
        show(["", f"{plural(len(results), 'model')}: {counts}, {verdicts.count('ok')} ok"])
    raise click.exceptions.Exit(int("error" in verdicts or (strict and "warning" in verdicts)))
