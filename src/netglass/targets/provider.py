"""Any execution provider of onnxruntime: a session is made, and says where each node went."""

from __future__ import annotations

import re
from functools import cache
from importlib import import_module
from typing import Any

from netglass.errors import UsageError
from netglass.targets.vendor import Answer, Assignment, Refusal, Vendor
from netglass.text import listing, quoted

_SUFFIX = "executionprovider"
_BUILT_IN = "acl azure cann coreml cpu cuda dml dnnl migraphx nnapi rocm vitisai xnnpack"
_ALIASES = {"directml": "dml"}
_FATAL_ONLY = 4
# Its error code, the path of our copy, and places in its source with the condition that failed.
_NOISE = re.compile(
    r"\[ONNXRuntimeError\] : \d+ : \w+ : |Load model from .*? failed:"
    r"|Non-zero status code returned |^.* was false\. (?=\S)"
    r"|\S+\.(?:cc|h):\d+ (?:[^(\n]*::[^(\n]*\([^\n]*?\)(?: const)?(?: \[with [^\]\n]*\])? )?"
)
_AT_INPUT = re.compile(r"for input: (.+)$")


def plain_message(error: Exception) -> str:
    """onnxruntime's, without what is meant for its own developers."""
    return " ".join(_NOISE.sub("", str(error)).split())


class Provider(Vendor):
    """One that is built into the user's onnxruntime."""

    extra = "run"
    packages: tuple[str, ...] = ("onnxruntime",)
    falls_back = has_versioned_kernels = True
    compiles = False
    """Whether it is known to compile each partition as one."""

    def __init__(self, name: str) -> None:
        self.name = name

    @classmethod
    def named(cls, name: str) -> Vendor | None:
        plain = _ALIASES.get(name.lower(), name.lower())
        return cls(name) if plain in _BUILT_IN.split() or plain.endswith(_SUFFIX) else None

    @classmethod
    def usual_names(cls) -> list[str]:
        return []

    def product(self) -> str:
        return f"{self.provider()} of onnxruntime {_onnxruntime().__version__}"

    def provider(self) -> str:
        """Its full name."""
        plain = _ALIASES.get(self.name.lower(), self.name.lower())
        available: list[str] = _onnxruntime().get_available_providers()
        for provider in available:
            if provider.lower() in (plain, plain + _SUFFIX):
                return provider
        raise UsageError(
            f"this onnxruntime has no provider {quoted(self.name)}",
            detail=f"it has {listing(available, most=20)}",
            help="install the build of onnxruntime that has it, such as onnxruntime-gpu for CUDA",
        )

    def session(self, path: bytes | str, options: Any) -> Any:
        return _onnxruntime().InferenceSession(path, options, [self.provider()], enable_fallback=0)

    def ask(self, path: str) -> Answer:
        provider, options = self.provider(), _onnxruntime().SessionOptions()
        options.log_severity_level, options.intra_op_num_threads = _FATAL_ONLY, 1
        options.add_session_config_entry("session.record_ep_graph_assignment_info", "1")
        try:
            session = self.session(path, options)
        except UsageError:
            raise
        except Exception as error:  # Its errors have no base class of their own.
            value = _AT_INPUT.search(str(error))
            return Answer(
                [Refusal(plain_message(error), str(error), reads=value[1] if value else "")]
            )
        if provider not in session.get_providers():
            raise UsageError(f"onnxruntime could not start {provider}", help=self.driver_advice)
        if not hasattr(session, "get_provider_graph_assignment_info"):
            message = "this onnxruntime does not tell where it puts each node"
            raise UsageError(message, help="upgrade it to 1.24 or later")
        parts = [(p.ep_name, p.get_nodes()) for p in session.get_provider_graph_assignment_info()]
        sizes = [len(nodes) for name, nodes in parts if name == provider]
        return Answer(
            assignments=[
                Assignment(node.name, node.op_type, name == provider)
                for name, nodes in parts
                for node in nodes
            ],
            # A provider of single kernels gives a partition for each node.
            partitions=len(sizes) if self.compiles or max(sizes, default=0) > 1 else None,
        )


class PluginProvider(Provider):
    """One that comes in a package of its own."""

    title_of_product = ""

    def __init__(self) -> None:
        self.name = self.extra

    @classmethod
    def named(cls, name: str) -> Vendor | None:
        return cls() if name.lower() in (cls.extra, cls.extra + _SUFFIX) else None

    @classmethod
    def usual_names(cls) -> list[str]:
        return [cls.extra]

    def require(self) -> None:
        super().require()
        Provider(self.name).require()

    def product(self) -> str:
        from importlib.metadata import version  # It would slow the start of every check.

        own = f"{self.title_of_product} {version(self.packages[0])}"
        return f"{own} with onnxruntime {_onnxruntime().__version__}"

    def plugin(self) -> Any:
        return _registered(self.packages[0])

    def provider(self) -> str:
        return str(self.plugin().get_ep_name())

    def devices(self) -> list[Any]:
        provider = self.provider()
        return [each for each in _onnxruntime().get_ep_devices() if each.ep_name == provider]

    def settings(self) -> dict[str, str]:
        return {}

    def session(self, path: bytes | str, options: Any) -> Any:
        if not (devices := self.devices()):
            raise UsageError(f"{self.provider()} finds no device", help=self.driver_advice)
        options.add_provider_for_devices(devices[:1], self.settings())
        return _onnxruntime().InferenceSession(path, options, enable_fallback=0)


@cache
def _onnxruntime() -> Any:
    import onnxruntime

    onnxruntime.set_default_logger_severity(_FATAL_ONLY)
    onnxruntime.disable_telemetry_events()
    return onnxruntime


@cache
def _registered(package: str) -> Any:
    try:
        plugin = import_module(package)
        library = plugin.get_library_path()
        _onnxruntime().register_execution_provider_library(plugin.get_ep_name(), library)
    except Exception as error:
        advice = "upgrade it and onnxruntime, so that they suit each other"
        raise UsageError(f"{package} does not load", detail=str(error), help=advice) from None
    return plugin
