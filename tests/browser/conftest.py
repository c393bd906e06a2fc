import os

import pytest

from causalda_core.workspace.jobs.job import Job
from tests.browser import chromium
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
def app(executable, served):
    """A new visitor. No test may ask another host for anything, or leave an error in the browser or the log."""
    url, home = served
    with visitor(executable, url, home) as app:
        yield app
    for job in home.glob("projects/*/jobs/*"):  # a failed test's worker would hold up the queue
        Job(job).stop()
    assert app.hosts - {None} == {"localhost"}
    assert app.script_errors == []
    assert "Traceback" not in (home / "server.log").read_text()
