"""A first guess at what each column is for."""

import re

import numpy as np
import pandas as pd

from causalda_core.data.encoding import is_numeric
from causalda_core.data.reading import Table
from causalda_core.data.roles import (
    Roles,
    domain_candidates,
    guess_targets,
    image_roles,
    unlabelled_domains,
    unusable_columns,
)
from causalda_core.settings import WIDE

_DOMAIN_WORDS = [
    "domain",
    "site",
    "hospital",
    "centre",
    "center",
    "clinic",
    "device",
    "scanner",
    "lab",
    "batch",
    "period",
    "season",
    "species",
    "cohort",
    "study",
    "condition",
    "environment",
    "source",
    "region",
    "country",
    "group",
    "year",
]
_LABEL_WORDS = ["label", "target", "y", "class", "outcome", "diagnosis", "disease", "response", "result", "status"]


def guess_roles(table: Table, earlier: Roles | None = None) -> Roles:
    """A first guess for the user to correct, from the columns' names, kinds and gaps.

    Choices made for ``earlier`` data are kept where their columns are still there.
    """
    frame, earlier = table.frame, earlier or Roles()
    if table.images is not None:
        # Where some labels are missing, those images are what the user wants predicted, and the rest should help.
        lacking = tuple(unlabelled_domains(frame["label"], frame["domain"]))
        return image_roles(lacking if frame["label"].hasnans else guess_targets(frame, "label", "domain", False))
    if earlier == image_roles(earlier.targets):
        earlier = Roles()
    unusable = unusable_columns(frame)
    usable = [name for name in frame if name not in unusable and frame[name].nunique() > 1]
    kept_domain = earlier.domain if earlier.domain in domain_candidates(frame) else None
    domain = kept_domain or table.file_column or _guess_domain(frame[usable])
    candidates = [name for name in usable if name != domain]
    with_gaps = [name for name in candidates if domain and frame[name].hasnans]
    candidates = [name for name in with_gaps if unlabelled_domains(frame[name], frame[domain])] or candidates
    likely = [n for n in candidates if frame[n].notna().mean() > 0.2 and not _by_name([n], _DOMAIN_WORDS)]
    kept_label = earlier.label if earlier.label in frame.columns and earlier.label != domain else None
    label = kept_label or _by_name(candidates, _LABEL_WORDS) or _last(likely or candidates)
    unwanted = {*unusable, *earlier.ignored, table.file_column} - {label, domain}
    ignored = tuple(name for name in frame if name in unwanted)
    return Roles(label, domain, guess_targets(frame, label, domain), ignored, earlier.task if kept_label else "auto")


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
