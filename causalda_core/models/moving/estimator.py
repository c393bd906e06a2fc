"""The methods of GDAN and C-GDAN that move real rows along θ, and that follow θ through ordered periods."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from torch import Tensor

from causalda_core.errors import InputError
from causalda_core.models import sampling
from causalda_core.models.backend import TranslateRequest
from causalda_core.models.labelling.estimator import LabelLearner
from causalda_core.models.moving.forecast import Forecast, forecast_of, jumps
from causalda_core.models.schema import Schema
from causalda_core.settings import require_whole
from causalda_core.stats.threads import one_thread


class RowMover(LabelLearner):
    """The part of `DomainModel` that answers "what would these rows be over there, or in the next period?"."""

    schema_: Schema
    theta_: pd.DataFrame
    theta_modules_: dict[str, tuple[str, ...]]

    def translate(
        self, X: Any, y: Any = None, *, domain: Any = None, to: Any, do: Mapping[str, Any] | None = None
    ) -> Any:
        """Give the same rows or images as they would be in another domain.

        Each row keeps its label and its own noise. Gaps stay gaps, and so does every column that no changing module
        reaches or that the model does not know, such as an id. Numbers are not rounded, so a move can be undone.

        Args:
            X: Rows or images like those that `fit` was given.
            y: Their labels. Where one is missing, the row is averaged over the labels that the model believes in.
            domain: Where they are from: one name, or one for each row. By default as for `predict`.
            to: A domain's name, or a θ as for `sample`.
            do: An intervention on a table: columns, or the label, and the values to hold them at.

        Returns:
            The rows or images, in the form of X.
        """
        self.require_fitted()
        request = TranslateRequest(X, y, domain, None, self._theta_for(to), do)
        with one_thread():
            return self._backend.translate(request, self.preparation_)

    def forecast(self, steps: int = 1) -> Forecast:
        """Give the θ of a period to come, for `sample`, `translate` and `predict`.

        Each module follows a straight line if that clearly beat "as in the last period" on the earlier periods.

        Args:
            steps: How many periods after the last.

        Returns:
            A Series, which also has a band as ``low`` and ``high``, and the earlier errors as ``backtest``.
        """
        self._require_periods("forecast")
        require_whole("steps", steps, least=1)
        return forecast_of(self.theta_history(), self.theta_modules_, steps)

    def when_changed(self) -> pd.DataFrame:
        """Find the periods in which a module changed by more than chance.

        Returns:
            A row for each such step, the largest first: its ``module``, the first ``period`` after it, and its
            ``size``, in about standard deviations of the module's columns.
        """
        self._require_periods("when_changed")
        return jumps(
            self.theta_history(), self.theta_modules_, [self.schema_.sizes[i] for i in self.schema_.given_order]
        )

    def theta_history(self) -> pd.DataFrame:
        """Give `theta_` as `forecast` reads it. In a period without labels, the label's own θ stays as it last was."""
        self._require_periods("theta_history")
        schema, history = self.schema_, self.theta_.copy()
        unlabelled = [schema.is_target[i] and i not in self._backend.learned for i in schema.given_order]
        history.loc[unlabelled, [name for name, nodes in self.theta_modules_.items() if self.label_ in nodes]] = np.nan
        return history.ffill().bfill()

    def _at_known_domain(self, X: Any, domain: Any, theta: Any) -> tuple[Any, Any]:
        """For rows from a ``theta``: the same in the nearest known domain, and that domain's name."""
        if theta is None:
            return X, domain
        self.require_fitted()
        self.require_label()
        if domain is not None:
            raise InputError("Give either domain or theta, not both.")
        start = sampling.theta_vector(theta, self.theta_)
        nearest = int((self._backend.theta - start).norm(dim=1).argmin())
        name = self.schema_.domains[nearest]
        request = TranslateRequest(X, None, name, start, self._backend.theta[nearest], None)
        with one_thread():
            return self._backend.translate(request, self.preparation_), name

    def _theta_for(self, place: Any) -> Tensor:
        """A domain's θ for its name, and else the θ that was given."""
        is_name = not pd.api.types.is_list_like(place) or (isinstance(place, tuple) and place in self.schema_.domains)
        if is_name:
            return self._backend.theta[self.schema_.index_of(place)]
        return sampling.theta_vector(np.asarray(place) if isinstance(place, tuple) else place, self.theta_)

    def _require_periods(self, purpose: str) -> None:
        self.require_fitted()
        if not self.schema_.ordered:
            raise InputError(f"{purpose} needs domains that follow each other in time. Fit with ordered=True.")
