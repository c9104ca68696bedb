"""Every limit that netglass sets on its input. Weights have none."""

MAX_NESTING = 64
"""Levels of subgraphs, of types within types, or of protobuf groups."""

MAX_NODES = 5_000_000

MAX_RANK = 64

MAX_PROTOBUF_BYTES = 2**31 - 1
"""The largest message that protobuf libraries read. netglass reads more, but never writes more."""
