"""Real servers that others could reach, each visited by several browsers. All of them connect through localhost."""

import re
import sys
import time

import pytest
from playwright.sync_api import expect

from causalda_core.files import app_folder
from causalda_core.workspace.jobs import job
from causalda_core.workspace.store.project import Project
from tests.browser.driver import App, server, visitor
from tests.browser.proxy import forwarding

pytestmark = pytest.mark.usefixtures("no_lookups")

# The driver adds "app --port N" to a command, which this turns into Streamlit's own arguments.
STREAMLIT_RUN = (
    sys.executable,
    "-c",
    "import sys; from streamlit.web.cli import main; "
    f"main(['run', {str(app_folder() / 'app.py')!r}, '--server.port', *sys.argv[3:]])",
)


@pytest.fixture
def earlier():
    return Project.from_demo("penguins")


def another(app, **options):
    return App(app.page.context.browser.new_page(reduced_motion="reduce", **options), app.url, app.home)


def listed(app):
    """The ids of the projects on Home."""
    app.open()
    expect(app.button("Start a project")).to_be_visible()
    app.settle()
    return set(re.findall(r"st-key-open-(\w{32})", app.page.content()))


def owners_link(home):
    deadline = time.monotonic() + 60
    while not (found := re.search(r"http://\S+(\?owner=\w+)", (home / "server.log").read_text())):
        assert time.monotonic() < deadline, "no link was printed"
        time.sleep(0.2)
    return found


def start_a_project(app):
    app.open()
    app.button("Open this demo").click()
    expect(app.page.locator("h1")).to_have_text("Data")
    app.settle()
    return app.project


def test_visitors_are_apart_by_default_and_the_owner_has_a_link(executable, home, earlier, monkeypatch):
    with server(home, "--host", "0.0.0.0") as (url, _), visitor(executable, url, home) as guest:
        link = owners_link(home)  # before any visit
        assert link[0] == f"{url}/{link[1]}" and listed(guest) == set()
        theirs = start_a_project(guest)
        for address, refusal in (
            (f"data?project={earlier.id}", "not one of yours"),
            ("?owner=guess", "not this server"),
        ):
            guest.open(address)
            expect(guest.text(refusal)).to_be_visible()
        assert listed(guest) == {theirs.id}

        owner = another(guest)
        owner.open(link[1])
        assert "owner=" not in owner.page.url and listed(owner) == {earlier.id}
        made = start_a_project(owner)
        assert made.manifest().owner is None and theirs.manifest().owner is not None
        owner.click("Manage")
        owner.click("Make a link for a class")
        expect(owner.page.get_by_text("You use")).to_have_count(0)
        guest.open("data" + re.search(r"\?copy=\w+", owner.text("?copy=").inner_text())[0])
        copy = guest.project
        assert copy.manifest().owner == theirs.manifest().owner and copy != made

        owner.open()
        owner.click("Sign out as owner")
        assert listed(owner) == set()
        owner.text("Do you run this server?").click()
        owner.page.get_by_label("The owner's link, or the key").fill(link[0])
        owner.click("Sign in as owner")
        assert listed(owner) == {earlier.id, made.id}
        assert guest.script_errors == owner.script_errors == []

    monkeypatch.setenv("CAUSALDA_QUOTA_MB", "0")
    monkeypatch.setenv("CAUSALDA_JOB_MINUTES", "0")
    with server(home) as (url, _), visitor(executable, url, home) as owner:
        assert listed(owner) == {earlier.id, made.id, theirs.id, copy.id}
        owner.open(f"graph?project={theirs.id}")
        owner.discover()
        assert job.jobs_of(theirs)[-1].status().state == "done"
    assert "Traceback" not in (home / "server.log").read_text()


def test_streamlit_run_keeps_visitors_apart_too(executable, home, earlier, monkeypatch):
    with (
        server(home, "--server.address", "0.0.0.0", command=STREAMLIT_RUN) as (url, _),
        visitor(executable, url, home) as app,
    ):
        app.open(f"data?project={earlier.id}")  # a first visit like this skips app.py
        expect(app.text("not one of yours")).to_be_visible()
        assert listed(app) == set()
        app.open(owners_link(home)[1])
        assert listed(app) == {earlier.id}


def test_a_server_on_localhost_closes_once_a_proxy_reaches_it(executable, home, earlier):
    with server(home) as (url, _), visitor(executable, url, home) as local:
        assert listed(local) == {earlier.id} and "owner=" not in (home / "server.log").read_text()
        with forwarding(url) as proxied:
            assert listed(App(another(local).page, proxied, home)) == set()
        assert listed(another(local)) == set()
        local.page.locator(f".st-key-open-{earlier.id} button").click()
        expect(local.page.locator("h1")).to_have_text("Data")
        assert local.project == earlier
        local.open(owners_link(home)[1])
        assert listed(local) == {earlier.id}


def test_the_owner_can_open_a_server_to_all(executable, home, earlier):
    Project.from_demo("penguins").update(owner="an earlier visitor")
    with server(home, "--host", "0.0.0.0", "--open-to-all") as (url, _), visitor(executable, url, home) as app:
        assert listed(app) == {earlier.id}
        expect(app.text("This server is open to all")).to_be_visible()
