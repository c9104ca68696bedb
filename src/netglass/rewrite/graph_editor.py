"""Inserting, replacing and erasing in one graph, with its scope kept current."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from netglass.build.operators import Operators
from netglass.errors import UsageError
from netglass.graph.constants import constant_node
from netglass.graph.order import first_early_read, topological_order
from netglass.graph.scope import Scope, last_imports
from netglass.model.attribute import Attribute
from netglass.model.graph import Function, Node, Opset, canonical_domain
from netglass.model.model import Model
from netglass.model.tensor import Tensor, copied_tensor
from netglass.operators.facts import Fact
from netglass.rewrite import wiring
from netglass.rewrite.facts import LiveFrame
from netglass.rewrite.graph_view import GraphView, Named, name_of
from netglass.rewrite.inserting import Inserter
from netglass.rewrite.mentions import renamed
from netglass.text import quoted

if TYPE_CHECKING:
    from netglass.rewrite.editor import Editor


class GraphEditor(GraphView):
    """One graph, subgraph or function of an `Editor`'s model."""

    def __init__(self, editor: Editor, scope: Scope) -> None:
        super().__init__(editor, scope)
        self.unnamed: set[str] = set()
        """New values whose names nobody chose. Each takes the name of one that it replaces."""
        self._was_sorted: bool | None = None
        """Before the first change. A graph that was out of order is not sorted unasked."""

    # Adding

    def builder(self, before: Node | None = None) -> Inserter:
        """A builder, with `op`, `weight`, `domain` and `subgraph`, that adds to this graph."""
        return Inserter(self, before)

    def at(self, node: Node) -> Operators:
        """Checked operators whose nodes go before `node`, and are named after its module."""
        return self.builder(node).op

    def insert(self, node: Node, *, before: Node | None = None) -> Node:
        """Add a node as it is: before another, or else at the end."""
        for name in node.outputs:
            if self.scope.defines(name):
                advice = "choose another name, or rename that value first"
                raise UsageError(f"a value is already named {quoted(name)}", help=advice)
        position = len(self.scope.nodes)
        leading = () if before is None else self._rank(self.position(before))[:-1]
        self._link(node, (*leading, position, math.inf))
        return node

    def add_constant(self, tensor: Tensor, name: str = "constant", *, exactly: bool = False) -> str:
        """Add an initializer, or where there can be none a Constant. Gives its name."""
        scope = self.scope
        name = name if exactly else self.editor.fresh_name(name)
        if self.takes_initializers:
            self._note_change()
            self._add_weight(copied_tensor(tensor, name))
        else:
            self._link(constant_node(name, tensor), (-1, len(scope.nodes), math.inf))
        self.unnamed.add(name)
        return name

    # Changing

    def set_input(self, node: Node, slot: int, value: Named) -> None:
        """Have a node read another value. The former goes if nothing needs it any more."""
        position, new = self.position(node), name_of(value)
        self._note_change()
        node.inputs += [""] * (slot + 1 - len(node.inputs))
        old, node.inputs[slot] = node.inputs[slot], new
        if self._operators and not (old and new):  # It may now fit its signature, or no longer.
            self._operators.remove(position, node)
            self._operators.add(position, node)
        for name in filter(None, (old, new)):
            wiring.update_read(self.scope, position, name)
        self._infer_again(position)
        self.sweep([old])

    def set_attributes(self, node: Node, attributes: list[Attribute]) -> None:
        """Give a node other attributes, which may be or replace subgraphs."""
        self.position(node)
        node.attributes = attributes
        self.substitute(node, node)

    def substitute(self, old: Node, new: Node) -> Node:
        """Put a node in another's place, to make the outputs that it names."""
        position = self.position(old)
        reads, rank = list(self.scope.reads[position]), self._rank(position)
        known = self._known_facts(old.outputs)
        self._unlink(old)
        self._link(new, rank)
        for name in set(old.outputs).difference(new.outputs):
            self.mentions.forget(name)
        self._follow(known)
        self.sweep(reads)
        return new

    def replace(self, node: Node, *by: Named | Tensor | None) -> None:
        """Erase a node, and give what read its outputs other values: one for each that is used.

        A new value takes over the old one's name. An output of the graph keeps its name anyway,
        through an Identity if need be. What only the node needed goes too.
        """
        pairs = [(old, new) for old, new in zip(node.outputs, by, strict=False) if old and new]
        self._require_unused(set(node.outputs).difference(old for old, _ in pairs))
        position = self.position(node)
        reads, rank = list(self.scope.reads[position]), self._rank(position)
        known = self._known_facts(node.outputs)
        self._unlink(node)
        moved: dict[str, str] = {}
        for old, value in pairs:
            if isinstance(value, Tensor):
                self._hold(old, value, rank)
            else:
                self._hand_over(old, name_of(value), node, rank, known, moved)
        for name in node.outputs:
            self._forget_if_gone(name)
        self._follow(known)
        self.sweep([*reads, *(old for old, value in pairs if isinstance(value, Tensor))])

    def make_initializer(self, node: Node, tensor: Tensor) -> None:
        """Have the graph hold a Constant's tensor: `replace`, with less to keep track of."""
        self._unlink(node)
        self._add_weight(copied_tensor(tensor, node.outputs[0]))

    def needs_identity(self, old: Named, new: Named) -> bool:
        """Whether both names have to stay, so that only an Identity can make `new` be `old`."""
        return self.is_output(old) and (self.is_output(new) or self.producer(new) is None)

    def replace_uses(
        self, old: Named, new: Named, *, but: Iterable[Node] = (), sweep: bool = True
    ) -> None:
        """Have the consumers of one value read another. Outputs of the graph stay as they are."""
        old, new, spared = name_of(old), name_of(new), set(map(self.position, but))
        positions = [at for at in self.scope.consumers.get(old, ()) if at not in spared]
        if positions and old != new:
            self._note_change()
            frame = self._frame
            if frame and frame.facts.get(old) != frame.fact(new):
                frame.forget(positions)
            self._redirect(old, new, positions)
            self.sweep([old] if sweep else [])

    def rename(self, old: Named, new: str) -> None:
        """Change a value's name wherever it is mentioned. The new name must be free."""
        scope, old = self.scope, name_of(old)
        if scope.definer(new) or scope.is_used(new):
            self._note_change()
        else:
            self.editor.note_change(scope)
        self.unnamed.discard(old)
        self.editor.note_rename(old, new)
        self._redirect(old, new, scope.consumers.get(old, ()))
        for position in wiring.rename_result(scope, old, new):
            node = scope.nodes[position]
            node.outputs = renamed(node.outputs, old, new)
            _rename_in_sharding(node, old, new)
        self.mentions.rename(old, new)
        wiring.update_captures(scope, [old, new])
        for training in scope.tree.training if scope.is_main else ():
            self.editor.graph(training)._recapture(old, new)
        if (frame := self._frame) and old in frame.facts:
            frame.facts[new] = frame.facts.pop(old)

    def rename_output(self, old: str, new: str) -> None:
        """Have the graph give another value as an output, under that value's name."""
        if old in self.scope.output_set:
            self._note_change()
            self.mentions.rename_output(old, new)
            wiring.update_captures(self.scope, [old, new])

    def unshadow(self) -> dict[str, str]:
        """Rename the values that hide one of an outer graph. Gives their new names."""
        scope = self.scope
        own = scope.defined_names
        hiding = [name for name in own if scope.parent and scope.parent.definer(name)]
        names = {name: self.editor.fresh_name(name) for name in hiding}
        for old, new in names.items():
            self.rename(old, new)
        return names

    def rename_node(self, node: Node, name: str) -> None:
        self._note_change()
        node.name = name
        self.editor.note_names(self, node)

    # Removing

    def erase(self, node: Node) -> None:
        """Remove a node whose outputs nothing uses, and what only it needed."""
        self.replace(node)

    def sweep(self, values: Iterable[Named]) -> None:
        """Remove those of the values that nothing uses, and what only they needed."""
        scope, leftovers = self.scope, self.editor.leftovers
        pending = list(map(name_of, values))
        while pending:
            if (name := pending.pop()) in scope.consumers:
                continue
            if (position := scope.producer.get(name)) is not None:
                node = scope.nodes[position]
                if not any(map(self.is_used, node.outputs)):
                    pending += scope.reads[position]
                    self._unlink(node)
                    for output in node.outputs:
                        self._forget_if_gone(output)
                    leftovers.nodes += 1
            elif name in scope.initializers:
                if not self.is_output(name) and not self.is_input(name):
                    leftovers.add_weight(scope.initializers[name])
                    self.discard_weight(name)
            elif (home := self.home(name)) is not self:
                home.sweep([name])

    def discard(self, node: Node, *, keep_types: bool = False) -> None:
        """Remove just this node, whatever reads its outputs."""
        if frame := self._frame:
            frame.forget([self.position(node)])
        self._unlink(node)
        for name in () if keep_types else node.outputs:
            self._forget_if_gone(name)

    def discard_weight(self, name: str) -> None:
        """Remove just this initializer, whatever reads it."""
        self._note_change()
        self.mentions.remove_weight(name)
        self.editor.weight_balance -= 1
        if frame := self._frame:
            frame.facts.pop(name, None)

    def discard_input(self, name: str) -> None:
        """Take a value off the list of inputs, whatever reads it. Its initializer stays."""
        self._note_change()
        self.mentions.remove_input(name)
        self._forget_if_gone(name)
        self.editor.forget_facts()

    def forget_stale_types(self) -> int:
        """Drop the declarations of values that the graph can't see. Gives their number."""
        stale = [name for name in self.mentions.declared if name and not self.scope.definer(name)]
        for name in stale:
            self._note_change()
            self.mentions.forget(name)
        return len(stale)

    @property
    def is_only_renamed(self) -> bool:
        """Whether all that has changed, if anything, is the names of values."""
        return self._was_sorted is None

    def commit(self) -> None:
        """For `Editor.commit`."""
        if self.is_only_renamed:
            return
        scope, order = self.scope, self.order()
        if self._was_sorted and (self._ranks or not scope.is_surely_sorted):
            order = _runnable(scope, order)
        scope.body.nodes = scope.nodes = list(map(scope.nodes.__getitem__, order))
        self.mentions.commit()
        self._was_sorted = None

    # Bookkeeping

    @property
    def _frame(self) -> LiveFrame | None:
        return self.editor.known_frame(self.scope)

    def _note_change(self) -> None:
        if self._was_sorted is None:
            self._was_sorted = first_early_read(self.scope) is None
            _ = self.editor.names  # Taken while all names are still there, so none is reused.
        self.editor.note_change(self.scope)

    def _link(self, node: Node, rank: tuple[float, ...]) -> None:
        self._note_change()
        position = wiring.append_node(self.scope, node)
        if self._operators:
            self._operators.add(position, node)
        self._positions[id(node)], self._ranks[position], self._order = position, rank, None
        self.editor.node_balance += 1
        self.editor.note_names(self, node)
        self._import(node)
        for child in self.subgraphs(node) if node.attributes else ():
            for graph in child.walk():
                self.editor.names.chosen.claimed.update(graph.scope.given)
                self.editor.node_balance += len(graph.scope.nodes)
                self.editor.weight_balance += len(graph.scope.initializers)
                for inner in graph.scope.nodes:
                    self.editor.note_names(graph, inner)
                    self._import(inner)

    def _add_weight(self, tensor: Tensor) -> None:
        self.editor.weight_balance += 1
        self.mentions.add_weight(tensor)
        if frame := self._frame:
            frame.add_constant(tensor.name, tensor)

    def _import(self, node: Node) -> None:
        """Have the model, and the function if any, import the version that a new node is for."""
        scope, domain = self.scope, canonical_domain(node.domain)
        if domain in scope.opsets and (domain or scope.function):
            version = scope.opsets[domain]
            owners: list[Model | Function | None] = [scope.tree.model, scope.function]
            for owner in filter(None, owners):
                if last_imports(owner.opsets).get(domain) != version:
                    others = (o for o in owner.opsets if canonical_domain(o.domain) != domain)
                    owner.opsets = [*others, Opset(domain, version)]

    def _unlink(self, node: Node) -> None:
        position = self.position(node)
        children = self.subgraphs(node) if position in self.scope.children else []
        self._note_change()
        del self._positions[id(node)]
        if self._operators:
            self._operators.remove(position, node)
        self._order = None
        for graph in [each for child in children for each in child.walk()] if children else ():
            self.editor.release(graph)
        if frame := self._frame:
            frame.drop(position)
        wiring.remove_node(self.scope, position)
        self.editor.node_balance -= 1

    def _forget_if_gone(self, name: str) -> None:
        if not self.scope.defines(name):
            self.mentions.forget(name)

    def _require_unused(self, names: Iterable[str]) -> None:
        for name in sorted(filter(self.is_used, names)):
            raise UsageError(f"{quoted(name)} is still used", help="give a value to replace it")

    def _hold(self, name: str, tensor: Tensor, rank: tuple[float, ...]) -> None:
        if self.is_output(name):  # Not every runtime takes an initializer as an output.
            self._link(constant_node(name, tensor), rank)
        else:
            self.unnamed.discard(self.add_constant(tensor, name, exactly=True))

    def _hand_over(
        self,
        old: str,
        given: str,
        erased: Node,
        rank: tuple[float, ...],
        known: dict[str, Fact],
        moved: dict[str, str],
    ) -> None:
        """Make `given` stand for `old`, whose producer is gone. `moved` notes its new name."""
        new = moved.get(given, given)
        if self.needs_identity(old, new):
            self._link(Node("Identity", [new], [old], erased.name, [], erased.metadata), rank)
            return
        if self.is_output(old) or (new in self.unnamed and not self.is_output(new)):
            successor = self.producer(new)
            if successor and new in self.unnamed and successor.op_type == erased.op_type:
                self.rename_node(successor, erased.name)
            self.mentions.forget(new)
            self.rename(new, old)
            moved[given] = old
            return
        positions = self.scope.consumers.get(old, [])
        if (frame := self._frame) and old in known and known.pop(old) != frame.fact(new):
            frame.forget(positions)
        self._redirect(old, new, positions)

    def _redirect(self, old: str, new: str, positions: Sequence[int]) -> None:
        scope = self.scope
        for position in dict.fromkeys(positions):
            node = scope.nodes[position]
            node.inputs = renamed(node.inputs, old, new)
            _rename_in_sharding(node, old, new)
            for attribute in scope.tree.dialect.value_attributes(node):
                if attribute.value == old.encode("utf-8", "surrogateescape"):
                    attribute.value = new.encode("utf-8", "surrogateescape")
            for child in scope.children.get(position, ()):
                self.editor.graph(child)._recapture(old, new)
            wiring.update_read(scope, position, old)
            if new:
                wiring.update_read(scope, position, new)

    def _recapture(self, old: str, new: str) -> None:
        """Read another value of the graphs around this one."""
        if self.scope.is_used(old) and not self.scope.defines(old):
            if self.scope.defines(new):  # Its own value would hide the outer one.
                self.rename(new, self.editor.fresh_name(new))
            self._redirect(old, new, self.scope.consumers.get(old, ()))
            self.mentions.rename_output(old, new)
            wiring.update_captures(self.scope, [old, new])

    def _known_facts(self, names: Iterable[str]) -> dict[str, Fact]:
        facts = frame.facts if (frame := self._frame) else {}
        return {name: facts[name] for name in names if name in facts}

    def _follow(self, known: dict[str, Fact]) -> None:
        """Where a value is no longer what it was known to be, forget what followed from it."""
        for name, fact in known.items():
            consumers = self.scope.consumers.get(name)
            if consumers and (frame := self._frame) and frame.fact(name) != fact:
                frame.forget(consumers)

    def _infer_again(self, position: int) -> None:
        known = self._known_facts(self.scope.nodes[position].outputs)
        if frame := self._frame:
            frame.drop(position)
        self._follow(known)


def _runnable(scope: Scope, order: list[int]) -> list[int]:
    """The positions in that order, or as near it as lets each value be made before it is read."""
    unmade, nodes, reads = set(scope.producer), scope.nodes, scope.reads
    for position in order:
        if not unmade.isdisjoint(reads[position]):
            places = {position: place for place, position in enumerate(order)}
            edges = [(places[s], places[t]) for t in order for s in scope.predecessors(t)]
            return [order[place] for place in topological_order(len(order), edges).positions]
        unmade.difference_update(nodes[position].outputs)
    return order


def _rename_in_sharding(node: Node, old: str, new: str) -> None:
    for configuration in node.device_configurations:
        for spec in configuration.sharding_specs:
            spec.tensor_name = new if spec.tensor_name == old else spec.tensor_name
