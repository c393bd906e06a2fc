"""Evaluate: did it help, and can I trust it?"""

import pandas as pd
import streamlit as st

from causalda_core.plots import questions, results
from causalda_core.plots.style import domain_colours
from causalda_core.ui import gates, navigation, shell, trust_panel
from causalda_core.ui.charts import chart
from causalda_core.ui.comparison import comparison_panel
from causalda_core.ui.new_domain import new_domain
from causalda_core.ui.prediction_table import prediction_table
from causalda_core.ui.remembered import remembered
from causalda_core.ui.script_box import script_box
from causalda_core.ui.text import bullets, plain
from causalda_core.workspace import answers, scripts
from causalda_core.workspace.report import report

shell.ensure()

VERDICT_BOXES = {"better": st.success, "level": st.info, "worse": st.warning}

project = navigation.require_project()


def only_compare() -> None:
    st.header("Compare methods", anchor=False)
    comparison_panel(project)


run = gates.require_run(project, "Evaluate", only_compare)
result, data, trust, model = run.result(), run.job.data(), run.trust(), run.model()

for found in trust.values():
    trust_panel.verdict(found)
questioned = ["Can I trust it?", "Stress test", "Add a domain"] * (data.images is None and not run.is_cae)
score, *others, compared = st.tabs(["Score", *questioned, "Compare methods"], key="evaluate-tab", on_change="rerun")
checks, stress, addition = others or (None, None, None)
stressed = None
if compared.open:
    with compared:
        comparison_panel(project)
    st.stop()
with score:
    for index, (target, comparison) in enumerate(result.comparisons.items()):
        st.subheader(f"Score in {plain(target)}", anchor=False)
        VERDICT_BOXES[comparison.outcome](plain(comparison.verdict()))
        bars, table = st.columns([5, 4])
        chart(results.scores(comparison), f"scores-{index + 1}", "The model's score beside the baselines", bars)
        table.dataframe(pd.DataFrame(comparison.scores).T.round(3), alt="Every score of every method")
    if result.comparisons:
        st.caption(
            "Scored on the target's held-out labels, which no model saw. A *source-only* model learns from the "
            "labelled rows as if all domains were alike."
        )
    else:
        st.info(
            "There is no score, because no target has labels to check the predictions against. To get an idea, "
            "compare methods across the labelled domains, or make one a target on the Data page and train again."
        )
    if result.notes:
        with st.expander(f"What training noticed ({len(result.notes)})"):
            bullets(result.notes)
if checks is not None and checks.open:
    with checks:
        if len(trust) > 1:
            trust_panel.evidence(trust[st.selectbox("Target", list(trust), width=260)])
        elif trust:
            trust_panel.evidence(*trust.values())
        if model.targets_:
            trust_panel.deeper(run)
        else:
            st.info("This run has no target to check. Choose one on the Data page, and train again.")
if stress is not None and stress.open and data.domain is not None:
    with stress:
        source, target = run.pair
        with st.container(horizontal=True):
            first = st.selectbox("Source", model.domains_, width=220, **remembered(run, "stress from", source))
            second = st.selectbox("Target", model.domains_, width=220, **remembered(run, "stress to", target))
        if first == second:
            st.info("Choose two different domains.")
        else:
            stressed = first, second
            tested = answers.stress(run, first, second)
            st.markdown(plain(tested))
            figure = questions.stress(tested, domain_colours(data.domain.unique()))
            chart(figure, "stress", "Both predictors' scores along θ")
            st.caption(
                "Scored on generated rows, so this is what the model expects, and no proof. A predictor *breaks* "
                "where it has lost half of its lead over guessing."
            )
if addition is not None and addition.open:
    with addition:
        new_domain(run)

st.subheader("Predictions", anchor=False)
prediction_table(run, bool(trust) and all(found.verdict == "against" for found in trust.values()))

st.subheader("Take it away", anchor=False)
with st.container(horizontal=True, vertical_alignment="center"):
    for title, content, file in (
        ("Download the report", lambda: report(run), "report.html"),
        ("Download the model", run.model_file.read_bytes, "model.cda"),
    ):
        st.download_button(title, content, file, on_click="ignore", icon=":material/download:")
    st.caption("The report is one page that opens offline. The model works on the Predict page, and in Python.")
script_box("evaluate", lambda: scripts.of_evaluation(run, stressed))
navigation.next_step("predict", "use the model on a new file")
