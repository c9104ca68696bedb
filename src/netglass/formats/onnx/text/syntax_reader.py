"""Reading models, graphs, functions and nodes in ONNX's textual syntax."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from netglass.errors import TextSyntaxError, warn
from netglass.formats.onnx.messages import FUNCTION, GRAPH, MODEL
from netglass.formats.onnx.schema import Message, Record
from netglass.formats.onnx.text import scanner as tokens
from netglass.formats.onnx.text import syntax_words as words
from netglass.formats.onnx.text.numbers import rounded
from netglass.formats.onnx.text.syntax_values import ValueReader
from netglass.model.attribute import Attribute, AttributeType
from netglass.model.graph import Function, Graph, Node, Opset, ValueInfo
from netglass.model.model import Model
from netglass.model.spelling import Spelling
from netglass.text import plural, quoted, suggestion
from netglass.wire.scalars import FLOAT, STRING

_NAMED_BUT_EMPTY = Spelling(explicit=frozenset({"name"}))


def read(text: str, root: Message) -> Model:
    reader = _SyntaxReader(text)
    model = reader.model()
    if reader.elided:
        warn(f"the text gives `...` for the values of {plural(len(reader.elided), 'tensor')}")
    return model


def read_nodes(text: str) -> Graph:
    """Loose nodes, after any weights between < and >. The last may leave its outputs out."""
    try:
        return _SyntaxReader(text).loose_nodes()
    except TextSyntaxError as error:
        error.help = error.help or 'write y = Relu(x), and quote a name such as "/conv/out.0"'
        raise


class _SyntaxReader(ValueReader):
    def model(self) -> Model:
        record = self._header(MODEL, words.MODEL_HEADER)
        record["graph"] = self._graph()
        model: Model = MODEL.build(record)
        while self.kind != tokens.END:
            model.functions.append(self._function())
        return model

    def loose_nodes(self) -> Graph:
        graph = Graph()
        self._weights_and_types(graph)
        while self.kind != tokens.END:
            is_bare = self.kind == tokens.WORD and self.peek() in ("(", "<", ".")
            graph.nodes.append(self._call(Node() if is_bare else self._node_head()))
            if is_bare and self.kind != tokens.END:
                raise self.expected("the end, after a node without outputs")
            self.accept(";")
        return graph

    def _header(self, message: Message, keys: Sequence[str]) -> Record:
        record = Record()
        for _ in self.until(">") if self.accept("<") else ():
            if self.token not in keys:
                error = self.expected(f"one of {', '.join(keys)}")
                error.help = error.help or suggestion(self.token, keys)
                raise error
            key = self.take()
            self.expect(":")
            if key == "opset_import":
                record[key] = [Opset(*pair) for pair in self.pairs(self.number)]
            elif key == "metadata_props":
                record[key] = self.entries()
            else:
                record[key] = self.string() if message[key].kind is STRING else self.number()
        return record

    def _graph(self) -> Graph:
        self.nesting.enter(GRAPH)
        graph = Graph(self.name())
        for _ in self.until(")") if self.accept("(") else ():
            graph.inputs.append(value := self._value_info())
            if self.accept("="):
                graph.initializers.append(self.tensor(value.type, value.name))
        self.expect("=>")
        graph.outputs = self.listed("(", self._value_info, ")")
        self._weights_and_types(graph)
        graph.nodes = self._nodes()
        self.nesting.leave(GRAPH)
        return graph

    def _weights_and_types(self, graph: Graph) -> None:
        for _ in self.until(">") if self.accept("<") else ():
            value = self._value_info()
            if self.accept("="):
                graph.initializers.append(self.tensor(value.type, value.name))
            else:
                graph.value_info.append(value)

    def _value_info(self) -> ValueInfo:
        # A word that a name or a shape follows is meant as a type, even if it is misspelt.
        is_typed = self.kind == tokens.WORD and self.peek() not in (",", ")", ">", "=", "")
        declared = self.type() if is_typed else None
        return ValueInfo(self.name(), declared)

    def _function(self) -> Function:
        function: Function = FUNCTION.build(self._header(FUNCTION, words.FUNCTION_HEADER))
        function.name = self.name()
        for _ in self.until(">") if self.accept("<") else ():
            if self.peek() in (":", "="):
                function.attribute_defaults.append(self._attribute())
            else:
                function.attribute_names.append(self.name())
        inputs = self.listed("(", self._value_info, ")")
        self.expect("=>")
        outputs = self.listed("(", self._value_info, ")")
        function.inputs = [value.name for value in inputs]
        function.outputs = [value.name for value in outputs]
        function.value_info = [value for value in inputs + outputs if value.type is not None]
        if self.token == "<":
            function.value_info += self.listed("<", self._value_info, ">")
        function.nodes = self._nodes()
        return function

    def _nodes(self) -> list[Node]:
        self.expect("{")
        nodes = []
        while not self.accept("}"):
            nodes.append(self._call(self._node_head()))
        return nodes

    def _node_head(self) -> Node:
        node = Node()
        if self.accept("["):
            node.name = self.name() if self.at_name() else ""
            node.spelling = None if node.name else _NAMED_BUT_EMPTY
            self.expect("]")
        elif not self.at_name() and self.token not in (",", "="):
            raise self.expected("a node or '}'")
        node.outputs = self._names()
        self.expect("=")
        return node

    def _call(self, node: Node) -> Node:
        *domain, node.op_type = self.dotted_name()
        node.domain = ".".join(domain)
        node.overload = self.name() if self.accept(":") else ""
        self._attributes(node)
        self.expect("(")
        node.inputs = self._names()
        self.expect(")")
        self._attributes(node)
        return node

    def _names(self) -> list[str]:
        """Nothing before a comma is an empty name, but a last comma adds none."""
        names = []
        while self.at_name() or self.token == ",":
            names.append(self.name() if self.at_name() else "")
            if not self.accept(","):
                break
        return names

    def _attributes(self, node: Node) -> None:
        for _ in self.until(">") if self.accept("<") else ():
            node.attributes.append(self._attribute())

    def _attribute(self) -> Attribute:
        attribute = Attribute(self.name())
        if self.accept(":"):
            attribute.type = self.convert("an attribute type", words.ATTRIBUTE_TYPES.__getitem__)
        self.expect("=")
        declared, start = attribute.type, self.start
        if self.accept("@"):
            attribute.reference = self.name()
        elif declared is AttributeType.STRINGS and self.accept("]"):  # As onnx prints none.
            attribute.value = ()
        elif self.accept("["):
            items = []
            for _ in self.until("]"):
                items.append(self._item(declared.item))
            attribute.type, attribute.value = self._list(items, declared, start)
        else:
            attribute.type, attribute.value = self._item(declared)
        if declared and attribute.type is not declared:
            self.jump(start)
            name, word = quoted(attribute.name), declared.name.lower()
            raise self.error(f"{name} is declared as {word}, but this is {attribute.type}")
        return attribute

    def _list(
        self, items: list[tuple[AttributeType, Any]], declared: AttributeType, start: int
    ) -> tuple[AttributeType, tuple[Any, ...]]:
        kinds = {kind for kind, _ in items} or {declared.item}
        if kinds == {AttributeType.INT, AttributeType.FLOAT}:
            return AttributeType.FLOATS, tuple(rounded(value, FLOAT) for _, value in items)
        if len(kinds) > 1 or not (kind := kinds.pop()):
            self.jump(start)
            advice = "declare it, as in `axes: ints = []`"
            raise self.error("the items of this list don't tell one type", advice)
        return AttributeType[f"{kind.name}S"], tuple(value for _, value in items)

    def _item(self, declared: AttributeType) -> tuple[AttributeType, Any]:
        if self.at_name() and (declared is AttributeType.GRAPH or self._at_graph()):
            return AttributeType.GRAPH, self._graph()
        if self.at_type():
            found = self.type()
            if self.token not in ("{", "=", "[", "...", "}") and not self.at_name():
                return AttributeType.TYPE_PROTO, found
            name = self.name() if self.at_name() else ""
            self.accept("=")
            return AttributeType.TENSOR, self.tensor(found, name)
        if self.kind == tokens.STRING:
            return AttributeType.STRING, self.byte_string()
        if self.token.removeprefix("-").isdigit() and declared is not AttributeType.FLOAT:
            return AttributeType.INT, self.number()
        return AttributeType.FLOAT, rounded(self.convert("a value", float), FLOAT)

    def _at_graph(self) -> bool:
        return not self.at_type() and self.peek() in ("(", "=>")
