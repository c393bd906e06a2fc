"""What the exported page holds. tests/browser/test_live_page.py looks at what it draws."""

import json
import re

import numpy as np
import pandas as pd
import pytest

import causalda_core as cda
from causalda_core.datasets.domain_maker import domains_of
from causalda_core.workflows.live.pad import pad_of
from causalda_core.workflows.live.page import MOST_BYTES


def scene_of(page):
    return json.loads(re.search(r'id="scene">(.*?)</script>', page.html)[1])


def test_a_table_shows_its_real_rows_only_when_asked(cgdan, data):
    X = data.X.assign(fever=data.X.fever + 100)  # which the model cannot know
    plain, real = (scene_of(cda.live_page(cgdan, real=given))["curves"] for given in (None, (X, data.y, data.domain)))
    assert [end["name"] for end in plain["real"]] == ["north, generated", "west, generated"]
    assert max(plain["real"][1]["columns"]["fever"]) < 50
    assert np.median(real["real"][1]["columns"]["fever"]) == pytest.approx(
        X.fever[data.domain == "west"].median(), abs=0.02
    )
    assert not any(real["real"][1]["columns"]["disease"])


def test_images_are_left_out_unless_asked_for(image_gdan, pictures):
    assert scene_of(cda.live_page(image_gdan))["sweep"]["real"] is None
    real = scene_of(cda.live_page(image_gdan, real=(pictures.images, pictures.y, pictures.domain)))["sweep"]["real"]
    assert real.startswith("data:image/png")


@pytest.mark.slow
def test_the_largest_colour_images_on_a_pad_fit_the_limit():
    images = np.random.default_rng(0).integers(256, size=(60, 64, 64, 3), dtype=np.uint8)
    model = cda.GDAN(steps=2, theta_dim=2, random_state=0).fit(images, np.arange(60) % 10, np.arange(60) // 20)
    page = cda.live_page(model)
    assert len(page.html.encode()) <= MOST_BYTES and len(scene_of(page)["sweep"]["grid"]) == 2


def test_an_array_without_a_label_and_with_numbered_domains_has_a_page():
    site = np.repeat([1, 2, 3], 50)
    X = np.random.default_rng(0).normal(site[:, None], size=(150, 2))
    model = cda.GDAN(steps=10, preset="quick", random_state=0).fit(X, None, site)
    scene = scene_of(cda.live_page(model, between=(3, "1"), real=(X, None, site)))
    assert (scene["sliders"]["first"], scene["sliders"]["second"]) == ("3", "1") and len(scene["whole"]) == 2
    for wrong, message in (
        ({"between": (1, 1)}, "two different"),
        ({"real": (X[:50], None, site[:50])}, "nothing of '3'"),
    ):
        with pytest.raises(cda.InputError, match=message):
            cda.live_page(model, **wrong)


def test_a_cae_has_no_page(clinic_cae):
    with pytest.raises(cda.InputError, match="GDAN"):
        cda.live_page(clinic_cae)


@pytest.mark.parametrize("coordinates", [2, 3])
def test_a_factors_slider_follows_its_own_direction_in_theta(coordinates):
    amounts, directions = {"rotation": (0, 45), "thickness": (0, 1, 2)}, np.array([[0.6, 0.7, 0.2], [0.7, -0.6, 0.1]])
    shares = pd.DataFrame(domains_of(amounts)).T / [45, 2]
    theta = shares @ directions[:, :coordinates] - 0.3
    pad = pad_of(theta, amounts)
    turning, thickening = pad.factors["sliders"]
    assert turning["name"] == "Rotation" and [mark["name"] for mark in thickening["marks"]] == [
        "+0 px",
        "+1 px",
        "+2 px",
    ]
    place = np.add(pad.factors["start"], turning["step"]) + 0.5 * np.array(thickening["step"])
    np.testing.assert_allclose(pad.origin + place @ pad.axes, theta.loc["45°, +1 px"], atol=1e-9)
