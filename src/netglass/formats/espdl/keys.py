"""ESP-DL's encryption: AES-128 in counter mode, over the payload alone."""

from __future__ import annotations

import os
import re
from pathlib import Path

from netglass.errors import UsageError, file_errors
from netglass.formats.form import Key
from netglass.text import decode_text
from netglass.wire.reads import note_path

KEY_BYTES = 16
_FIRST_COUNTER = bytes(range(0x10, 0x20))


def read_key(key: Key) -> bytes:
    """Errors never quote the key, since a mistyped one is still a secret."""
    if not isinstance(key, bytes) and os.path.isfile(key):
        note_path(key)
        with file_errors("read", key), open(key, "rb") as file:
            key = file.read(4096)
    if isinstance(key, bytes) and len(key) == KEY_BYTES:
        return key
    text = decode_text(key) if isinstance(key, bytes) else str(key)
    listed = re.findall(r"0[xX]([0-9a-fA-F]{1,2})\b", text)  # As esp-ppq logs it, and as in C.
    if len(listed) == KEY_BYTES:
        return bytes(int(byte, 16) for byte in listed)
    digits = re.sub(r"^\s*0[xX]|[\s:,]", "", text)
    if not re.fullmatch(f"[0-9a-fA-F]{{{2 * KEY_BYTES}}}", digits):
        raise UsageError(
            "the key is neither 16 bytes in hex nor a file that holds them",
            help="give 32 hex digits, or the list that esp-ppq printed: 0x22, 0x91, ...",
            needs="key",
        )
    return bytes.fromhex(digits)


def write_new_key(path: Path) -> bytes:
    """Draw a key, and keep it in a new file that only its owner can read."""
    import secrets

    key = secrets.token_bytes(KEY_BYTES)
    with file_errors("create", path):
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        with open(descriptor, "w", encoding="ascii") as file:
            file.write(key.hex() + "\n")
            file.flush()
            os.fsync(descriptor)  # It must outlast whatever is encrypted with it.
    note_path(path)
    return key


def crypt(payload: bytes, key: bytes) -> bytes:
    """Encrypt or decrypt: in counter mode they are the same."""
    from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

    return Cipher(algorithms.AES(key), modes.CTR(_FIRST_COUNTER)).encryptor().update(payload)
