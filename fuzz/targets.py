"""All that is fuzzed, by name."""

from __future__ import annotations

import netglass as ng
from fuzz import samples
from fuzz.arguments import FlagsTarget, SideFileTarget
from fuzz.conversions import ConversionTarget
from fuzz.files import FileTarget
from fuzz.servers import HttpTarget
from fuzz.target import Target

_OPSETS = (11, 11, 12, 13, 13, 14, 16, 17, 18, 19, 20, 21, 23, 25)

FILE_TARGETS = {
    "binary": FileTarget("onnx", lambda models: [*models, samples.lone_tensor()]),
    "textproto": FileTarget("textproto", lambda models: samples.as_text(models, "textproto")),
    "json": FileTarget("json", lambda models: samples.as_text(models, "json")),
    "syntax": FileTarget("onnxtxt", lambda models: samples.as_text(models, "onnxtxt")),
    "espdl": FileTarget("espdl", lambda _: samples.espdl_files()),
    "ort": FileTarget("ort", lambda _: samples.ort_files()),
    "containers": FileTarget(None, lambda _: samples.espdl_containers()),
    "archives": FileTarget(None, lambda _: samples.archives()),
}

CONVERSION_TARGETS = {
    "simplify": ConversionTarget(lambda _: ng.edit.Simplify()),
    "opset": ConversionTarget(lambda rng: ng.edit.SetOpset(rng.choice(_OPSETS))),
    "float16": ConversionTarget(lambda rng: ng.edit.Float16(measure=rng.random() < 0.5), 0.1),
}

TARGETS: dict[str, Target] = {
    **FILE_TARGETS,
    "flags": FlagsTarget(),
    "side-files": SideFileTarget(),
    "http": HttpTarget(),
    **CONVERSION_TARGETS,
}
