"""The Python that reproduces a result of the app. It uses the public interface alone.

Users' text enters a script through `repr` only, so a name can never become code.
"""

import io
import pprint
import textwrap
import zipfile
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import PurePath
from typing import Any

from causalda_core import files
from causalda_core.data.roles import merging_notes
from causalda_core.evaluation.score_estimate import FEWEST_TO_ESTIMATE
from causalda_core.graph.causal_graph import CausalGraph
from causalda_core.io.images.npz import npz_bytes
from causalda_core.names import plain
from causalda_core.settings import SEED
from causalda_core.workspace.jobs.comparisons import ComparisonJob
from causalda_core.workspace.jobs.discoveries import Discovery
from causalda_core.workspace.jobs.job import Job
from causalda_core.workspace.runs.run import Run
from causalda_core.workspace.store import tables

NAME = "reproduce.py"
_WIDTH = 100


@dataclass(frozen=True)
class Script:
    """Python code, with the files that it reads."""

    code: str
    reads: Mapping[str, Callable[[], bytes]] = field(default_factory=dict)
    """For each file's name, a function that gives its content."""

    def then(self, *lines: str, reads: Mapping[str, Callable[[], bytes]] = {}) -> "Script":
        """This script with one more paragraph."""
        return Script("\n".join([self.code, *lines, ""]), {**self.reads, **reads})

    def zipped(self) -> bytes:
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.writestr(NAME, self.code)
            for name, content in self.reads.items():
                archive.writestr(name, content())
        return buffer.getvalue()


def of_graph(graph: CausalGraph, discovery: Discovery | None) -> Script:
    """The search, if there was one, and the graph as it has been edited since."""
    if discovery is None:
        return Script("import causalda_core as cda\n").then(_graph(graph), "print(graph.to_text())")
    request, discovered = discovery.job.request, discovery.graph
    settings, named = dict(request.settings), discovery.columns
    X = f"X.drop(columns={list(named.values())!r}, errors='ignore')" if named else "X"
    inputs = [X, "y", "domain"] if request.method == "cdnod" else [X, "y"]
    if "index" in named:
        inputs = [X, "y", f"frame[{named['index']!r}]", "domain_kind='continuous'"]
    inputs += [f"{role}=frame[{named[role]!r}]" for role in ("time", "group") if role in named]
    if rules := {name: rule for name, rule in settings["knowledge"].items() if rule or rule is False}:
        inputs.append(_call("knowledge=cda.Knowledge", **rules))
    settings = {name: settings[name] for name in ("alpha", "max_depth", "test", "local") if name in settings}
    settings |= {"bootstrap": discovered.support.rounds} if discovered.support else {}
    search = _call("graph = cda.discover", *inputs, **settings, task=discovery.job.data().task, random_state=SEED)
    script = _data(discovery.job).then(search, "print(graph.to_text())")
    return script if graph == discovered else script.then("# After your edits", _graph(graph))


def of_model(run: Run) -> Script:
    """Train the run's model, and learn the labels that the user typed."""
    script = _before_labels(run)
    if run.job.request.labels:
        script = script.then("import numpy as np", "", "learned = np.full(len(y), None)  # the labels that you gave")
    for target, typed in run.job.request.labels.items():
        script = script.then(
            f"typed = {_literal(typed)}  # by position",
            "learned[list(typed)] = list(typed.values())",
            f"own = (domain == {target!r}).to_numpy()",
            "known = np.where(np.equal(learned, None), y.astype(object), learned)[own]",
            _call("model = model.adapt", "X[own]", "known", domain=target, odd_labels="learn"),
            *[f"print(cda.estimate_score(model, X[own], known, domain={target!r}))"]
            * (len(typed) >= FEWEST_TO_ESTIMATE),
        )
    return script


