"""`CAE`: everything that a user calls, in the user's own names and units."""

from dataclasses import asdict
from typing import Any, NoReturn, Self

import numpy as np
import pandas as pd
import torch
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.metrics import r2_score
from sklearn.utils import ClassifierTags, RegressorTags, Tags, column_or_1d
from sklearn.utils.metaestimators import available_if
from torch import Tensor

from causalda_core.data.dataset import as_series, beside, with_gaps
from causalda_core.data.new_rows.reader import RowReader
from causalda_core.data.new_rows.screening import Screened
from causalda_core.data.source_data import flattened, image_shape, prepare_sources
from causalda_core.data.transforms.preparation import Preparation
from causalda_core.errors import InputError
from causalda_core.files import PathLike
from causalda_core.io.images.pixels import is_images
from causalda_core.models import model_file, tensor_files
from causalda_core.models.base import ReadsNewRows
from causalda_core.models.cae.model import CAEModel
from causalda_core.models.cae.training import Training
from causalda_core.models.domain_model import NotFitted
from causalda_core.progress import Progress
from causalda_core.settings import CAESettings
from causalda_core.stats.blas import one_blas_thread
from causalda_core.stats.seeds import seed_from
from causalda_core.stats.threads import one_thread

_CHUNK = 2048


class CAE(ReadsNewRows, TransformerMixin, BaseEstimator):
    """The Causal AutoEncoder, for when there are no data from the target at all.

    It squeezes each row into a few *codes*, finds a graph over those and the label, and predicts from the label's
    Markov blanket in that graph. Nothing guarantees that those codes are causal. X is a table, an array, a sparse
    matrix or images, which are flattened.

    Args:
        n_codes: The paper's k. By default 50, or as many as there are columns if those are fewer.
        n_layers: The paper's l: the layers of the encoder, and of the decoder.
        structure_weight, label_weight, weight_decay: The paper's λ1, λ2 and λ3. None takes the preset's.
        rounds, steps: The most rounds of training in turns, and the network's steps in each.
        scaling: "standard", "counts", "range" (0-1), or "auto", which takes many columns that are never negative
            and mostly 0 as counts. None is "auto", and "range" for the paper's preset.
        preset: "default", or "paper" for the published network and loss.
        task: "classification", "regression" or "auto", as for `GDAN`.
        random_state: A seed, for a fit that can be repeated.

    Attributes:
        graph_: The `CausalGraph` over the codes and the label.
        codes_, blanket_: The names of all codes, in the order of `transform`'s columns, and of those in the blanket.
        history_: A DataFrame with each round's four loss terms, acyclicity measure and blanket size.
        unstable_columns_: With several sources, the columns whose link to the label differs between them.
        label_, task_, classes_, image_shape_, notes_, stopped_: As for `GDAN`.
    """

    kind = "cae"

    def __init__(
        self,
        n_codes: int | None = None,
        *,
        n_layers: int = CAESettings.n_layers,
        structure_weight: float | None = None,
        label_weight: float | None = None,
        weight_decay: float | None = None,
        rounds: int = CAESettings.rounds,
        steps: int | None = None,
        scaling: str | None = None,
        preset: str = "default",
        task: str = "auto",
        random_state: Any = None,
    ) -> None:
        self.n_codes = n_codes
        self.n_layers = n_layers
        self.structure_weight = structure_weight
        self.label_weight = label_weight
        self.weight_decay = weight_decay
        self.rounds = rounds
        self.steps = steps
        self.scaling = scaling
        self.preset = preset
        self.task = task
        self.random_state = random_state

    def fit(self, X: Any, y: Any, domain: Any = None, *, progress: Progress | None = None) -> Self:
        """Learn from the labelled rows. Any others are left out, even of the scaling.

        Args:
            domain: Each row's source, if there are several. They are pooled; this only finds `unstable_columns_`.
            progress: If it returns False, training ends there, and the model is as good as it had become.
        """
        given = {name: value for name, value in self.get_params().items() if name not in ("task", "random_state")}
        settings, seed = CAESettings.of(**given), seed_from(self.random_state)
        y, domain = beside(X, y, domain)
        self.preparation_ = Preparation()
        if isinstance(y, np.ndarray) and y.shape[1:] == (1,):
            y = column_or_1d(y, warn=True)
        with one_thread(), one_blas_thread(), torch.enable_grad():
            data = prepare_sources(flattened(X), y, domain, self.task, settings.scaling, is_images(X))
            training = Training(data, settings, seed).run(progress)
            return self._adopt(CAEModel.of(data, training, isinstance(X, pd.DataFrame), image_shape(X)))

    def transform(self, X: Any) -> np.ndarray:
        """All codes of each row, as an array with a column for each of `codes_`."""
        return self._codes(self._slots(X)).numpy()

    def inverse_transform(self, X: Any) -> Any:
        """The rows or images that these codes stand for, in the form and units of those that `fit` was given."""
        learned, codes = self._checked, np.array(X, dtype=float)
        if codes.shape[1:] != (len(self.codes_),):
            raise InputError(f"Give a row of {len(self.codes_)} codes for each case, not the shape {codes.shape}.")
        rows = learned.matrix.decode(learned.network.decode(torch.from_numpy(codes)).numpy())
        if learned.image_shape:
            return rows.to_numpy().reshape(-1, *learned.image_shape)
        return rows if learned.named else rows.to_numpy()

    def predict(self, X: Any, domain: Any = None, *, unreadable: str = "empty") -> np.ndarray:
        """The label of each row. ``unreadable`` is as in `GDAN.predict`; ``domain`` changes nothing."""
        return self.answer(X, unreadable=unreadable).after_warning().predictions

    @available_if(lambda self: getattr(self, "task_", self.task) != "regression")
    def predict_proba(self, X: Any, domain: Any = None, *, unreadable: str = "empty") -> np.ndarray:
        """The probability of each of `classes_`, as an array of shape (rows, classes)."""
        return self.answer(X, unreadable=unreadable).after_warning().values

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy, or R² for a number, on the rows that have a label. Every such row is answered."""
        predicted, label = self.predict(X, unreadable="guess"), self._checked.label
        rows = X if isinstance(X, pd.DataFrame) else pd.DataFrame(predicted)
        y, sample_weight = beside(X, y, sample_weight)
        truth = with_gaps(as_series("y", y, rows))
        weights = None if sample_weight is None else as_series("sample_weight", sample_weight, rows)[truth.notna()]
        truth, predicted = truth.dropna(), predicted[truth.notna()]
        if label.size:
            right = label.encode(truth, quiet=True) == label.encode(pd.Series(predicted))
            return float(np.average(right, weights=weights))
        return float(r2_score(truth.astype(float), predicted, sample_weight=weights))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        return np.array(self._checked.graph.nodes[:-1], dtype=object)

    def save(self, path: PathLike) -> None:
        """Write the model as one safetensors file, which `causalda_core.load` reads."""
        header, tensors = self._checked.pack()
        header |= {"kind": self.kind, "parameters": model_file.packed_parameters(self.get_params())}
        tensor_files.write(path, "model", header | {"preparation": asdict(self.preparation_)}, tensors)

    @property
    def row_reader(self) -> RowReader:
        learned, matrix = self._checked, self._checked.matrix
        return RowReader(
            matrix.names,
            learned.named,
            matrix.numeric,
            matrix.categories.columns,
            learned.seen,
            None,
            self.preparation_,
        )

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_learned")

    def __sklearn_tags__(self) -> Tags:
        """Until it has seen the label, it passes for a classifier, so that folds are stratified where they can be."""
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.three_d_array = True
        if getattr(self, "task_", self.task) == "regression":
            tags.estimator_type, tags.regressor_tags = "regressor", RegressorTags()
        else:
            tags.estimator_type, tags.classifier_tags = "classifier", ClassifierTags()
        return tags

    def _adopt(self, learned: CAEModel) -> Self:
        for stale in ("classes_", "feature_names_in_"):
            self.__dict__.pop(stale, None)
        self._learned, label = learned, learned.label
        self.graph_, self.codes_, self.blanket_ = (
            learned.graph,
            learned.graph.nodes[:-1],
            learned.graph.markov_blanket(),
        )
        self.history_ = pd.DataFrame(learned.history, pd.RangeIndex(1, len(learned.history) + 1, name="round"))
        self.label_, self.task_ = label.name, "classification" if label.size else "regression"
        self.notes_, self.stopped_, self.unstable_columns_ = (
            list(learned.notes),
            learned.stopped,
            list(learned.unstable),
        )
        self.image_shape_, self.n_features_in_ = learned.image_shape, len(learned.matrix.names)
        if learned.named:
            self.feature_names_in_ = np.array(learned.matrix.names, dtype=object)
        if label.size:
            self.classes_ = label.predictions(np.arange(label.size))
        return self

    @property
    def _checked(self) -> CAEModel:
        if not self.__sklearn_is_fitted__():
            raise NotFitted("This CAE is not fitted yet. Call fit first.")
        return self._learned

    def _table(self, wanted: str) -> NoReturn:
        """The questions about domains start by asking for a generator."""
        raise InputError(f"{wanted} needs a GDAN or CGDAN, since a CAE has no model of the domains. Try compare.")

    def _read(self, X: Any, domain: Any, adapted: bool, unreadable: str) -> tuple[Screened, np.ndarray]:
        image_shape(X, self._checked.image_shape)
        frame, count = flattened(X), self.n_features_in_
        by_name = isinstance(X, pd.DataFrame) and self._checked.named
        if not by_name and frame.shape[1] != count:
            raise InputError(
                f"X has {frame.shape[1]} features, but CAE is expecting {count} features as input. "
                "Give the columns that it was fitted on."
            )
        frame = frame if isinstance(X, pd.DataFrame) else frame.set_axis(self._checked.matrix.names, axis=1)
        return super()._read(frame, None, False, unreadable)

    def _slots(self, X: Any) -> np.ndarray:
        return self._checked.matrix.encode(self._read(X, None, False, "guess")[0].frame)

    def _codes(self, slots: np.ndarray) -> Tensor:
        parts = torch.from_numpy(slots).split(_CHUNK)
        with one_thread():
            return torch.cat([self._learned.network.encode(part.double()) for part in parts])

    def _outputs(self, X: Any, frame: pd.DataFrame, indices: np.ndarray, adapted: bool) -> np.ndarray:
        learned = self._checked
        scores = learned.network.answer(self._codes(learned.matrix.encode(frame, quiet=True)))
        return scores.softmax(1).numpy() if learned.label.size else learned.label.predictions(scores.numpy())
