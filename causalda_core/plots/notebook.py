"""Each result as a table and as a figure, for notebooks. `display` leads here."""

import html
from collections.abc import Sequence
from dataclasses import asdict

import pandas as pd
import plotly.graph_objects as go

from causalda_core.display import ByTarget
from causalda_core.errors import InputError, quoted
from causalda_core.evaluation.comparison.results import Results
from causalda_core.evaluation.score_estimate import ScoreEstimate
from causalda_core.evaluation.scores import TargetScore
from causalda_core.evaluation.trust.verdicts import Trust
from causalda_core.inspection.attribution import Changes
from causalda_core.inspection.domain_map import DomainMap
from causalda_core.inspection.stress_test import Stress
from causalda_core.io.tables.reading import Table
from causalda_core.plots import comparison, questions, results
from causalda_core.plots.style import domain_colours

_MOST_ROWS = 30


def as_html(result: object) -> str:
    match result:
        case ByTarget():
            return "".join(f"<h4>{html.escape(str(name))}</h4>{as_html(own)}" for name, own in result.items())
        case Table():
            return _under(result.notes, result.frame, most_rows=10)
        case TargetScore():
            return _under([result.verdict()], result.table())
        case ScoreEstimate():
            figures = pd.DataFrame({result.metric: {"estimate": result.value, "low": result.low, "high": result.high}})
            return _under([result], figures.T.round(3))
        case Trust():
            return _under([result], pd.DataFrame(map(asdict, result.checks)).set_index("question"))
        case Changes():
            return _under([result], result.table.round(3))
        case Stress():
            return _under([result], result.scores.round(3))
        case DomainMap():
            return _under([], result.places.round(3))
        case Results():
            return _under([*result.notes, *result.failures], result.table())
    raise TypeError(type(result))


def as_figure(result: object) -> go.Figure:
    match result:
        case ByTarget() if len(result) == 1:
            return as_figure(*result.values())
        case ByTarget():
            raise InputError(f"There is a figure for each of {quoted(result)}. Choose one, as in result[name].plot().")
        case TargetScore():
            return results.scores(result)
        case Trust():
            return questions.column_distances(result)
        case Changes():
            return questions.changes(result)
        case Stress():
            return questions.stress(result, domain_colours([result.first, result.second]))
        case DomainMap():
            return questions.domain_map(result, domain_colours(result.places.index), ())
        case Results():
            return comparison.critical_difference(result.ranks())
    raise TypeError(type(result))


def _under(sentences: Sequence[object], table: pd.DataFrame, most_rows: int = _MOST_ROWS) -> str:
    with pd.option_context("display.max_colwidth", None):
        cells = table.to_html(max_rows=most_rows, max_cols=30, border=0)
    return "".join(f"<p>{html.escape(str(sentence))}</p>" for sentence in sentences) + str(cells)
