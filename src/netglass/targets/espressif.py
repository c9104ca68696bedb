"""Espressif's chips, as ESP-DL 3.3.9 treats them."""

from __future__ import annotations

from typing import ClassVar, NamedTuple

from netglass.errors import UsageError
from netglass.targets.target import Target, When
from netglass.text import listing, quoted


class Chip(NamedTuple):
    name: str
    rounds_to_even: bool
    """Otherwise a tie goes up, so -2.5 becomes -2."""
    blocks_weights: bool
    also: tuple[str, ...] = ()
    """Other names for it, and chips that run the same code."""


ESP32 = Chip("esp32", False, False, ("c", "esp32s2", "esp32c2", "esp32c3", "esp32c5", "esp32c6"))
ESP32_S3 = Chip("esp32s3", False, True)
ESP32_P4 = Chip("esp32p4", True, True, ("esp32s31",))
CHIPS = (ESP32, ESP32_S3, ESP32_P4)

S3_BIAS_BITS = 20
"""With int8 data. The other chips have 32."""


class Chips(Target):
    """One chip, or all that an ESP-DL model's weights suit."""

    occasions: ClassVar = {"onnx": When.QUANTISING, "espdl": When.ESPDL}
    rules = "netglass.espdl.checks"
    needs_fixed_sizes = True

    def __init__(self, *chips: Chip) -> None:
        self.chips = chips
        self.name = listing([chip.name for chip in chips], last="or")

    @classmethod
    def named(cls, name: str) -> Chips | None:
        return cls(chip) if (chip := find_chip(name)) else None

    @classmethod
    def usual_names(cls) -> list[str]:
        return [chip.name for chip in CHIPS]


def find_chip(name: str) -> Chip | None:
    plain = name.lower().replace("-", "").replace("_", "")
    spellings = {plain, f"esp32{plain}"} if plain else set()
    return next((chip for chip in CHIPS if spellings & {chip.name, *chip.also}), None)


def chip_named(name: str) -> Chip:
    if (chip := find_chip(name)) is None:
        advice = f"use {listing([chip.name for chip in CHIPS], last='or')}"
        raise UsageError(f"{quoted(name)} is not a chip that ESP-DL runs on", help=advice)
    return chip
