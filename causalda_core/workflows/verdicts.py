"""The words in which the command, the pages and the report give a verdict and a fork."""

from collections.abc import Iterable, Mapping

import pandas as pd

from causalda_core.evaluation.trust.verdicts import Trust
from causalda_core.models.targets.fork import Fork

READINGS = ("If the instruments differ", "If the cases differ", "In the predictions")
"""The titles of a fork's three `figures`."""
NO_BOUNDS = "The two figures are estimates, and no bounds: the truth can lie outside both."
_TITLES = {"sound": "Sound", "cannot tell": "Cannot tell", "against": "Against adapting", "doubtful": "Doubtful"}


def title(trust: Trust) -> str:
    return _TITLES[trust.verdict]


def adapts_against_advice(trust: Trust) -> bool:
    """Whether it is an earlier release's "against", which did not keep the default prediction from adapting."""
    return trust.verdict == "against" and trust.fork is None


def summary(trust: Trust, beside_fork: bool = False) -> str:
    """The verdict's sentences, with the way out if the model ignores it, and without those of a fork beside it."""
    if adapts_against_advice(trust):
        return f"{trust.summary} This model is from an earlier release, and adapts all the same. Train it again."
    if beside_fork and (fork := trust.fork) and fork.disagrees:
        return trust.summary.replace(fork.readings, "").replace(fork.settlement, "").strip()
    return trust.summary


def other_notes(notes: Iterable[str], forks: Iterable[Fork | None]) -> list[str]:
    """A model's notes, without those that repeat a fork which is shown."""
    shown = [fork.readings for fork in forks if fork and fork.disagrees]
    return [note for note in notes if not any(readings in note for readings in shown)]


def figures(fork: Fork) -> dict[str, str]:
    """The label's level under each reading and in the predictions, by their titles."""
    levels = fork.if_instruments, fork.if_cases, fork.followed
    return dict(zip(READINGS, map(fork.figure, levels), strict=True))


def shares_table(fork: Fork) -> pd.DataFrame:
    """The same for every class, with the most disputed first."""
    shares = pd.DataFrame(dict(zip(READINGS, (fork.if_instruments, fork.if_cases, fork.followed), strict=True)))
    order = (shares[READINGS[0]] - shares[READINGS[1]]).abs().sort_values(ascending=False, kind="stable").index
    return shares.loc[order].map("{:.0%}".format).rename_axis("Class").reset_index()


def overview(trust: Mapping[str, Trust]) -> pd.DataFrame:
    """A row for each target, with its verdict and, where the readings disagree, their figures."""
    rows = []
    for name, found in trust.items():
        fork = found.fork
        readings = {"The readings differ on": fork.subject, **figures(fork)} if fork and fork.disagrees else {}
        rows.append({"Target": name, "Verdict": title(found), **readings})
    return pd.DataFrame(rows).fillna("")
