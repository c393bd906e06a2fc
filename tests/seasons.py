"""A small study whose label has another distribution in each domain."""

import numpy as np
import pandas as pd

from causalda_core.graph.causal_graph import CausalGraph

MEAN_SALES = {"winter": 20, "spring": 60, "summer": 50}
CONSTANT = CausalGraph(["visits", "heat", "sales"], [("sales", "visits")], changing=[], label="sales")
"""No module changes, so the domains differ in the label's distribution alone."""
CAUSED = CausalGraph(
    ["visits", "heat", "sales"], [("heat", "sales"), ("sales", "visits")], changing=["heat"], label="sales"
)


def seasons(rows=120):
    """Spring lies between the others in heat, and beyond them in sales."""
    rng, season = np.random.default_rng(0), pd.Series(np.repeat(list(MEAN_SALES), rows))
    sales = rng.normal(season.map(MEAN_SALES), 5).round(1)
    heat = rng.normal(season.map({"winter": 0, "spring": 7, "summer": 20}), 3).round(1)
    visits = rng.normal(3 * sales, 10).round(1)
    return pd.DataFrame({"visits": visits, "heat": heat, "sales": sales, "season": season})
