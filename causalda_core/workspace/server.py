"""Starting the app's server."""

import os
import sys

from causalda_core import files

_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")


def serve(host: str, port: int | None, shared: bool = False) -> None:
    """Become the Streamlit process. It takes its other settings from the ``.streamlit`` beside ``app.py``."""
    arguments = [
        sys.executable,
        "-m",
        "streamlit",
        "run",
        str(files.app_folder() / "app.py"),
        f"--server.address={host}",
    ]
    if port is not None:
        arguments.append(f"--server.port={port}")
    if host not in _THIS_MACHINE:
        if not shared:
            print("Anyone who can reach this address can open every project here. Add --shared.", file=sys.stderr)
        arguments.append("--server.allowedHosts=*")
    os.execve(sys.executable, arguments, os.environ | {"CAUSALDA_SHARED": "1"} if shared else os.environ)
