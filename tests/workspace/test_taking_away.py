"""The scripts give the app's numbers, and the report says what the app says. Every name here is a hostile one."""

import io
import re
import runpy
import zipfile
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest

import causalda_core as cda
from causalda_core.datasets.simulation import hospital_study
from causalda_core.io.containers import File
from causalda_core.settings import Reading
from causalda_core.workflows.export import generated_rows
from causalda_core.workspace.jobs import job
from causalda_core.workspace.jobs.comparisons import ComparisonJob
from causalda_core.workspace.jobs.discoveries import Discovery
from causalda_core.workspace.reports import scripts
from causalda_core.workspace.reports.report import report
from causalda_core.workspace.runs.added_domain import add_domain
from causalda_core.workspace.runs.predictions import predictions_of
from causalda_core.workspace.store import history
from causalda_core.workspace.store.editor import editing
from causalda_core.workspace.store.project import Project
from causalda_core.workspace.views import queries
from causalda_core.workspace.views.explore import SliderPositions
from tests.projects import set_operations
from tests.shapes import two_domains
from tests.workspace.test_runs import file_of, worked

COLUMN, DOMAIN = "<img src=x onerror=alert(1)>'\"); 1/0 #", "</script><b>{{ 7*7 }}"


@pytest.fixture
def ran(tmp_path, monkeypatch):
    """Unpack a script's download and run it. Gives its variables."""

    def run(script):
        assert not re.search(r"causalda_core\.|\._[a-z]", script.code)  # the public interface alone
        zipfile.ZipFile(io.BytesIO(script.zipped())).extractall(tmp_path / "unpacked")
        monkeypatch.chdir(tmp_path / "unpacked")
        return runpy.run_path(scripts.NAME)

    return run


class Page(HTMLParser):
    def __init__(self, content):
        super().__init__()
        self.words, self.tags = "", []
        self.feed(content.decode())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.words += data if self.lasttag != "script" else ""


@pytest.mark.slow
def test_a_graph_a_run_and_an_added_domain_are_reproduced_and_reported(ran):
    frame = hospital_study({"north": 0, "south": 1, DOMAIN: 2.2}, rows=120).frame.rename(columns={"fever": COLUMN})
    upload = File("../my study.csv", frame.assign(twice=2 * frame.age).to_csv(index=False, sep="!").encode())
    project = Project.create([upload], reading=Reading(delimiter="!"))
    search = Discovery(job.create(project, "discover", "cdnod", {"knowledge": {"required": [["age", "oxygen"]]}}))
    worked(search.job)
    with editing(project) as editor:
        editor.change(graph := editor.graph.mark_changing(COLUMN).add_edge("smoker", "heart_rate"))
    assert ran(scripts.of_graph(search.graph, search))["graph"] == search.graph != graph
    assert ran(scripts.of_graph(graph, search))["graph"] == graph == ran(scripts.of_graph(graph, None))["graph"]

    run = worked(job.create(project, "train", "cgdan", {"steps": 40, "random_state": 3, "preset": "quick"}, graph))
    where, do = SliderPositions(run.model(), "north", DOMAIN, 0.3, run=run).arguments, {"smoker": np.True_}
    # Each script starts by training, so the others' endings are added to one.
    script, start = scripts.of_evaluation(run), scripts.of_model(run).code
    others = [
        scripts.of_samples(run, where, 50, 0, do),
        *(ask(run, "north", DOMAIN) for ask in (scripts.of_changes, scripts.of_stress)),
    ]
    found = ran(script.then(*(other.code.removeprefix(start) for other in others)))
    assert list(script.reads) == ["my study.csv"]
    assert found["scores"] == run.result().comparisons and found["trust"] == run.trust()
    assert found["predictions"].tolist() == predictions_of(run).table.predicted_disease.tolist()
    assert found["stress"].scores.equals(queries.stress(run, "north", DOMAIN).scores)
    assert found["changes"].table.equals(queries.changes(run, "north", DOMAIN).table)
    assert found["generated"].equals(generated_rows(run.model(), 50, **where, do=do, random_state=0).iloc[:, :-1])

    source_only = ran(scripts.of_evaluation(run, with_sources=True, source_only=True))["source_only"]
    assert source_only.tolist() == predictions_of(run, True, source_only=True).table.source_only_disease.tolist()

    history.change_roles(project, lambda roles: replace(roles, ignored=("twice",)))
    page = Page(report(run))
    said = [COLUMN, DOMAIN, "data changed after this run", run.result().comparisons[DOMAIN].verdict(), "'twice'"]
    said += [str(found["changes"]), "Extra: smoker → heart_rate", "random_state3", f"pandas{pd.__version__}"]
    assert [words for words in said if words not in page.words] == []
    assert [tag for tag, _ in page.tags].count("script") == 2 and not any("onerror" in given for _, given in page.tags)
    assert all(given.get(name, "data:").startswith("data:") for _, given in page.tags for name in ("src", "href"))

    new = frame[frame.hospital == "south"].assign(hospital="east", twice=lambda rows: 2 * rows.age)
    added = worked(add_domain(run, file_of(new), "east", False))
    assert ran(scripts.of_model(added))["model"].theta_.equals(added.model().theta_)


def test_a_changed_table_cae_a_stopped_run_and_a_comparison_are_reproduced(ran):
    frame = hospital_study(rows=60).frame.drop(columns="hospital")
    project = Project.create([file_of(frame.assign(disease=(frame.disease == "ill").astype(int)))])
    set_operations(project, [{"do": "ranges", "column": "age", "cuts": [58], "name": "group"}])
    history.change_roles(project, lambda roles: replace(roles, label="disease", domain="group", targets=("over 58",)))
    run = worked(job.create(project, "train", "cae", {"steps": 5, "random_state": 1}))
    found = ran(scripts.of_evaluation(run))
    assert found["scores"] == run.result().comparisons and found["predictions"].dtype.kind == "i"
    assert np.array_equal(ran(scripts.of_codes(run))["codes"], run.model().transform(project.data().X))
    assert "CAE sees no target rows" in Page(report(run)).words
    with pytest.raises(cda.InputError, match="nothing to score"):
        cda.score_targets(found["model"], found["X"], found["y"], found["domain"], truth=found["y"])

    stopped = worked(job.create(project, "train", "cae", {}), lambda step: step.done < 9)
    assert ran(scripts.of_evaluation(stopped))["scores"] == stopped.result().comparisons
    asked = {"methods": ["linear", "coral"], "tasks": "pairs", "seeds": 1}
    comparing = ComparisonJob(worked(job.create(project, "compare", "methods", asked)).job)
    assert ran(scripts.of_comparison(comparing))["results"].table().equals(comparing.results().table())


@pytest.mark.slow
def test_a_run_on_images_is_reproduced_and_reported(ran):
    project = Project.create([File("shapes.zip", two_domains(18))])
    run = worked(job.create(project, "train", "gdan", {"steps": 4, "random_state": 0}))
    found = ran(scripts.of_evaluation(run))
    assert found["scores"] == run.result().comparisons and found["model"].theta_.equals(run.model().theta_)
    assert any(given.get("src", "").startswith("data:image/png") for _, given in Page(report(run)).tags)
