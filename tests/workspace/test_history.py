"""The Data page's history: every action can be undone exactly, and no action loses a choice."""

import json
import shutil
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from causalda_core import CausalGraph, InputError
from causalda_core.io.containers import File
from causalda_core.io.images.reading import read_any
from causalda_core.settings import Reading
from causalda_core.workspace import housekeeping
from causalda_core.workspace.runs.run import runs_of
from causalda_core.workspace.runs.state import outdated_by
from causalda_core.workspace.store import history, made_domains, project_files, tables
from causalda_core.workspace.store.editor import load_editor
from causalda_core.workspace.store.project import Project
from causalda_core.workspace.store.project_files import add_files, read_again, remove_file, replace_file
from causalda_core.workspace.views.data_overview import choose, make_column, mend, overview
from tests.projects import set_operations

CLASSES = {"do": "ranges", "column": "count", "cuts": [100], "name": "busy"}


def rows(seed, size=60):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"id": range(1, size + 1), "warmth": rng.normal(20, 4, size).round(2)})
    frame = frame.assign(wind=rng.normal(9, 2, size).round(2), sky=rng.choice(["clear", "cloudy"], size))
    return frame.assign(count=(5 * frame.warmth + rng.normal(0, 9, size)).round(1))


def csv(name, frame, encoding="utf-8", **options):
    return File(name, frame.to_csv(index=False, **options).encode(encoding))


def sites(*names):
    return Project.create([csv(f"{name}.csv", rows(seed)) for seed, name in enumerate(names)])


def snapshot(project):
    return project.manifest(), project.table().frame.to_csv(), project.uploads(), project.provenance()


def held_out(project):
    data = project.data()
    return set(data.domain[data.held_out.notna()])


def act(project, rng):
    """One of the Data page's actions, at random. The page refuses some of them, with a message."""

    def pick(options):
        return list(options)[rng.integers(len(options))]

    def some(options):
        return [name for name in options if rng.random() < 0.3]

    def upload():
        frame = rows(rng.integers(1000), pick([8, 60, 60]))
        frame.loc[::9, "wind"] = pick([-333, 9.5])
        frame = frame.assign(sky=frame.sky.replace("cloudy", pick(["cloudy", "clear", "stormy"])))
        return csv(pick(["a.csv", "new.csv"]), frame, sep=pick(",;"))

    columns, names, seen = list(project.table().frame), [file.name for file in project.uploads()], overview(project)
    made = {"column": pick(columns), "name": f"made {rng.integers(1000)}"}
    actions = [
        lambda: choose(project, "label", pick(columns)),
        lambda: choose(project, "domain", pick([None, columns[-1], "sky" if "sky" in columns else None])),
        lambda: choose(project, "targets", some(seen.domain_names)),
        lambda: choose(project, "ignored", some(columns)),
        lambda: choose(project, "task", pick(["auto", "classification", "regression"])),
        lambda: choose(project, "merge", not seen.roles.merge),
        lambda: make_column(project, made | {"do": "ranges", "cuts": [20]}, pick(["label", "domain"])),
        lambda: make_column(project, made | {"do": "group", "groups": {"clear": "dry"}}, pick(["label", "domain"])),
        lambda: seen.findings and mend(project, pick(seen.findings)),
        lambda: seen.findings and mend(project, seen.findings[-1]),
        lambda: add_files(project, [upload()]),
        lambda: replace_file(project, pick(names), upload()),
        lambda: remove_file(project, pick(names)),
        lambda: read_again(project, pick([{"gaps": ["-333"]}, {"header": 0}, {"header": None}]), pick([None, *names])),
        lambda: read_again(project, {"delimiter": pick([";", None])}),
        lambda: project_files.replace_all(project, [upload(), upload()]),
        lambda: history.set_true_graph(project, CausalGraph(columns[:2], [tuple(columns[:2])] * (len(columns) > 1))),
    ]
    with suppress(InputError):
        pick(actions)()


@pytest.mark.parametrize("seed", range(4))
def test_undo_restores_the_state_before_any_action_and_before_any_sequence(seed):
    project, rng, states = sites("a", "b", "c"), np.random.default_rng(seed), []
    for _ in range(20):
        before, turn = snapshot(project), rng.integers(2**32)
        act(project, np.random.default_rng(turn))
        if (after := snapshot(project)) == before:
            continue
        assert len(after[0].history) == len(before[0].history) + 1
        history.undo(project)
        assert snapshot(project) == before
        act(project, np.random.default_rng(turn))
        assert snapshot(project)[1:] == after[1:]
        states.append(before)
    assert len(states) > 5
    for before in reversed(states):
        history.undo(project)
        assert snapshot(project) == before
    assert project.manifest().last_change is None


def test_making_classes_and_ignoring_a_column_are_one_entry_each_in_a_copy_and_an_export_too():
    project = sites("a", "b")
    start = project.manifest()
    make_column(project, CLASSES, "label")
    choose(project, "ignored", [*project.manifest().roles.ignored, "wind"])
    for other in (housekeeping.copied(project), housekeeping.imported("a.causalda", housekeeping.exported(project))):
        other.update(name="renamed")
        for action in ("ignore 'wind'", "make classes from 'count'"):
            assert other.manifest().last_change.action == action
            history.undo(other)
        assert replace(other.manifest(), created=start.created) == replace(start, name="renamed")


