"""One lesson on the Learn page. Its settings live in the link."""

from collections.abc import Mapping
from typing import Any

import streamlit as st

from causalda_core.lessons.lesson import Choice, Data, Lesson, Slider, Stepper
from causalda_core.ui.shared import navigation
from causalda_core.ui.shared.charts import chart
from causalda_core.ui.shared.components import component
from causalda_core.ui.shared.text import plain
from causalda_core.workspace.store.project import Project

TAB = "lesson"
LINKED: dict[str, Any] = {"bind": "query-params"}


def lesson_view(lesson: Lesson, following: str) -> None:
    """Draw a lesson. ``following`` is the title of the next tab."""
    words, stage = st.container(key="lesson_view").columns([5, 9], gap="medium")
    with words:
        st.subheader(lesson.title, anchor=False)
        st.markdown(lesson.idea)
        _question(lesson)
    with stage:
        settings: dict[str, Any] = {}
        restart = {control.name: 1 for control in lesson.controls if isinstance(control, Stepper)}
        with st.container(horizontal=True, vertical_alignment="bottom"):
            for control in lesson.controls:
                settings[control.name] = _control(control, settings, restart)
        with st.spinner("Running the experiment"):
            outcome = lesson.experiment(**settings)
        if outcome.film:
            _player(outcome.film)
        else:
            places = st.columns(2) if len(outcome.figures) > 1 or "step" in settings else [st]
            for number, (place, (alt, figure)) in enumerate(zip(places, outcome.figures.items(), strict=False)):
                chart(figure, f"lesson-{lesson.tab[0]}{'ab'[number]}", alt, place)
        st.container(key="finding").markdown(outcome.finding)
        with st.container(horizontal=True):
            project_button(lesson.title, outcome.data)
            onward: dict[str, Any] = {"on_click": st.session_state.update, "args": [{TAB: following}]}
            st.button(f"Go on to {plain(following)}", icon=":material/arrow_forward:", icon_position="right", **onward)


def project_button(name: str, data: Data) -> None:
    if st.button("Open these data as a project", icon=":material/folder_open:"):
        navigation.open_project(Project.from_frame(name, data.frame, data.roles, data.true_graph), "data")


def _question(lesson: Lesson) -> None:
    question = lesson.question
    with st.container(border=True, gap="xsmall"):
        guess = st.radio(
            f"**Guess first.** {question.text}",
            question.options,
            None,
            key=f"guess-{lesson.tab}",
            persist_state="session",
        )
        if guess is not None:
            right = question.options[question.right]
            verdict = ":green[**Right.**]" if guess == right else f":orange[**Not quite.**] The answer: *{right}*."
            st.markdown(f"{verdict} {question.because}")
            st.button("Show me", type="primary", on_click=st.session_state.update, args=[question.shown_by])


def _control(control: Choice | Slider | Stepper, before: Mapping[str, Any], restart: Mapping[str, int]) -> Any:
    """Draw a control, and return its value. Changing a choice resets the steppers to the values in ``restart``."""
    if isinstance(control, Choice):
        start = None if control.name in st.session_state else control.options[0]
        return st.segmented_control(
            control.title,
            control.options,
            default=start,
            required=True,
            key=control.name,
            on_change=st.session_state.update,
            args=[restart],
            **LINKED,
        )
    if isinstance(control, Slider):
        shown = "{:g}".format
        return st.select_slider(control.title, control.values, control.default, shown, key=control.name, **LINKED)
    count = control.count(**before)
    step = st.session_state.get(control.name, 1)

    def move(by: int) -> None:
        st.session_state[control.name] = min(max(st.session_state[control.name] + by, 1), count)

    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.button("Back", on_click=move, args=[-1])
        st.button("Next", on_click=move, args=[1], type="primary", disabled=step == count)
        return st.slider(
            "Step", 1, count, format=f"%d of {count}", label_visibility="collapsed", key=control.name, **LINKED
        )


def _player(film: Mapping[str, Any]) -> None:
    def paused() -> None:
        if (frame := st.session_state["player"].paused) is not None:
            st.query_params["frame"] = frame

    linked = st.query_params.get("frame", "")
    start = min(int(linked), len(film["frames"]) - 1) if linked.isdecimal() and len(linked) < 9 else 0
    component("player")(key="player", data={**film, "start": start}, on_paused_change=paused)
