"""Converting a model to another opset, and writing one node with plainer operators."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial, reduce
from typing import NamedTuple

from netglass.analysis.analysis import Analysis
from netglass.analysis.infer.engine import Frame
from netglass.analysis.infer.settings import plain_settings
from netglass.graph.constants import FIRST_IR_WITH_DEFAULTS
from netglass.graph.scope import Scope
from netglass.model.graph import DEFAULT_DOMAINS, Graph, Node, Opset
from netglass.model.model import Model
from netglass.model.tensor import Tensor
from netglass.model.walk import bodies
from netglass.operators.facts import Fact, join
from netglass.operators.opsets.casting import KernelTest
from netglass.operators.opsets.operand import NotConvertibleError
from netglass.operators.opsets.site import EXPANSIONS, RESTATEMENTS, Expansion
from netglass.operators.opsets.writer import NodeWriter, Surroundings, Written
from netglass.operators.schemas import Schema, find_schema
from netglass.operators.versions import lowest_ir_version
from netglass.rewrite.editor import Editor
from netglass.rewrite.graph_editor import GraphEditor
from netglass.rewrite.inlining import inline_call
from netglass.run.inlining import check_inlined_size
from netglass.targets.onnxruntime import release_of

OLDEST_SOURCE, OLDEST_TARGET = 7, 11


class Unconvertible(NamedTuple):
    scope: Scope
    position: int
    reason: str
    """It follows the node's name."""


class Conversion:
    """What it takes to bring a model to an opset. Nothing changes until `carry_out`."""

    def __init__(self, analysis: Analysis, opset: int) -> None:
        self._analysis = analysis
        self.opset = opset
        self.rewritten: dict[int, tuple[Node, Written]] = {}
        """By the node's `id`. The others mean the same in both opsets."""
        self.refusals: list[Unconvertible] = []
        for scope in analysis.tree.walk(training=True):
            self._plan(scope)

    def _plan(self, scope: Scope) -> None:
        source, unchanged = scope.opsets.get("", self.opset), set()
        for position, node in enumerate(scope.nodes):
            if not _may_change(node.key[0], node.op_type, source, self.opset):
                continue
            if scope.tree.callee(node):
                continue
            around, settings = self._surroundings(scope), plain_settings(node)
            key = (
                node.op_type,
                settings,
                tuple(map(bool, node.outputs)),
                *map(around.fact, node.inputs),
            )
            if settings is not None and key in unchanged:
                continue
            try:
                written = self._written(scope, node, self.opset)
            except NotConvertibleError as error:
                self.refusals.append(Unconvertible(scope, position, str(error)))
                continue
            if written is None:
                unchanged.add(key)
            else:
                self.rewritten[id(node)] = node, written

    def _written(self, scope: Scope, node: Node, opset: int) -> Written | None:
        """None if the node can stay as it is."""
        source = scope.opsets[""]
        version_at = partial(find_schema, "", node.op_type)
        if version_at(min(source, OLDEST_SOURCE)) is not version_at(min(opset, OLDEST_SOURCE)):
            raise NotConvertibleError(f"is of a version from before opset {OLDEST_SOURCE}")
        written = NodeWriter(self._surroundings(scope), opset).write(node, source)
        if _is_unchanged(node, written):
            return None
        root = scope.root
        for name in set(node.inputs).intersection(root.inputs) if scope.function else ():
            if any(name not in frame.facts for frame in self._frames(root)):
                raise NotConvertibleError("reads an input that a call of its function leaves out")
        return written

    def _frames(self, scope: Scope) -> list[Frame]:
        return self._analysis.frames(scope) or [self._analysis.frame(scope)]

    def _surroundings(self, scope: Scope) -> Surroundings:
        """In a function, what holds for all of its calls."""
        first, *others = frames = self._frames(scope)

        def fact(name: str) -> Fact:
            return reduce(partial(join, fresh=first.fresh), (each.fact(name) for each in frames))

        return Surroundings(
            first, fact if others else first.fact, partial(_dense, scope), _has_kernel
        )

    def nearest_opset(self) -> int:
        """The one closest to this that the model can go to. At worst it is its own."""
        source = self._analysis.tree.opsets.get("", self.opset)
        for opset in range(self.opset, source, 1 if source > self.opset else -1)[1:]:
            try:
                for scope, position, _ in self.refusals:
                    self._written(scope, scope.nodes[position], opset)
            except NotConvertibleError:
                continue
            if not Conversion(self._analysis, opset).refusals:
                return opset
        return source

    def carry_out(self, editor: Editor) -> None:
        model, former_ir = editor.model, editor.model.ir_version
        is_down = self.opset < editor.tree.opsets.get("", 0)
        _import(model, self.opset)
        set_ir_version(model, max(former_ir, lowest_ir_version(Model(opsets=model.opsets))))
        for has_subgraphs in (False, True):  # One that is moved must be whole by then.
            editor.commit()
            for graph in _graphs(editor):
                constants: dict[object, str] = {}
                for node in graph.nodes():
                    if id(node) in self.rewritten and bool(graph.subgraphs(node)) == has_subgraphs:
                        _splice(graph, node, self.rewritten[id(node)][1], constants)
        editor.commit()
        if is_down:  # A reader that does not know metadata on nodes and values passes over it.
            needed = lowest_ir_version(model, counts_metadata=False)
            model.ir_version = min(former_ir, needed)


