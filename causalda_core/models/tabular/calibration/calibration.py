"""A model's whole calibration, and the stage that fits it."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Self

import torch
from torch import Tensor

from causalda_core.models.tabular.calibration.blending import blended, column_weights
from causalda_core.models.tabular.calibration.margins import MarginFitter, Margins
from causalda_core.models.tabular.calibration.mixture import Mixture
from causalda_core.models.tabular.generator.generative_model import GenerativeModel, chunk_rows
from causalda_core.models.tabular.generator.noise import Noise
from causalda_core.models.tabular.generator.structure import Structure
from causalda_core.models.tabular.rows import Rows

_GENERATED, _MOST_REAL = 3000, 6000
_MOST_CELLS = 150_000
"""Of the generated rows, and of the quantiles of all domains and columns."""
_QUANTILES = (9, 97)
_REDRAWS = 4
_LABEL_STRATA = 6
"""For the mixtures of a numeric label. The margins have more, if the domains are large."""
_MOST_STRATA, _ROWS_PER_STRATUM, _MOST_MAPS = 24, 50, 4000


@dataclass(frozen=True)
class Calibration:
    """``margins`` are stacked, those of all sources together first, and then each domain's."""

    margins: Margins
    noise: Noise
    mixtures: tuple[Mixture, ...] = ()

    def margins_at(self, model: GenerativeModel, theta: Tensor) -> Margins:
        return self._margins(column_weights(model.generator.structure, model.theta, theta))

    def generate(
        self,
        model: GenerativeModel,
        labels: Tensor,
        theta: Tensor,
        rng: torch.Generator,
        held: Mapping[int, float] | None,
    ) -> Tensor:
        """Rows with these labels. The same ``rng`` gives the same draws at every θ."""
        weights = column_weights(model.generator.structure, model.theta, theta)
        return model.generate(labels, self._noise(labels, weights, rng), theta, held, self._margins(weights))

    @torch.no_grad()
    def with_domain(self, model: GenerativeModel, domain: int, real: Tensor, seed: int) -> Self:
        """Fit one domain's margins to its dequantised rows, for the first time or again. Only changing modules' are.

        A target's rows may have the labels that the model believes in. They give only the strata.
        """
        structure, rng = model.generator.structure, torch.Generator().manual_seed(seed)
        changing = [column for module in structure.modules if module.theta_dim for column in module.columns]
        own = self.of_domain(-1)
        if domain + 1 < len(self.margins.made):
            for name, table in self.of_domain(domain).tables.items():
                own.tables[name][changing] = table[changing]
        weights = torch.zeros(len(structure.sizes), len(model.theta))
        weights[changing, domain] = 1
        shares, is_source = model.prior.shares[domain], bool(model.generator.source_share[domain])
        labels = model.prior.evenly(shares / shares.sum(), _generated_rows(structure))
        fitter = MarginFitter(own, real, [c for c in changing if is_source or c != structure.label], structure)
        model.generator.generate(labels, self._noise(labels, weights, rng), model.theta[[domain]], adjustment=fitter)
        return self.with_entry(domain, own.tables)

    def with_entry(self, domain: int, tables: Mapping[str, Tensor]) -> Self:
        """A copy in which a domain, which may be the next new one, has these of `Margins.tables`."""
        stacked = {
            name: torch.cat([table[: domain + 1], tables[name][None], table[domain + 2 :]])
            for name, table in self.margins.tables.items()
        }
        return replace(self, margins=replace(self.margins, **stacked))

    def of_domain(self, domain: int) -> Margins:
        """A copy of a domain's margins, or for −1 of those of all sources together."""
        return replace(self.margins, **{name: table[domain + 1].clone() for name, table in self.margins.tables.items()})

    def tensors(self) -> dict[str, Tensor]:
        """The keys are part of the model file's format."""
        parts = {"margins": vars(self.margins), "noise": self.noise.state_dict()}
        parts |= {f"mixture.{number}": vars(mixture) for number, mixture in enumerate(self.mixtures)}
        return {f"{prefix}.{name}": tensor for prefix, part in parts.items() for name, tensor in part.items()}

    @classmethod
    def from_tensors(cls, tensors: Mapping[str, Tensor], structure: Structure) -> Self:
        noise = Noise(structure)
        noise.loadings, noise.shapes = tensors["noise.loadings"], tensors["noise.shapes"]
        count = sum(name.endswith(".ends") for name in tensors)
        mixtures = (Mixture(*(tensors[f"mixture.{n}.{field.name}"] for field in fields(Mixture))) for n in range(count))
        return cls(Margins(*(tensors[f"margins.{field.name}"] for field in fields(Margins))), noise, tuple(mixtures))

    def _margins(self, weights: Tensor) -> Margins:
        """Past the domains, a blend of quantiles could fall, so it is kept rising."""
        made, real, odds = (blended(table, weights) for table in self.margins.tables.values())
        return Margins(made.cummax(2).values, real.cummax(2).values, odds, self.margins.cuts)

    def _noise(self, labels: Tensor, weights: Tensor, rng: torch.Generator) -> Tensor:
        noise = self.noise.draw(len(labels), rng)
        for mixture in self.mixtures:
            normal, choice = (
                torch.randn(len(labels), len(mixture.columns), generator=rng),
                torch.rand(len(labels), generator=rng),
            )
            noise[:, mixture.columns] = mixture.scores(normal, choice, labels, weights)
        return self.noise.shaped(noise, labels)


