"""Debian's Firefox, which Playwright drives over WebDriver BiDi.

There it cannot double-click or emulate a colour scheme, and `fill` fires no change event.
"""

import shutil
import tempfile
import time
from pathlib import Path

# Playwright's own profile already turns off updates, experiments and most reports.
_QUIET = {
    "app.normandy.enabled": False,
    "browser.region.update.enabled": False,
    "network.captive-portal-service.enabled": False,
    "toolkit.telemetry.enabled": False,
    "toolkit.telemetry.unified": False,
    # Whatever else would call home finds no host: tests visit only 127.0.0.1 and files.
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
}
_SETTINGS = {
    # Over BiDi, Playwright neither grants the clipboard nor emulates media features.
    "dom.events.testing.asyncClipboard": True,
    "ui.prefersReducedMotion": 1,
    # The list of downloads would take the focus from the page.
    "browser.download.alwaysOpenPanel": False,
    "browser.download.panel.shown": True,
    # Or each visit starts a process.
    "dom.ipc.processPrelaunch.enabled": False,
    "fission.autostart": False,
    "fission.webContentIsolationStrategy": 0,
    "browser.newtab.preload": False,
}


def launch_firefox(playwright, downloads):
    return playwright.firefox.launch(
        channel="moz-firefox",
        executable_path=shutil.which("firefox-esr"),
        downloads_path=downloads,
        firefox_user_prefs=_QUIET | _SETTINGS,
    )


class SavedDownload:
    """Stands in for Playwright's Download, which misses the blobs that Firefox saves."""

    def __init__(self, file):
        self._file, self.suggested_filename = file, file.name

    def path(self):
        return self._file

    def save_as(self, path):
        shutil.copyfile(self._file, path)


def take_download(page, folder, patience=30):
    """Wait for a whole file, and move it aside so that the next may have the same name."""
    deadline = time.monotonic() + patience
    while time.monotonic() < deadline:
        # While Firefox writes, there is a .part file, and an empty one that keeps the name.
        match list(folder.iterdir()):
            case [file] if file.suffix != ".part" and file.stat().st_size:
                return SavedDownload(
                    file.rename(Path(tempfile.mkdtemp(dir=folder.parent), file.name))
                )
        page.wait_for_timeout(50)
    raise TimeoutError(f"expected one download, found {list(folder.iterdir())}")
