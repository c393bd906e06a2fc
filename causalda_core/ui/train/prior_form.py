"""The question of what the user knows of the label in each target. It shows one target at a time."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import streamlit as st

from causalda_core.errors import InputError, quoted
from causalda_core.glossary import meaning
from causalda_core.models.targets.stated_prior import SAME, StatedPrior
from causalda_core.ui.shared.text import plain
from causalda_core.workflows.target_prior import PriorQuestion, Priors, in_words
from causalda_core.workspace.store.priors import load_answers, store_answers
from causalda_core.workspace.store.project import Project

_UNKNOWN, _SAME = "I don't know", "The same as in the labelled data"
_FEW_CLASSES = 4
"""Up to this many classes have a box each. Of more, the user first picks some."""


@dataclass
class _Shown:
    """The answers that a tab's widgets show. A new ``revision`` gives them new keys, and so new values."""

    priors: Priors
    revision: int = 0


def of_project(project: Project) -> Priors | None:
    """Ask about the project's targets, and store the answers with it. Gives None while one is invalid."""
    answers = load_answers(project)
    if not answers.question.targets:
        return {}

    def store(priors: Priors) -> None:
        store_answers(project, answers.about, priors)

    with st.container(border=True):
        priors = _ask(answers.question, f"prior-{project.id}-{answers.about}", answers.current, store)
        if answers.set_aside and not priors:
            with st.container(horizontal=True, vertical_alignment="center"):
                st.button("It still holds", icon=":material/history:", on_click=store, args=(answers.set_aside,))
                st.caption(plain(f"Before the data changed, you said: {_listed(answers.set_aside)} That is set aside."))
    return priors


def in_session(question: PriorQuestion, key: str, start: Priors | None = None) -> Priors | None:
    """Ask, and keep the answers for this visit. ``key`` must change with whatever they are about."""
    kept: Priors = st.session_state.setdefault(f"{key}-answers", dict(start or {}))

    def store(priors: Priors) -> None:
        kept.clear()
        kept.update(priors)

    return _ask(question, key, dict(kept), store)


def _ask(question: PriorQuestion, key: str, stored: Priors, store: Callable[[Priors], None]) -> Priors | None:
    shown: _Shown = st.session_state.setdefault(key, _Shown(stored))
    if shown.priors != stored:  # they were changed in another tab, or by a button
        shown.priors, shown.revision = stored, shown.revision + 1
    target, several = question.targets[0], len(question.targets) > 1
    if several:
        target = st.selectbox("Each target has its own answer", question.targets, key=f"{key}-target", width=320)
    priors, valid = {name: prior for name, prior in stored.items() if name != target}, True
    try:
        answer = _answer(
            question, target, stored.get(target), f"{key}-{shown.revision}-{question.targets.index(target)}"
        )
        priors |= {} if answer is None else {target: answer}
    except InputError as error:
        st.error(plain(error), icon=":material/error:")
        valid = False
    # Stored here and not in a callback, which the next click could cut short.
    if priors != stored:
        store(priors)
        shown.priors = priors
    if several and priors:
        with st.container(horizontal=True, vertical_alignment="center"):
            everywhere = dict.fromkeys(question.targets, priors[target]) if target in priors else {}
            title = "Use this answer for every target" if everywhere else "Forget every answer"
            st.button(title, key=f"{key}-all", on_click=store, args=(everywhere,), disabled=everywhere == priors)
            unknown = len(question.targets) - len(priors)
            st.caption(plain(_listed(priors) + (f" Not known for {unknown} more." if unknown else "")))
    return priors if valid else None


def _answer(question: PriorQuestion, target: str, stored: StatedPrior | None, key: str) -> StatedPrior | None:
    """One target's answer, or None if nothing is known."""
    name, classes = question.label.name, question.classes
    roughly = "I know the shares roughly" if classes else "I know the mean roughly"
    choice = st.radio(
        "**" + plain(f"What do you know of '{name}' in '{target}'?") + "**",
        (_UNKNOWN, _SAME, roughly),
        0 if stored is None else 1 if stored == SAME else 2,
        key=f"{key}-choice",
        horizontal=True,
        help=meaning("stated prior"),
    )
    sources = f"The labelled data have {question.in_the_sources}."
    if choice != roughly:
        st.caption(plain(sources + ("" if choice == _SAME else " Even a rough figure for the target can help.")))
        return SAME if choice == _SAME else None
    given: dict[str, float] | float | None
    if classes:
        given = _shares(classes, stored if isinstance(stored, dict) else {}, key) or None
    else:
        start = stored if isinstance(stored, float) else None
        step = 10.0 ** math.floor(math.log10(question.label.scale / 2))
        given = _number(f"Mean of '{name}'", start, f"{key}-mean", step)
    if given is None:
        enough = " One class's share is enough." if classes else ""
        st.caption(plain(f"{sources}{enough} Without a figure, it counts as not known."))
        return None
    answer = question.checked(target, given)
    whole = f" Your answer makes it {in_words(question.completed(answer))}." if isinstance(answer, dict) else ""
    st.caption(plain(sources + whole))
    return answer


def _shares(classes: list[str], stored: dict[str, float], key: str) -> dict[str, float]:
    asked = classes
    if len(classes) > _FEW_CLASSES:
        asked = st.multiselect("The classes whose share you know", classes, list(stored), key=f"{key}-classes")
    shares = {}
    with st.container(horizontal=True):
        for name in asked:
            start = round(100 * stored[name], 9) if name in stored else None
            percent = _number(f"Share of '{name}', %", start, f"{key}-share-{classes.index(name)}", 5.0)
            if percent is not None:
                shares[name] = round(percent / 100, 11)
    if wrong := [name for name, share in shares.items() if not 0 <= share <= 1]:
        raise InputError(f"The share of {quoted(wrong)} must be from 0 to 100%.")
    return shares


def _number(title: str, start: float | None, key: str, step: float) -> float | None:
    """A box for a number. It starts from the session's state, since one that is given a value cannot be emptied.

    It has no bounds: the browser would keep a figure past them to itself, and the last good one would be trained on.
    """
    st.session_state.setdefault(key, start)
    return st.number_input(plain(title), value=None, step=step, format="%g", key=key, width=200)


def _listed(priors: Priors, most: int = 4) -> str:
    """The answers in sentences, with the targets that share one named together."""
    targets: dict[str, list[str]] = {}
    for target, prior in sorted(priors.items()):
        targets.setdefault(in_words(prior), []).append(target)
    sentences = [f"{quoted(names, 3)}: {words}." for words, names in targets.items()]
    return " ".join(sentences[:most]) + (f" And {len(sentences) - most} other answers." if sentences[most:] else "")
