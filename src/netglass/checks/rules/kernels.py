"""onnxruntime: its CPU provider has an implementation of each node."""

from __future__ import annotations

from collections.abc import Iterator

from netglass.checks.findings import Severity
from netglass.checks.registry import Problem, node_rule
from netglass.checks.rules.types import has_faulty_types, type_list
from netglass.checks.subject import When
from netglass.checks.uses import Use
from netglass.operators.schemas import Schema, versions_of
from netglass.targets.onnxruntime import Kernel, release_of
from netglass.text import listing


def _runtime() -> str:
    """The release that the facts are from, whichever is the target."""
    return release_of().title


@node_rule("no-kernel", Severity.ERROR, When.RUNTIME, is_symptom=True)
def no_kernel(use: Use) -> Iterator[Problem]:
    """The node is valid, but onnxruntime can't run it on a CPU, or not for these element types.

    Types that it covers by computing in float32, or through the operator's function body, pass.
    """
    schema, opset = use.schema, use.opset or 0
    if schema is None or schema.name == "Constant" or opset > _highest_opset(use):
        return
    kernels, types = release_of().kernels_of(schema), _bound_types(use)
    widened = {name: "float32" if found == "float16" else found for name, found in types.items()}
    if any(_takes(kernel, each) for kernel in kernels for each in (types, widened)):
        return
    if has_faulty_types(use):
        return
    first = use.type_of(use.node.inputs[0]) if use.node.inputs else ""
    widened_first = "float32" if first == "float16" else first
    # Bodies were tried with the default settings. Another mode makes another body.
    has_mode = any(
        isinstance(given.stored, bytes)
        and given.stored != getattr(schema.attributes.get(name), "default", None)
        for name, given in use.attributes.items()
    )
    if release_of().expands(schema, opset, "" if has_mode else widened_first):
        return
    if not kernels:
        message = f"{_runtime()} has no CPU kernel for {use.title}"
        yield Problem(use.at(), message + f" on {first}" * bool(first), _other_versions(schema))
        return
    # The types that no kernel takes, or else all, since it is their combination that none takes.
    bound = {name: found for name, found in types.items() if name in kernels[0]}
    refused = {n: t for n, t in bound.items() if not any(_takes(k, {n: t}) for k in kernels)}
    name, shown = next(iter(refused or bound)), dict.fromkeys((refused or bound).values())
    taken = {each for kernel in kernels for each in kernel.get(name, ())} - {types[name]}
    yield Problem(
        use.at(),
        f"{_runtime()} has no CPU kernel for {use.title} on {listing(list(shown))}",
        f"Cast to {type_list(taken)} around the node, or export the model in such a type",
    )


def _highest_opset(use: Use) -> int:
    return release_of().opsets.get(use.domain, 0)


def _bound_types(use: Use) -> dict[str, str]:
    """The known types, under both names that a kernel may use for them."""
    ports = [*use.typed("outputs"), *use.typed("inputs")]
    return {name: found for _, port, found in ports for name in (port.name, port.variable) if name}


def _takes(kernel: Kernel, types: dict[str, str]) -> bool:
    return all(types[name] in taken for name, taken in kernel.items() if name in types)


def _other_versions(schema: Schema) -> str:
    served = [
        each.since
        for each in versions_of(schema.domain, schema.name)
        if release_of().kernels_of(each)
    ]
    if later := [since for since in served if since > schema.since]:
        return f"export the model for opset {later[0]} or later"
    if served:
        return f"export the model for opset {served[-1]}"
    if schema.domain:
        return "run it with an execution provider that has it, or export the model for the CPU"
    return "export it for another opset or type, or write it with other operators"


@node_rule("kernel-limit", Severity.ERROR, When.RUNTIME, is_symptom=True)
def kernel_limit(use: Use) -> Iterator[Problem]:
    """The node is valid and has a kernel, but that does not implement what the node asks for."""
    if use.schema is None or use.node.op not in ("RNN", "GRU", "LSTM"):
        return
    refusal, layout = f"{_runtime()} can't run {use.node.op}", use.attributes.get("layout")
    if layout and layout.stored == 1:
        fix = "use layout=0, with a Transpose before and after"
        yield Problem(use.at(attribute="layout"), f"{refusal} with the batch first", fix)
    if use.node.attribute("hidden_size") is None:
        yield Problem(use.at(), f"{refusal} without hidden_size", "add that attribute")
    if use.node.op != "RNN" and "float64" in map(use.type_of, use.node.inputs[:1]):
        yield Problem(use.at(input=0), f"{refusal} on float64", "export the model in float32")
