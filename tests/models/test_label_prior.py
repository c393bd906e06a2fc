"""`sample`'s ``label_prior``: the label's distribution as a control of its own."""

import numpy as np
import pandas as pd
import pytest

import causalda_core as cda
from causalda_core.inspection.interpolation import prior_among, sample_arguments
from causalda_core.workflows.export import generated_rows
from tests.seasons import CAUSED, CONSTANT, MEAN_SALES, seasons


def fitted(graph=None, classes=False):
    frame = seasons()
    model = (
        cda.GDAN(steps=40, random_state=0, preset="quick")
        if graph is None
        else cda.CGDAN(graph, steps=40, random_state=0, preset="quick")
    )
    return model.fit(frame[["visits", "heat"]], frame.sales > 48 if classes else frame.sales, frame.season)


def rows(model, **where):
    return generated_rows(model, 2000, **where, random_state=1)


@pytest.mark.parametrize("graph", [None, CONSTANT, CAUSED], ids=["GDAN", "no module changes", "the label has causes"])
def test_the_ends_of_a_line_give_those_domains_own_rows(graph):
    model = fitted(graph)
    for at, name in enumerate(["winter", "summer"]):
        own = rows(model, domain=name)
        assert rows(model, **sample_arguments(model, "winter", "summer", at)).equals(own)
        assert rows(model, theta=model.theta_of(name), label_prior=name).equals(own)
        if graph is not CAUSED:  # where the labels are only as good as this short fit
            assert own.sales.mean() == pytest.approx(MEAN_SALES[name], abs=1.5)


def test_labels_follow_the_weights_smoothly_and_bring_their_effects_along():
    model = fitted()
    near, nearer = (rows(model, domain="winter", label_prior={"winter": 1 - at, "summer": at}) for at in (0.7, 0.71))
    assert near.sales.mean() == pytest.approx(41, abs=1.5) and near.visits.mean() > 100
    assert (nearer.sales >= near.sales).all() and (nearer.sales - near.sales).mean() < 0.5
    assert rows(model, domain="winter", label_prior={"winter": 3, "summer": 7}).equals(near)


def test_past_the_ends_shares_are_clipped():
    model = fitted(classes=True)
    summer = model.label_prior_.loc["summer", True]
    for at, share in ((-0.5, 0), (0.5, summer / 2), (1.2, 1.2 * summer), (3, 1)):
        made = rows(model, **sample_arguments(model, "winter", "summer", at))
        assert made.sales.mean() == pytest.approx(share, abs=0.03)


def test_a_label_with_causes_refuses_a_prior_that_theta_does_not_give():
    with pytest.raises(cda.InputError, match="'sales' has causes"):
        fitted(CAUSED).sample(10, domain="winter", label_prior="summer")


def test_images_take_a_label_prior(image_gdan):
    own = image_gdan.sample(30, domain="upright", random_state=0)
    same = image_gdan.sample(30, **sample_arguments(image_gdan, "upright", "turned", 0), random_state=0)
    assert np.array_equal(own[0], same[0]) and own[1].equals(same[1])


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"label_prior": "autumn"}, "does not know the domain"),
        ({"label_prior": [0.5, 0.5]}, "map domains to weights"),
        ({"label_prior": {"north": np.nan}}, "finite number"),
        ({"label_prior": {"north": 1, "west": -1}}, "add up to more than 0"),
        ({"label_prior": "north", "y": "ill"}, "not both"),
    ],
)
def test_a_wrong_label_prior_is_refused(gdan, given, message):
    with pytest.raises(cda.InputError, match=message):
        gdan.sample(10, **given)


def test_a_spot_takes_its_prior_from_the_domains_beside_it():
    line = pd.DataFrame({"x": [0.0, 1.0, 3.0], "y": 0.0}, list("abc"))
    assert [prior_among(line, [x, 0]) for x in (-1, 1, 2.5)] == [{"a": 1}, {"b": 1}, {"b": 0.25, "c": 0.75}]
    assert prior_among(line.assign(x=[0.0, 0.0, 3.0]), [0, 0]) == {"a": 0.5, "b": 0.5}
