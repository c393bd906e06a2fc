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
from causalda_core.workspace.store.project import Project

_NONE = "nothing else"


def domain_maker(project: Project | None) -> None:
    """Without a project, making the domains starts one."""
    made: dict[str, Any] = (project and project.how_made()) or {"stock": None, "amounts": {"rotation": None}}
    own = project and project.own_stock()
    stocks = ({own: "My images"} if own else {}) | BUNDLED
    earlier = [*made["amounts"], _NONE]
    # The keys name the table, so that the form shows how the present images were made, also after Undo.
    table = project.manifest().table if project else "new"
    form, preview = st.columns([2, 3], gap="medium")
    with form:
        start = list(stocks).index(made["stock"]) if made["stock"] in stocks else 0
        key = st.selectbox("Start from", stocks, start, stocks.__getitem__, key=f"stock-{table}")
        first, first_text = _factor("They differ in", list(FACTORS), earlier[0], made, table)
        others = [_NONE, *(name for name in FACTORS if name != first)]
        second, second_text = _factor("and in", others, earlier[1], made, table)
    with form, messages():
        texts = {first: first_text, second: second_text}
        amounts = {name: parse_amounts(name, text) for name, text in texts.items() if name != _NONE}
        domains = domains_of(amounts)
        with preview:
            _preview(project.stock(key) if project else bundled(key), domains)
        if st.button(f"Make {len(domains)} domains", type="primary", icon=":material/auto_awesome_mosaic:"):
            with st.spinner("Making the domains"):
                if project is None:
                    project = Project.from_maker(key, amounts)
                else:
                    project.make_domains(key, amounts)
            navigation.open_project(project, "data")
        st.caption("Each image goes to one domain. The model is never told the amounts.")


def _factor(label: str, choices: list[str], earlier: str, made: dict[str, Any], table: str) -> tuple[str, str]:
    left, right = st.columns(2)
    name = left.selectbox(label, choices, choices.index(earlier) if earlier in choices else 0, key=f"{label}-{table}")
    if name == _NONE:
        return name, ""
    factor = FACTORS[name]
    usual = ", ".join(f"{amount:g}" for amount in made["amounts"].get(name) or factor.usual)
    hint = f"{factor.meaning}, from {factor.low:g} to {factor.high:g}. Give one amount for each domain."
    return name, right.text_input(f"Amounts of {name}", usual, help=hint, key=f"amounts-{name}-{table}")


def _preview(stock: BaseImages, domains: dict[str, dict[str, float]]) -> None:
    pictures = {name: sheets.png(sheets.tiled(glimpse(stock, own)[np.newaxis], 64)) for name, own in domains.items()}
    captioned(pictures, "Examples of the domain", across=1 if len(domains) <= 4 else 2)
