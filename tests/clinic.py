"""A small table with a planted truth: fever tells the label, and reads two degrees higher in Dunmore."""

import numpy as np
import pandas as pd

FEATURES = ["fever", "pulse", "cough"]


def clinic(rows=200, seed=0):
    rng, site = np.random.default_rng(seed), np.repeat(["Ashford", "Brook", "Dunmore"], rows)
    ill = rng.random(len(site)) < 0.5
    return pd.DataFrame(
        {
            "fever": rng.normal(36.8 + 1.6 * ill + 2 * (site == "Dunmore"), 0.4).round(2),
            "pulse": rng.normal(70 + 4 * ill, 8).round(1),
            "cough": np.where(rng.random(len(site)) < 0.2 + 0.6 * ill, "yes", "no"),
            "state": np.where(ill, "ill", "well"),
            "site": site,
        }
    )


def training_data():
    table = clinic()
    return table[FEATURES], table.state.mask(table.site == "Dunmore"), table.site
