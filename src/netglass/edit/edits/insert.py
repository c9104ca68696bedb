"""Adding and replacing nodes, written in ONNX's textual syntax."""

from __future__ import annotations

from dataclasses import dataclass

from netglass.edit.draft import Draft, Edit
from netglass.edit.lookup import find_node, find_value, node_label, unknown, within
from netglass.errors import UsageError
from netglass.graph.scope import Scope, ScopeTree
from netglass.model.attribute import AttributeType
from netglass.model.attribute_values import make_attribute
from netglass.model.graph import Graph, Node
from netglass.model.model import Model
from netglass.rewrite.graph_editor import GraphEditor
from netglass.text import listing, quoted


@dataclass(frozen=True)
class Insert(Edit):
    """Add nodes, such as `y = Relu(x)`, to the innermost graph that has a value they name.

    A node that makes a value which exists comes between that value and its consumers.
    """

    text: str
    keeps_results = False
    is_local = True

    def run(self, draft: Draft) -> None:
        draft.expect_new_types()
        editor, part = draft.editor, _read(self.text)
        if unnamed := next((node for node in part.nodes if not node.outputs), None):
            advice = f"write it as y = {unnamed.op_type}(...)"
            raise UsageError(f"the new {unnamed.op_type} needs a name for its output", help=advice)
        homes = [find_value(editor, name).graph for name in _needs(part)]
        graph = max(homes, key=lambda each: each.scope.depth, default=editor.main)
        _add(graph, part)
        for node in part.nodes:
            draft.say(f"inserted {node_label(node)}{within(graph.scope)}")
        for node in (each for each in part.nodes if not any(map(graph.is_used, each.outputs))):
            draft.say(f"nothing reads {quoted(node.outputs[0])}; see --add-outputs and --set-input")
        draft.drop_test_vectors()


@dataclass(frozen=True)
class Replace(Edit):
    """Put nodes, such as `Gelu(x)`, in a node's place. What only that one needed goes too.

    They make its outputs under their names, or else the last one's outputs stand for them.
    """

    node: str
    text: str
    keeps_results = False
    is_local = True

    def run(self, draft: Draft) -> None:
        draft.expect_new_types()
        (graph, old), part = find_node(draft.editor, self.node), _read(self.text)
        last = part.nodes[-1]
        last.outputs = last.outputs or list(old.outputs)
        last.name = last.name or old.name
        made = {name for node in part.nodes for name in node.outputs}
        if made.isdisjoint(filter(None, old.outputs)):
            pairs = list(zip(last.outputs, old.outputs, strict=False))
            last.outputs[: len(pairs)] = (former or new for new, former in pairs)
            made.update(last.outputs)
        if lost := [quoted(n) for n in old.outputs if n and n not in made and graph.is_used(n)]:
            message = f"the new nodes don't make {listing(lost)}, which the model needs"
            raise UsageError(message, help="name it among their outputs")
        for name in _needs(part):
            if name in old.outputs:
                message = f"the new nodes can't read {quoted(name)}, whose node they replace"
                raise UsageError(message, help="to keep that node, use --insert")
        reads = list(graph.scope.reads[graph.position(old)])
        # It holds the place and the inputs, and its outputs' declarations stay.
        place = graph.insert(Node(inputs=reads), before=old)
        graph.discard(old, keep_types=True)
        _add(graph, part, before=place)
        graph.erase(place)
        new = listing([node.op for node in part.nodes])
        draft.say(f"replaced {node_label(old)}{within(graph.scope)} by {new}")
        draft.drop_test_vectors()


def _read(text: str) -> Graph:
    from netglass.formats.onnx.text.syntax_reader import read_nodes

    if not isinstance(text, str):
        raise UsageError(f"expected nodes as text, not a {type(text).__name__}")
    if not (part := read_nodes(text)).nodes:
        raise UsageError("the text has no node", help="write one as y = Relu(x)")
    return part


def _needs(part: Graph) -> list[str]:
    """The values that the nodes read before one of them makes it."""
    scope = _scope_of(part)
    return [
        name
        for name, consumers in scope.consumers.items()
        if name not in scope.given and scope.producer.get(name, consumers[0]) >= consumers[0]
    ]


def _scope_of(part: Graph) -> Scope:
    return ScopeTree(Model(part)).main


def _add(graph: GraphEditor, part: Graph, before: Node | None = None) -> None:
    editor, scope = graph.editor, graph.scope
    for name in (each for each in _needs(part) if not scope.definer(each)):
        known = (own for each in scope.outwards() for own in each.defined_names)
        raise unknown(f"value{within(scope)}", name, known, "`netglass profile --all` lists them")
    for weight in part.initializers:
        if scope.definer(weight.name):
            message = f"a value is already named {quoted(weight.name)}"
            raise UsageError(message, help="choose another name, or use --set-weight")
        graph.add_constant(weight, weight.name, exactly=True)
    added: list[Node] = []
    latest: dict[str, str] = {}
    for node in part.nodes:
        if node.domain:
            graph.builder().domain(node.domain)
        _retype_attributes(graph, node)
        node.inputs = [latest.get(name, name) for name in node.inputs]
        taken = {name: editor.fresh_name(name) for name in node.outputs if scope.definer(name)}
        node.outputs = [taken.get(name, name) for name in node.outputs]
        consumers = (each for name in taken for each in graph.consumers(latest.get(name, name)))
        first = next((each for each in consumers if not any(each is n for n in added)), None)
        added.append(graph.insert(node, before=before or first))
        for name, new in taken.items():
            latest[name] = _take_over(graph, latest.get(name, name), new, added)


def _retype_attributes(graph: GraphEditor, node: Node) -> None:
    """The text does not tell `alpha = 1` from `axis = 1`, and the signature does."""
    known = schema.attributes if (schema := graph.schema(node)) else {}
    for slot, each in enumerate(node.attributes):
        if each.name in known and not each.reference and each.type is not known[each.name].type:
            value = each.value.decode() if each.type is AttributeType.STRING else each.value
            node.attributes[slot] = make_attribute(each.name, value, known[each.name].type)


def _take_over(graph: GraphEditor, old: str, new: str, added: list[Node]) -> str:
    """Have all but the added nodes use `new` for `old`. Gives the name that `new` ends up with."""
    graph.replace_uses(old, new, but=added, sweep=False)
    if graph.producer(old) is None:  # An input or a weight keeps its name.
        return new
    graph.rename(old, former := graph.editor.fresh_name(f"{old}_before"))
    graph.rename(new, old)
    graph.rename_output(former, old)
    graph.sweep([former])
    return old