def plan_conversion(editor: Editor, opset: int) -> tuple[Conversion, int]:
    """With the number of functions that were inlined, since their calls need different nodes."""
    inlined = 0
    while True:
        editor.commit()
        analysis = Analysis(editor.tree, trust_declared_shapes=False, for_any_feed=True)
        conversion = Conversion(analysis, opset)
        stuck = {each.scope.root for each in conversion.refusals if each.scope.function}
        if not stuck:
            return conversion, inlined
        check_inlined_size(editor.model)
        for graph in _graphs(editor):
            while graph.scope.root not in stuck and (calls := _calls_of(graph, stuck)):
                for call, callee in calls:
                    assert callee.function is not None
                    inline_call(graph, call, callee.function)
        inlined += editor.remove_functions([each.body for each in stuck])


def _calls_of(graph: GraphEditor, callees: set[Scope]) -> list[tuple[Node, Scope]]:
    called = ((node, graph.scope.tree.callee(node)) for node in graph.nodes())
    return [(node, callee) for node, callee in called if callee in callees]


def has_recipe(node: Node) -> bool:
    return node.op in EXPANSIONS or node.op in RESTATEMENTS


def rewrite_node(
    graph: GraphEditor, node: Node, recipe: Expansion | None, has_kernel: KernelTest
) -> list[Node]:
    """Replace a node by what a recipe writes, or without one by itself in types with a kernel.

    Gives the new nodes. If it raises NotConvertibleError, nothing has changed.
    """
    frame, opset = graph.editor.frame(graph.scope), graph.scope.opset_of(node)
    if opset is None or graph.opset < OLDEST_TARGET:
        raise NotConvertibleError(f"needs opset {OLDEST_TARGET} to be rewritten")
    around = Surroundings(frame, graph.fact, graph.constant, has_kernel)
    written = NodeWriter(around, graph.opset, insists=True).write(node, opset, by=recipe)
    if _is_unchanged(node, written):
        raise NotConvertibleError("is in that form already")
    _splice(graph, node, written, {})
    return written.nodes


def _is_unchanged(node: Node, written: Written) -> bool:
    return [(n.op, n.inputs, n.attributes, len(n.outputs)) for n in written.nodes] == [
        (node.op, _without_trailing_gaps(node.inputs), node.attributes, len(node.outputs))
    ]


@cache
def _may_change(domain: str, op_type: str, source: int, target: int) -> bool:
    """One that can be expanded always counts: a runtime may have it in some opsets only."""
    if domain or source == target:
        return False
    old, new = (find_schema("", op_type, opset) for opset in (source, target))
    return old is not new or op_type in EXPANSIONS


def _has_kernel(schema: Schema, opset: int, types: Mapping[str, str]) -> bool:
    release = release_of()
    return opset > release.opsets[""] or release.runs(schema, opset, types)


def _dense(scope: Scope, name: str) -> Tensor | None:
    tensor = scope.constant(name)
    return tensor if isinstance(tensor, Tensor) else None


def _without_trailing_gaps(names: list[str]) -> list[str]:
    return names[: max((at + 1 for at, name in enumerate(names) if name), default=0)]


def _graphs(editor: Editor) -> Iterator[GraphEditor]:
    yield from editor.graphs()
    for scope in editor.tree.training:
        yield from editor.graph(scope).walk()


def _import(model: Model, opset: int) -> None:
    for imports in (model.opsets, *(function.opsets for function in model.functions)):
        own = [each for each in imports if each.domain in DEFAULT_DOMAINS]
        for each in own:
            each.version = opset
        if not own and imports is model.opsets:
            imports.append(Opset("", opset))


def set_ir_version(model: Model, version: int) -> None:
    """Weights that had to be listed as inputs would become defaults, which a caller may replace."""
    if model.ir_version < FIRST_IR_WITH_DEFAULTS <= version:
        for graph in (body for body in bodies(model) if isinstance(body, Graph)):
            weights = {weight.name for weight in graph.weights}
            graph.inputs = [value for value in graph.inputs if value.name not in weights]
    model.ir_version = version


def _splice(graph: GraphEditor, old: Node, written: Written, shared: dict[object, str]) -> None:
    """The new nodes and values are named after the old. `shared` has the graph's new constants."""
    editor, stem = graph.editor, next(filter(None, old.outputs), old.op_type)
    names: dict[str, str] = {}
    for temporary, tensor in written.constants.items():
        is_held = type(tensor.raw_data) is bytes
        key = (tensor.dtype, tensor.shape, tensor.raw_data) if is_held else object()
        if key not in shared or not graph.scope.defines(shared[key]):
            shared[key] = graph.add_constant(tensor, f"{stem}_constant")
        names[temporary] = shared[key]
    heir = next((node for node in written.nodes if node.name), written.nodes[-1])
    for node in written.nodes:
        for temporary in filter(None, node.outputs):
            names[temporary] = editor.fresh_name(f"{stem}_{node.op_type}")
        node.inputs, node.outputs = (
            _renamed(each, names.get) for each in (node.inputs, node.outputs)
        )
        node.name = old.name and editor.names.nodes.fresh(f"{old.name}_{node.op_type}")
        node.metadata = dict(old.metadata)
        graph.insert(node, before=old)
        graph.unnamed.update(node.outputs)
    graph.replace(old, *_renamed(written.outputs, names.get))
    graph.rename_node(heir, old.name)


def _renamed(names: list[str], new_name: Callable[[str], str | None]) -> list[str]:
    return [new_name(name) or name for name in names]
