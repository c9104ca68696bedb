"""ESP-DL's chips: the model was exported for the one that it will run on."""

from __future__ import annotations

from collections.abc import Iterator

from netglass.checks.findings import Severity
from netglass.checks.locations import WHOLE_FILE, at_body, at_field
from netglass.checks.registry import Problem
from netglass.espdl.checks.network import Network, chip_rule
from netglass.espdl.hints import chip_in_path, wide_biases
from netglass.formats.espdl.layouts import block_size
from netglass.targets.espressif import ESP32, ESP32_P4, ESP32_S3, S3_BIAS_BITS, find_chip
from netglass.targets.target import When
from netglass.text import plural, quoted


def _export_for(network: Network) -> str:
    chip = network.chips[0]
    return f"export the model again with target='{'c' if chip is ESP32 else chip.name}'"


@chip_rule("espdl-wrong-layout", Severity.ERROR, When.ESPDL)
def espdl_wrong_layout(network: Network) -> Iterator[Problem]:
    """The weights are laid out for another chip, so the results are wrong and nothing says so."""
    is_blocked = network.chips[0].blocks_weights
    wrong = [
        (stored, part.layout)
        for stored in network.stored
        for part in stored.parts
        if (block := block_size(part.layout)) is not None and bool(block) != is_blocked
    ]
    if wrong:
        stored, tag = wrong[0]
        yield Problem(
            stored.location,
            f"{quoted(stored.name)} has the layout {tag}, which is for "
            f"{'esp32' if is_blocked else 'esp32s3 and esp32p4'}, not {network.subject.title} "
            f"({plural(len(wrong), 'weight')} in all)",
            _export_for(network),
        )


@chip_rule("espdl-per-channel", Severity.ERROR, When.ESPDL)
def espdl_per_channel(network: Network) -> Iterator[Problem]:
    """Weights have an exponent for each channel, which only the ESP32-P4 can run."""
    names = {layer.input(1) for layer in network.layers if len(layer.exponents(1)) > 1}
    if names and ESP32_P4 not in network.chips:
        first = next((each for each in network.stored if each.name in names), None)
        yield Problem(
            first.location if first else at_body(network.scope),
            f"{network.subject.title} has no kernel for an exponent per channel, "
            f"as in {plural(len(names), 'weight')} here",
            _export_for(network),
        )


@chip_rule("espdl-bias-range", Severity.ERROR, When.ESPDL)
def espdl_bias_range(network: Network) -> Iterator[Problem]:
    """A bias of an int8 layer needs more than the 20 bits that the ESP32-S3 keeps of it."""
    if network.chips == (ESP32_S3,):
        wide = {bias.name for bias in wide_biases(network.graph)}
        for stored in (each for each in network.stored if each.name in wide):
            message = f"the bias {quoted(stored.name)} needs over {S3_BIAS_BITS} bits"
            yield Problem(
                stored.location, f"{message}, and esp32s3 cuts the rest", _export_for(network)
            )


@chip_rule("espdl-other-rounding", Severity.WARNING, When.ESPDL)
def espdl_other_rounding(network: Network) -> Iterator[Problem]:
    """A model for the ESP32-S3 is to run on the ESP32-P4, or the reverse. They round differently.

    No field names the chip, so this goes by the metadata `target` or by `s3` or `p4` in the path.
    """
    model = network.subject.model
    stated = find_chip(model.metadata.get("target", ""))
    made_for = stated or chip_in_path(model)
    if made_for and {made_for.name, network.subject.title} == {ESP32_S3.name, ESP32_P4.name}:
        yield Problem(
            at_field("metadata_props") if stated else WHOLE_FILE,
            f"by its {'metadata' if stated else 'path'} the model is for {made_for.name}, "
            f"which rounds ties otherwise than {network.subject.title}",
            f"{_export_for(network)}, or see with `netglass verify` how much it matters",
        )
