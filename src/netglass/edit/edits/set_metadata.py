"""Setting or removing an entry of the model's metadata."""

from __future__ import annotations

from dataclasses import dataclass

from netglass.edit.draft import Draft, Edit
from netglass.edit.lookup import unknown
from netglass.errors import UsageError
from netglass.text import quoted


@dataclass(frozen=True)
class SetMetadata(Edit):
    """Set an entry of the model's metadata, or with None remove it."""

    key: str
    value: str | None
    is_local = True

    def run(self, draft: Draft) -> None:
        metadata = draft.model.metadata
        if not isinstance(self.key, str) or not isinstance(self.value, str | None):
            raise UsageError(f"metadata is text, and {self.key!r}: {self.value!r:.60} is not")
        if self.value is None:
            if self.key not in metadata:
                raise unknown("metadata entry", self.key, metadata, "`netglass info` lists them")
            del metadata[self.key]
            draft.say(f"removed the metadata {quoted(self.key)}")
        elif metadata.get(self.key) != self.value:
            metadata[self.key] = self.value
            draft.say(f"set the metadata {quoted(self.key)}")
