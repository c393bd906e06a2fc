"""A first guess at what each column is for."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from causalda_core.data.roles import (
    MOST_DOMAINS,
    Roles,
    domain_candidates,
    domain_names,
    guess_targets,
    image_roles,
    unlabelled_domains,
    unusable_columns,
)
from causalda_core.errors import InputError
from causalda_core.io.numeric import is_numeric
from causalda_core.io.tables.reading import Table
from causalda_core.names import folded
from causalda_core.settings import WIDE

# Words in a column's name that suggest its role, the likeliest first.
_DOMAIN_WORDS = [
    *("domain", "site", "hospital", "centre", "center", "clinic", "device", "scanner", "lab", "batch", "period"),
    *("season", "species", "cohort", "study", "condition", "environment", "source", "region", "country", "group"),
    "year",
]
_LABEL_WORDS = ["label", "target", "y", "class", "outcome", "diagnosis", "disease", "response", "result", "status"]


def guess_roles(table: Table, earlier: Roles | None = None) -> Roles:
    """A first guess for the user to correct, from the columns' names, types and missing values.

    Choices made for ``earlier`` data, which these replace, are kept where their columns and domains are still there.
    """
    frame, earlier = table.frame, earlier or Roles()
    if table.images is not None:
        # Where some labels are missing, those images are what the user wants predicted, and the rest should help.
        lacking = tuple(unlabelled_domains(frame["label"], frame["domain"]))
        guessed = lacking if frame["label"].hasnans else guess_targets(frame, "label", "domain", False)
        kept = same_domains(earlier.targets, frame["domain"].unique())
        return image_roles(tuple(dict.fromkeys([*kept, *lacking])) if kept else guessed)
    if earlier == image_roles(earlier.targets):
        earlier = Roles()
    unusable = unusable_columns(frame)
    usable = [name for name in frame if name not in unusable and frame[name].nunique() > 1]
    kept_domain = earlier.domain if earlier.domain in domain_candidates(frame) else None
    domain = kept_domain or table.file_column or _guess_domain(frame[usable])
    candidates = [name for name in usable if name != domain]
    incomplete = [name for name in candidates if domain and frame[name].hasnans]
    candidates = [name for name in incomplete if unlabelled_domains(frame[name], frame[domain])] or candidates
    likely = [n for n in candidates if frame[n].notna().mean() > 0.2 and not _by_name([n], _DOMAIN_WORDS)]
    kept_label = earlier.label if earlier.label in frame.columns and earlier.label != domain else None
    label = kept_label or _by_name(candidates, _LABEL_WORDS) or _last(likely or candidates)
    unwanted = {*unusable, *earlier.ignored, table.file_column} - {label, domain}
    ignored = tuple(name for name in frame if name in unwanted)
    merge = earlier.merge if kept_label else True
    kept = same_domains(earlier.targets, domains_in(frame, domain, merge))
    targets = kept or guess_targets(frame, label, domain, merge)
    return Roles(
        label,
        domain,
        targets,
        ignored,
        earlier.task if kept_label else "auto",
        merge,
        earlier.ordered and domain == earlier.domain,
    )


def domains_in(frame: pd.DataFrame, column: str | None, merge: bool = True) -> list[str]:
    """The names of a column's domains, without missing values. A column with too many values has none."""
    if column is None or frame[column].nunique() > 2 * MOST_DOMAINS:
        return []
    try:
        return list(domain_names(frame[[column]].dropna(), column, merge).unique())
    except InputError:
        return []


def same_domains(wanted: Iterable[str], names: Iterable[str]) -> tuple[str, ...]:
    """Those of ``names`` that are ``wanted``, in its order. Failing an exact match, case and spaces may differ."""
    names = list(names)
    matches = [
        name
        for one in wanted
        for name in ([one] if one in names else [name for name in names if folded(name) == folded(one)])
    ]
    return tuple(dict.fromkeys(matches))


def _guess_domain(frame: pd.DataFrame) -> str | None:
    """A column with a telling name, or else one whose values come in blocks, as stacked files do."""
    if frame.shape[1] > WIDE:  # among so many, some word is "year", and some count comes in blocks by chance
        frame = frame[[name for name in frame if name.lower() == "domain" or not is_numeric(frame[name])]]
    candidates = domain_candidates(frame)
    blocks = [name for name in candidates if _in_blocks(pd.factorize(frame[name])[0])]
    return _by_name(candidates, _DOMAIN_WORDS) or _last([name for name in blocks if not _by_name([name], _LABEL_WORDS)])


def _in_blocks(codes: np.ndarray) -> bool:
    return bool((np.diff(codes) >= 0).all() and np.bincount(codes).min() > max(1, len(codes) / 100))


def _by_name(names: list[str], words: list[str]) -> str | None:
    return next((name for word in words for name in names if word in re.split(r"[\W_]+", name.lower())), None)


def _last(names: list[str]) -> str | None:
    return names[-1] if names else None
