"""Finding a Chromium for the browser tests. Run as a module, it installs one if there is none."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

MISSING = (
    "NO CHROMIUM WAS FOUND, AND NONE COULD BE INSTALLED: THE BROWSER TESTS CANNOT RUN.\n"
    "Install Chromium or Chrome, or set CAUSALDA_CHROMIUM to its path."
)


def find() -> str | None:
    names = [os.environ.get("CAUSALDA_CHROMIUM"), "chromium", "google-chrome", "chromium-browser"]
    if found := next(filter(None, (shutil.which(name) for name in names if name)), None):
        return found
    with sync_playwright() as playwright:
        own = playwright.chromium.executable_path
    return own if Path(own).exists() else None


def apt_install(*packages: str) -> None:
    """Install Debian's packages, if this is root on a system that has apt."""
    if shutil.which("apt-get") and os.geteuid() == 0:
        quiet = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
        subprocess.run(["apt-get", "update", "-qq"], check=False)
        command = ["apt-get", "install", "-y", "-qq", "--no-install-recommends", *packages]
        subprocess.run(command, env=quiet, check=False)


def install() -> None:
    apt_install("chromium", "fonts-dejavu-core")
    if find() is None:
        subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=False)


if __name__ == "__main__" and find() is None:
    install()
    if find() is None:
        print("", "!" * 80, MISSING, "!" * 80, "", sep="\n", file=sys.stderr)
        sys.exit(bool(os.environ.get("CI")))
