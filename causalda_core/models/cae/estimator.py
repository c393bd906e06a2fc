"""`CAE`: everything that a user calls, in the user's own names and units."""

from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from sklearn.base import TransformerMixin
from sklearn.utils import Tags, column_or_1d
from sklearn.utils.metaestimators import available_if
from torch import Tensor

from causalda_core.data.arguments import paired_with
from causalda_core.data.new_rows.reader import RowReader
from causalda_core.data.new_rows.screening import Screened, Strictness
from causalda_core.data.source_data import flattened, image_shape, prepare_sources
from causalda_core.errors import InputError
from causalda_core.io.images.pixels import is_images
from causalda_core.models.base import Model
from causalda_core.models.cae.model import CAEModel
from causalda_core.models.cae.recipe import CAE_RECIPES
from causalda_core.models.cae.training import CAETraining
from causalda_core.names import plain
from causalda_core.progress import Progress
from causalda_core.settings import CAESettings
from causalda_core.stats.blas import one_blas_thread
from causalda_core.stats.seeds import seed_from
from causalda_core.stats.threads import one_thread

_CHUNK = 2048


class CAE(TransformerMixin, Model):
    """The Causal AutoEncoder, for when there are no data from the target at all.

    It compresses each row into a few numbers, the *codes*, finds a graph over the codes and the label, and predicts
    from the label's Markov blanket in that graph. Nothing guarantees that those codes are causal. Except for counts and
    images, the default averages that prediction with those of a linear model and of extra trees on the columns.

    Args:
        n_codes: The paper's k. By default 50, or as many as there are columns if those are fewer.
        n_layers: The paper's l: the layers of the encoder, and of the decoder.
        structure_weight, label_weight, weight_decay: The paper's λ1, λ2 and λ3. None takes the preset's.
        rounds, steps: The most rounds, and the network's steps in each. A round trains the network, then the graph.
        scaling: "standard", "counts", "range" (0-1), or "auto", which takes many columns that are never negative
            and mostly 0 as counts. None is "auto", and "range" for the paper's preset.
        preset: "default", or "paper" for the published network and loss, whose blanket predicts alone.
        task: "classification", "regression" or "auto", as for `GDAN`.
        random_state: A seed, for a fit that can be repeated.

    Attributes:
        graph_: The `CausalGraph` over the codes and the label.
        codes_, blanket_: The names of all codes, in the order of `transform`'s columns, and of those in the blanket.
        history_: A DataFrame with each round's four loss terms, acyclicity measure and blanket size.
        unstable_columns_: With several sources, the columns whose link to the label differs between them.
        label_, task_, classes_, image_shape_, notes_, stopped_: As for `GDAN`.

    Example:
        >>> import numpy as np, pandas as pd, causalda_core as cda
        >>> rng = np.random.default_rng(0)
        >>> ill = pd.Series(rng.choice(["no", "yes"], 200), name="ill")
        >>> X = pd.DataFrame({"fever": rng.normal(37 + 2 * (ill == "yes"), 0.3), "age": rng.normal(50, 10, 200)})
        >>> model = cda.CAE(rounds=2, random_state=0).fit(X, ill)
        >>> model.predict(pd.DataFrame({"fever": [37.0, 39.0], "age": [50, 50]})).tolist()
        ['no', 'yes']
        >>> model.transform(X).shape
        (200, 4)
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
            X: A table, an array, a sparse matrix, or images, which are flattened.
            y: The label of each row, with a missing value where it is unknown.
            domain: Each row's source, if there are several. They are pooled; this only finds `unstable_columns_`.
            progress: Called after each step. If it returns False, training ends, and the model is usable as it is.

        Returns:
            The fitted model itself.
        """
        given = {name: value for name, value in self.get_params().items() if name not in ("task", "random_state")}
        given |= {name: plain(value) for name, value in given.items() if isinstance(value, np.generic)}
        settings, seed = CAESettings.of(**given), seed_from(self.random_state)
        y, domain = paired_with(X, y, domain)
        if isinstance(y, np.ndarray) and y.shape[1:] == (1,):
            y = column_or_1d(y, warn=True)
        with one_thread(), one_blas_thread(), torch.enable_grad():
            data = prepare_sources(flattened(X), y, domain, self.task, settings.scaling, is_images(X))
            training = CAETraining(data, settings, CAE_RECIPES[settings.preset], seed).run(progress)
            return self._set_fitted(CAEModel.of(data, training, isinstance(X, pd.DataFrame), image_shape(X)))

    def transform(self, X: Any) -> np.ndarray:
        """Compute the codes of each row.

        Args:
            X: Rows or images like those that `fit` was given.

        Returns:
            An array with a row for each row of X, and a column for each of `codes_`.
        """
        return self._codes(self.design_matrix(X)).numpy()

    def inverse_transform(self, X: Any) -> Any:
        """Decode codes into the rows or images that they stand for.

        Args:
            X: Codes, as `transform` gives them.

        Returns:
            Rows or images, in the form and units of those that `fit` was given.
        """
        self.require_fitted()
        model, codes = self.autoencoder_, np.array(X, dtype=float)
        if codes.shape[1:] != (len(self.codes_),):
            raise InputError(f"Give a row of {len(self.codes_)} codes for each case, not the shape {codes.shape}.")
        rows = model.matrix.decode(model.network.decode(torch.from_numpy(codes)).numpy())
        if model.image_shape:
            return rows.to_numpy().reshape(-1, *model.image_shape)
        return rows if model.named else rows.to_numpy()

    def predict(self, X: Any, domain: Any = None, *, adapted: bool = True, unreadable: str = "empty") -> np.ndarray:
        """Predict the label of each row.

        Args:
            X: Rows or images like those that `fit` was given. Columns are matched by name if they have names.
            domain, adapted: Accepted as by the other models. They change nothing, since a CAE does not adapt.
            unreadable: With "empty", a row that the model cannot read gets a missing value, and `unreadable_rows` says
                why. With "guess", every row is answered as it is.

        Returns:
            An array with a class or a number for each row.
        """
        return self.answer(X, unreadable=unreadable).after_warning().predictions

    @available_if(lambda self: getattr(self, "task_", self.task) != "regression")
    def predict_proba(
        self, X: Any, domain: Any = None, *, adapted: bool = True, unreadable: str = "empty"
    ) -> np.ndarray:
        """Predict the probability of each class.

        Args:
            X, domain, adapted, unreadable: As for `predict`.

        Returns:
            An array with a row for each row of X, and a column for each of `classes_`.
        """
        return self.answer(X, unreadable=unreadable).after_warning().values

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Name the columns that `transform` gives.

        Args:
            input_features: Ignored. scikit-learn's pipelines pass it.

        Returns:
            `codes_` as an array.
        """
        self.require_fitted()
        return np.array(self.codes_, dtype=object)

    def design_matrix(self, X: Any) -> np.ndarray:
        """Encode rows as the network reads them: scaled, and with each category one-hot.

        Args:
            X: Rows or images like those that `fit` was given.

        Returns:
            An array with a row for each row of X.
        """
        self.require_fitted()
        return self.autoencoder_.matrix.encode(self._read(X, None, False, Strictness.GUESS)[0].frame)

    def row_reader(self) -> RowReader:
        """The reader that matches new rows to the model's columns, and screens their values."""
        model, matrix = self.autoencoder_, self.autoencoder_.matrix
        return RowReader(
            matrix.names, model.named, matrix.numeric, matrix.categories.columns, model.seen, None, self.preparation_
        )

    def restore(self, header: dict[str, Any], tensors: dict[str, Tensor]) -> Self:
        """Become the fitted model that a model file's header and tensors describe. `load` calls this."""
        return self._set_fitted(CAEModel.unpack(header, tensors))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.three_d_array = True
        return tags

    def _set_fitted(self, model: CAEModel) -> Self:
        """Derive the public attributes from the result of a fit or of loading."""
        self._start_fitted(model.label)
        self.autoencoder_, self.graph_, self.has_source_only_ = model, model.graph, False
        self.codes_, self.blanket_ = model.graph.nodes[:-1], model.graph.markov_blanket()
        self.history_ = pd.DataFrame(model.history, pd.RangeIndex(1, len(model.history) + 1, name="round"))
        self.notes_, self.stopped_, self.unstable_columns_ = list(model.notes), model.stopped, list(model.unstable)
        self.image_shape_, self.n_features_in_ = model.image_shape, len(model.matrix.names)
        if model.named:
            self.feature_names_in_ = np.array(model.matrix.names, dtype=object)
        return self

    def _pack(self) -> tuple[dict[str, Any], dict[str, Tensor]]:
        return self.autoencoder_.pack()

    def _read(self, X: Any, domain: Any, adapted: bool, strictness: Strictness) -> tuple[Screened, np.ndarray]:
        image_shape(X, self.autoencoder_.image_shape)
        frame, count = flattened(X), self.n_features_in_
        by_name = isinstance(X, pd.DataFrame) and self.autoencoder_.named
        if not by_name and frame.shape[1] != count:
            raise InputError(
                f"X has {frame.shape[1]} features, but CAE is expecting {count} features as input. "
                "Give the columns that it was fitted on."
            )
        frame = frame if isinstance(X, pd.DataFrame) else frame.set_axis(self.autoencoder_.matrix.names, axis=1)
        return self.row_reader().read(frame, None, False, strictness)

    def _codes(self, design: np.ndarray) -> Tensor:
        parts = torch.from_numpy(design).split(_CHUNK)
        with one_thread():
            return torch.cat([self.autoencoder_.network.encode(part.double()) for part in parts])

    def _outputs(self, X: Any, frame: pd.DataFrame, domains: np.ndarray, adapted: bool) -> np.ndarray:
        model = self.autoencoder_
        parts = torch.from_numpy(model.matrix.encode(frame, quiet=True)).split(_CHUNK)
        with one_thread():
            answers = torch.cat([model.answer(part) for part in parts]).numpy()
        return answers if model.label.size else model.label.predictions(answers)
