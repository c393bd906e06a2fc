"""The two readings of a target's shift side by side, and the way to settle between them."""

from collections.abc import Callable

import streamlit as st

from causalda_core.glossary import meaning
from causalda_core.models.targets.fork import SETTLING_LABELS, Fork
from causalda_core.ui.shared import navigation
from causalda_core.ui.shared.text import messages, plain
from causalda_core.ui.train import prior_form
from causalda_core.workflows import verdicts
from causalda_core.workflows.target_prior import PriorQuestion, in_words
from causalda_core.workspace.jobs import job
from causalda_core.workspace.runs.retraining import can_be_told, told
from causalda_core.workspace.runs.run import Run

_STORIES = (
    "Similar cases, measured another way, so the columns are moved back into line.",
    "Other cases, measured the same way, so the columns are left alone.",
)


def readings(target: str, fork: Fork, settle: Callable[[], None] | None = None) -> None:
    """Show a fork. ``settle`` adds the controls with which the user can settle it."""
    with st.container(border=True):
        heading = f"Two readings of '{target}' disagree on {fork.subject}"
        st.markdown(f"**{plain(heading)}**", help=meaning("reading", "stated prior"))
        weights = f"{fork.reliance:.0%} of the first reading, and {1 - fork.reliance:.0%} of the second."
        source = "Learned from your labels." if fork.labels else "Set by what you stated." if fork.told else weights
        captions = (*_STORIES, source)
        for column, (title, figure), caption in zip(
            st.columns(3), verdicts.figures(fork).items(), captions, strict=True
        ):
            column.metric(title, figure)
            column.caption(caption)
        st.markdown(plain(f"{fork.choice} {verdicts.NO_BOUNDS} {fork.settlement}"))
        if isinstance(fork.followed, dict) and len(fork.followed) > 2:
            with st.expander("Every class's share"):
                st.dataframe(verdicts.shares_table(fork), hide_index=True, alt="The classes' shares under each reading")
        if settle:
            settle()


def of_run(run: Run, target: str) -> None:
    """A target's fork if its readings disagree and no labels have settled it, and else only what the user stated."""
    fork, stated = run.model().forks_.get(target), run.model().target_prior_.get(target)
    if fork and fork.labels >= SETTLING_LABELS:
        st.caption(plain(f"{fork.readings} {fork.choice}" if fork.disagrees else fork.choice))
    elif fork and fork.disagrees:
        readings(target, fork, lambda: _settle(run, target))
    elif stated is not None:
        _settle(run, target)


def _settle(run: Run, target: str) -> None:
    stated, project = run.model().target_prior_.get(target), run.job.project
    said = "" if stated is None else f"You stated {in_words(stated)}. "
    if not can_be_told(run, target):
        st.caption(plain(f"{said}This run only added a domain to an earlier one. Give another answer on Train."))
        return
    with st.expander(plain(f"{said}Change it") if said else "Say what you know", icon=":material/edit:"):
        question = PriorQuestion.for_model(run.model(), [target])
        before = {} if stated is None else {target: question.checked(target, stated)}
        priors = prior_form.in_session(question, f"fork-{run.job.id}-{run.targets.index(target)}", before)
        blocked = priors is None or bool(job.active_job(project))
        if not st.button("Train again with this", type="primary", disabled=blocked) or priors is None:
            return
        if priors == before:
            st.info("This run was trained with that answer. Give another one first.")
            return
        with messages():
            job.launch(told(run, target, priors.get(target)))
            navigation.open_project(project, "train")
