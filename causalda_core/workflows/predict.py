"""Predictions for new files from a stored model, for the Predict page and the command alike."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePath
from typing import Any

import pandas as pd

from causalda_core import files
from causalda_core.data.transforms.operations import described
from causalda_core.data.transforms.stray_cells import as_numbers, text_among_numbers
from causalda_core.errors import InputError, counted, quoted
from causalda_core.io.images.reading import read_any
from causalda_core.io.tables.reading import Source, Table
from causalda_core.models.catalogue import MODEL_KINDS
from causalda_core.models.protocols import DomainGenerator, Predictor
from causalda_core.names import folded, merged, positions_in, spelling, with_names
from causalda_core.settings import Reading
from causalda_core.workflows.prediction_tables import Predictions, predictions_beside
from causalda_core.workflows.target_prior import Priors, in_words

_MOST_NEW_DOMAINS = 5
_MOST_DESCRIBED_PRIORS = 3
_SHORTEST_HINT = 3
"""A domain's name with fewer letters may be part of a file's name by chance."""


@dataclass(frozen=True, eq=False)
class NewRows:
    """The rows or images of some files, read for a fitted model to predict from."""

    model: Predictor
    table: Table
    stem: str
    """The first file's name, without its folder and ending."""

    @classmethod
    def read(cls, model: Predictor, sources: Sequence[Source], options: Reading) -> "NewRows":
        """Read the files with the codes for missing values that the model's own table had."""
        options = replace(options, gaps=tuple(dict.fromkeys([*options.gaps, *model.preparation_.gaps])))
        table = read_any(sources, options, model.image_shape_, as_given=True)
        first = PurePath(PurePath(getattr(sources[0], "name", "file")).name.removesuffix(".gz"))
        wants_table = model.image_shape_ is None
        if wants_table != (table.images is None):
            wanted = "a table" if wants_table else "images, in a zip, a folder or an .npz"
            raise InputError(f"This model reads {wanted}. Give that in place of '{first}'.")
        return cls(model, as_in_training(table, model) if wants_table else table, first.stem)

    @cached_property
    def _generator(self) -> DomainGenerator:
        """The model, for the methods that only make sense if it knows domains."""
        assert isinstance(self.model, DomainGenerator)
        return self.model

    @cached_property
    def inputs(self) -> Any:
        """The images, or the rows as the model's reader prepares them."""
        if self.table.images is not None:
            return self.table.images
        frame = self.table.frame.drop(columns=self.table.file_column or [])
        with files.reading("model", "The model"):
            return self.model.row_reader().prepared(frame)

    def require_columns(self) -> None:
        """Refuse a table that lacks one of the model's columns, without waiting for a prediction to do so."""
        if self.table.images is None:
            self.model.row_reader().require_columns(self.inputs)

    @cached_property
    def named_domain(self) -> Any:
        """The domain that the files name, in a column or by their own names: one, one for each row, or None."""
        frame = self.table.frame
        if self.table.images is not None:
            # Unlabelled images may lie in FOLDER/DOMAIN/, and their domain is then read as the label.
            columns = [frame[name] for name in ("domain", "label") if self._domains_of(frame[name]).notna().any()]
            return columns[0] if columns else self._domain_of_file(self.stem)
        stems = frame[self.table.file_column] if self.table.file_column else pd.Series(self.stem, frame.index)
        by_file = self._domains_of(stems)
        if (column := self.model.row_reader().named_domain(self.inputs)) is not None:
            return column.astype(object).fillna(by_file) if column.hasnans else column
        if self.table.file_column is None:
            return self._domain_of_file(self.stem)
        named_in_file = stems.nunique() == 1 and stems.iloc[0] != self.stem  # as by the domain array of an .npz
        return by_file.fillna(stems) if by_file.notna().any() or named_in_file else None

    @property
    def unknown_domains(self) -> list[str]:
        """The domains that the files name and the model has not met."""
        named = self.named_domain
        names = merged(named).dropna().unique() if isinstance(named, pd.Series) else []
        return [spelling(name) for name in names if positions_in(self._generator.domains_, [name])[0] < 0]

    def predictions(self, domain: Any = None, adapted: bool = True, coverage: float | None = None) -> Predictions:
        """Predict. Without a ``domain``, each row's is the one that the files name, or else the model's lone target.

        With a ``coverage``, each row also gets an interval or a set.
        """
        if domain is None and isinstance(self.model, DomainGenerator):
            try:
                domain = self.named_domain
            except InputError:
                if adapted:  # a source-only prediction needs no domain
                    raise
            if domain is None and adapted:
                self._require_no_hint_of_a_source()
        return self._beside_given_rows(self.model, domain, adapted, coverage)

    @property
    def new_domains(self) -> list[str]:
        """The domains that `predictions_as_new` adapts to: the unknown ones, or else one named after the first file."""
        if len(names := self.unknown_domains) > _MOST_NEW_DOMAINS:
            raise InputError(
                f"These rows are from {quoted(names)}. Give at most {_MOST_NEW_DOMAINS} new domains at once."
            )
        name = self.stem.strip() or "new"
        while self._domain_of_file(name) is not None:
            name += " (new)"
        return names or [name]

    def predictions_as_new(self, target_prior: Priors | None = None, coverage: float | None = None) -> Predictions:
        """Adapt to each of the `new_domains`, given what the user knows of them, and predict. No label is read."""
        model, names = self._generator, self.new_domains
        if self.unknown_domains:
            domain = merged(self.named_domain).map(spelling, na_action="ignore")
        else:
            domain = pd.Series(names[0], self.table.frame.index)
        for name in names:
            stated = {name: target_prior[name]} if target_prior and name in target_prior else None
            model = model.adapt(self.inputs[(domain == name).to_numpy()], domain=name, target_prior=stated)
        forks = {name: fork for name, fork in model.forks_.items() if name in names and fork.disagrees}
        return replace(self._beside_given_rows(model, domain, True, coverage), forks=forks)

    def _beside_given_rows(self, model: Predictor, domain: Any, adapted: bool, coverage: float | None) -> Predictions:
        if coverage is None:
            answers = model.answer(self.inputs, domain, adapted=adapted)
        elif isinstance(model, DomainGenerator):
            answers = model.answer_with_coverage(self.inputs, domain, coverage)
        else:
            raise InputError("CAE gives no intervals or sets. Leave the coverage out, or train a gdan or a cgdan.")
        assert self.table.given is not None
        return predictions_beside(self.table.given, answers, self.model.label_)

    def _domain_of_file(self, stem: str) -> Any:
        """The domain that a file is named after, if any. Punctuation is ignored, so st_marys names "St. Mary's"."""
        domains = self._generator.domains_
        position = positions_in(domains, [stem])[0]
        if position < 0:
            position = positions_in(list(map(_letters, domains)), [_letters(stem)])[0]
        return domains[position] if position >= 0 else None

    def _domains_of(self, stems: pd.Series) -> pd.Series:
        return stems.map({stem: self._domain_of_file(stem) for stem in stems.dropna().unique()}).astype(object)

    def _require_no_hint_of_a_source(self) -> None:
        """A file such as ashford_march.csv may be Ashford's, and must not get the target's predictor unasked."""
        stems = self.table.frame[self.table.file_column].unique() if self.table.file_column else [self.stem]
        for name in self._generator.domains_:
            if name in self._generator.targets_ or len(_letters(name)) < _SHORTEST_HINT:
                continue
            words = re.findall(r"[^\W_]+", spelling(name))
            whole_words = r"(?<![^\W_])" + r"[\W_]*".join(words) + r"(?![^\W_])"
            for stem in stems:
                if re.search(whole_words, stem, re.IGNORECASE):
                    raise InputError(
                        f"The name '{stem}' suggests the domain '{name}', but the rows do not say. Name their domain, "
                        "with --domain."
                    )


