import numpy as np
import pandas as pd
import pytest

import causalda_core as cda
from benchmarks.tasks import DATA

CHAIN = cda.CausalGraph.from_text("a -> b -> c")


def test_each_kind_of_change_shows_in_its_own_module_and_domain_only():
    site, (a, e, f) = (
        np.repeat(["control", "level", "slope", "spread"], 800),
        np.random.default_rng(0).normal(size=(3, 3200)),
    )
    X = pd.DataFrame({"a": a + 1.5 * (site == "level")})
    X["b"] = np.where(site == "slope", 2, 1) * X.a + e
    X["c"] = X.b + np.where(site == "spread", 2, 1) * f
    sizes = cda.module_changes(CHAIN, X, domain=site, reference="control")
    assert sizes.idxmax().to_dict() == {"level": "a", "slope": "b", "spread": "c"}
    assert sizes.loc["a", "level"] == pytest.approx(1.5, abs=0.15) and (sizes > 0.35).sum(axis=None) == 3
    with pytest.raises(cda.InputError, match="Choose one of 'control'"):
        cda.module_changes(CHAIN, X, domain=site, reference="placebo")


def test_the_evidence_keeps_the_sizes_and_names_the_furthest_domain():
    site, noise = np.repeat(["x", "y", "z"], 300), np.random.default_rng(0).normal(size=(900, 2))
    graph = cda.discover(pd.DataFrame(noise + np.outer(site == "z", [2, 0]), columns=["moved", "same"]), domain=site)
    stored = cda.CausalGraph.from_text(graph.to_json())
    assert stored.evidence.changes == graph.evidence.changes and "differs most in 'z'" in stored.explain("moved")
    assert max(graph.evidence.changes["same"].values()) < 0.2


def test_two_alike_columns_do_not_hide_each_others_change():
    rng, season = np.random.default_rng(0), np.repeat(range(3), 200)
    heat = 2.0 * season + rng.normal(size=600)
    X = pd.DataFrame({name: heat + 0.25 * rng.normal(size=600) for name in ("measured", "felt")})
    assert cda.discover(X, domain=season).changing == ("felt", "measured")


@pytest.mark.skipif(not (DATA / "shifts").exists(), reason="needs the benchmark data")
def test_the_temperature_changes_with_the_seasons():
    table = pd.read_csv(DATA / "shifts" / "bikes.csv")
    X = table.drop(columns=["label", "domain"])
    graph = cda.discover(X, table.label, table.domain, knowledge=cda.Knowledge(tiers=[list(X), ["label"]]))
    assert "temp" in graph.changing
