"""The penalty of scikit-learn's logistic regression. Its argument is ``alpha`` from 1.10 on, and was ``C`` before."""

import inspect

from sklearn.linear_model import LogisticRegression

_TAKES_ALPHA = "alpha" in inspect.signature(LogisticRegression).parameters


def penalty(strength: float) -> dict[str, float]:
    """The argument for an L2 penalty of this strength, as in ``LogisticRegression(**penalty(10))``."""
    return {"alpha": strength} if _TAKES_ALPHA else {"C": 1 / strength}
