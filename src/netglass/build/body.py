"""What graphs, subgraphs and functions have in common while they are built: nodes and names."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from netglass.build.names import Names
from netglass.build.operators import NodeRow, Operators, Outputs, make_nodes
from netglass.build.signature import Signature, signature_of
from netglass.build.values import Value, check_declared, make_type, tensor_dtype
from netglass.errors import UsageError
from netglass.model.attribute import Attribute
from netglass.model.attribute_values import make_attribute
from netglass.model.dtypes import DType
from netglass.model.graph import Graph, ValueInfo, canonical_domain
from netglass.model.literals import converted, exact_tensor, literal_tensor
from netglass.model.tensor import Tensor
from netglass.model.types import Dim, Type
from netglass.operators.schemas import is_known_domain
from netglass.operators.versions import ML_DOMAIN, ml_opset_beside, newest_opset
from netglass.text import quoted, suggestion

if TYPE_CHECKING:
    from netglass.build.function import FunctionBuilder

_CAST_LIKE_SINCE = 15


class BodyBuilder:
    """Builds one graph. `GraphBuilder.subgraph` gives one of these."""

    def __init__(
        self, name: str, opsets: dict[str, int], parent: BodyBuilder | None = None
    ) -> None:
        self.op = Operators(self, "")
        self._graph = Graph(name)
        self._opsets = opsets
        self._parent = parent
        self._names: Names = parent._names if parent else Names()
        self._calls: list[NodeRow] = []
        self._node_metadata: dict[int, dict[str, str]] = {}
        self._dtypes: dict[str, DType | None] = {}
        """This graph's own values."""
        self._output_dtypes: list[DType | None] = []
        self._promised: dict[str, Type | None] = {}
        """The outputs that were declared before their values."""
        self._subgraphs: list[BodyBuilder] = []

    def input(
        self,
        name: str,
        dtype: Any = None,
        shape: Sequence[Dim] | None = None,
        *,
        doc_string: str = "",
    ) -> Value:
        """Add an input. A dimension is a size, a name or None. `dtype` may be any ng.Type too."""
        declared = make_type(dtype, shape)
        value = self._define(name, tensor_dtype(declared))
        self._graph.inputs.append(ValueInfo(name, declared, doc_string))
        return value

    def weight(self, name: str, values: Any, dtype: Any = None) -> Value:
        """Add a copy of an array as an initializer. Open scopes go before its name."""
        tensor = literal_tensor(values) if dtype is None else converted(values, DType.of(dtype))
        return self._hold(tensor, self._define(self._names.scoped_weight(name), tensor.dtype))

    def output(
        self,
        value: Value | str,
        dtype: Any = None,
        shape: Sequence[Dim] | None = None,
        *,
        name: str | None = None,
        doc_string: str = "",
    ) -> None:
        """Make a value an output, under `name` if one is given."""
        declared = make_type(dtype, shape)
        if isinstance(value, str) and name is None and self._find(value) is None:
            self._graph.outputs.append(ValueInfo(value, declared, doc_string))
            self._output_dtypes.append(tensor_dtype(declared))
            self._promised[value] = declared
            return
        value = self._resolve(value)
        check_declared(value.name, value.dtype, declared)
        name = value.name if name is None else name
        is_output = any(output.name == value.name for output in self._graph.outputs)
        if name != value.name and (value.name in self._names.chosen or is_output):
            value = self.op.Identity(value, outputs=name)
        elif value.owner is not self or is_output or not self._may_return(value):
            value = self.op.Identity(value, outputs=None if name == value.name else name)
        elif name != value.name:
            self._names.renames[value.name] = self._define(name, value.dtype).name
            value = self._resolve(name)
        self._graph.outputs.append(ValueInfo(value.name, declared, doc_string))
        self._output_dtypes.append(value.dtype or tensor_dtype(declared))

    def node(
        self,
        op_type: str,
        inputs: Sequence[Any] = (),
        outputs: Outputs = None,
        *,
        name: str | None = None,
        domain: str = "",
        attributes: Mapping[str, Any] | None = None,
        metadata: Mapping[str, str] | None = None,
    ) -> Any:
        """Add a node, as `g.op` does. Gives its output, or a tuple of them if there are several.

        An input is a Value, a value's name, None to skip it, or numbers, which become a weight.
        """
        signature, given = self._signature(domain, op_type), list(inputs)
        made = self._attributes(signature, given, dict(attributes or {}))
        result = self._add(domain, op_type, name, given, outputs, made, signature)
        if metadata:
            self._node_metadata[len(self._calls) - 1] = dict(metadata)
        return result

    def call(
        self, function: FunctionBuilder, /, *inputs: Any, name: str | None = None, **attributes: Any
    ) -> Any:
        """Add a call of a local function."""
        if function._opsets is not self._opsets:
            raise UsageError(f"{quoted(function._graph.name)} is a function of another model")
        made = function._bind(inputs, {key: self._as_graph(v) for key, v in attributes.items()})
        graph = function._graph
        return self._add(
            function._domain, graph.name, name, inputs, len(graph.outputs), made, None, function
        )

    def domain(self, name: str, version: int | None = None) -> Operators:
        """Import a domain and give its operators: `g.domain("com.microsoft").Gelu(x)`."""
        self._import(canonical_domain(name), version)
        return Operators(self, canonical_domain(name))

    @contextmanager
    def scope(self, name: str) -> Iterator[None]:
        """Put `name` before the generated names inside the block. Viewers group nodes by it."""
        outer = self._names.scope
        self._names.scope = f"{outer}/{name.strip('/')}"
        try:
            yield
        finally:
            self._names.scope = outer

    def subgraph(self, name: str) -> BodyBuilder:
        """A graph to pass as an attribute of If, Loop or Scan. It can use this one's values."""
        self._subgraphs.append(BodyBuilder(name, self._opsets, self))
        return self._subgraphs[-1]

    def _add(
        self,
        domain: str,
        op_type: str,
        name: str | None,
        given: Sequence[Any],
        outputs: Outputs,
        attributes: tuple[Attribute, ...],
        signature: Signature | None,
        callee: BodyBuilder | None = None,
    ) -> Any:
        names = self._names
        if name and name in names.nodes:
            raise UsageError(f"a node is already named {quoted(name)}", help="choose another name")
        wanted = None
        if outputs is not None or signature is None or not signature.has_one_output:
            wanted = _wanted_outputs(outputs, given, attributes, signature)
            count = wanted if isinstance(wanted, int) else len(wanted)
            if signature and not domain and op_type == "Split":
                attributes = signature.with_split_count(given, attributes, count)
            callee = callee or self._body_of(domain, op_type, attributes)
        inputs: list[str] = []
        dtypes: list[DType | None] = []
        for value in given:
            if type(value) is not Value or value.owner is not self or callee:
                given = self._inputs(given, attributes, signature, callee)
                inputs = [each.name if each else "" for each in given]
                dtypes = [each.dtype if each else None for each in given]
                break
            inputs.append(value.name)
            dtypes.append(value.dtype)
        dtype = None
        if signature:
            key = tuple(dtypes)
            dtype = signature.first_dtypes.get(key) or signature.first_dtype(key, given, attributes)
        stem = name or names.nodes.fresh(f"{names.scope}/{op_type}")
        result: Any
        if wanted is None:
            # `_generate`, spelt out: the call would cost as much as checking the types.
            output = stem + "_output_0"
            if output in names.chosen.claimed:
                output = names.chosen.fresh(output)
            self._dtypes[output] = dtype
            result = Value(output, self, dtype)
            made: tuple[str, ...] = (output,)
        else:
            dtypes = [dtype]
            if callee:
                has_condition = not domain and op_type == "Loop"
                dtypes = callee._output_dtypes[1 if has_condition else 0 :]
            elif signature:
                dtypes += [signature.output_dtype(i, given) for i in range(1, count)]
            results = self._results(stem, wanted, dict(enumerate(dtypes)))
            made = tuple(value.name if value else "" for value in results)
            result = results[0] if len(results) == 1 else results
        if name:
            names.nodes.claimed.add(name)
        label = stem if name is None else name
        self._calls.append((domain, op_type, label, tuple(inputs), made, attributes))
        return result

    def _results(
        self, stem: str, wanted: int | Sequence[str], dtypes: Mapping[int, DType | None]
    ) -> tuple[Value | None, ...]:
        if isinstance(wanted, int):
            return tuple(self._generate(f"{stem}_output_{i}", dtypes.get(i)) for i in range(wanted))
        return tuple(
            self._define(name, dtypes.get(i)) if name else None for i, name in enumerate(wanted)
        )

    def _body_of(
        self, domain: str, op_type: str, attributes: Sequence[Attribute]
    ) -> BodyBuilder | None:
        """The subgraph whose outputs have the types of the node's."""
        if domain or op_type not in ("If", "Loop", "Scan"):
            return None
        held = {id(each.stored) for each in attributes}
        return next((each for each in reversed(self._subgraphs) if id(each._graph) in held), None)

    def _inputs(
        self,
        given: Sequence[Any],
        attributes: Sequence[Attribute],
        signature: Signature | None,
        callee: BodyBuilder | None,
    ) -> list[Value | None]:
        """The inputs as values. Weights are added last, so that a refused call leaves none."""
        items = [self._input(item, position, signature) for position, item in enumerate(given)]
        # The inputs of If, and of Scan before version 9, are not those of their graphs.
        is_aligned = callee and len(callee._graph.inputs) == len(items)
        declared = [each.type for each in callee._graph.inputs] if callee and is_aligned else []
        ready, cast_like = items.copy(), {}
        for position, item in enumerate(items):
            if item is None or isinstance(item, (Value, Tensor)):
                if item is not None and declared:
                    check_declared(item.name or "an array", item.dtype, declared[position])
                continue
            needed: DType | Value | None = tensor_dtype(declared[position]) if declared else None
            if signature and not needed:
                needed = signature.literal_dtype(position, items, attributes)
            if isinstance(needed, Value):
                self._check_cast_like(item, needed)
                ready[position], cast_like[position] = needed, (exact_tensor(item), needed)
            else:
                ready[position] = literal_tensor(item, needed)
        dtypes = tuple([None if each is None else each.dtype for each in ready])
        if signature and dtypes not in signature.first_dtypes:
            signature.check_ties(ready)
        for position, (tensor, untyped) in cast_like.items():
            ready[position] = self.op.CastLike(self._constant(tensor), untyped)
        return [self._constant(item) if isinstance(item, Tensor) else item for item in ready]

    def _input(self, item: Any, position: int, signature: Signature | None) -> Any:
        """None, a Value, a Tensor, or Python's values, whose type depends on the other inputs."""
        if type(item) is Value and item.owner is self:
            return item
        if item is None or (isinstance(item, str) and not item):
            if signature:
                signature.check_skipped(position)
            return None
        if isinstance(item, (Value, str)):
            return self._resolve(item)
        if isinstance(item, (list, tuple)) and any(isinstance(each, Value) for each in item):
            advice = "pass them one by one, as in Concat(*values), or unpack a node's outputs"
            raise UsageError("an input can't be a list of values", help=advice)
        return literal_tensor(item) if hasattr(item, "dtype") else item

    def _check_cast_like(self, literal: Any, untyped: Value) -> None:
        if self._opsets[""] < _CAST_LIKE_SINCE:
            raise UsageError(
                f"{literal!r:.60} needs the type of {quoted(untyped.name)}, which is not known",
                help=f"give it a type, as in np.float32({literal!r:.60}),"
                f" or build with opset {_CAST_LIKE_SINCE} or later",
            )

    def _constant(self, tensor: Tensor) -> Value:
        name = self._names.chosen.fresh(self._names.scoped_weight("constant"))
        return self._hold(tensor, self._define(name, tensor.dtype))

    def _hold(self, tensor: Tensor, value: Value) -> Value:
        tensor.name = value.name
        self._graph.initializers.append(tensor)
        return value

    def _may_return(self, value: Value) -> bool:
        """Whether a value of this graph can be an output without a node in between."""
        return self._parent is None or value.name not in self._names.chosen

    def _signature(self, domain: str, op_type: str) -> Signature | None:
        domain = domain and canonical_domain(domain)
        version = self._opsets.get(domain) or self._import(domain, None)
        return (
            signature_of(domain, op_type, version)
            if not domain or is_known_domain(domain)
            else None
        )

    def _import(self, domain: str, version: int | None) -> int:
        usual = ml_opset_beside(self._opsets[""]) if domain == ML_DOMAIN else 1
        imported = self._opsets.get(domain) or (usual if version is None else version)
        if version not in (None, imported):
            raise UsageError(f"{quoted(domain)} is already imported at version {imported}")
        check_opset(domain, imported)
        return self._opsets.setdefault(domain, imported)

    def _attributes(
        self, signature: Signature | None, inputs: list[Any], keywords: dict[str, Any]
    ) -> tuple[Attribute, ...]:
        for name, value in keywords.items():
            if isinstance(value, (BodyBuilder, list)):
                keywords[name] = self._as_graph(value)
        if signature is not None:
            return tuple(signature.bind(inputs, keywords))
        return tuple(make_attribute(k, value) for k, value in keywords.items() if value is not None)

    def _as_graph(self, value: Any) -> Any:
        if type(value) is list and value and isinstance(value[0], BodyBuilder):
            return list(map(self._as_graph, value))
        if not isinstance(value, BodyBuilder):
            return value
        if value._parent is not self:
            message = f"{quoted(value._graph.name)} is not a subgraph of {quoted(self._graph.name)}"
            raise UsageError(message, help="make it with this graph's subgraph()")
        return value._graph

    def _define(self, name: str, dtype: DType | None = None) -> Value:
        if not name or not isinstance(name, str):
            raise UsageError(f"a value needs a name, not {name!r:.60}")
        # Sibling subgraphs may each choose the same name, but a generated one stays unique.
        if self._find(name) or self._names.is_generated(name):
            raise UsageError(f"a value is already named {quoted(name)}", help="choose another name")
        if name in self._promised:
            check_declared(name, dtype, self._promised[name])
        self._names.chosen.claimed.add(name)
        self._dtypes[name] = dtype
        return Value(name, self, dtype)

    def _generate(self, name: str, dtype: DType | None) -> Value:
        if name in self._names.chosen.claimed:
            name = self._names.chosen.fresh(name)
        self._dtypes[name] = dtype
        return Value(name, self, dtype)

    def _find(self, name: str) -> Value | None:
        name = self._names.renames.get(name, name)
        if name in self._dtypes:
            return Value(name, self, self._dtypes[name])
        return self._parent._find(name) if self._parent else None

    def _resolve(self, value: Value | str) -> Value:
        if not isinstance(value, Value | str):
            advice = "a node with several outputs gives a tuple: unpack it"
            raise UsageError(f"expected a Value, not {value!r:.60}", help=advice)
        name = value if isinstance(value, str) else value.name
        found = self._find(name)
        if found is None and isinstance(value, str):
            advice = suggestion(name, self._dtypes) or "define it first"
            raise UsageError(f"there is no value named {quoted(name)}", help=advice)
        if found is None or (isinstance(value, Value) and found.owner is not value.owner):
            advice = "a graph sees only its own values and those of the graphs around it"
            raise UsageError(f"{quoted(name)} belongs to another graph", help=advice)
        return found

    def _make_nodes(self) -> None:
        """Bring this graph's nodes, and its subgraphs', up to date."""
        self._graph.nodes = make_nodes(self._calls, self._names.renames)
        for position, metadata in self._node_metadata.items():
            self._graph.nodes[position].metadata.update(metadata)
        for subgraph in self._subgraphs:
            subgraph._make_nodes()


def _wanted_outputs(
    outputs: Outputs,
    inputs: Sequence[Any],
    attributes: tuple[Attribute, ...],
    signature: Signature | None,
) -> int | Sequence[str]:
    """The outputs' names, or their count."""
    wanted = [outputs] if isinstance(outputs, str) else outputs
    count = wanted if wanted is None or isinstance(wanted, int) else len(wanted)
    if signature is not None:
        count = signature.output_count(inputs, attributes, count)
    return wanted if wanted is not None else count or 1


def check_opset(domain: str, version: int) -> None:
    newest = newest_opset(domain)
    if not isinstance(version, int) or not 1 <= version <= (newest or version):
        advice = f"choose from 1 to {newest}" if newest else "versions start at 1"
        raise UsageError(f"{domain or 'ai.onnx'} has no version {version!r}", help=advice)
