"""The page's files as one document, for the server and for export alike.

A browser takes twice as long to start the page if it has to fetch each module by itself.
"""

from __future__ import annotations

import base64
import hashlib
import posixpath
import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

PAGE_FOLDER = Path(__file__).parent / "static"

# The only forms that the page uses. ESLint holds it to them.
_IMPORT = re.compile(r'^import (?:\* as )?([^;]+?) from "([^"]+)";', re.MULTILINE)
_EXPORT = re.compile(r"^export ((?:async )?(?:function|class|const) (\w+))", re.MULTILINE)


class Assembled(NamedTuple):
    before: str
    after: str
    """More of the head may go between the two."""
    policy: str
    """For Content-Security-Policy: it runs its own script, and loads and sends nothing."""


@cache
def assembled() -> Assembled:
    before, linked, after = re.split(r"<!-- /?linked -->", _read("index.html"))
    styles = {name: _read(name) for name in re.findall(r'href="(.+?\.css)"', linked)}
    modules: dict[str, str] = {}
    main = _linked("main.js", modules)
    script = "\n".join(["const modules = {};", *modules.values(), main])
    policy = (
        f"default-src 'none'; script-src {_digests(script)}; style-src {_digests(*styles.values())}"
        "; img-src data: blob:; base-uri 'none'; form-action 'none'"
    )
    head = "".join(f'<style id="{name}">{text}</style>\n' for name, text in styles.items())
    return Assembled(before, f'{head}<script type="module">{script}</script>{after}', policy)


def _linked(name: str, modules: dict[str, str]) -> str:
    """A module's text, reading what it imports from `modules`, to which those are added first."""

    def link(statement: re.Match[str]) -> str:
        other = posixpath.normpath(f"{name}/../{statement[2]}")
        if other not in modules:
            text = _linked(other, modules)
            exports = ", ".join(exported for _, exported in _EXPORT.findall(text))
            body = _EXPORT.sub(r"\1", text) + f"return {{ {exports} }};"
            modules[other] = f'modules["{other}"] = (() => {{\n{body}\n}})();'
        return f'const {statement[1]} = modules["{other}"];'

    return _IMPORT.sub(link, _read(name))


def _read(name: str) -> str:
    return (PAGE_FOLDER / name).read_text("utf-8")


def _digests(*texts: str) -> str:
    digests = (base64.b64encode(hashlib.sha256(text.encode()).digest()) for text in texts)
    return " ".join(f"'sha256-{digest.decode()}'" for digest in digests)
