import subprocess
import sys

import pytest

SCRIPT = """
import signal, sys, time
from netglass.cli.signals import interrupt_on_signals

class Finalised:
    def __del__(self):
        {finaliser}

interrupt_on_signals()
try:
    Finalised()
    import late
    for _ in range({naps}):
        time.sleep(0.01)
except KeyboardInterrupt:
    sys.exit(130)
"""
SIGNAL = "signal.raise_signal(signal.SIGTERM)"
SIGNAL_IN_A_CLASS = f"""
import signal

class Descriptor:
    def __set_name__(self, owner, name):
        {SIGNAL}

class Owner:
    field = Descriptor()
"""


def run(folder, *, finaliser="pass", module="", naps=3000):
    (folder / "late.py").write_text(module)
    command = [sys.executable, "-c", SCRIPT.format(finaliser=finaliser, naps=naps)]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


@pytest.mark.parametrize("place", [{"finaliser": SIGNAL}, {"module": SIGNAL_IN_A_CLASS}])
def test_a_signal_ends_the_command_wherever_it_strikes(tmp_path, place):
    result = run(tmp_path, **place)

    assert (result.returncode, result.stderr) == (130, "")


def test_another_error_in_a_finaliser_is_reported_and_ends_nothing(tmp_path):
    result = run(tmp_path, finaliser="1 / 0", naps=20)

    assert result.returncode == 0
    assert "ZeroDivisionError" in result.stderr
