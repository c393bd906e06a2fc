"""Making domains from one set of images: the set is split, and each part is changed in a known way.

A *factor* is a kind of change, such as rotation, and its *amount* is how much, such as 45 degrees.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np
import pandas as pd

from causalda_core.datasets.cars import mlxtend_file
from causalda_core.datasets.image_factors import FACTORS
from causalda_core.errors import InputError, counted
from causalda_core.io.containers import File
from causalda_core.io.images.npz import npz_bytes, plain_array
from causalda_core.io.images.pixels import as_bytes, as_pixels
from causalda_core.io.tables.reading import Table
from causalda_core.settings import SEED, require_choice

BUNDLED = {"mnist": "5,000 handwritten digits, 28×28", "digits": "1,797 small digits, 8×8"}
MOST_MADE = 12
_FEWEST_IMAGES = 5

Amounts = Mapping[str, Sequence[float]]
"""For each factor, the amounts that the domains have. There is a domain for each combination."""


@dataclass(frozen=True, eq=False)
class BaseImages:
    """The images that domains are made from, of shape (n, h, w, c)."""

    pixels: np.ndarray
    labels: pd.Series

    @classmethod
    def of(cls, table: Table) -> "BaseImages":
        """The images that `read_images` gave. If none has a label, their folders, read as domains, are the classes."""
        labels = table.frame["label" if table.frame["label"].notna().any() else "domain"]
        return cls(as_pixels(table.images), labels)


@cache
def bundled(key: str) -> BaseImages:
    """Digits that ship with a dependency."""
    require_choice("The bundled images", key, tuple(BUNDLED))
    if key == "digits":
        from sklearn.datasets import load_digits

        digits = load_digits()
        return BaseImages(as_pixels(digits.images / 16), pd.Series(digits.target))
    rows = pd.read_csv(mlxtend_file("mnist_5k.csv.gz"), header=None, dtype=np.uint8).to_numpy()
    return BaseImages(rows[:, :-1].reshape(-1, 28, 28, 1), pd.Series(rows[:, -1].astype(int)))


def parse_amounts(factor: str, text: str) -> list[float]:
    words = text.replace("−", "-").replace("°", " ").replace("%", " ").replace(";", " ").replace(",", " ").split()
    try:
        return [float(word) + 0.0 for word in words]
    except ValueError:
        example = ", ".join(f"{amount:g}" for amount in FACTORS[factor].usual)
        raise InputError(f"Write the amounts of {factor} as numbers with commas between, such as {example}.") from None


def domains_of(amounts: Amounts) -> dict[str, dict[str, float]]:
    """Each domain's name, and its amount of each factor."""
    for name, values in amounts.items():
        require_choice("A factor", name, tuple(FACTORS))
        factor = FACTORS[name]
        if wrong := [value for value in values if not factor.low <= value <= factor.high]:
            raise InputError(f"The {name} must be from {factor.low:g} to {factor.high:g}, but one is {wrong[0]:g}.")
    combinations = [dict(zip(amounts, values, strict=True)) for values in product(*amounts.values())]
    domains = {_domain_name(chosen): chosen for chosen in combinations}
    if not 2 <= len(domains) <= MOST_MADE:
        raise InputError(
            f"These amounts give {counted(len(domains), 'domain')}. Choose amounts that give from 2 to {MOST_MADE}."
        )
    return domains


def _domain_name(amounts: Mapping[str, float]) -> str:
    return ", ".join(FACTORS[name].pattern.format(amount) for name, amount in amounts.items())


def changed(pixels: np.ndarray, amounts: Mapping[str, float]) -> np.ndarray:
    """Apply each factor by its amount to uint8 images of shape (n, h, w, c)."""
    pieces = []
    for start in range(0, len(pixels), 1000):
        images = pixels[start : start + 1000].astype(np.float32) / 255
        for name in (name for name in FACTORS if name in amounts):
            images = FACTORS[name].apply(images, amounts[name])
        pieces.append(as_bytes(images.clip(0, 1)))
    return np.concatenate(pieces)


def glimpse(base: BaseImages, amounts: Mapping[str, float], count: int = 10) -> np.ndarray:
    """A preview: a few evenly spaced images, as a domain with these amounts would have them."""
    return changed(base.pixels[np.linspace(0, len(base.pixels), count, endpoint=False).astype(int)], amounts)


def make_domains(base: BaseImages, amounts: Amounts, seed: int = SEED) -> File:
    """An ``.npz`` of the new domains. Each class is dealt out evenly, and no image is in two domains."""
    domains = domains_of(amounts)
    if len(base.pixels) < _FEWEST_IMAGES * len(domains):
        raise InputError(
            f"{counted(len(base.pixels), 'image')} are too few for {len(domains)} domains. "
            f"Give at least {_FEWEST_IMAGES} for each."
        )
    order = np.random.default_rng(seed).permutation(len(base.pixels))
    by_class = np.argsort(pd.factorize(base.labels)[0][order], kind="stable")
    domain_rows = [order[np.sort(by_class[index :: len(domains)])] for index in range(len(domains))]
    images = [changed(base.pixels[rows], chosen) for rows, chosen in zip(domain_rows, domains.values(), strict=True)]
    arrays = {
        "X": np.concatenate(images),
        "y": plain_array(base.labels.iloc[np.concatenate(domain_rows)]),
        "domain": np.repeat(list(domains), [len(rows) for rows in domain_rows]),
    }
    return File(f"{' and '.join(amounts).capitalize()}.npz", npz_bytes(**arrays))
