"""Did it help? A run's scores, its stress test, and what can be taken away."""

from functools import partial

import streamlit as st

from causalda_core.glossary import meaning
from causalda_core.plots import questions, results
from causalda_core.plots.style import domain_colours
from causalda_core.ui.shared.caveats import training_notes
from causalda_core.ui.shared.charts import chart
from causalda_core.ui.shared.downloads import download_button
from causalda_core.ui.shared.remembered import remembered
from causalda_core.ui.shared.script_box import script_box
from causalda_core.ui.shared.text import plain
from causalda_core.workspace.reports import scripts
from causalda_core.workspace.reports.report import report, why_no_score
from causalda_core.workspace.runs.model_cache import once
from causalda_core.workspace.runs.run import Run
from causalda_core.workspace.views import queries


def scores(run: Run) -> None:
    result = run.result()
    for number, (target, comparison) in enumerate(result.comparisons.items(), start=1):
        st.subheader(f"Score in {plain(target)}", anchor=False)
        gained = "better" in (comparison.outcome, comparison.adapting)
        box = st.warning if comparison.warns else st.success if gained else st.info
        box("\n\n".join(map(plain, comparison.paragraphs())))
        bars, table = st.columns([5, 4])
        figure = once(run, repr(comparison), partial(results.scores, comparison))
        chart(figure, f"scores-{number}", "The model's score beside the baselines", bars)
        table.dataframe(comparison.table(), alt="Every score of every method")
    if result.comparisons:
        left_out = " The rows that you labelled are left out." if any(run.job.request.labels.values()) else ""
        st.caption(
            f"Scored on the target's held-out labels, which no model saw.{left_out} A *source-only* model learns from "
            "the sources' rows as if all domains were alike."
        )
    else:
        st.info(why_no_score(run))
    training_notes(result.notes)


def stress(run: Run) -> None:
    source, target = run.pair
    domains, domain = run.model().domains_, run.job.data().domain
    assert domain is not None
    st.info(
        "**A simulation, not a forecast.** It asks how much drift each predictor bears, on rows that the model makes "
        "up. Only real labels, as on the Score tab, show how well it predicts.",
        icon=":material/science:",
    )
    with st.container(horizontal=True):
        first = st.selectbox("Source", domains, width=220, **remembered(run, "stress from", source))
        second = st.selectbox("Target", domains, width=220, **remembered(run, "stress to", target))
    if first == second:
        st.info("Choose two different domains.")
        return
    tested = queries.stress(run, first, second)
    st.markdown(plain(tested), help=meaning("θ"))
    chart(questions.stress(tested, domain_colours(domain.unique())), "stress", "Each predictor's lead along θ")
    st.caption(
        "A predictor *breaks* where it has lost half of the lead over guessing that it has with no drift. The "
        "simulation takes the drift to lie in the instruments. If the cases differ instead, a predictor that breaks "
        "here can be the better one on real rows."
    )
    script_box("stress", lambda: scripts.of_stress(run, first, second))


def take_away(run: Run) -> None:
    st.subheader("Take it away", anchor=False)
    with st.container(horizontal=True, vertical_alignment="center"):
        download_button("Download the report", lambda: report(run), "report.html")
        download_button("Download the model", lambda: run.model().to_bytes(), "model.cda")
        st.caption("The report is one page that opens offline. The model works on the Predict page, and in Python.")
