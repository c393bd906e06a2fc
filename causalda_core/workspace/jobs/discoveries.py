"""A project's discoveries: asking for one, and what it leaves in its folder."""

from collections.abc import Mapping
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


@dataclass(frozen=True)
class Discovery:
    """A job that searches for the causal graph.

    Its settings are those of `discover`, with the knowledge as a dict, and ``index``: a column to read as a continuous
    domain, or None.
    """

    job: Job

    @classmethod
    def ask(cls, project: Project, method: str, settings: Mapping[str, Any]) -> "Discovery":
        """Make the job of a search that respects the edges and rules that the user has given."""
        columns = set(project.data().nodes) - {settings.get("index")}
        knowledge = load_editor(project).knowledge.among(columns)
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
            editor.start(graph, self.job.request.fingerprint, self.job.id)

    def run_bootstrap(self, progress: Progress, rounds: int) -> None:
        """The same search gives the same graph, now with its support. The user's version is left alone."""
        self._search(progress, rounds)

    def inputs(self) -> tuple[pd.DataFrame, Any, Any, str]:
        """X, y, the domain and its kind."""
        request, data = self.job.request, self.job.data()
        if request.method != "cdnod":
            return data.X, data.y, None, "categorical"
        if (index := request.settings["index"]) is None:
            return data.X, data.y, data.domain, "categorical"
        column = self.job.project.table(request.table).frame[index]
        return data.X.drop(columns=index, errors="ignore"), data.y, column, "continuous"

    @property
    def _file(self) -> Path:
        return self.job.folder / "graph.json"

    def _search(self, progress: Progress, bootstrap: int) -> CausalGraph:
        settings = {name: value for name, value in self.job.request.settings.items() if name != "index"}
        settings |= {"knowledge": Knowledge(**settings["knowledge"]), "bootstrap": bootstrap}
        X, y, domain, kind = self.inputs()
        task = self.job.data().task
        graph = cda.discover(
            X, y, domain, domain_kind=kind, task=task, random_state=SEED, progress=progress, **settings
        )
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

    return [name for name in frame if name != data.nodes[-1] and is_ordered(frame[name])]


@cached(4)
def _load(path: Path, modified: int) -> CausalGraph:
    """``modified`` is part of the cache's key, since a bootstrap writes the file again."""
    return CausalGraph.load(path)
