from itertools import combinations

import numpy as np
import pytest
from matplotlib.colors import to_rgb

from causalda_core.plots.style import GENERATED, domain_colours

# From Machado, Oliveira and Fernandes (2009), at full severity, on linear RGB.
EYES = {
    "no red cones": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "no green cones": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "no blue cones": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}
TO_XYZ = np.array([[0.434, 0.376, 0.190], [0.213, 0.715, 0.072], [0.018, 0.109, 0.873]])  # with white at 1


def lab(colour, eye):
    linear = ((np.array(to_rgb(colour)) + 0.055) / 1.055) ** 2.4
    x, y, z = np.cbrt(TO_XYZ @ np.clip(eye @ linear, 0, 1))
    return np.array([116 * y, 500 * (x - y), 200 * (y - z)])


@pytest.mark.parametrize("eye", EYES)
def test_the_domains_colours_stay_apart_for_a_colour_blind_eye(eye):
    colours = [lab(colour, np.array(EYES[eye])) for colour in (GENERATED, *domain_colours("abcdefgh").values())]
    assert min(np.linalg.norm(a - b) for a, b in combinations(colours, 2)) > 12
