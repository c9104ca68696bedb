"""One error for each way in which bytes can break protobuf's wire format."""

from netglass.errors import DecodeError

FETCH_AGAIN = "the download or copy probably stopped early; fetch the file again"
"""The advice for a file that is cut short."""


class WireError(DecodeError):
    """The bytes break the wire format at `offset`."""


class TruncatedError(WireError):
    """The bytes end inside a value, which has `needed` bytes at least, where `remaining` remain."""

    def __init__(
        self, message: str, *, offset: int = 0, needed: int = 0, remaining: int = 0
    ) -> None:
        super().__init__(message, offset=offset)
        self.needed = needed
        self.remaining = remaining


class TruncatedVarintError(TruncatedError):
    """The bytes end inside a varint."""


class TruncatedFixedError(TruncatedError):
    """The bytes end inside a 32-bit or 64-bit value."""


class LengthPastEndError(TruncatedError):
    """A length-delimited field is longer than the bytes that remain."""


class VarintTooLongError(WireError):
    """A varint runs on past 10 bytes."""


class WireTypeError(WireError):
    """A tag has wire type 6 or 7, or ends a group that was never started."""


class FieldNumberError(WireError):
    """A tag has field number 0, or one over 2**29 - 1."""
