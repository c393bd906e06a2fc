import numpy as np
import pandas as pd
import pytest
from scipy import ndimage

import causalda_core as cda
from causalda_core.datasets.domain_maker import BaseImages, bundled, changed, domains_of, make_domains, parse_amounts
from tests.shapes import shapes

BAR = np.zeros((1, 21, 21, 1), dtype=np.uint8)
BAR[:, 4:17, 9:12] = 255


def test_rotation_agrees_with_scipy():
    images = shapes(6)[0]
    expected = ndimage.rotate(images.astype(float), -30, (1, 2), reshape=False, order=1, mode="grid-constant")
    np.testing.assert_allclose(changed(images, {"rotation": 30}), expected, atol=1)


@pytest.mark.parametrize(("own", "width"), [({"thickness": 2}, 5), ({"thickness": -1}, 2), ({"scale": 50}, 1.5)])
def test_a_stroke_gets_the_width_asked_for_on_dark_and_on_light(own, width):
    assert changed(BAR, own)[0, 10].sum() / 255 == pytest.approx(width, abs=0.5)
    np.testing.assert_allclose(255 - changed(255 - BAR, own), changed(BAR, own), atol=1)


def test_slant_contrast_and_tint():
    assert changed(BAR, {"slant": 45})[0, 5, :, 0].nonzero()[0].tolist() == [14, 15, 16]
    assert np.ptp(changed(BAR, {"contrast": 40})) == pytest.approx(0.4 * 255, abs=1)
    assert changed(BAR, {"tint": 240})[0, 10, 10].tolist() == [64, 64, 255]


def test_each_image_goes_to_one_domain_and_keeps_its_label():
    levels = np.arange(40, dtype=np.uint8)
    stock = BaseImages(
        np.tile(levels[:, None, None, None], (1, 4, 4, 1)), pd.Series(levels % 2).map({0: "even", 1: None})
    )
    table = cda.read_images(make_domains(stock, {"rotation": [0, 90], "scale": [100, 120]}))
    found = table.images[:, 2, 2]
    assert sorted(found) == list(levels) and (table.frame.label.isna() == found % 2).all()
    assert table.frame.groupby("domain", sort=False).label.count().to_dict() == dict.fromkeys(
        ["0°, size 100%", "0°, size 120%", "90°, size 100%", "90°, size 120%"], 5
    )


def test_the_bundled_digits():
    assert bundled("mnist").pixels.shape == (5000, 28, 28, 1) and set(bundled("mnist").labels.value_counts()) == {500}
    assert bundled("digits").pixels.shape == (1797, 8, 8, 1) and bundled("digits").pixels.max() == 255


@pytest.mark.parametrize(
    ("text", "cause"),
    [("45", "1 domain"), ("5, 5", "1 domain"), ("0, 400", "-180 to 180"), ("0, nan", "-180"), ("a", "numbers")],
)
def test_unusable_amounts(text, cause):
    with pytest.raises(cda.InputError, match=cause):
        domains_of({"rotation": parse_amounts("rotation", text)})