def test_a_stale_tab_cannot_undo_a_change_that_it_has_not_seen():
    project = sites("a", "b")
    choose(project, "task", "regression")
    seen = project.manifest().last_change
    choose(project, "targets", ["a"])
    with pytest.raises(InputError, match="another tab"):
        history.undo(project, seen.id)
    assert held_out(project) == {"a"}


def test_the_operations_of_a_project_without_a_history_can_be_undone(home):
    shutil.copytree(Path(__file__).parents[1] / "stored/v5/project", home / "projects" / ("a" * 32))
    project = Project.open("a" * 32)
    assert project.manifest().last_change.action == "make 'old age' from 'age'"
    history.undo(project, project.manifest().last_change.id)
    assert "old age" not in project.table().frame and project.data().targets == ("new",)

    project = sites("a", "b")
    start = project.manifest()
    make_column(project, CLASSES, "label")
    stored = json.loads((project.folder / "project.json").read_text())
    del stored["history"], stored["absent_targets"]
    (project.folder / "project.json").write_text(json.dumps(stored | {"format_version": 2}))
    history.undo(project)
    assert project.manifest() == start


def test_a_project_of_an_earlier_release_with_changes_opens_whole_and_each_can_be_undone(home):
    shutil.copytree(Path(__file__).parents[1] / "stored/changed/project", home / "projects" / ("a" * 32))
    stored = Project.open("a" * 32)
    for project in (housekeeping.imported("a.causalda", housekeeping.exported(stored)), stored):
        start, editor = project.manifest(), load_editor(project)
        assert [file.name for file in project.uploads()] == ["north.csv", "south.csv"] and held_out(project) == {
            "south"
        }
        assert editor.graph.changing == ("warmth",) and ("sky", "wind") in editor.knowledge.required
        assert editor.current.fingerprint == start.fingerprint and outdated_by(runs_of(project)[0]) is None
        choose(project, "ignored", ["count", "wind"])
        for action, size in [
            ("ignore 'wind'", len(project.table().frame)),
            ("leave out rows whose 'sky' is 'fog'", 120),
            ("make 'busy' from 'count'", 120),
        ]:
            assert project.manifest().last_change.action == action
            history.undo(project)
            assert len(project.data().X) == size
        assert project.data().y.name == "count" and held_out(project) == {"south"}
        assert project.manifest().last_change is None


def test_an_old_project_with_a_damaged_table_still_opens_and_exports(home):
    folder = shutil.copytree(Path(__file__).parents[1] / "stored/v5/project", home / "projects" / ("a" * 32))
    (folder / "tables/343993f19b69f501/rows.parquet").write_text("damaged")
    project = Project.open("a" * 32)
    assert project.manifest().last_change is None and housekeeping.exported(project)


def test_no_note_depends_on_held_out_labels():
    operations = [
        {"do": "gaps", "column": "sky", "value": "lost"},
        {"do": "respell", "column": "sky", "spellings": {"claer": "clear"}},
        {"do": "drop", "column": "sky", "values": ["fog"]},
    ]
    texts = []
    for labels in (["clear", "cloudy"], ["lost", "Clear", "CLOUDY", "fog", "claer"]):
        source = rows(0).assign(sky=np.resize(["clear", "cloudy", "cloudy", "Cloudy"], 60))
        project = Project.create([csv("a.csv", source), csv("b.csv", rows(1).assign(sky=np.resize(labels, 60)))])
        choose(project, "label", "sky")
        set_operations(project, operations)
        texts.append([*overview(project).notes, *overview(project).merging])
    assert texts[0] == texts[1] and "'Cloudy' counts as 'cloudy'" in texts[0][-1] and "claer" not in str(texts)
    choose(project, "targets", [])
    assert "as a gap, 12 times" in " ".join(overview(project).notes)


def test_the_audit_spells_a_class_as_the_sources_do():
    skies = {"a": ["clear", "cloudy", "fog"], "b": ["clear", "cloudy"], "c": ["FOG"] * 4 + ["clear"]}
    frames = {name: rows(ord(name)).assign(sky=np.resize(labels, 60)) for name, labels in skies.items()}
    project = Project.create([csv(f"{name}.csv", frame) for name, frame in frames.items()])
    choose(project, "label", "sky")
    texts = " ".join(finding.text for finding in overview(project).findings)
    assert "'fog'" in texts and "FOG" not in texts


def test_the_domain_maker_can_be_undone():
    project = made_domains.new_project("mnist", {"rotation": [0, 45]})
    choose(project, "targets", ["0°"])
    before = project.manifest()
    made_domains.make_domains(project, "mnist", {"rotation": [0, 30, 60]})
    assert project.data().targets == ("0°",)
    history.undo(project)
    assert project.manifest() == before and made_domains.how_made(project)["amounts"] == {"rotation": [0, 45]}


