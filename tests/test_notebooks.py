"""Results show themselves in a notebook, and the example runs."""

import html
import io

import nbformat
import pytest
from IPython.core.formatters import DisplayFormatter
from nbclient import NotebookClient

import causalda_core as cda
from causalda_core.files import app_folder
from causalda_core.plots import questions, results

ODD = "<img src=x onerror=alert(1)>"


def shown(result):
    return DisplayFormatter().format(result)[0]


@pytest.mark.slow
def test_the_example_notebook_runs_and_shows_each_result(tmp_path):
    notebook = nbformat.read(app_folder() / "examples/penguins.ipynb", as_version=4)
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    table, graph, model, scores, figure = (out.data for out in outputs if "data" in out)
    assert "Torgersen" in table["text/html"] and "body_mass_g" in graph["image/svg+xml"]
    assert "<iframe" in model["text/html"] and "C-GDAN, source only" in scores["text/html"]
    assert figure["application/vnd.plotly.v1+json"]["data"] and (tmp_path / "penguins.html").exists()


def test_results_are_tables_with_the_apps_figures_and_names_stay_text(data):
    site, X = data.domain.replace("west", ODD), data.X.rename(columns={"fever": f"{ODD} fever"})
    model = cda.GDAN(steps=30, preset="quick", random_state=0)
    assert "<iframe" not in shown(model)["text/html"]
    model.fit(X, data.y, site)
    scores, changes = cda.score_targets(model, X, data.y, site, data.all_labels), cda.what_changed(model, "north", ODD)
    assert scores.plot() == results.scores(scores[ODD]) and changes.plot() == questions.changes(changes)
    assert html.escape(scores[ODD].verdict()) in shown(scores)["text/html"]
    plotted = [scores, changes, cda.stress_test(model, "north", ODD), cda.map_domains(model)]
    plotted += [cda.check_trust(model, X, data.y, site, seeds=0, leave_out=False)]
    plotted += [cda.compare(X, data.all_labels, site, methods=["linear", "trees", "coral"], seeds=1)]
    for result in [*plotted, cda.estimate_score(model, X[site == ODD]), cda.read_table(io.StringIO(f"a,b\n{ODD},1\n"))]:
        page = shown(result)["text/html"]
        assert "<table" in page and ODD not in page, type(result)
    assert all(result.plot().data for result in plotted)
    assert ODD not in shown(model)["text/html"] and ODD not in shown(cda.CausalGraph([ODD, "b"]))["image/svg+xml"]