def as_in_training(table: Table, model: Predictor) -> Table:
    """Name and type the columns of a table that was read ``as_given`` as the model's were in training."""
    reader, given = model.row_reader(), table.given
    assert given is not None
    header = table.frame.drop(columns=table.file_column or []).head(0)
    wanted = [name for name in reader.columns if name != table.file_column]
    renamed = dict(zip(header, with_names(header, wanted), strict=True))
    titles = {new: given.titles.get(old, old) for old, new in renamed.items()}
    absent = {renamed.get(name, name): stems for name, stems in table.absent.items()}
    table = replace(table, frame=table.frame.rename(columns=renamed), absent=absent).with_columns(reader.features)
    frame = table.frame
    # A few codes such as 1.10 look like numbers, though all of them together were text in training.
    for name in reader.text_columns:
        if name in frame and frame[name].dtype.kind == "f" and titles.get(name) in given.cells:
            cells = given.cells[titles[name]].iloc[given.rows].set_axis(frame.index)
            frame = frame.assign(**{name: cells.where(frame[name].notna())})
    # One stray text makes the file's column text, though it should cost only its own row.
    for name in frame.columns[frame.dtypes == "str"].intersection(reader.numeric):
        if stray := text_among_numbers(frame[name]):
            texts, decimal = stray
            numbers = as_numbers(frame[name], decimal=decimal).astype(object)
            frame = frame.assign(**{name: numbers.mask(frame[name].isin(texts.index), frame[name])})
    return replace(table, frame=frame)


def _letters(name: Any) -> str:
    return re.sub(r"[\W_]", "", folded(name))


def describe_model(model: Predictor) -> str:
    """A few sentences on what a model reads and predicts, and on the domains that it knows."""
    if shape := model.image_shape_:
        inputs = f"images of {shape[1]}×{shape[0]} pixels"
    else:
        reader = model.row_reader()
        inputs = counted(model.n_features_in_, "column") + (f": {quoted(reader.features, 8)}" if reader.named else "")
    sentences = [f"A {MODEL_KINDS[model.kind].title} that predicts '{model.label_}' from {inputs}."]
    if operations := model.preparation_.operations:
        sentences.append(f"As in training, it will {'; '.join(map(described, operations))}.")
    if isinstance(model, DomainGenerator):
        sentences.append(f"It knows the domains {quoted(model.domains_, 8)}.")
        stated = list(model.target_prior_.items())[:_MOST_DESCRIBED_PRIORS]
        sentences += [f"For '{target}', it was told {in_words(prior)}." for target, prior in stated]
        labelled = model.labels_learned_[model.labels_learned_ > 0].head(_MOST_DESCRIBED_PRIORS)
        sentences += [f"It has learned {counted(count, 'label')} in '{name}'." for name, count in labelled.items()]
    return " ".join(sentences)
