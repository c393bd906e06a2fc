import os
from dataclasses import replace

import pandas as pd
import pytest

from causalda_core import InputError
from causalda_core.io.containers import File
from causalda_core.io.writing import csv_bytes
from causalda_core.workspace.milestones import milestones_of
from causalda_core.workspace.store import history, project_files
from causalda_core.workspace.store.editor import editing, load_editor
from causalda_core.workspace.store.project import Project
from causalda_core.workspace.store.project_files import add_files


def test_a_project_opens_again_by_its_id_alone():
    project = Project.from_demo("penguins")
    again = Project.open(project.id)
    assert again.manifest() == project.manifest() and again.data().targets == ("Chinstrap",)
    assert Project.recent(5) == [project]
    for id in ("0" * 32, f"../projects/{project.id}"):
        with pytest.raises(InputError, match="not on this computer"):
            Project.open(id)


def test_a_bad_upload_changes_nothing(home):
    with pytest.raises(InputError, match="empty"):
        Project.create([File("empty.csv", b"")])
    assert not home.exists()
    project = Project.from_demo("hospitals")
    before = project.manifest()
    with pytest.raises(InputError, match="empty"):
        project_files.replace_all(project, [File("empty.csv", b"")])
    assert project.manifest() == before


def test_files_that_arrive_one_by_one_become_domains(study):
    north, west = (study.frame[study.frame.hospital == name].drop(columns="hospital") for name in ("north", "west"))
    project = Project.create([File("north.csv", csv_bytes(north))])
    add_files(project, [File("west.csv", csv_bytes(west.drop(columns="disease")))])
    assert (project.data().y.name, project.data().targets, len(project.data().X)) == ("disease", ("west",), 500)


def test_a_failed_write_leaves_the_old_state_whole(monkeypatch):
    project = Project.from_demo("hospitals")
    before = project.manifest()

    def full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match="No space left"):
        history.change_roles(project, lambda roles: replace(roles, label="age"))
    assert project.manifest() == before and not list(project.folder.glob(".*draft"))


def test_a_graph_goes_out_of_date_with_its_data_and_can_be_carried_over():
    project = Project.from_demo("hospitals")
    manifest = project.manifest()
    with editing(project) as editor:
        editor.start(manifest.true_graph, manifest.fingerprint)
    assert milestones_of(project) == {"Data ready": "done", "Graph found": "done", "Model trained": "open"}
    history.change_roles(project, lambda roles: replace(roles, ignored=("fever",)))
    assert milestones_of(project)["Graph found"] == "outdated"
    with editing(project) as editor:
        editor.carry_over(project.data(), project.manifest().fingerprint)
    graph = load_editor(project).current.graph
    assert milestones_of(project)["Graph found"] == "done"
    assert (graph.children("disease"), graph.changing) == (("marker", "oxygen"), ("marker",))


def test_exported_text_stays_text_and_numbers_stay_numbers():
    frame = pd.DataFrame({"=name": ["=1+1", "-", "-3", "émeu"], "mass": [3750.0, None, -2.0, 1.0]})
    assert csv_bytes(frame).decode("utf-8-sig") == "'=name,mass\n'=1+1,3750\n-,\n-3,-2\n\u00e9meu,1\n"
