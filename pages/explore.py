"""Explore: what lies between and beyond my domains?"""

import streamlit as st

from causalda_core.analysis.shifts import most_shifted
from causalda_core.plots.distributions import Group, by_domain, marginals, scatter
from causalda_core.plots.style import GENERATED, domain_colours
from causalda_core.settings import SEED
from causalda_core.ui import gates, shell
from causalda_core.ui.image_explorer import image_explorer, new_noise_button
from causalda_core.ui.remembered import remembered
from causalda_core.ui.theta_sliders import theta_sliders
from causalda_core.workspace.exports import csv_bytes, generated_rows

shell.ensure()

SHOWN_ROWS = 1500
RESET: dict[str, object] = {"at": 0.5, "modules": {}, "place": None}

run = gates.require_run(shell.require_project(), "Explore")
model, data = run.model(), run.job.data()
assert data.domain is not None
domains = model.domains_
target = data.targets[0] if data.targets else domains[-1]
source = next(name for name in domains if name != target)

with st.container(horizontal=True, vertical_alignment="center"):
    st.markdown("Slide from", width="content")
    first = st.selectbox(
        "From", domains, label_visibility="collapsed", width=200, **remembered(run, "first", source, **RESET)
    )
    st.markdown("to", width="content")
    second = st.selectbox(
        "To", domains, label_visibility="collapsed", width=200, **remembered(run, "second", target, **RESET)
    )
    if data.images is not None:
        new_noise_button(run)
if first == second:
    st.info("Choose two different domains to slide between.")
    st.stop()
if data.images is not None:
    image_explorer(run, first, second)
    shell.next_step("evaluate", "see whether it helped, and get predictions")
    st.stop()
if model.theta_.shape[1]:
    theta = theta_sliders(run, first, second, domain_colours(data.domain.unique()))
else:
    st.info(
        "No module of this run's graph is marked as changing, so there is no θ, and all domains are generated alike."
    )
    theta = model.theta_of(first)

generated = generated_rows(model, SHOWN_ROWS, theta=theta, random_state=SEED)
real = by_domain(data.X, data.domain, [first, second], suffix=", real")
groups = [*real, Group("Generated at this θ", generated, GENERATED, stressed=True)]
ranked = most_shifted(data.X, data.domain)

columns, pair, thetas = st.tabs(["Each column", "Two columns together", "θ of each domain"])
with columns:
    chart = st.container()
    shown = st.multiselect("Columns to show", ranked, max_selections=12, **remembered(run, "columns", ranked[:6]))
    if shown:
        figure = marginals(groups, shown, frame_by=[group.rows for group in real])
        chart.plotly_chart(figure, key="marginals", alt="Generated beside real rows, column by column")
with pair:
    controls, plot = st.columns([1, 3])
    x = controls.selectbox("Across", ranked, **remembered(run, "x", ranked[0]))
    y = controls.selectbox("Up", ranked, **remembered(run, "y", ranked[:2][-1]))
    plot.plotly_chart(scatter(groups, x, y), key="scatter", alt="Generated beside real rows, for two columns")
with thetas:
    st.dataframe(model.theta_.round(2), alt="Each domain's θ")
    st.caption("θ is 0 at the centre of the sources. One unit moves a module by about one standard deviation.")

with st.container(horizontal=True, vertical_alignment="bottom"):
    count = st.number_input("Rows to generate", 10, 100_000, 1000, 500, width=200)
    st.download_button(
        "Download generated rows",
        lambda: csv_bytes(generated_rows(model, count, theta=theta, random_state=SEED)),
        "generated.csv",
        "text/csv",
        on_click="ignore",
        icon=":material/download:",
    )
shell.next_step("evaluate", "see whether it helped, and get predictions")
