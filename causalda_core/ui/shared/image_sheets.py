"""Sheets of images on a page."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import streamlit as st

from causalda_core.data.roles import Split
from causalda_core.inspection.example_images import examples
from causalda_core.plots import sheets
from causalda_core.settings import SEED
from causalda_core.ui.shared.text import plain

_CLASSES = 10


def captioned(pictures: Mapping[str, bytes], alt: str, across: int = 2) -> None:
    """A PNG for each domain, under its name."""
    for index, (name, picture) in enumerate(pictures.items()):
        if index % across == 0:
            columns = st.columns(across)
        with columns[index % across].container(gap=None):
            st.markdown(f"**{plain(name)}**")
            st.image(picture, width="stretch", output_format="PNG", alt=f"{alt} {plain(name)}")


def real_sheets(data: Split) -> None:
    """Show two rows of real images for each domain."""
    assert data.domain is not None and data.y is not None
    classes = np.resize(sorted(data.y.dropna().unique())[:_CLASSES], _CLASSES).tolist()
    tiles = {name: examples(data, name, classes * 2, SEED) for name in data.domain.unique()}
    pictures = {name: sheets.png(sheets.tiled(np.stack(np.split(images, 2)), 56)) for name, images in tiles.items()}
    captioned(pictures, "Real images of the domain")


def with_thumbnails(rows: pd.DataFrame, images: np.ndarray) -> pd.DataFrame:
    """Add a column of pictures. ``rows`` is indexed by position in ``images``."""
    urls = [sheets.data_url(sheets.tiled(np.atleast_3d(images[row])[None, None])) for row in rows.index]
    return rows.assign(image=urls)
