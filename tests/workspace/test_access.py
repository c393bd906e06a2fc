"""Whether others can reach a server, and who may then open what."""

import os
import stat

import pytest

from causalda_core import InputError
from causalda_core.workspace.jobs import job
from causalda_core.workspace.server import access, classroom, ownership, sharing, start
from causalda_core.workspace.server.access import Viewer
from causalda_core.workspace.store import quotas
from causalda_core.workspace.store.project import Project

LOCAL = ["localhost", "127.0.0.1", "::1"]


@pytest.mark.parametrize(
    ("address", "hosts", "origins", "reachable"),
    [
        ("localhost", LOCAL, ["localhost"], False),
        ("127.0.0.2", ["127.0.0.2"], ["http://localhost:3000"], False),
        ("::1", ["LOCALHOST."], [], False),
        *((address, LOCAL, [], True) for address in (None, "", "0.0.0.0", "::", "192.0.2.7", "lab", "unix://app.sock")),
        *(("localhost", hosts, [], True) for hosts in ([], ["*"], [*LOCAL, "class.example.org"], ["*.localhost"])),
        *(("localhost", LOCAL, [origin], True) for origin in ("*", "https://localhost.example.org")),
    ],
)
def test_settings_say_whether_others_can_connect(address, hosts, origins, reachable):
    assert sharing.ServerSettings(address, hosts, origins).let_others_in == reachable


@pytest.mark.parametrize(
    ("headers", "url", "elsewhere"),
    [
        ({}, None, False),
        ({"Host": "[::1]:8501", "Origin": "http://127.0.0.1:8501"}, "http://localhost:8501/data", False),
        *(({"Host": "localhost", name: "127.0.0.1"}, None, True) for name in ("X-Forwarded-For", "X-Real-Ip", "Via")),
        ({"Host": "class.example.org"}, None, True),
        ({"Host": "localhost", "Origin": "https://class.example.org"}, None, True),
        ({"Host": "localhost", "Origin": "http://localhost"}, "https://class.example.org/data", True),
    ],
)
def test_a_request_shows_its_proxy(headers, url, elsewhere):
    assert sharing.comes_from_elsewhere(headers, url) == elsewhere


def test_projects_open_for_their_maker_alone_and_all_on_localhost():
    earlier, anns, bens = (Project.from_demo("penguins") for _ in range(3))
    classroom.claim(anns, "ann")
    classroom.claim(bens, "ben")
    for viewer, expected in [
        (None, {earlier, anns, bens}),
        (Viewer("ann"), {anns}),
        (Viewer("cy"), set()),
        (Viewer("cy", is_owner=True), {earlier}),
        (Viewer("ann", is_owner=True), {earlier, anns}),
    ]:
        assert set(access.recent_projects(viewer)) == expected
        assert all(access.open_project(project.id, viewer) == project for project in expected)
        for id in {project.id for project in {earlier, anns, bens} - expected} | ({"f" * 32} if viewer else set()):
            with pytest.raises(InputError, match="not one of yours"):
                access.open_project(id, viewer)


def test_the_owners_key_is_private_lasts_and_can_be_replaced():
    key = ownership.owner_key()
    assert ownership.owner_key() == key and ownership.is_owner_key(key)
    assert os.name == "nt" or stat.S_IMODE(ownership.key_file().stat().st_mode) == 0o600
    assert not any(map(ownership.is_owner_key, ["", key[:-1], "ключ"]))
    ownership.key_file().write_text("")
    assert not ownership.is_owner_key("") and not ownership.is_owner_key(key)


def test_limits_end_when_the_owner_works_on_a_visitors_project(monkeypatch):
    monkeypatch.setattr(quotas, "_lifted", {None})
    project = Project.from_demo("penguins")
    classroom.claim(project, "ann")
    monkeypatch.setenv("CAUSALDA_QUOTA_MB", "0")
    with pytest.raises(InputError, match="does not fit"):
        job.create(project, "discover", "pc", {})
    quotas.lift("ann")
    assert job.create(project, "discover", "pc", {}) == job.active_job(project)
    with pytest.raises(InputError, match="does not fit"):
        quotas.require_disk("ben", 1)


def test_a_flag_overrules_the_environment_and_opposite_flags_are_refused(monkeypatch):
    monkeypatch.setenv(sharing.SHARED, "1")
    monkeypatch.setenv(sharing.OPEN_TO_ALL, "1")
    assert not sharing.is_open_to_all()
    monkeypatch.setattr(start.runpy, "run_module", lambda *_, **__: None)
    monkeypatch.setattr(start.sys, "argv", [])
    start.serve("0.0.0.0", None, open_to_all=True)
    assert sharing.is_open_to_all()
    with pytest.raises(InputError, match="only one"):
        start.serve("0.0.0.0", None, shared=True, open_to_all=True)
