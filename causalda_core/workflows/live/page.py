"""`live_page`: a model as one HTML file, in which θ slides with no server and no network."""

import html
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import jinja2
import numpy as np
import pandas as pd

from causalda_core import files
from causalda_core.data.arguments import as_series, paired_with
from causalda_core.data.labels import with_gaps
from causalda_core.data.roles import Split, usual_pair
from causalda_core.errors import InputError
from causalda_core.inspection.image_sweep import COLUMNS
from causalda_core.io.images.pixels import as_pixels
from causalda_core.models.protocols import DomainGenerator, ImageGenerator, TableGenerator, require
from causalda_core.names import positions_in, spelling
from causalda_core.settings import SEED
from causalda_core.workflows.live.components import asset, parts_of
from causalda_core.workflows.live.sweep import KEYS, Sweep
from causalda_core.workflows.live.table_scene import MOST_COLUMNS, TableScene

MOST_BYTES = 5_000_000


@dataclass(frozen=True)
class LivePage:
    """What `live_page` returns. A notebook shows it.

    Attributes:
        html: The whole page.
    """

    html: str = field(repr=False)

    def save(self, path: files.PathLike) -> None:
        """Write the page to a file.

        Args:
            path: Where to write it, such as "demo.html".
        """
        files.write_bytes(path, self.html.encode())

    def _repr_html_(self) -> str:
        style = "width: 100%; height: 720px; border: 0"
        return f'<iframe title="θ, live" style="{style}" srcdoc="{html.escape(self.html)}"></iframe>'


def live_page(
    model: DomainGenerator,
    *,
    title: str = "",
    caption: str = "",
    between: Sequence[Any] | None = None,
    real: tuple[Any, Any, Any] | None = None,
) -> LivePage:
    """Make a web page on which θ slides between two domains. It is one file of at most 5 MB, and works offline.

    Args:
        model: A fitted GDAN or C-GDAN, of a table or of images.
        title, caption: Plain text to stand above the sliders.
        between: The two domains. By default the first source and the first target.
        real: ``(X, y, domain)``, to show some real images or each column's real distribution as well. Without it, the
            page holds only what the model generates.

    Returns:
        A `LivePage`, to `save` or to show in a notebook.

    Example:
        >>> import numpy as np, pandas as pd, causalda_core as cda
        >>> site = np.repeat(["old", "new"], 100)
        >>> X = pd.DataFrame({"fever": np.random.default_rng(0).normal(37 + (site == "new"), 0.3)})
        >>> model = cda.GDAN(steps=20, preset="quick", random_state=0).fit(X, None, site)
        >>> cda.live_page(model, title="Two thermometers").save("demo.html")
    """
    require(model, DomainGenerator, "live_page", needs_label=False)
    first, second = _pair(model, between)
    if isinstance(model, ImageGenerator):
        classes = tuple((model.schema_.label.categories or ())[:COLUMNS])
        data = None if real is None else _real_images(model, (first, second), *real)
        return of_images(Sweep(model, data, first, second, classes, SEED), title, caption)
    assert isinstance(model, TableGenerator)
    rows = None if real is None else _real_rows(model, (first, second), *real)
    return of_a_table(TableScene(model, first, second, rows), title, caption)


def of_images(sweep: Sweep, title: str = "", caption: str = "") -> LivePage:
    scenes = ({"sweep": sweep.for_the_browser(keys)} for keys in KEYS)
    return _first_that_fits(scenes, ["sweep"], title, caption)


def of_a_table(scene: TableScene, title: str = "", caption: str = "") -> LivePage:
    scenes = (scene.for_the_browser(most) for most in MOST_COLUMNS)
    return _first_that_fits(scenes, ["sliders", "curves"], title, caption)


def _first_that_fits(scenes: Iterator[dict[str, Any]], components: list[str], title: str, caption: str) -> LivePage:
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    parts = {name: parts_of(name) for name in components}
    for scene in scenes:
        page = environment.from_string(asset("live_page.html")).render(
            title=title.strip(),
            caption=caption.strip(),
            components=parts,
            scene=json.dumps(scene, separators=(",", ":")).replace("<", "\\u003c"),  # no name can end the script
            script=asset("live_page.js"),
        )
        if len(page.encode()) <= MOST_BYTES:
            return LivePage(page)
    raise InputError(f"The page would be larger than {MOST_BYTES / 1e6:g} MB. Shorten its caption, or its names.")


def _pair(model: DomainGenerator, between: Sequence[Any] | None) -> tuple[Any, Any]:
    if between is None:
        return usual_pair(model.domains_, model.targets_)
    if (
        isinstance(between, str)
        or len(names := [model.theta_of(name).name for name in between]) != 2
        or names[0] == names[1]
    ):
        raise InputError(f"between must name two different domains, such as {tuple(model.domains_[:2])}.")
    return names[0], names[1]


def _labels_and_domains(
    frame: pd.DataFrame, pair: Sequence[Any], X: Any, y: Any, domain: Any
) -> tuple[pd.Series, np.ndarray]:
    """Each row's label, and the position of its domain in the pair, or -1."""
    y, domain = paired_with(X, [None] * len(frame) if y is None else y, domain)
    places = positions_in(list(pair), as_series("domain", domain, frame))
    for place, name in enumerate(pair):
        if place not in places:
            raise InputError(f"The real data have nothing of '{spelling(name)}'. Give data of both domains, or none.")
    return with_gaps(as_series("y", y, frame)), places


def _real_rows(model: TableGenerator, pair: Sequence[Any], X: Any, y: Any, domain: Any) -> list[pd.DataFrame]:
    frame = model.row_reader().prepared(X)
    labels, places = _labels_and_domains(frame, pair, X, y, domain)
    frame = frame.assign(**{model.label_: labels.to_numpy()}) if model.has_label_ else frame
    return [frame[places == place] for place in range(2)]


def _real_images(model: ImageGenerator, pair: Sequence[Any], X: Any, y: Any, domain: Any) -> Split:
    frame = pd.DataFrame(index=range(len(images := as_pixels(X))))
    model.predict(images[:1], pair[0])  # refuses images of another size
    labels, places = _labels_and_domains(frame, pair, X, y, domain)
    kept, names = places >= 0, pd.Series(list(pair))[places[places >= 0]].reset_index(drop=True)
    return Split(frame[kept], labels[kept].reset_index(drop=True), names, (), None, "classification", images[kept])