def _before_labels(run: Run) -> Script:
    """A stopped run's model is loaded, since no seed repeats the moment of the stop."""
    request, script, parent = run.job.request, _data(run.job), run.parent
    earlier = parent or run.before_edit
    if run.result().stopped or (earlier and not earlier.finished):
        stored = {"model.cda": partial(files.read_bytes, run.model_file)}
        why = "was stopped early" if run.result().stopped else "builds on one that was deleted"
        return script.then(f"# This run {why}, so its model is loaded.", "model = cda.load('model.cda')", reads=stored)
    stated = {"target_prior": request.target_prior} if request.target_prior else {}
    if parent:
        name = request.settings["domain"]
        adapt = _call("model = cda.load('earlier.cda').adapt", "X[added]", "y[added]", domain=name, **stated)
        stored = {"earlier.cda": partial(files.read_bytes, parent.model_file)}
        return script.then(f"added = domain == {name!r}", adapt, reads=stored)
    given = {name: value for name, value in run.settings.items() if value is not None}
    if (graph := request.graph) and graph.evidence:
        script = script.then(
            "# Discovery's tests of each module, which tell its marks from your own",
            "evidence = cda.CausalGraph.load('evidence.json').evidence",
            _graph(graph, "evidence=evidence"),
            reads={"evidence.json": lambda: graph.to_json().encode()},
        )
    elif graph:
        script = script.then(_graph(graph))
    if earlier:
        stored = {"earlier.cda": partial(files.read_bytes, earlier.model_file)}
        return script.then("model = cda.load('earlier.cda').update(graph, X, y, domain)", reads=stored)
    construct = _call(f"model = cda.{run.kind.class_name}", *["graph"] * bool(graph), task=run.job.data().task, **given)
    order = {"ordered": list(periods)} if (periods := run.job.data().periods) and run.kind.adapts else {}
    return script.then(construct, _call("model.fit", "X", "y", "domain", **order, **stated))


def of_evaluation(
    run: Run, with_sources: bool = False, source_only: bool = False, coverage: float | None = None
) -> Script:
    """The predictions, of the same rows and kind as `predictions_of`; then the scores and the checks."""
    only_targets = bool(run.targets) and not with_sources
    rows = [_call("rows = domain.isin", _literal(run.targets))] if only_targets else []
    chosen = "X[rows], domain[rows]" if only_targets else "X, domain"
    beside = [f"source_only = model.predict({chosen}, adapted=False)"] if source_only else []
    if coverage:
        name, method = ("sets", "predict_set") if run.model().label_column_.size else ("bounds", "predict_interval")
        beside.append(f"{name} = model.{method}({chosen}, coverage={coverage!r})")
    truth = "labels.where(np.equal(learned, None))" if run.job.request.labels else "labels"
    script = of_model(run).then(*rows, f"predictions = model.predict({chosen})", *beside, "print(predictions)")
    if run.result().comparisons:
        script = script.then(
            f"scores = cda.score_targets(model, X, y, domain, truth={truth})",
            "for target, found in scores.items():\n    print(target, found.verdict())",
        )
    if trust := run.trust():
        quick = "" if any(target.agreement is not None for target in trust.values()) else ", seeds=0, leave_out=False"
        script = script.then(
            f"trust = cda.check_trust(model, X, y, domain{quick})",
            "for found in trust.values():\n    print(found, found.fork, *(check.finding for check in found.checks))",
        )
    return script


def of_stress(run: Run, first: str, second: str) -> Script:
    call = _call("stress = cda.stress_test", "model", repr(first), repr(second), random_state=SEED)
    return of_model(run).then(call, "print(stress)")


def of_samples(
    run: Run, where: Mapping[str, Any], count: int, seed: int, do: Mapping[str, Any] | None = None
) -> Script:
    """``where`` holds `sample`'s ``theta`` and ``label_prior``."""
    given = {} if where["label_prior"] is None else {"label_prior": where["label_prior"]}
    given |= {"do": {name: plain(value) for name, value in do.items()}} if do else {}
    sample = _call("generated, generated_labels = model.sample", str(count), "theta=theta", **given, random_state=seed)
    named = dict(zip(run.model().theta_.columns, map(float, where["theta"]), strict=True))
    return of_model(run).then(f"theta = {_literal(named)}", sample)


def of_moved_rows(run: Run, first: str, theta: Mapping[str, float]) -> Script:
    labels = "y[rows]" if run.model().has_label_ else "None"
    move = _call("moved = model.translate", "X[rows]", labels, f"domain={first!r}", "to=theta")
    return of_model(run).then(f"theta = {_literal(dict(theta))}", f"rows = domain == {first!r}", move)


def of_changes(run: Run, first: str, second: str) -> Script:
    call = _call("changes = cda.what_changed", "model", repr(first), repr(second), random_state=SEED)
    return of_model(run).then(call, "print(changes.table)")


def of_codes(run: Run) -> Script:
    return of_model(run).then("codes = model.transform(X)", "print(model.blanket_, model.graph_.to_text())")


def of_comparison(comparison: ComparisonJob) -> Script:
    job = comparison.job
    call = _call("results = cda.compare", "X", "labels", "domain", **comparison.settings, task=job.data().task)
    return _data(job).then(call, "print(results.table())")