@pytest.mark.parametrize(
    "change",
    [
        lambda project: add_files(project, [csv("d.csv", rows(9))]),
        lambda project: read_again(project, {"gaps": ["-1"]}),
        lambda project: read_again(project, {"gaps": ["-1"]}, "b.csv"),
        lambda project: replace_file(project, "a.csv", csv("corrected.tsv", rows(9), sep="\t")),
        lambda project: remove_file(project, "c.csv"),
        lambda project: [read_again(project, {"delimiter": sign}) for sign in (";", ",")],
        lambda project: [remove_file(project, "a.csv"), add_files(project, [csv("a.csv", rows(9))])],
    ],
)
def test_a_change_of_files_keeps_every_choice(change):
    project = sites("a", "b", "c")
    make_column(project, CLASSES, "label")
    assert "id" in project.manifest().roles.ignored
    choices = {"targets": ["a"], "ignored": ["count", "wind"], "task": "classification", "merge": False}
    for role, value in choices.items():
        choose(project, role, value)
    history.set_true_graph(project, CausalGraph(["warmth", "busy"], [("warmth", "busy")]))
    before = project.manifest()
    change(project)
    after = project.manifest()
    assert (after.roles, after.true_graph) == (before.roles, before.true_graph) and after.table != before.table


def test_choosing_no_target_is_a_choice_too_and_unticking_the_merge_moves_none():
    project = sites("a", "b")
    choose(project, "targets", [])
    add_files(project, [csv("c.csv", rows(9))])
    assert project.data().targets == ()
    choose(project, "targets", ["a"])
    choose(project, "merge", False)
    assert held_out(project) == {"a"}


def test_a_second_file_without_the_domain_column_is_one_more_domain():
    project = Project.create([csv("all.csv", rows(0).assign(site=np.repeat(["x", "y"], 30)))])
    choose(project, "targets", ["x"])
    before = project.manifest()
    add_files(project, [csv("z.csv", rows(1))])
    data = project.data()
    assert list(data.domain.unique()) == ["x", "y", "z"] and held_out(project) == {"x"} and "domain" not in data.X
    remove_file(project, "z.csv")
    assert (project.manifest().table, project.manifest().roles) == (before.table, before.roles)


def test_the_target_is_held_out_again_after_its_only_source_is_exchanged():
    project = sites("wrong", "target")
    remove_file(project, "wrong.csv")
    add_files(project, [csv("right.csv", rows(9))])
    assert held_out(project) == {"target"}


def test_choices_follow_columns_and_domains_that_another_encoding_spells_anew():
    frame = rows(0).assign(site=np.repeat(["Zürich", "Bern"], 30)).rename(columns={"warmth": "Wärme"})
    project = Project.create([csv("all.csv", frame)], reading=Reading(encoding="windows-1252"))
    choose(project, "label", "WÃ¤rme")
    choose(project, "targets", ["ZÃ¼rich"])
    assert read_again(project, {"encoding": "utf-8"}) == []
    assert (project.data().y.name, held_out(project)) == ("Wärme", {"Zürich"})


def test_choices_follow_the_file_column_when_a_new_file_takes_its_name():
    project = sites("a", "b")
    choose(project, "targets", ["a"])
    add_files(project, [csv("c.csv", rows(9).assign(domain="north"))])
    roles = project.manifest().roles
    assert (roles.domain, roles.targets) == ("file", ("a",))


def test_a_file_of_the_same_name_is_another_site_and_the_same_content_is_refused():
    project = sites("export")
    add_files(project, [csv("export.csv", rows(1)), csv("Export.tsv", rows(2), sep="\t")])
    assert list(project.data().domain.unique()) == ["export", "export (2)", "Export (3)"]
    with pytest.raises(InputError, match=r"same content as 'export \(2\).csv'"):
        add_files(project, [csv("again.csv", rows(1))])


def test_options_for_a_new_file_change_that_file_alone():
    project = Project.create([csv("a.csv", rows(0).assign(wind=0))])
    upload = replace(csv("b.csv", rows(1).assign(wind=0), sep="|"), reading=Reading(delimiter="|", gaps=("0", "-999")))
    add_files(project, [upload])
    read_again(project, {"encoding": "utf-8"})
    frame = project.table().frame
    assert frame.wind.isna().groupby(frame.domain).mean().to_dict() == {"a": 0, "b": 1}
    again = read_any(tables.originals(project.folder, project.manifest().table), project.provenance().reading)
    pd.testing.assert_frame_equal(again.frame, frame)
    assert tables.gaps_for_new_rows(project.folder, project.manifest().table) == ("-999",)


def test_a_domain_that_was_left_out_does_not_take_a_later_file_with_it():
    project = sites("a", "b")
    add_files(project, [csv("c.csv", rows(8, size=5))])
    mend(project, next(found for found in overview(project).findings if found.kind == "tiny"))
    remove_file(project, "c.csv")
    add_files(project, [csv("c.csv", rows(9))])
    assert len(project.data().X) == 180
