import subprocess
import sys

SCRIPT = """
import signal, sys, time
from netglass.cli.signals import interrupt_on_signals

class Finalised:
    def __del__(self):
        {finaliser}

interrupt_on_signals()
try:
    Finalised()
    for _ in range({naps}):
        time.sleep(0.01)
except KeyboardInterrupt:
    sys.exit(130)
"""


def run(**parts):
    command = [sys.executable, "-c", SCRIPT.format(**parts)]
    return subprocess.run(command, capture_output=True, text=True)


def test_a_signal_that_strikes_in_a_finaliser_still_ends_the_command():
    result = run(finaliser="signal.raise_signal(signal.SIGTERM); time.sleep(1)", naps=3000)

    assert (result.returncode, result.stderr) == (130, "")


def test_another_error_in_a_finaliser_is_reported_and_ends_nothing():
    result = run(finaliser="1 / 0", naps=20)

    assert result.returncode == 0
    assert "ZeroDivisionError" in result.stderr
