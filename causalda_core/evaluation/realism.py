"""One figure for how well a generator fits the real rows of all domains, by which two graphs can be compared."""

from typing import Any

import numpy as np
import pandas as pd

from causalda_core.evaluation.trust.two_sample_check import two_sample_check
from causalda_core.models.protocols import TableGenerator
from causalda_core.settings import SEED

_MOST_DOMAINS, _FEWEST_ROWS = 6, 20


def separability(model: TableGenerator, X: pd.DataFrame, y: pd.Series | None, domain: Any) -> float:
    """How well a forest tells generated rows from real ones: an AUC from 0.5, a perfect fit, to 1.

    It is the mean over the largest domains, and NaN if all are tiny. Where a domain has labels, they are compared too.
    """
    schema = model.schema_
    values, indices = (
        schema.encoder.encode(X.assign(**{schema.label.name: y}), quiet=True),
        schema.domain_indices(domain, X),
    )
    sizes, scores = np.bincount(indices), []
    for index in np.argsort(-sizes, kind="stable")[:_MOST_DOMAINS].tolist():
        if sizes[index] >= _FEWEST_ROWS:
            own = values[indices == index]
            scores.append(
                two_sample_check(
                    model, own[:, :-1] if schema.is_target[index] or y is None else own, index, SEED
                ).separability
            )
    return float(np.mean(scores)) if scores else np.nan
