"""Putting the nodes of a branch, or of a function, in place of the node that runs them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace

from netglass.model.attribute import Attribute
from netglass.model.graph import Function, Graph, Node, Opset, ValueInfo, canonical_domain
from netglass.model.model import Model
from netglass.model.tensor import Tensor
from netglass.model.walk import walk_body
from netglass.rewrite.copying import copied
from netglass.rewrite.editor import Editor
from netglass.rewrite.graph_editor import GraphEditor
from netglass.run.inlining import check_inlined_size


def inline_branch(
    graph: GraphEditor, node: Node, branch: Graph, is_unique: Callable[[str], bool]
) -> None:
    """The branch's values keep those of their names that no other graph has."""
    graph.substitute(node, node)  # Which makes its subgraphs whole, so that one can be copied.
    with _standalone(graph, copied(branch)) as loose:
        for name in loose.main.scope.defined_names:
            if not is_unique(name):
                loose.main.rename(name, graph.editor.fresh_name(name))
    _splice(graph, node, loose.model)


def inline_functions(editor: Editor) -> int:
    """Inline every call, at any depth, and remove the functions. Gives the number of calls."""
    check_inlined_size(editor.model)
    editor.commit()
    count, pending = 0, [editor.main, *map(editor.graph, editor.tree.training)]
    while editor.tree.functions and pending:
        graph = pending.pop()
        while calls := [(n, callee) for n in graph.nodes() if (callee := editor.tree.callee(n))]:
            for call, callee in calls:
                assert callee.function is not None
                inline_call(graph, call, callee.function)
            count += len(calls)
        pending += (inner for node in graph.nodes() for inner in graph.subgraphs(node))
    own_domains = {function.key[0] for function in editor.model.functions}
    editor.remove_functions(editor.model.functions)
    editor.commit()
    used = {node.key[0] for scope in editor.tree.walk(training=True) for node in scope.nodes}
    unused = own_domains - used - {""}
    editor.model.opsets = [each for each in editor.model.opsets if each.domain not in unused]
    editor.commit()
    return count


def inline_call(graph: GraphEditor, call: Node, function: Function) -> None:
    """What was in the function is named after the call, which so becomes its module."""
    editor = graph.editor
    prefix = call.name or editor.names.nodes.fresh(f"/{function.name}")
    body = Graph(nodes=copied(function.nodes), outputs=list(map(ValueInfo, function.outputs)))
    body.inputs = list(map(ValueInfo, function.inputs))
    given = {each.name: each for each in (*function.attribute_defaults, *call.attributes)}
    nodes = [node for visit in walk_body(body) for node in visit.body.nodes]
    for node in nodes:
        node.name = node.name and f"{prefix}/{node.name.lstrip('/')}"
    with _standalone(graph, body) as loose:
        for inner in loose.graphs():
            for name in inner.scope.defined_names:
                inner.rename(name, editor.fresh_name(f"{prefix}/{name.lstrip('/')}"))
    arguments = dict(zip((each.name for each in body.inputs), call.inputs, strict=False))
    formal = {each.name: arguments.get(each.name, "") for each in body.inputs}
    for visit in walk_body(body):  # Each name is unique by now, so none hides another.
        for value in visit.body.outputs:
            assert isinstance(value, ValueInfo)
            value.name = formal.get(value.name, value.name)
    for node in nodes:
        node.inputs = [formal.get(name, name) for name in node.inputs]
        node.attributes = _resolved(node, given)
    for opset in function.opsets:
        graph.scope.opsets.setdefault(canonical_domain(opset.domain), opset.version)
    _splice(graph, call, loose.model)


def _standalone(graph: GraphEditor, body: Graph) -> Editor:
    opsets = [Opset(*each) for each in graph.scope.opsets.items()]
    return Editor(Model(body, opsets, graph.editor.model.ir_version))


def _resolved(node: Node, given: Mapping[str, Attribute]) -> list[Attribute]:
    """Its attributes, with those of the call in place of references to them."""
    attributes = []
    for each in node.attributes:
        if not each.reference:
            attributes.append(each)
        elif each.reference in given:
            attributes.append(value := copied(given[each.reference]))
            value.name = each.name
    return attributes


def _splice(graph: GraphEditor, node: Node, loose: Model) -> None:
    body, editor = loose.graph, graph.editor
    assert body is not None
    for weight in body.weights:
        assert isinstance(weight, Tensor)
        graph.add_constant(replace(weight), weight.name, exactly=True)
    for inner in body.nodes:
        if any(other is graph for other, _ in editor.nodes_named(inner.name)):
            inner.name = editor.names.nodes.fresh(inner.name)
        graph.insert(inner, before=node)
    # Only a declaration tells what an unknown operator gives.
    opaque = {name for each in body.nodes if not graph.schema(each) for name in each.outputs}
    for value in (each for each in body.value_info if each.name in opaque):
        graph.mentions.declare(value)
    results = [value.name for value in body.outputs]
    graph.unnamed.update(name for inner in body.nodes for name in inner.outputs if name in results)
    graph.replace(node, *results)
    graph.sweep([*results, *node.outputs])
