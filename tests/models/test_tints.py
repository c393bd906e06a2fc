"""A strong tint goes round the colour wheel as θ moves."""

import colorsys

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import causalda_core as cda
from causalda_core.datasets import domain_maker
from causalda_core.datasets.image_factors import FACTORS
from causalda_core.inspection.interpolation import between
from causalda_core.models.images.colour_wheel import fit_tint, tint_at
from causalda_core.models.loading import from_bytes

ENDS = torch.tensor([[0.0], [1.0]])


def colours(*hues, saturation=0.75):
    return torch.tensor([colorsys.hsv_to_rgb(hue / 360 % 1, saturation, 0.9) for hue in hues])


@given(start=st.integers(0, 359), turn=st.integers(-175, 175))
def test_half_way_between_two_tints_is_the_hue_between_them(start, turn):
    line = fit_tint(ENDS, colours(start, start + turn))
    found = tint_at(line, torch.tensor([[0.0], [0.5], [1.0]]))
    np.testing.assert_allclose(found, colours(start, start + turn / 2, start + turn), atol=1e-4)


def test_warm_and_cool_light_pass_through_white():
    assert fit_tint(ENDS, colours(30, 210, saturation=0.2)) is None


@pytest.mark.slow
def test_generated_digits_keep_their_saturation_between_the_default_tints():
    table = cda.read_images(domain_maker.make_domains(domain_maker.bundled("digits"), {"tint": FACTORS["tint"].usual}))
    fitted = cda.GDAN(steps=60, random_state=0).fit(table.images, table.frame.label, table.frame.domain)
    model, found = from_bytes("model", fitted.to_bytes()), []
    for at in (0, 0.5, 1):
        images = model.sample(200, theta=between(model, *model.domains_, at), random_state=0)[0]
        found.append(colorsys.rgb_to_hsv(*images.mean((0, 1, 2))))
    hue, saturation, _ = np.array(found).T
    assert saturation[1] > 0.9 * saturation[[0, 2]].mean() > 0.6
    np.testing.assert_allclose(360 * hue, [30, 115, 200], atol=6)
