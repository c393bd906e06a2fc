"""The domain maker's form."""

from typing import Any

import numpy as np
import streamlit as st

from causalda_core.datasets.domain_maker import BUNDLED, BaseImages, bundled, domains_of, glimpse, parse_amounts
from causalda_core.datasets.image_factors import FACTORS
from causalda_core.plots import sheets
from causalda_core.ui.shared import navigation
from causalda_core.ui.shared.image_sheets import captioned
from causalda_core.ui.shared.text import messages
from causalda_core.workspace.store import made_domains
from causalda_core.workspace.store.project import Project

_NONE = "nothing else"


def domain_maker(project: Project | None) -> None:
    """Draw the form. Without a project, making the domains starts one."""
    made: dict[str, Any] = (project and made_domains.how_made(project)) or {
        "stock": None,
        "amounts": {"rotation": None},
    }
    own_key = project and made_domains.own_images_key(project)
    titles = ({own_key: "My images"} if own_key else {}) | BUNDLED
    earlier = [*made["amounts"], _NONE]
    # The keys name the table, so that the form shows how the present images were made, also after Undo.
    table = project.manifest().table if project else "new"
    form, preview = st.columns([2, 3], gap="medium")
    with form:
        start = list(titles).index(made["stock"]) if made["stock"] in titles else 0
        key = st.selectbox("Start from", titles, start, titles.__getitem__, key=f"stock-{table}")
        first, first_text = _factor("They differ in", list(FACTORS), earlier[0], made, table)
        others = [_NONE, *(name for name in FACTORS if name != first)]
        second, second_text = _factor("and in", others, earlier[1], made, table)
    with form, messages():
        texts = {first: first_text, second: second_text}
        amounts = {name: parse_amounts(name, text) for name, text in texts.items() if name != _NONE}
        domains = domains_of(amounts)
        with preview:
            _preview(made_domains.base_images(project, key) if project else bundled(key), domains)
        if st.button(f"Make {len(domains)} domains", type="primary", icon=":material/auto_awesome_mosaic:"):
            with st.spinner("Making the domains"):
                if project is None:
                    project = made_domains.new_project(key, amounts)
                else:
                    made_domains.make_domains(project, key, amounts)
            navigation.open_project(project, "data")
        st.caption("Each image goes to one domain. The model is never told the amounts.")


def _factor(label: str, choices: list[str], earlier: str, made: dict[str, Any], table: str) -> tuple[str, str]:
    """Ask for one factor, such as rotation. Returns its name and the typed amounts."""
    left, right = st.columns(2)
    name = left.selectbox(label, choices, choices.index(earlier) if earlier in choices else 0, key=f"{label}-{table}")
    if name == _NONE:
        return name, ""
    factor = FACTORS[name]
    usual = ", ".join(f"{amount:g}" for amount in made["amounts"].get(name) or factor.usual)
    hint = f"{factor.meaning}, from {factor.low:g} to {factor.high:g}. Give one amount for each domain."
    return name, right.text_input(f"Amounts of {name}", usual, help=hint, key=f"amounts-{name}-{table}")


def _preview(images: BaseImages, domains: dict[str, dict[str, float]]) -> None:
    pictures = {
        name: sheets.png(sheets.tiled(glimpse(images, amounts)[np.newaxis], 64)) for name, amounts in domains.items()
    }
    captioned(pictures, "Examples of the domain", across=1 if len(domains) <= 4 else 2)
