"""Qualcomm's NPU: onnxruntime's QNN provider compiles for a chip that need not be present."""

from __future__ import annotations

from netglass.errors import UsageError
from netglass.targets.provider import PluginProvider
from netglass.targets.vendor import Vendor
from netglass.text import listing, quoted

# QNN's number for each chip, and the version of its Hexagon processor.
_SOCS = {
    "SM8350": (30, 68),
    "SM8450": (36, 69),
    "SM8475": (42, 69),
    "SM8550": (43, 73),
    "SM8650": (57, 75),
    "SM8750": (69, 79),
    "SM8850": (87, 81),
    "SC8380XP": (60, 73),
    "SA8295": (39, 68),
    "QCS9100": (77, 73),
}
_USUAL_SOC = "SM8650"


class Qnn(PluginProvider):
    extra = "qnn"
    packages = ("onnxruntime_qnn",)
    title_of_product = "QNN"
    needs_fixed_sizes = compiles = True
    has_versioned_kernels = False

    def __init__(self, soc: str = _USUAL_SOC) -> None:
        self.soc = soc
        self.name = "qnn" if soc == _USUAL_SOC else f"qnn:{soc}"

    @classmethod
    def named(cls, name: str) -> Vendor | None:
        plain, colon, wanted = name.partition(":")
        if super().named(plain) is None:
            return None
        for soc, (number, _) in _SOCS.items():
            if (wanted.upper() if colon else _USUAL_SOC) in (soc, str(number)):
                return cls(soc)
        advice = f"use {listing(list(_SOCS), most=len(_SOCS), last='or')}"
        raise UsageError(f"{quoted(wanted)} is not a chip of Qualcomm's that we know", help=advice)

    def product(self) -> str:
        return f"{super().product()} on {self.soc}"

    def settings(self) -> dict[str, str]:
        number, architecture = _SOCS[self.soc]
        backend = self.plugin().get_qnn_htp_path()
        return {"backend_path": backend, "soc_model": str(number), "htp_arch": str(architecture)}
