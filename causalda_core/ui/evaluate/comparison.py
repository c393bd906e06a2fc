"""Which method suits my data? The form that starts a comparison, and its results."""

from functools import partial

import streamlit as st

from causalda_core.errors import InputError, counted
from causalda_core.evaluation.comparison.catalogue import METHODS, SOURCES, STUDIES, USUAL
from causalda_core.evaluation.comparison.results import Results
from causalda_core.evaluation.comparison.typesetting import FORMATS, typeset
from causalda_core.glossary import meaning
from causalda_core.models.catalogue import MODEL_KINDS
from causalda_core.plots import comparison as plots
from causalda_core.settings import COMPARED_SEEDS, COMPARED_TASKS
from causalda_core.ui.shared import job_panel
from causalda_core.ui.shared.charts import chart
from causalda_core.ui.shared.downloads import download_button
from causalda_core.ui.shared.script_box import script_box
from causalda_core.ui.shared.text import messages, plain
from causalda_core.workspace.jobs import durations, job
from causalda_core.workspace.jobs.comparisons import comparisons_of
from causalda_core.workspace.reports import scripts
from causalda_core.workspace.store.project import Project

_QUESTIONS = {
    "methods": "Which method is best?",
    "ablation": "What do CAE's parts add?",
    "sensitivity": "Do CAE's settings matter?",
}


def comparison_panel(project: Project) -> None:
    with messages():
        _form(project)
    by_title = {comparison.title: comparison for comparison in comparisons_of(project)}
    if not by_title:
        return
    running = job.active_job(project)
    heading, choice = st.columns([3, 1], vertical_alignment="center")
    chosen = by_title[choice.selectbox("Shown", by_title, key=f"shown-{len(by_title)}", label_visibility="collapsed")]
    heading.subheader(chosen.title, anchor=False)
    if chosen.job == running:
        job_panel.live(chosen.job)
        return
    results = chosen.results()
    if chosen.outdated:
        st.warning("Out of date: the data changed after this comparison.", icon=":material/history:")
    if results is None:
        job_panel.ending(chosen.job)
    else:
        if results.unfinished:
            st.info(f"Stopped with {counted(results.unfinished, 'run')} to go. The finished ones are kept.")
        for failure in results.failures:
            st.warning(plain(failure), icon=":material/error:")
    unfinished = results is None or results.unfinished or results.failures
    if unfinished and st.button("Go on comparing", icon=":material/resume:", disabled=bool(running)):
        job.launch(chosen.resume())
        st.rerun()
    if results is not None and results.runs["score"].notna().any():
        _results(results)
        script_box("comparison", lambda: scripts.of_comparison(chosen))


def _form(project: Project) -> None:
    data = project.data()
    domains = 0 if data.domain is None or data.y is None else data.domain[data.all_labels.notna()].nunique()
    if domains < 2:
        st.info("A comparison needs labels in at least two domains: one to learn from, and one to score on.")
        return
    st.markdown("Each labelled domain takes a turn as the target, and its labels then serve only for scoring.")
    question = st.radio(
        "Question", _QUESTIONS, 0, _QUESTIONS.__getitem__, horizontal=True, label_visibility="collapsed"
    )
    methods = list(STUDIES.get(question, ()))
    if not methods:
        tables_only = [name for name, kind in MODEL_KINDS.items() if not kind.reads_images]
        unsuited = tables_only if project.has_images else []
        offered = [name for name, method in METHODS.items() if method.installed and name not in unsuited]
        more = "" if METHODS["skada-tca"].installed else " For four more, run: pip install 'causalda[skada]'"
        help = f"GDAN and C-GDAN are slow: half a minute a run on a table, and minutes on images.{more}"
        methods = st.multiselect("Methods", offered, USUAL, lambda name: METHODS[name].title, help=help)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        tasks = st.selectbox("Tasks", COMPARED_TASKS, format_func=COMPARED_TASKS.__getitem__, width=240)
        seeds = st.number_input(
            "Seeds", 1, 20, COMPARED_SEEDS, width=130, help=meaning("seed") + " Each run is repeated with this many."
        )
        asked = st.button("Compare", type="primary", disabled=bool(job.active_job(project)) or not methods)
        repeats = seeds * domains * (domains - 1 if tasks == "pairs" else 1)
        wait = durations.in_words(repeats * durations.of_a_task(data, methods))
        st.caption(f"{counted(len(methods) * repeats, 'run')}. {wait}")
    if asked:
        job.launch(job.create(project, "compare", question, {"methods": methods, "tasks": tasks, "seeds": seeds}))
        st.rerun()


def _results(results: Results) -> None:
    if figure := plots.sensitivity(results):
        chart(figure, "sensitivity", "CAE's score against each of its settings")
    for note in results.notes:
        st.info(plain(note))
    table = results.table()
    st.dataframe(table, column_order=["Saw", "Mean", *table.columns[1:-1]], height="content", alt="The scores")
    with st.container(horizontal=True, vertical_alignment="center"):
        better = "higher" if results.task == "classification" else "lower"
        st.caption(
            f"{results.metric} ({better} is better), as mean ± standard deviation over the seeds. Only methods that "
            f"saw *{SOURCES}* can be used before the target has sent any data."
        )
        for suffix, title in FORMATS.items():
            name = f"comparison{suffix}"
            download_button(title, partial(typeset, results, name), name)
    mistakes, ranks = st.tabs(
        ["Where does it go wrong?", "Are the differences real?"], key="compared", on_change="rerun"
    )
    if mistakes.open:
        with mistakes:
            _mistakes(results)
    if ranks.open:
        with ranks:
            _ranks(results)


def _mistakes(results: Results) -> None:
    scored, classes = results.runs.dropna(subset="score"), results.task == "classification"
    with st.container(horizontal=True):
        method = st.selectbox("Method", scored["method"].unique(), width=320)
        tasks = scored.loc[scored["method"] == method, "task"].unique()
        task = st.selectbox("Task", tasks, None, placeholder="All together", width=320)
    left, right = st.columns(2, gap="large")
    if classes:
        chart(plots.confusion(results.confusion(method, task)), "confusion", "The confusion matrix", left)
        left.caption("What each true class was taken for. The diagonal is right.")
    else:
        chart(plots.residuals(results.residuals(method, task)), "residuals", "The residuals", left)
        left.caption("Each point is a row. A good model's lie evenly about the line.")
    beside = [name for name in dict.fromkeys([method, METHODS["linear"].title]) if name in results.methods]
    curves = {name: results.calibration(name, task) for name in beside}
    if curves[method].empty:
        right.info("This method gives no probabilities, so it has no calibration.")
        return
    figure = plots.calibration({name: curve for name, curve in curves.items() if len(curve)}, classes)
    chart(figure, "calibration", "What the method claimed against what was observed", right)
    right.caption(
        "Calibration. Below the dashed line, a method " + ("is too sure." if classes else "predicts too much.")
    )


def _ranks(results: Results) -> None:
    try:
        ranks = results.ranks()
    except InputError as error:
        st.info(plain(error))
        return
    st.markdown(plain(ranks))
    chart(plots.critical_difference(ranks), "ranks", "The critical-difference diagram")
    st.caption(
        "A thick bar joins methods that Nemenyi's test cannot tell apart, at the 5% level. Tasks share their domains, "
        "so they are not independent as the tests assume: read them as a guide. The ceiling is left out."
    )
