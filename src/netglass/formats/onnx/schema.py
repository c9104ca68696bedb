"""The means to describe protobuf messages, and to map them onto the model's classes.

Readers produce a Record per message and call `Message.build`. Writers call `Message.split` and
write the Record. So no reader or writer knows the model, and the model knows none of them.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

from netglass.errors import LimitError
from netglass.limits import MAX_NESTING
from netglass.model.spelling import Spelling
from netglass.wire.fields import LENGTH_DELIMITED
from netglass.wire.scalars import Run, Scalar
from netglass.wire.varint import encode_varint

_NOTHING: frozenset[str] = frozenset()


class Record(dict[str, Any]):
    """The fields that are present in one message, by their names in the .proto file.

    A repeated field holds a sequence, or a Run if it is of numbers.
    """

    repacked: frozenset[str] = _NOTHING
    order: tuple[int | bytes, ...] = ()


class FieldDef:
    """One row of the table."""

    def __init__(
        self,
        number: int,
        name: str,
        kind: Scalar | Message,
        attr: str = "",
        *,
        repeated: bool = False,
        packed: bool = False,
        lazy: bool = False,
        always: bool = False,
        oneof: bool = False,
        enum: Mapping[int, str] | None = None,
        convert: Callable[[Any], Any] | None = None,
    ) -> None:
        self.number = number
        self.name = name
        self.kind = kind
        self.attr = attr or name
        """Its name in the model's class."""
        self.repeated = repeated
        self.packed = packed
        self.lazy = lazy
        """Large values stay in the file."""
        self.always = always
        """Written even when it holds its default."""
        self.oneof = oneof
        """Excludes the other such fields of its message, none of which has two groups."""
        self.enum = enum
        self.convert = convert
        """From what is read to what the model holds."""
        self.message = kind if isinstance(kind, Message) else None
        self.wire_type = LENGTH_DELIMITED if isinstance(kind, Message) else kind.wire_type
        self.is_number_list = repeated and self.wire_type != LENGTH_DELIMITED
        self.tag = number << 3 | self.wire_type
        self.tag_bytes = encode_varint(self.tag)
        self.packed_tag = number << 3 | LENGTH_DELIMITED

    def enum_number(self, text: str) -> int:
        """The member of the enum that a text form names or numbers. Raises KeyError."""
        members = (self.enum or {}).items()
        return {key: number for number, name in members for key in (name, str(number))}[text]

    @property
    def scalar(self) -> Scalar:
        assert isinstance(self.kind, Scalar)
        return self.kind


class Message:
    """A message that has no class of its own, and stays a Record."""

    nests = ""
    """If it can contain itself, what to call it when it passes the limit on nesting."""

    def __init__(self, name: str, *fields: FieldDef) -> None:
        self.name = name
        self.define(*fields)

    def define(self, *fields: FieldDef) -> None:
        """Give the fields, in order of number: later than the name if they refer back to it."""
        self.fields = fields
        self.by_name = {field.name: field for field in fields}
        self.by_tag = {field.packed_tag: field for field in fields if field.is_number_list}
        self.by_tag |= {field.tag: field for field in fields}

    def __getitem__(self, name: str) -> FieldDef:
        return self.by_name[name]

    def rival(self, field: FieldDef, record: Record) -> str:
        """The field of `record` that a text form may not give along with `field`, if any."""
        if field.oneof:
            return next((name for name in record if self.by_name[name].oneof), "")
        return field.name if field.name in record and not field.repeated else ""

    def build(self, record: Record) -> Any:
        return record

    def split(self, item: Any) -> Record:
        if not isinstance(item, Record):
            raise TypeError(f"expected a {self.name}, not {type(item).__name__}")
        return item


class Nesting:
    """Keeps a reader or writer within the limit, and so within Python's stack."""

    def __init__(self) -> None:
        self._depths: dict[Message, int] = {}

    def enter(self, message: Message) -> None:
        depth = self._depths.get(message, 0)
        if depth > MAX_NESTING:
            raise LimitError(f"{message.nests} nest past the limit of {MAX_NESTING} levels")
        self._depths[message] = depth + 1

    def leave(self, message: Message) -> None:
        self._depths[message] -= 1


class Entries(Message):
    """Key and value pairs, which the model holds as a dict."""

    @staticmethod
    def to_dict(entries: list[Record]) -> tuple[dict[str, str], bool]:
        """The dict, and whether writing it out would give these entries again."""
        mapping = {entry.get("key", ""): entry.get("value", "") for entry in entries}
        plain = all(len(entry) == 2 and not entry.order for entry in entries)
        return mapping, plain and len(mapping) == len(entries)

    @classmethod
    def from_dict(cls, mapping: Mapping[str, str], as_read: list[Record] | None) -> list[Record]:
        entries: list[Record] = []
        pending = dict(mapping)
        before = cls.to_dict(as_read)[0] if as_read else {}
        for entry in as_read or ():
            key = entry.get("key", "")
            if mapping.get(key) == before[key]:
                entries.append(entry)
                pending.pop(key, None)
            elif key in pending:
                entries.append(Record(key=key, value=pending.pop(key)))
        return entries + [Record(key=key, value=value) for key, value in pending.items()]


class Mapped(Message):
    """A message whose fields are the attributes of a class."""

    def __init__(self, name: str, cls: type[Any], *fields: FieldDef) -> None:
        super().__init__(name, *fields)
        self.cls = cls

    @cached_property
    def defaults(self) -> dict[str, Any]:
        blank = self.cls()
        return {field.name: getattr(blank, field.attr) for field in self.fields if self.maps(field)}

    @cached_property
    def always(self) -> frozenset[str]:
        return frozenset(field.name for field in self.fields if field.always)

    def maps(self, field: FieldDef) -> bool:
        """Whether the field is an attribute of the class. If not, a subclass moves it."""
        return True

    def build(self, record: Record) -> Any:
        values, explicit, extra = {}, [], []
        defaults = self.defaults
        for name, value in record.items():
            if name not in defaults:
                continue
            field = self.by_name[name]
            if isinstance(field.kind, Entries):
                mapping, plain = Entries.to_dict(value)
                if not plain:
                    extra.append((name, value))
                value = mapping
            elif field.is_number_list:
                value = number_list(value)
            elif field.convert is not None:
                value = field.convert(value)
            if not field.repeated and not field.always and value == defaults[name]:
                explicit.append(name)
            values[field.attr] = value
        omitted = self.always.difference(record)
        if explicit or omitted or extra or record.repacked or record.order:
            values["spelling"] = Spelling(
                frozenset(explicit), omitted, record.repacked, record.order, tuple(extra)
            )
        return self.cls(**values)

    def split(self, item: Any) -> Record:
        if not isinstance(item, self.cls):
            raise TypeError(f"expected a {self.cls.__name__}, not {type(item).__name__}")
        record, spelling = Record(), item.spelling
        wanted = self.always
        if spelling is not None:
            wanted = wanted - spelling.omitted | spelling.explicit
            record.repacked, record.order = spelling.repacked, spelling.order
        for name, default in self.defaults.items():
            field = self.by_name[name]
            value = getattr(item, field.attr)
            if not field.repeated:
                if value is not None and (name in wanted or value != default):
                    record[name] = value
            elif not len(value):
                continue
            elif isinstance(field.kind, Entries):
                as_read = dict(spelling.extra).get(name) if spelling else None
                record[name] = Entries.from_dict(value, as_read)
            else:
                record[name] = value
        return record


def number_list(value: Any) -> tuple[Any, ...]:
    """The numbers of a Record's repeated field."""
    return value.values() if isinstance(value, Run) else tuple(value)
