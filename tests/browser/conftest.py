import os
from contextlib import nullcontext

import pytest

from causalda_core.workspace.jobs.job import Job
from tests.browser import chromium, nginx
from tests.browser.driver import server, visitor


@pytest.fixture(scope="session")
def executable():
    if found := chromium.find():
        return found
    (pytest.fail if os.environ.get("CI") else pytest.skip)(chromium.MISSING)


@pytest.fixture
def no_lookups(monkeypatch):
    """A server that listens on every address would ask the internet for its own, to print it in its welcome."""
    monkeypatch.setenv("STREAMLIT_LOGGER_HIDE_WELCOME_MESSAGE", "true")


@pytest.fixture(scope="session")
def served(executable, tmp_path_factory):
    home = tmp_path_factory.mktemp("served")
    with server(home) as (url, _):
        yield url, home


@pytest.fixture
def hosted(executable, tmp_path):
    """A visitor of a shared server behind nginx, or without nginx and outside CI, of the server itself."""
    assert nginx.find() or not os.environ.get("CI"), nginx.MISSING
    home = tmp_path / "hosted"
    with server(home, "--shared") as (url, _):
        proxy = nginx.in_front_of(url, tmp_path / "nginx") if nginx.find() else nullcontext(url)
        with proxy as address:
            yield from _watched(executable, address, home)


@pytest.fixture
def app(executable, served):
    yield from _watched(executable, *served)


def _watched(executable, url, home):
    """A new visitor. No test may ask another host for anything, or leave an error in the browser or the log."""
    with visitor(executable, url, home) as app:
        yield app
    for job in home.glob("projects/*/jobs/*"):  # a failed test's worker would hold up the queue
        Job(job).stop()
    assert app.hosts - {None} == {"localhost"}
    assert app.script_errors == []
    assert "Traceback" not in (home / "server.log").read_text()
