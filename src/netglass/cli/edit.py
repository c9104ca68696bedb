"""`netglass edit`."""

from __future__ import annotations

from collections import Counter
from typing import Any

import click

from netglass.checks.findings import Report
from netglass.cli import options
from netglass.cli.findings import blocks
from netglass.cli.help import Command, Option, lookup_option
from netglass.cli.output import report, section, show, show_json, show_written, table
from netglass.cli.progress import status_line
from netglass.cli.writing import output_form, write_model
from netglass.edit.applying import Edited, apply
from netglass.edit.draft import EditError
from netglass.edit.edits.join import Join
from netglass.edit.steps import FLAGS, FLAGS_BY_JOB, Step, parse
from netglass.text import plural

EXIT_REFUSED = 1

_MOST_OUTPUTS_LISTED = 5


def _settings(form: str) -> dict[str, Any]:
    return {"metavar": form, "multiple": True} if form else {"is_flag": True}


def _pass_table(_: bool) -> list[str]:
    from netglass.rewrite.simplifying import PASSES

    return table(((each.name, each.summary) for each in PASSES.values()), "<<")


class _Edits(Command):
    """Adds a flag for each edit, and hands them to the command as `steps`, in the order given."""

    def __init__(self, *arguments: Any, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self.params += (
            Option([name], heading=job, expose_value=False, help=flag.help, **_settings(flag.form))
            for job, flags in FLAGS_BY_JOB.items()
            for name, flag in flags.items()
        )

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # click gathers values by option. Only its parser knows how they were interleaved.
        values, _, order = self.make_parser(ctx).parse_args(list(args))
        given = ((each.opts[0], str(each.name)) for each in order if each.opts[0] in FLAGS)
        ctx.params["steps"] = [
            Step(flag, values[name].pop(0) if FLAGS[flag].form else "") for flag, name in given
        ]
        return super().parse_args(ctx, args)


@click.command("edit", cls=_Edits)
@click.argument("source", metavar="IN", type=options.FILE)
@click.option(
    "-o",
    "--output",
    metavar="OUT",
    type=options.OUTPUT,
    required=True,
    help="Where to save; may be IN.",
)
@click.option("--verify", is_flag=True, help="Run the model before and after, and compare.")
@click.option("--force", is_flag=True, help="Write the result even if it has a new error.")
@click.option("--target", metavar="TARGET", help="What to check and --fix for, as in `check`.")
@lookup_option("--passes", _pass_table, is_flag=True, help="List the passes of --simplify.")
@options.share_option
@options.timeout_option
@options.json_option
@options.size_options
@options.reading_options
def command(
    source: str,
    output: str,
    steps: list[Step],
    force: bool,
    verify: bool,
    target: str | None,
    share_data: bool,
    dims: dict[str, int],
    shapes: dict[str, list[int]],
    as_json: bool,
    **reading: Any,
) -> None:
    """Change a model, and check the result.

    Edits may be repeated, and are made in the order given. If the result has an error that IN
    did not, nothing is written and the exit status is 1. It is 1 too if faults remain after
    --fit, though the result is then written.
    """
    if not steps:
        raise click.UsageError("name at least one edit, such as --simplify or --rename OLD=NEW")
    if any(step.flag == "--inputs" and step.text.lower().endswith(".npz") for step in steps):
        raise click.UsageError("here --inputs cuts the graph; give inputs to run on with --samples")
    output_form(output)
    edits, model = parse(steps), options.open_model(source, reading)
    del reading["member"]  # It chooses IN.
    edits = [each.opened(**reading) if isinstance(each, Join) else each for each in edits]
    try:
        with status_line() as progress:
            edited = apply(
                model,
                edits,
                force=force,
                verify=verify,
                target=target,
                dims=dims,
                shapes=shapes,
                progress=progress,
            )
    except EditError as error:
        report("error", str(error))
        if as_json:
            show_json(Edited(model, [], list(error.findings), []).to_dict() | {"written": []})
        raise click.exceptions.Exit(EXIT_REFUSED) from None
    written = write_model(edited.model, output, share_data=share_data)
    if as_json:
        show_json(edited.to_dict() | {"written": list(map(str, written))})
    else:
        show([*(edited.changes or ["nothing to change"]), *_verified(edited)])
        if folds := Report([*edited.remaining, *edited.findings]).folded():
            show(["", *blocks(folds, hint=" of this kind")], err=True)
        show_written(written)
    if edited.remaining:
        raise click.exceptions.Exit(EXIT_REFUSED)


def _verified(edited: Edited) -> list[str]:
    """Of many outputs, the worst few and a count of the rest."""
    if not edited.outputs:
        return []
    from netglass.edit.verifying import sizes_text

    shown, rest = edited.outputs, Counter[str]()
    if len(shown) > _MOST_OUTPUTS_LISTED:
        differing = (each for each in shown if each.is_compared and not each.is_equal)
        shown = sorted(differing, key=lambda each: (each.agrees, each.snr_db))[
            :_MOST_OUTPUTS_LISTED
        ]
        rest.update(each.verdict for each in edited.outputs if each not in shown)
    rows = [(each.name, each.outcome) for each in shown]
    noun = "other output" if shown else "output"
    rows += [(plural(count, noun), verdict) for verdict, count in rest.items()]
    sizes = "; ".join(map(sizes_text, edited.sizes))
    return section("Before and after", table(rows, "<<", labels=True), sizes and f"at {sizes}")
