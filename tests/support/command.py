"""Running the command, in this process or as its own."""

import json
import subprocess
import sys

from click.testing import CliRunner

from netglass.cli import netglass


def run(*arguments, **options):
    return CliRunner().invoke(
        netglass, list(map(str, arguments)), catch_exceptions=False, **options
    )


def run_json(*arguments, status=0):
    result = run(*arguments, "--json")
    assert result.exit_code == status, result.output
    data = json.loads(result.stdout, parse_constant=_refuse)
    json.dumps(data, ensure_ascii=False).encode()  # No lone surrogates.
    return data


def _refuse(constant):
    raise AssertionError(f"{constant} is not strict JSON")


def command_line(*arguments):
    return [sys.executable, "-m", "netglass", *map(str, arguments)]


def run_python(code, *arguments, **options):
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, **options)
