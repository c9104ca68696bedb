"""The commands, where Python lacks what only POSIX has and no file can be mapped."""

from tests.support.command import run_python
from tests.support.models import dense_model, save_external, weights_of

SCRIPT = """
import mmap, os, shlex, signal, sys

def unsupported(*arguments, **options):
    raise OSError("not supported here")

for name in "pread pwrite fork fchmod getuid sendfile copy_file_range O_NOFOLLOW".split():
    vars(os).pop(name, None)
for name in "SIGPIPE SIGHUP SIGKILL SIGALRM".split():
    vars(signal).pop(name, None)
sys.modules.update(dict.fromkeys(["fcntl", "grp", "pwd", "resource"]))
os.link = os.symlink = os.chmod = mmap.mmap = unsupported

from netglass.cli import main

for line in sys.argv[1:]:
    sys.argv[1:] = shlex.split(line)
    try:
        main()
    except SystemExit as end:
        assert not end.code, line
"""


def test_reading_and_saving_have_fallbacks(tmp_path):
    path = save_external(dense_model(), tmp_path / "m.onnx", "m.onnx.data")
    commands = [
        "convert m.onnx m.onnx --external-data",
        "convert m.onnx whole.onnx --inline",
        "edit whole.onnx -o whole.onnx --set-dim n=1",
        "tensor whole.onnx w0",
        "check m.onnx --weights",
        "draw m.onnx -o m.svg",
    ]

    result = run_python(SCRIPT, *commands, cwd=tmp_path)

    assert result.returncode == 0, result.stderr
    assert weights_of(path) == weights_of(tmp_path / "whole.onnx") == weights_of(dense_model())
