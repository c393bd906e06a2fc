"""Explore's tab for ordered periods: a timeline that plays, and each module's θ with its jumps and its forecast."""

from collections.abc import Sequence

import streamlit as st

from causalda_core.errors import quoted
from causalda_core.plots.along_theta import theta_over_time
from causalda_core.ui.shared.charts import chart
from causalda_core.ui.shared.components import component
from causalda_core.ui.shared.text import plain
from causalda_core.workspace.runs.run import Run
from causalda_core.workspace.views import timeline


def over_time(run: Run, columns: Sequence[str]) -> None:
    model = run.model()
    component("timeline")(key=f"timeline-{run.job.id}", data={"periods": [*map(str, model.domains_), timeline.NEXT]})
    component("curves")(key=f"periods-{run.job.id}", data=timeline.period_curves(run, columns))
    if model.theta_.empty:
        return
    forecast, jumps = model.forecast(), model.when_changed()
    st.subheader("When did each module change?", anchor=False)
    first = next(jumps.itertuples(), None)
    largest = first and f"The largest step is in '{first.module}', on entering '{first.period}'."
    trending = forecast.backtest.index[forecast.backtest.method == "trend"]
    method = (
        f"The forecast goes on along the trend of {quoted(trending)}, which beat the last period on the earlier ones."
        if len(trending)
        else "No trend beat the last period on the earlier ones, so the forecast repeats that."
    )
    st.markdown(plain(f"{largest or 'No step from one period to the next is beyond chance.'} {method}"))
    chart(
        theta_over_time(model.theta_history(), model.theta_modules_, forecast, jumps),
        "theta-time",
        "Each module's θ over time",
    )
    st.caption(
        "One unit of θ moves a module by about one standard deviation. The forecast is an extrapolation, and its band "
        "should hold the next θ four times in five. The download below has rows of that next period."
    )
