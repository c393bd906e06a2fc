"""A run as one HTML file that needs no network. The template escapes all text."""

import base64
import platform
import time
import warnings
from importlib import metadata
from typing import Any

import jinja2
import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.offline import get_plotlyjs

from causalda_core.data.source_data import rows_of
from causalda_core.errors import counted
from causalda_core.evaluation.metrics import percent
from causalda_core.evaluation.scores import TargetScore
from causalda_core.evaluation.trust.verdicts import Trust
from causalda_core.files import app_folder
from causalda_core.graph.drawing import pictures
from causalda_core.graph.drawing.layout import positions
from causalda_core.models.protocols import Autoencoder, ImageGenerator, TableGenerator
from causalda_core.models.targets.fork import Fork
from causalda_core.names import spelling
from causalda_core.plots import questions, results
from causalda_core.settings import SEED, TYPICAL_STEPS
from causalda_core.workflows import verdicts
from causalda_core.workflows.label_rounds import COVERAGE, has_intervals
from causalda_core.workflows.target_prior import in_words
from causalda_core.workspace.jobs.discoveries import Discovery
from causalda_core.workspace.reports import scripts, web_page
from causalda_core.workspace.runs.labelling import Labelling, rounds_of
from causalda_core.workspace.runs.run import Run
from causalda_core.workspace.runs.state import outdated_by
from causalda_core.workspace.store import tables
from causalda_core.workspace.store.editor import load_editor
from causalda_core.workspace.views import queries
from causalda_core.workspace.views.data_overview import Overview, differences
from causalda_core.workspace.views.images import sweep_of

_LIBRARIES = ("causalda", "torch", "numpy", "pandas", "scipy", "scikit-learn", "causal-learn")
_PLOTTED_COLUMNS, _SUMMED_UP_ROWS = 6, 10_000


def report(run: Run) -> bytes:
    """Write the report. It shows the data and graph that the run had, whatever the project holds now."""
    result = run.result()
    parts = {
        "title": f"{run.job.project.manifest().name}: {run.title}",
        "written": time.strftime("%d %B %Y"),
        "warnings": _warnings(run),
        "notes": verdicts.other_notes(result.notes, [found.fork for found in run.trust().values()]),
        "data": _data(run),
        "graph": _graph(run),
        "changes": _changes(run),
        "live": web_page.of_run(run, *run.pair).html if run.kind.adapts else None,
        "scores": {target: _score(score) for target, score in result.comparisons.items()},
        "no_score": why_no_score(run),
        "losses": _losses(run),
        "predicted": _predicted(run),
        "labelling": _labelling(run),
        "trust": list(run.trust().values()),
        "targets": _targets(run),
        "settings": {name: value for name, value in run.model().get_params(deep=False).items() if name != "graph"},
        "seed": SEED,
        "versions": {"Python": platform.python_version()} | {name: _version(name) for name in _LIBRARIES},
        "script": scripts.of_evaluation(run, coverage=COVERAGE if _has_regions(run) else None).code,
        "plotly": get_plotlyjs(),
    }
    template = (app_folder() / "assets" / "report.html").read_text("utf-8")
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    return environment.from_string(template).render(parts).encode()


def why_no_score(run: Run) -> str:
    if not run.result().scored:
        return "This run has not been scored."
    if (held_out := run.job.data().held_out) is not None and held_out.notna().any():
        return "There is no score, because no row of a target has both a prediction and a label to check it against."
    return (
        "There is no score, because no target has labels to check the predictions against. To get an idea, "
        "compare methods across the labelled domains, or make one a target on the Data page and train again."
    )


def _warnings(run: Run) -> list[str]:
    result, sentences = run.result(), []
    if changed := outdated_by(run):
        sentences.append(f"The project's {changed} changed after this run. This report shows the earlier version.")
    if result.stopped:
        sentences.append("Training was stopped early, so the model is only as good as it had become.")
    sentences += [f"{target}: {score.verdict()}" for target, score in result.comparisons.items() if score.warns]
    return sentences + [f"'{name}' differs in a target, but was not adapted." for name in result.unmarked_changes]


