"""Files past each limit, and small files that describe enormous work."""

import gzip
import io
import itertools
import lzma
import tarfile
import zipfile
import zlib

import netglass as ng
from netglass import limits
from netglass.formats.espdl import tables
from netglass.formats.espdl.containers import with_header
from netglass.formats.flat_rows import SEQUENCE_KIND
from netglass.wire import encode_bytes_field as field
from netglass.wire import encode_varint_field as number
from netglass.wire.flat import write_flat

_EMPTY_NODE = field(1, b"")
_HEADER = '<ir_version: 10, opset_import: ["" : 21, "local" : 1]>'


def model_of(graph):
    return number(1, 8) + field(7, graph) + field(8, number(2, 17))


def holding(graph):
    """A node with a subgraph, as a field of a graph."""
    attribute = field(1, "then_branch") + field(6, graph) + number(20, 5)
    return field(1, field(4, "If") + field(5, attribute))


def nested_graphs(levels, innermost=b""):
    graph = innermost
    for _ in range(levels):
        graph = holding(graph)
    return model_of(graph)


def nested_input(levels):
    declared = field(1, number(1, 1))
    for _ in range(levels):
        declared = field(4, field(1, declared))
    return field(11, field(1, "x") + field(2, declared))


def nested_types(levels):
    return model_of(nested_input(levels))


def _deep_espdl(levels):
    graph = {}
    for _ in range(levels):
        graph = {"node": [{"attribute": [{"attr_type": 5, "g": graph}]}]}
    return _espdl_of(graph)


def _deep_espdl_type(levels):
    declared = {}
    for _ in range(levels):
        declared = {"kind": SEQUENCE_KIND, "value": {"elem_type": declared}}
    return _espdl_of({"input": [{"type": declared}]})


def _espdl_of(graph):
    return with_header(write_flat(tables.MODEL, {"graph": graph}), encrypted=False)


