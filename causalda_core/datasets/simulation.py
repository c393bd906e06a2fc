"""A simulated study of several hospitals, whose true graph and changing modules are known.

    disease → fever → heart_rate        disease → marker ← age → blood_pressure
    disease → oxygen ← smoker

Each hospital has one *drift*, the planted parameter. It moves the readings of its thermometers and of its
laboratory's marker assay, and nothing else.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from causalda_core.graph.causal_graph import CausalGraph

HOSPITALS = {"Ashford": 0.0, "Brook": 0.5, "Carlow": 1.0, "Dunmore": 2.0}


@dataclass(frozen=True)
class SimulatedStudy:
    frame: pd.DataFrame
    graph: CausalGraph
    label: str
    domain: str = "hospital"


def hospital_study(
    drifts: Mapping[str, float] = HOSPITALS, rows: int = 500, *, graded: bool = False, seed: int = 0
) -> SimulatedStudy:
    """Simulate ``rows`` patients in each hospital. If ``graded``, the label is a severity and not a class."""
    rng = np.random.default_rng(seed)
    label = "severity" if graded else "disease"
    drift = np.repeat(list(drifts.values()), rows)

    def noise(scale: float) -> np.ndarray:
        return rng.normal(0, scale, len(drift))

    ill = rng.uniform(-0.4, 1.4, len(drift)) if graded else (rng.random(len(drift)) < 0.45).astype(float)
    age = np.clip(58 + noise(13), 18, 95).round()
    smoker = rng.random(len(drift)) < 0.3
    fever = 36.8 + 0.9 * ill + 0.45 * drift + noise(0.5)
    marker = (1 + 0.15 * drift) * (20 + 9 * ill + 0.3 * (age - 58) + noise(4.5)) + 2.5 * drift
    frame = pd.DataFrame(
        {
            "hospital": np.repeat(list(drifts), rows),
            "age": age.astype(int),
            "smoker": smoker,
            "fever": fever.round(2),
            "heart_rate": (70 + 11 * np.logaddexp(0, 1.5 * (fever - 37)) + noise(8)).round().astype(int),
            "marker": marker.round(1),
            "oxygen": (95.5 - 1.4 * ill - 1.8 * smoker + noise(1.4)).round(1),
            "blood_pressure": (128 + 0.7 * (age - 58) + noise(11)).round().astype(int),
            label: (5 * ill + 2).round(2) if graded else np.where(ill == 1, "ill", "healthy"),
        }
    )
    arrows = [(label, "fever"), (label, "marker"), (label, "oxygen"), ("fever", "heart_rate")]
    arrows += [("age", "marker"), ("age", "blood_pressure"), ("smoker", "oxygen")]
    return SimulatedStudy(frame, CausalGraph(frame.columns[1:], arrows, (), ["fever", "marker"], label), label)
