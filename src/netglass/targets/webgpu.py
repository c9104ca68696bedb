"""WebGPU, through onnxruntime's provider. Without a GPU, Chromium's SwiftShader stands in."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from netglass.targets.provider import PluginProvider

_DRIVER = "vk_swiftshader_icd.json"
_BROWSERS = ("chromium", "chromium-browser", "google-chrome", "microsoft-edge")


class WebGpu(PluginProvider):
    extra = "webgpu"
    packages = ("onnxruntime_ep_webgpu",)
    title_of_product = "WebGPU"
    driver_advice = f"without a GPU, install Chromium, or set VK_ICD_FILENAMES to its {_DRIVER}"

    def plugin(self) -> Any:
        os.environ.setdefault("ORT_WEBGPU_EP_ALLOW_SOFTWARE_ADAPTER", "1")
        return super().plugin()

    def devices(self) -> list[Any]:
        import ctypes

        devices = super().devices()
        if gpus := [each for each in devices if each.device.type.name == "GPU"]:
            return gpus
        if driver := os.environ.get("VK_ICD_FILENAMES") or _software_driver():
            os.environ["VK_ICD_FILENAMES"] = driver
            with suppress(OSError):  # The system may have no Vulkan loader, and a browser has one.
                ctypes.CDLL(str(Path(driver).with_name("libvulkan.so.1")))
        return devices


def _software_driver() -> str:
    """A browser's command is its program, a link to that, or a script for one in /usr/lib."""
    import shutil

    programs = filter(None, map(shutil.which, _BROWSERS))
    folders = [Path(each).resolve().parent for each in programs]
    folders += (Path(root, name) for root in ("/usr/lib", "/usr/lib64") for name in _BROWSERS)
    return next((str(each / _DRIVER) for each in folders if (each / _DRIVER).is_file()), "")