def _targets(run: Run) -> list[dict[str, Any]]:
    """Each target's verdict, what was stated of it, and its fork if the readings disagree."""
    model, trust, parts = run.model(), run.trust(), []
    for target in model.targets_ if isinstance(model, TableGenerator) else ():
        found, fork, stated = trust.get(target), model.forks_.get(target), model.target_prior_.get(target)
        part = {
            "verdict": found and _verdict(found),
            "stated": None if stated is None else in_words(stated),
            "fork": _fork(fork) if fork and fork.disagrees else None,
        }
        parts += [part | {"name": target}] if any(part.values()) else []
    return parts


def _verdict(trust: Trust) -> dict[str, str]:
    look = "doubtful" if verdicts.adapts_against_advice(trust) else trust.verdict
    summary = verdicts.summary(trust, beside_fork=True)
    return {"look": look.replace(" ", "-"), "title": verdicts.title(trust), "summary": summary}


def _fork(fork: Fork) -> dict[str, Any]:
    many = isinstance(fork.followed, dict) and len(fork.followed) > 2
    return {
        "subject": fork.subject,
        "figures": verdicts.figures(fork),
        "shares": verdicts.shares_table(fork) if many else None,
        "words": f"{fork.choice} {verdicts.NO_BOUNDS} {fork.settlement}",
    }


def _losses(run: Run) -> str | None:
    """The chart that Train shows for a generator of tables."""
    history = run.job.status().history
    if not history or run.parent or not isinstance(run.model(), TableGenerator):
        return None
    steps, paper = run.settings.get("steps") or TYPICAL_STEPS, run.settings.get("preset") == "paper"
    return _figure(results.losses(history, steps, paper))


