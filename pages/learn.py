"""Learn: why does it work?"""

import streamlit as st

from causalda_core.files import app_folder
from causalda_core.glossary import GLOSSARY
from causalda_core.lessons.catalogue import LESSONS
from causalda_core.ui import shell
from causalda_core.ui.learn.lesson_view import LINKED, TAB, lesson_view
from causalda_core.ui.learn.sandbox_view import sandbox_view
from causalda_core.workspace import preloading

shell.ensure()

TABS = [*LESSONS, "Sandbox", "Glossary", "Class plan"]

st.container(key="short_title").title("Learn")
*lessons, sandbox, glossary, plan = st.tabs(TABS, key=TAB, **LINKED)
for tab, lesson, following in zip(lessons, LESSONS.values(), TABS[1:], strict=False):
    if tab.open:
        with tab:
            lesson_view(lesson, following)
if sandbox.open:
    with sandbox:
        sandbox_view()
if glossary.open:
    words = sorted(GLOSSARY, key=str.casefold)
    glossary.markdown(
        "| Word | Meaning |\n|---|---|\n" + "\n".join(f"| **{word}** | {GLOSSARY[word]} |" for word in words)
    )
if plan.open:
    text = (app_folder() / "docs" / "class-plan.md").read_text("utf-8")
    plan.markdown(text.replace("# ", "### ", 1))
    plan.download_button("Download the plan", text, "class-plan.md", on_click="ignore", icon=":material/download:")
preloading.start(preloading.OPTIMISERS)
