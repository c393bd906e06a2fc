"""The recipe in ``deploy/nginx.conf``, run by a real nginx. Run as a module, it installs one where apt can."""

import os
import shutil
import subprocess
from contextlib import contextmanager
from urllib.parse import urlparse

from causalda_core.files import app_folder
from tests.browser.chromium import apt_install
from tests.browser.driver import await_port, free_port

MISSING = "nginx was not found. Install it to test the recipe for hosting."


def find():
    return shutil.which("nginx", path=os.pathsep.join([os.environ["PATH"], "/usr/sbin"]))


@contextmanager
def in_front_of(url, folder):
    """Give the proxy's address. Only the recipe's two ports are changed."""
    port, recipe = free_port(), (app_folder() / "deploy/nginx.conf").read_text()
    site = recipe.replace("listen 80;", f"listen 127.0.0.1:{port};").replace(":8501;", f":{urlparse(url).port};")
    scratch = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    alone = "daemon off; master_process off; pid nginx.pid; events {}"
    folder.mkdir()
    (folder / "nginx.conf").write_text(f"{alone} http {{ access_log access.log; {scratch}\n{site} }}")
    with subprocess.Popen([find(), "-p", folder, "-c", "nginx.conf", "-e", "error.log"]) as process:
        try:
            await_port(port, process, folder / "error.log")
            yield f"http://localhost:{port}"
        finally:
            process.terminate()


if __name__ == "__main__" and find() is None:
    apt_install("nginx-light")
