"""Every limit that netglass sets on its input. Weights have none."""

MAX_NESTING = 64
"""Levels of subgraphs, of types within types, or of protobuf groups."""

MAX_NODES = 5_000_000

MAX_INFERRED_NODES = 200_000
"""Nodes that one inference may visit, with every function call and loop body expanded."""

MAX_RANK = 64

MAX_TEXT_BYTES = 2**30
"""The size of a model in a text form, which is read whole."""

MAX_UNPACKED_BYTES = 2**31
"""All that one load may take out of a compressed file or archive."""

MAX_ARCHIVE_MEMBERS = 100_000

MAX_ZIP_INDEX_BYTES = 32 << 20
MAX_TAR_HEADER_BYTES = 64 << 10
"""Python's zipfile and tarfile read these whole, however large they claim to be."""

MAX_UPLOAD_BYTES = 2**35
"""A file that is dropped on the viewer, which copies it to the temporary folder."""

MAX_DOWNLOAD_BYTES = 2**35
"""A file whose server takes no range requests, which goes whole to the temporary folder."""

MAX_REMOTE_DATA_FILES = 10_000
"""Each costs a request when its model is opened."""

MAX_OPENED_NODES = 250_000
"""Those that the viewer shows one by one. A browser can't read a much larger picture."""

MAX_PNG_SIDE = 32_000
MAX_PNG_PIXELS = 120_000_000
"""Image viewers refuse larger pictures, and each pixel takes four bytes while it is drawn."""

MAX_PROTOBUF_BYTES = 2**31 - 1
"""The largest message that protobuf libraries read. netglass reads more, but never writes more."""