def _gzip_of_zeros(size):
    """Members may follow one another, so nothing large need be compressed."""
    block = 2**24
    return gzip.compress(bytes(block)) * (size // block + 1)


def _xz_that_asks_for_memory():
    """Its block's header claims a dictionary of 4 GiB."""
    data = bytearray(lzma.compress(model_of(b"")))
    header = data[12:20]
    header[4] = 40
    data[12:24] = header + zlib.crc32(header).to_bytes(4, "little")
    return bytes(data)


def _zip_of_many_files(count, name="m.onnx"):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr(name, b"")
        archive.filelist *= count
    return packed.getvalue()


def _tar_with_a_long_name(size):
    entry = tarfile.TarInfo("name")
    entry.type, entry.size = tarfile.GNUTYPE_LONGNAME, size
    return entry.tobuf(tarfile.GNU_FORMAT) + bytes(size)


def _shape_of_rank(rank):
    declared = field(1, number(1, 1) + field(2, field(1, b"") * rank))
    return model_of(field(11, field(1, "x") + field(2, declared)))


PAST_A_LIMIT = {
    "subgraphs": (lambda: nested_graphs(3000), "limit of 64 levels"),
    "ESP-DL subgraphs": (lambda: _deep_espdl(70), "limit of 64 levels"),
    "types": (lambda: nested_types(3000), "limit of 64 levels"),
    "ESP-DL types": (lambda: _deep_espdl_type(65), "limit of 64 levels"),
    "groups": (lambda: model_of(b"\xa3\x06" * 10**6), "limit of 64"),
    "rank of a type": (lambda: _shape_of_rank(10**7), "limit of 64 on rank"),
    "rank of a tensor": (lambda: model_of(field(5, number(1, 300) * 3 * 10**7)), "64 on rank"),
    "nodes": (lambda: model_of(_EMPTY_NODE * (limits.MAX_NODES + 1)), "limit of 5,000,000"),
    "nodes in subgraphs": (
        lambda: model_of(holding(_EMPTY_NODE * (limits.MAX_NODES // 100)) * 100),
        "limit of 5,000,000",
    ),
    "unpacked bytes": (lambda: _gzip_of_zeros(limits.MAX_UNPACKED_BYTES), "limit of 2.00 GiB"),
    "files": (lambda: _zip_of_many_files(limits.MAX_ARCHIVE_MEMBERS + 1), "limit of 100,000"),
    "list of files": (lambda: _zip_of_many_files(1000, "n" * 40_000), "limit of 32.0 MiB"),
    "xz dictionary": (_xz_that_asks_for_memory, "memory to unpack"),
    "tar header": (lambda: _tar_with_a_long_name(2**20), "limit of 64.0 KiB"),
}
"""By name: what makes the file, and words that its refusal must hold."""


def _functions(*bodies):
    """A model that calls F0, and a function F0, F1, ... from x to y for each body."""
    header = '<domain: "local", opset_import: ["" : 21, "local" : 1]>'
    functions = [f"{header} F{at} (x) => (y) {{ {body} }}" for at, body in enumerate(bodies)]
    main = "g (float[2] x) => (float[?] y) { y = local.F0 (x) }"
    return "\n".join([_HEADER, main, *functions])


def _doubling(levels, between):
    calls = (f"a = local.F{at} (x) b = {between} y = local.F{at} (b)" for at in range(1, levels))
    return _functions(*calls, "y = Relu (x)")


def _nested_loops(levels):
    body = "y0 = Concat <axis = 0> (x0, x0)"
    for at in range(levels):
        ports = f"(int64 i{at}, bool c{at}, float[] x{at}) => (bool c{at}, float[] y{at})"
        body = f"y{at + 1} = Loop (n, , x{at + 1}) <body = step {ports} {{ {body} }}>"
    return f"{_HEADER} g (float[2] x{levels}, int64 n) => (float[] y{levels}) {{ {body} }}"


def _chain(first, step, length):
    steps = (step.format(x=f"v{at}", y=f"v{at + 1}") for at in range(length))
    return f"{_HEADER} g ({first} v0) => (float[] v{length}) {{ {' '.join(steps)} }}"


def _sparse(size):
    values, indices = ng.Tensor.from_numpy([1.0], "w", dtype="float32"), ng.Tensor.from_numpy([0])
    model = ng.load(f"{_HEADER} g () => (float[] y) {{ y = Relu (w) }}".encode())
    model.graph.sparse_initializers.append(ng.SparseTensor(values, indices, (size, size)))
    return ng.to_bytes(model)


_HUGE = ",".join(itertools.repeat(str(2**62), limits.MAX_RANK))

ENORMOUS = {
    "nesting at the limit": lambda: nested_graphs(64, nested_input(64)),
    "function calling itself": lambda: _functions("y = local.F0 (x)"),
    "functions calling each other": lambda: _functions("y = local.F1 (x)", "y = local.F0 (x)"),
    "long chain of calls": lambda: _functions(*(f"y = local.F{n} (x)" for n in range(1, 2000))),
    "doubling calls": lambda: _doubling(60, "Relu (a)"),
    "doubling calls on new shapes": lambda: _doubling(60, "NonZero (a)"),
    "nested loops": lambda: _nested_loops(40),
    "huge input": lambda: _chain(f"float[{_HUGE}]", "{y} = MatMul ({x}, {x})", 3),
    "huge weight": lambda: (
        f"{_HEADER} g () => (float[] y) <float[{_HUGE}] w = {{1}}> {{ y = Relu (w) }}"
    ),
    "huge sparse weight": lambda: _sparse(2**31),
    "huge constants": lambda: (
        f"""{_HEADER} g () => (float[] y)
        <int64 zero = {{0}}, int64 one = {{1}}, int64 far = {{{2**40}}}, int64[1] s = {{{2**40}}}>
        {{ a = Range (zero, far, one) b = Expand (one, s) c = Tile (s, s)
           d = ConstantOfShape (s) y = Reshape (d, a) }}"""
    ),
    "squaring sizes": lambda: _chain("float[3]", "s{y} = Shape ({x}) {y} = Tile ({x}, s{y})", 60),
    "squaring symbols": lambda: _chain(
        "float[n]",
        "c{y} = Concat <axis = 0> ({x}, v0) s{y} = Shape (c{y}) {y} = Tile (c{y}, s{y})",
        60,
    ),
    "doubling rank": lambda: _chain("int64[1,1]", "{y} = Gather ({x}, {x})", 60),
}
"""Each is within the limits on files. A command may answer, or refuse."""
