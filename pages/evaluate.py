"""Evaluate: did it help, and can I trust it?"""

import streamlit as st

from causalda_core.ui import shell
from causalda_core.ui.evaluate import fork_panel, label_panel, score_panel, trust_panel
from causalda_core.ui.evaluate.comparison import comparison_panel
from causalda_core.ui.evaluate.new_domain import new_domain
from causalda_core.ui.shared import gates, navigation
from causalda_core.ui.shared.downloads import download_button
from causalda_core.ui.shared.prediction_table import prediction_table
from causalda_core.ui.shared.script_box import script_box
from causalda_core.workspace.reports import scripts

shell.ensure()

project = navigation.require_project()


def only_compare() -> None:
    st.header("Compare methods", anchor=False)
    comparison_panel(project)


def score() -> None:
    score_panel.scores(run)
    st.subheader("Predictions", anchor=False)
    choices = prediction_table(run)
    score_panel.take_away(run)
    script_box("predictions", lambda: scripts.of_evaluation(run, *choices))


def checks() -> None:
    if target in trust:
        trust_panel.evidence(trust[target])
    if run.model().targets_:
        trust_panel.deeper(run)
        script_box("checks", lambda: scripts.of_evaluation(run))
    else:
        st.info("This run has no target to check. Choose one on the Data page, and train again.")


run = gates.require_run(project, "Evaluate", only_compare)
if not run.model().has_label_:
    st.info("This run has no label, so there is nothing to predict or to score. Choose one on Data to get both.")
    download_button("Download the model", lambda: run.model().to_bytes(), "model.cda")
    navigation.link("explore", "Slide θ, or move your rows")
    st.stop()
trust, adapts_tables = run.trust(), run.kind.adapts and run.job.data().images is None
target = trust_panel.chosen_target(run) if run.kind.adapts else None
if target in trust:
    trust_panel.verdict(trust[target], beside_fork=True)
    if trust[target].warns and target not in run.job.request.labels:
        label_panel.invitation("evaluate-tab")
if target is not None:
    fork_panel.of_run(run, target)

TABS = {"Score": score}
if target is not None:
    TABS[label_panel.TITLE] = lambda: label_panel.label_rows(run, str(target))
if adapts_tables:
    TABS["Can I trust it?"] = checks
    TABS["Stress test"] = lambda: score_panel.stress(run)
    TABS["Add a domain"] = lambda: new_domain(run)
TABS["Compare methods"] = lambda: comparison_panel(project)
for tab, show in zip(st.tabs(list(TABS), key="evaluate-tab", on_change="rerun"), TABS.values(), strict=True):
    if tab.open:
        with tab:
            show()
navigation.next_step("predict", "use the model on a new file")
