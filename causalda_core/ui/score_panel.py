"""Did it help? A run's scores, its stress test, and what can be taken away."""

import pandas as pd
import streamlit as st

from causalda_core.glossary import meaning
from causalda_core.plots import questions, results
from causalda_core.plots.style import domain_colours
from causalda_core.ui.charts import chart
from causalda_core.ui.remembered import remembered
from causalda_core.ui.script_box import script_box
from causalda_core.ui.text import bullets, plain
from causalda_core.workspace import answers, scripts
from causalda_core.workspace.report import report
from causalda_core.workspace.runs import Run

_BOXES = {"better": st.success, "level": st.info, "worse": st.warning}


def scores(run: Run) -> None:
    result = run.result()
    for number, (target, comparison) in enumerate(result.comparisons.items(), start=1):
        st.subheader(f"Score in {plain(target)}", anchor=False)
        _BOXES[comparison.outcome](plain(comparison.verdict()))
        bars, table = st.columns([5, 4])
        chart(results.scores(comparison), f"scores-{number}", "The model's score beside the baselines", bars)
        percent = {name: st.column_config.NumberColumn(format="%.1f%%") for name in ("Accuracy", "Balanced accuracy")}
        shown = pd.DataFrame(comparison.scores).T * (100 if comparison.metric in percent else 1)
        table.dataframe(shown.round(3), column_config=percent, alt="Every score of every method")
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


def stress(run: Run) -> None:
    (source, target), domains, domain = run.pair, run.model().domains_, run.job.data().domain
    assert domain is not None
    with st.container(horizontal=True):
        first = st.selectbox("Source", domains, width=220, **remembered(run, "stress from", source))
        second = st.selectbox("Target", domains, width=220, **remembered(run, "stress to", target))
    if first == second:
        st.info("Choose two different domains.")
        return
    tested = answers.stress(run, first, second)
    st.markdown(plain(tested), help=meaning("θ"))
    chart(questions.stress(tested, domain_colours(domain.unique())), "stress", "Both predictors' scores along θ")
    st.caption(
        "Scored on generated rows, so this is what the model expects, and no proof. A predictor *breaks* "
        "where it has lost half of its lead over guessing."
    )
    script_box("stress", lambda: scripts.of_stress(run, first, second))


def take_away(run: Run) -> None:
    st.subheader("Take it away", anchor=False)
    with st.container(horizontal=True, vertical_alignment="center"):
        for title, content, file in (
            ("Download the report", lambda: report(run), "report.html"),
            ("Download the model", run.exported_model, "model.cda"),
        ):
            st.download_button(title, content, file, on_click="ignore", icon=":material/download:")
        st.caption("The report is one page that opens offline. The model works on the Predict page, and in Python.")
    script_box("scores", lambda: scripts.of_evaluation(run))
