"""A project's discoveries: asking for one, and what it leaves in its folder."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

import causalda_core as cda
from causalda_core import files
from causalda_core.data.roles import Split
from causalda_core.graph.causal_graph import CausalGraph
from causalda_core.graph.knowledge import Knowledge
from causalda_core.io.numeric import is_numeric
from causalda_core.progress import Progress
from causalda_core.settings import SEED
from causalda_core.workspace.jobs.job import Job, create
from causalda_core.workspace.store.caching import cached
from causalda_core.workspace.store.editor import Version, editing, load_editor
from causalda_core.workspace.store.project import Project

COLUMN_ROLES = ("index", "time", "group")
"""The settings that name a column, which is then no node."""


@dataclass(frozen=True)
class Discovery:
    """A job that searches for the causal graph.

    Its settings are those of `discover`, with the knowledge as a dict, and the name of a column, or None, for each of
    ``time``, ``group`` and ``index``. The last is read as a continuous domain.
    """

    job: Job

    @classmethod
    def ask(cls, project: Project, method: str, settings: Mapping[str, Any]) -> "Discovery":
        """Make the job of a search that respects the edges and rules that the user has given."""
        nodes = project.data().nodes
        columns = set(nodes) - {settings.get(role) for role in COLUMN_ROLES}
        knowledge = load_editor(project).knowledge_for(project.data().label).among(columns)
        return cls(create(project, "discover", method, {**settings, "knowledge": knowledge.to_dict()}))

    @classmethod
    def behind(cls, project: Project, version: Version) -> "Discovery | None":
        """The discovery that a version of the graph was edited from."""
        if not version.discovery:
            return None
        discovery = cls(Job(files.inside(project.folder / "jobs", version.discovery)))
        return discovery if discovery._file.exists() else None

    @property
    def graph(self) -> CausalGraph:
        """The graph as it was found, with its evidence."""
        return _load(self._file, self._file.stat().st_mtime_ns)

    def ask_bootstrap(self, rounds: int) -> Job:
        return create(self.job.project, "bootstrap", self.job.request.method, {"of": self.job.id, "rounds": rounds})

    def run(self, progress: Progress) -> None:
        graph = self._search(progress, bootstrap=0)
        with editing(self.job.project) as editor:
            editor.start(graph, self.job.request.fingerprint, self.job.id, self.job.data().nodes)

    def run_bootstrap(self, progress: Progress, rounds: int) -> None:
        """The same search gives the same graph, now with its support. The user's version is left alone."""
        self._search(progress, rounds)

    @property
    def columns(self) -> dict[str, str]:
        """The column of each of `COLUMN_ROLES` that the user named."""
        settings = self.job.request.settings
        return {role: settings[role] for role in COLUMN_ROLES if settings.get(role) is not None}

    def inputs(self, nodes: Collection[str] = ()) -> dict[str, Any]:
        """The arguments of `discover` that hold the data. ``nodes`` stay among the features, and are then no index."""
        request, data = self.job.request, self.job.data()
        frame, named = self.job.project.table(request.table).frame, self.columns
        X = data.X.drop(columns=[name for name in named.values() if name not in nodes], errors="ignore")
        inputs = {"X": X, "y": data.y, "domain": data.domain if request.method == "cdnod" else None, "task": data.task}
        inputs |= {role: frame[named[role]] for role in ("time", "group") if role in named}
        if "index" in named and named["index"] not in nodes:
            return inputs | {"domain": frame[named["index"]], "domain_kind": "continuous"}
        return inputs | {"domain_kind": "categorical"}

    @property
    def _file(self) -> Path:
        return self.job.folder / "graph.json"

    def _search(self, progress: Progress, bootstrap: int) -> CausalGraph:
        settings = {name: value for name, value in self.job.request.settings.items() if name not in COLUMN_ROLES}
        settings |= {"knowledge": Knowledge(**settings["knowledge"]), "bootstrap": bootstrap}
        graph = cda.discover(**self.inputs(), random_state=SEED, progress=progress, **settings)
        graph.save(self._file)
        return graph


def graph_to_train(project: Project) -> CausalGraph | None:
    """The project's graph, with the evidence by which C-GDAN tells discovery's marks from the user's own.

    The tests of pairs of columns are left out. They are most of the evidence, and each job keeps a copy.
    """
    if (version := load_editor(project).current) is None:
        return None
    discovery = None if version.brought_in else Discovery.behind(project, version)
    if discovery is None or (evidence := discovery.graph.evidence) is None:
        return version.graph
    needed = evidence.on_modules(version.graph.label)
    return replace(version.graph, evidence=needed.with_marks(version.knowledge.constant, constant=True))


def index_candidates(frame: pd.DataFrame, data: Split) -> list[str]:
    """The columns that could be read as a continuous domain: numbers or dates without missing values."""

    def is_ordered(column: pd.Series) -> bool:
        return not column.hasnans and (is_numeric(column) or column.head(20).astype(str).str.match(r"\d{4}-\d\d").all())

    return [name for name in frame if name != data.label and is_ordered(frame[name])]


def group_candidates(frame: pd.DataFrame, data: Split) -> list[str]:
    """The columns that could name each row's patient or batch: those without missing values in which values repeat."""
    return [name for name in frame if name != data.label and not (frame[name].hasnans or frame[name].is_unique)]


@cached(4)
def _load(path: Path, modified: int) -> CausalGraph:
    """``modified`` is part of the cache's key, since a bootstrap writes the file again."""
    return CausalGraph.load(path)
