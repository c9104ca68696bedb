"""Sparing a huge model the cycle collector's scans changes nothing that a program relies on."""

from tests.support.command import run_python

PRELUDE = """
import gc, weakref
import netglass as ng
from netglass.wire import encode_bytes_field as field

HUGE = field(7, field(1, field(4, "Op")) * 60_000)

class Cycle:
    def __init__(self):
        self.itself = self
"""


def output_of(script):
    result = run_python(PRELUDE + script)
    assert not result.stderr
    return result.stdout.split()


def test_cycles_are_still_finalised_at_exit():
    script = """
cycle = Cycle()
model = ng.load(HUGE)
print(gc.isenabled(), gc.get_freeze_count() < 1000)
Cycle.__del__ = lambda self, say=print: say("finalised", flush=True)
"""
    assert output_of(script) == ["True", "True", "finalised"]


def test_what_the_program_froze_or_disabled_stays_so():
    script = """
gc.freeze()
model = ng.load(HUGE)
print(gc.get_freeze_count() > 1000)
gc.disable()
model = ng.load(HUGE)
print(gc.isenabled())
"""
    assert output_of(script) == ["True", "False"]


def test_garbage_made_between_loads_is_still_collected():
    script = """
ng.load(HUGE)
garbage = weakref.ref(Cycle())
model = ng.load(HUGE)
gc.collect(1)
print(garbage() is None)
"""
    assert output_of(script) == ["True"]
