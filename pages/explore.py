"""Explore: what lies between and beyond my domains?"""

import streamlit as st

from causalda_core.glossary import meaning
from causalda_core.io.writing import csv_bytes
from causalda_core.plots.style import domain_colours
from causalda_core.settings import SEED
from causalda_core.ui import shell
from causalda_core.ui.explore import table_explorer
from causalda_core.ui.explore.code_explorer import code_explorer
from causalda_core.ui.explore.image_explorer import image_explorer, new_noise_button
from causalda_core.ui.explore.theta_sliders import theta_sliders
from causalda_core.ui.shared import gates, navigation
from causalda_core.ui.shared.downloads import download_button
from causalda_core.ui.shared.remembered import remembered
from causalda_core.ui.shared.script_box import script_box
from causalda_core.ui.shared.text import messages
from causalda_core.workspace.reports import scripts
from causalda_core.workspace.views.explore import SliderPositions
from causalda_core.workspace.views.queries import ranked_columns

shell.ensure()

TABS = ["Each column", "Two columns together", "Map of the domains", "Intervene", "What changed?"]
RESET: dict[str, object] = {"at": 0.5, "modules": {}, "place": None, "spot": None, "domain": None, "move": None}

run = gates.require_run(navigation.require_project(), "Explore")
if run.is_cae:
    code_explorer(run)
    script_box("explore", lambda: scripts.of_codes(run))
    navigation.next_step("evaluate", "see whether it helped, and get predictions")
    st.stop()
model, data = run.model(), run.job.data()
assert data.domain is not None
domains, (source, target) = model.domains_, run.pair

with st.container(horizontal=True, vertical_alignment="center"):
    st.markdown("Slide θ from", width="content", help=meaning("θ", "module"))
    first = st.selectbox(
        "From", domains, label_visibility="collapsed", width=200, **remembered(run, "first", source, None, **RESET)
    )
    st.markdown("to", width="content")
    second = st.selectbox(
        "To", domains, label_visibility="collapsed", width=200, **remembered(run, "second", target, None, **RESET)
    )
    if data.images is not None:
        new_noise_button(run)
if first == second:
    st.info("Choose two different domains to slide between.")
    st.stop()
if data.images is not None:
    image_explorer(run, first, second)
    navigation.next_step("evaluate", "see whether it helped, and get predictions")
    st.stop()
setting, ranked, colours = (
    SliderPositions.of(run, first, second),
    ranked_columns(run),
    domain_colours(data.domain.unique()),
)
sliders = st.container()
columns, pair, places, holding, changes = st.tabs(TABS, key="explore-tab", on_change="rerun")
with sliders:
    theta_sliders(setting, colours, drawn_live=not pair.open)
held = None
if columns.open:
    with columns:
        table_explorer.each_column(setting, ranked)
if pair.open:
    with pair:
        table_explorer.two_columns(setting, ranked)
if places.open:
    with places, messages():
        table_explorer.domain_map(setting, ranked, colours)
if holding.open:
    with holding, messages():
        held = table_explorer.intervene(setting)
if changes.open:
    with changes, messages():
        table_explorer.what_changed(setting)

with st.container(horizontal=True, vertical_alignment="bottom"):
    count = st.number_input("Rows to generate", 10, 100_000, 1000, 500, width=200)
    download_button(
        "Download generated rows", lambda: csv_bytes(setting.rows(count, held)), "generated.csv", "text/csv"
    )
if changes.open:
    script_box("explore", lambda: scripts.of_changes(run, first, second))
else:
    script_box("explore", lambda: scripts.of_samples(run, setting.arguments, count, SEED, held))
navigation.next_step("evaluate", "see whether it helped, and get predictions")
