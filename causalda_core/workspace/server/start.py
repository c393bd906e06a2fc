"""Starting the app's server."""

import os
import runpy
import sys

from causalda_core import files
from causalda_core.errors import InputError
from causalda_core.workspace.server import sharing


def serve(host: str, port: int | None, shared: bool = False, open_to_all: bool = False) -> None:
    """Run Streamlit in this process. It takes its other settings from the ``.streamlit`` beside ``app.py``."""
    if shared and open_to_all:
        raise InputError("--shared keeps visitors apart, and --open-to-all does the opposite. Give only one of them.")
    app = files.app_folder() / "app.py"
    arguments = ["streamlit", "run", str(app), f"--server.address={host}"]
    if port is not None:
        arguments.append(f"--server.port={port}")
    if shared or not sharing.is_loopback(host):
        arguments.append("--server.allowedHosts=*")
    elif host not in ("localhost", "127.0.0.1", "::1"):
        arguments.append(f"--server.allowedHosts={host}")
    if shared or open_to_all:
        os.environ.update({sharing.SHARED: str(int(shared)), sharing.OPEN_TO_ALL: str(int(open_to_all))})
    sys.argv = arguments
    runpy.run_module("causalda_core.ui.server.launch", run_name="__main__")