def _data(job: Job) -> Script:
    """The lines that define ``frame``, ``X``, ``labels``, ``y`` and ``domain``, as `split` makes them."""
    roles, data, frame = job.request.roles, job.data(), job.project.table(job.request.table).frame
    script = _from_uploads(job) or _from_prepared(job)
    left_out = [name for name in frame if name not in data.X]
    domain = "domain = None" if roles.domain is None else f"domain = frame[{roles.domain!r}].astype(str)"
    if roles.label is None:
        return script.then(_call("X = frame.drop", columns=left_out), domain, "y = None")
    nullable = {"i": ".astype('Int64')", "b": ".astype('boolean')"}.get(frame[roles.label].dtype.kind, "")
    hidden = f"y = labels.mask(domain.isin({_literal(list(data.targets))}))  # the targets' labels are held out"
    return script.then(
        _call("X = frame.drop", columns=left_out) if data.images is None else "X = images",
        domain,
        f"labels = frame[{roles.label!r}]{nullable}",
        hidden if data.targets else "y = labels",
    )


def _from_uploads(job: Job) -> Script | None:
    """Read the user's own files. Gives None if the app changed the table in a way that no public call can."""
    project, request, data = job.project, job.request, job.data()
    provenance, frame = tables.provenance(project.folder, request.table), project.table(request.table).frame
    names = [PurePath(name.replace("\\", "/")).name for name in tables.file_names(project.folder, request.table)]
    respelt = data.domain is not None and not frame[request.roles.domain].astype(str).equals(data.domain)
    merged = request.roles.merge and merging_notes(frame, request.roles)
    joined = "adapts" in request.settings
    own_options = any(tables.file_readings(project.folder, request.table))
    names_clash = len(set(names)) < len(names) or not {NAME, "", ".."}.isdisjoint(names)
    if provenance.operations or own_options or respelt or merged or joined or names_clash:
        return None

    def content(index: int) -> bytes:
        return tables.originals(project.folder, request.table)[index].content

    options = {name: value for name, value in asdict(provenance.reading).items() if value not in (None, ())}
    reader, options = ("read_table", options) if data.images is None else ("read_images", {})
    read = _call(f"table = cda.{reader}", _literal(names if len(names) > 1 else names[0]), **options)
    parts = "frame = table.frame" if data.images is None else "frame, images = table.frame, table.images"
    reads = {name: partial(content, index) for index, name in enumerate(names)}
    return Script("import causalda_core as cda\n").then(read, parts, reads=reads)


def _from_prepared(job: Job) -> Script:
    """Read the table as the app has it, from a Parquet file."""
    roles, data = job.request.roles, job.data()

    def content() -> bytes:
        frame = job.project.table(job.request.table).frame
        used = ({roles.label: data.all_labels} if roles.label else {}) | (
            {roles.domain: data.domain} if roles.domain else {}
        )
        return frame.assign(**used).to_parquet(index=False)

    imports = "import pandas as pd\n\nimport causalda_core as cda\n"
    if data.images is not None:
        imports = "import numpy as np\n" + imports
    script = Script(imports).then(
        "# Your table, as the app read and changed it:",
        *(f"# {note!r}" for note in job.project.table(job.request.table).notes),
        "frame = pd.read_parquet('prepared.parquet')",
        reads={"prepared.parquet": content},
    )
    if data.images is None:
        return script
    return script.then("images = np.load('images.npz')['X']", reads={"images.npz": partial(npz_bytes, X=data.images)})


def _graph(graph: CausalGraph, *code: str) -> str:
    parts = {name: getattr(graph, name) for name in ("nodes", "directed_edges", "undirected_edges", "changing")}
    listed = {name: None if part is None else list(part) for name, part in parts.items()}
    hidden = {"bidirected_edges": list(graph.bidirected_edges)} if graph.bidirected_edges else {}
    return _call("graph = cda.CausalGraph", *code, **listed, label=graph.label, **hidden)


def _call(start: str, *code: str, **values: Any) -> str:
    """Write a call, on several lines if it is long. ``code`` goes in as it is, and ``values`` as literals."""
    arguments = [*code, *(f"{name}={_literal(value)}" for name, value in values.items() if name.isidentifier())]
    if len(line := f"{start}({', '.join(arguments)})") <= _WIDTH and "\n" not in line:
        return line
    return "\n".join([f"{start}(", *(textwrap.indent(f"{argument},", "    ") for argument in arguments), ")"])


def _literal(value: Any) -> str:
    return pprint.pformat(value, width=_WIDTH - 24, compact=True, sort_dicts=False).replace("\n", "\n   ")