def _predicted(run: Run) -> dict[str, str]:
    """For each target, a sentence on how its predictions are distributed."""
    data, sentences = run.job.data(), {}
    for target in run.targets if data.domain is not None else ():
        rows = np.flatnonzero(data.domain == target)
        some = rows[:: 1 + len(rows) // _SUMMED_UP_ROWS]
        with warnings.catch_warnings(action="ignore"):  # of the rows without a prediction, which are counted here
            predicted = pd.Series(run.model().predict(rows_of(data.inputs, some), target)).dropna()
        if data.task == "classification":
            shares = predicted.value_counts() / len(some)
            parts = [f"{spelling(name)} {percent(share)}" for name, share in shares.items()]
        else:
            parts = [f"mean {predicted.mean():.6g}", f"from {predicted.min():.6g} to {predicted.max():.6g}"]
        if unanswered := len(some) - len(predicted):
            parts = [*(parts if len(predicted) else []), f"no prediction for {percent(unanswered / len(some))}"]
        ending = f" of {len(rows):,}." if len(some) < len(rows) else "."
        sentences[target] = f"{', '.join(parts)}, in {counted(len(some), 'row')}{ending}"
    return sentences


def _has_regions(run: Run) -> bool:
    return bool(run.job.request.labels) and has_intervals(run.model(), run.targets)


def _labelling(run: Run) -> list[dict[str, Any]]:
    """For each target with typed labels: the estimated score, what the round did, the intervals, and those labels."""
    model, parts = run.model(), []
    for target, done in rounds_of(run).items():
        labelling = Labelling(run, target)
        sentences = [str(done.estimate or ""), done.change, done.advice]
        if has_intervals(model, [target]):
            some = rows_of(
                labelling.inputs, np.arange(0, len(labelling.rows), 1 + len(labelling.rows) // _SUMMED_UP_ROWS)
            )
            answers = model.answer_with_coverage(some, target, COVERAGE, "never refuse")
            region = answers.region[pd.isna(answers.reasons)]
            if answers.classes is None:
                sentences.append(f"The {COVERAGE:.0%} intervals are {np.diff(region).mean():.3g} wide on average.")
            else:
                sentences.append(f"The {COVERAGE:.0%} sets hold {region.sum(1).mean():.2f} classes on average.")
            sentences += answers.doubts
        labels = pd.DataFrame([(row + 1, spelling(label)) for row, label in labelling.learned.items()])
        table = labels.set_axis(["Row", "Label"], axis=1) if len(labels) else None
        parts.append({"name": target, "words": " ".join(filter(None, sentences)), "labels": table})
    return parts


def _data(run: Run) -> dict[str, Any]:
    project, request, data = run.job.project, run.job.request, run.job.data()
    overview, is_table = Overview(project, request.table, request.roles), data.images is None
    shown = tuple(overview.ranked[:_PLOTTED_COLUMNS]) if is_table and data.can_adapt else ()
    return {
        "files": _files(run),
        "notes": [*project.table(request.table).notes, *(overview.merging if request.roles.merge else [])],
        "roles": request.roles,
        "task": data.task,
        "domains": overview.domains,
        "columns": overview.columns if is_table else None,
        "audit": [finding.text for finding in overview.findings] if is_table else None,
        "figure": _figure(differences(overview, shown)) if shown else None,
    }


def _files(run: Run) -> list[str]:
    """The names of the files behind a run. The table of a run that added a domain lists only the added file."""
    names = tables.file_names(run.job.project.folder, run.job.request.table)
    if run.parent is None:
        return names
    earlier = _files(run.parent) if run.parent.finished else ["an earlier run's files"]
    return [*earlier, *names]


def _graph(run: Run) -> dict[str, Any] | None:
    """The run's graph or, if it used none, the project's for the same data."""
    request, editor = run.job.request, load_editor(run.job.project)
    versions = [v for v in editor.versions[: editor.cursor + 1] if v.fingerprint == request.fingerprint]
    version = next((v for v in reversed(versions) if request.graph in (None, v.graph)), None)
    if (graph := request.graph or (version.graph if version else None)) is None:
        return None
    discovery = Discovery.behind(run.job.project, version) if version else None
    settings = discovery.job.request.settings if discovery else {}
    return {
        "graph": graph,
        "used": request.graph is not None,
        "picture": _inline(pictures.picture(graph, version.places if version else positions(graph), "svg"), "svg+xml"),
        "method": discovery and {"cdnod": "CD-NOD", "pc": "PC"}[discovery.job.request.method],
        "settings": {name: value for name, value in settings.items() if name != "knowledge" and value is not None},
        "edits": graph.compare(discovery.graph).sentences if discovery else (),
    }


def _changes(run: Run) -> dict[str, Any]:
    """What the model says about how the domains differ."""
    model = run.model()
    if isinstance(model, Autoencoder):
        return {"cae": model}
    theta = (model.theta_.round(2) + 0.0).reset_index() if model.theta_.shape[1] else None  # adding 0 mends -0.0
    source, first_target = run.pair
    if isinstance(model, ImageGenerator):
        return {"theta": theta, "strip": _inline(sweep_of(run, source, first_target).strip(), "png")}
    targets = [target for target in run.targets or [first_target] if target != source]
    attributions = [queries.changes(run, source, target) for target in targets if theta is not None]
    return {"theta": theta, "shares": [(str(changes), _figure(questions.changes(changes))) for changes in attributions]}


def _score(score: TargetScore) -> dict[str, Any]:
    return {"verdict": score.verdict(), "table": score.table().reset_index(), "figure": _figure(results.scores(score))}


def _figure(figure: go.Figure) -> str:
    return str(go.Figure(figure).update_layout(template="plotly_white").to_json())


def _inline(picture: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(picture).decode()}"


def _version(library: str) -> str:
    try:
        return metadata.version(library)
    except metadata.PackageNotFoundError:  # as with a checkout that was never installed
        return "unknown"