@torch.no_grad()
def calibrate(model: GenerativeModel, rows: Rows, believed: Rows, joins_all_noise: bool, seed: int) -> Calibration:
    """Fit the calibration to the dequantised rows of all domains.

    1. Fit the margins under Gaussian noise, which has no ties of its own.
    2. Undo them on the labelled rows, abduct those, and fit the noise's distribution.
    3. Fit the margins again, under that noise.

    Args:
        believed: The same rows, where a target's may have the labels that the model believes in.
        joins_all_noise: Whether any two columns' noise may be dependent. Otherwise only the graph's groups' may.
    """
    structure, rng = model.generator.structure, torch.Generator().manual_seed(seed)
    maps = len(structure.sizes) * (len(model.theta) + 1) * (len(cuts := _cuts(model, rows)) + 2)
    none = Margins.none(structure.sizes, cuts, min(max(_MOST_CELLS // maps, _QUANTILES[0]), _QUANTILES[1]))
    calibration = Calibration(
        replace(none, **{name: table[None] for name, table in none.tables.items()}), Noise(structure)
    )
    labelled = rows.labelled
    chosen = torch.randperm(len(labelled.values), generator=rng)[:_MOST_REAL]
    labelled = Rows(labelled.values[chosen], labelled.domain[chosen])

    calibration = _with_margins(calibration, model, believed, labelled, seed)
    noise, second_draw = (_abducted(calibration, model, labelled, rng) for _ in range(2))
    labels = labelled.values[:, -1]
    calibration.noise.fit(noise, second_draw)
    other_draws = (_abducted(calibration, model, labelled, rng) for _ in range(_REDRAWS))
    noise = calibration.noise.redrawn(noise, other_draws, rng)
    calibration.noise.fit_shapes(noise.masked_fill(labelled.values.isnan(), torch.nan), labels)
    made = [column for module in structure.modules for column in module.columns]
    groups = [made] if joins_all_noise and len(made) > 1 else structure.noise_groups()
    scores = calibration.noise.scores_of(noise, labels)
    mixtures = (
        Mixture.fit(group, scores[:, group], labels, labelled.domain, _strata(structure, group, labels), seed)
        for group in groups
    )
    calibration = replace(calibration, mixtures=tuple(filter(None, mixtures)))
    return _with_margins(calibration, model, believed, labelled, seed)


def _with_margins(
    calibration: Calibration, model: GenerativeModel, rows: Rows, labelled: Rows, seed: int
) -> Calibration:
    """Fit the constant modules' margins on all sources together, and then each domain's."""
    structure, rng, shared = model.generator.structure, torch.Generator().manual_seed(seed), calibration.of_domain(-1)
    if constant := [column for module in structure.modules if not module.theta_dim for column in module.columns]:
        some = torch.arange(_generated_rows(structure)) % len(labelled.values)
        labels, theta = labelled.values[some, -1], model.theta[labelled.domain[some]]
        noise = calibration._noise(labels, torch.zeros(len(structure.sizes), len(model.theta)), rng)
        fitter = MarginFitter(shared, labelled.values, constant, structure)
        model.generator.generate(labels, noise, theta, adjustment=fitter)
    calibration = calibration.with_entry(-1, shared.tables)
    for domain in range(len(model.theta)):
        calibration = calibration.with_domain(model, domain, rows.of(domain), seed)
    return calibration


def _abducted(calibration: Calibration, model: GenerativeModel, labelled: Rows, rng: torch.Generator) -> Tensor:
    noise = torch.empty_like(labelled.values)
    for domain in labelled.domain.unique().tolist():
        margins, theta = calibration.of_domain(domain), model.theta[[domain]]
        for rows in (labelled.domain == domain).nonzero()[:, 0].split(chunk_rows(noise)):
            noise[rows] = model.generator.abduct(labelled.values[rows], theta, rng, margins)[1]
    return noise


def _strata(structure: Structure, group: list[int], labels: Tensor) -> Tensor:
    """Where to cut the label. The noise may depend on it only if it is a root, and a parent of all these columns."""
    if not (structure.label_is_root and structure.children_of_label().issuperset(group)):
        return labels[:0]
    if classes := structure.sizes[-1]:
        return torch.arange(classes - 1) + 0.5
    return labels.quantile(torch.arange(1, _LABEL_STRATA) / _LABEL_STRATA).unique()


def _cuts(model: GenerativeModel, rows: Rows) -> Tensor:
    """Where to cut the label for the margins: between its classes or values, or else into equally large ranges."""
    structure, labels = model.generator.structure, rows.labelled.values[:, -1]
    room = _MOST_MAPS // (len(model.theta) * max(len(structure.children_of_label()), 1))
    count = min(int(rows.domain.bincount().median()) // _ROWS_PER_STRATUM, _MOST_STRATA, room)
    if len(levels := labels.unique()) <= (min(room, _MOST_STRATA) if model.classes else count):
        return (levels[1:] + levels[:-1]) / 2
    return labels[:0] if model.classes or count < 2 else labels.quantile(torch.arange(1, count) / count).unique()


def _generated_rows(structure: Structure) -> int:
    return min(max(_MOST_CELLS // len(structure.sizes), 300), _GENERATED)
