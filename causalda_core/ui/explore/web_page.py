"""The form that shares Explore as a web page."""

import streamlit as st

from causalda_core.ui.shared.downloads import download_button
from causalda_core.workspace.reports.web_page import of_run
from causalda_core.workspace.runs.run import Run


def share_button(run: Run, first: str, second: str) -> None:
    key, view = f"share-{run.job.id}", run.view.read()
    form = st.popover("Share as a web page", icon=":material/public:", key=key, on_change="rerun")
    if not form.open:
        return

    def keep(name: str) -> None:
        run.view.update({name: st.session_state[f"{key}-{name}"]})

    with form:
        st.caption("One file with these sliders, for a course site or an iframe. It needs no server and no network.")
        usual = view.get("title", run.job.project.manifest().name)
        title = st.text_input("Title", usual, 200, f"{key}-title", on_change=keep, args=["title"])
        caption = st.text_area(
            "Caption", view.get("caption", ""), None, 2000, f"{key}-caption", on_change=keep, args=["caption"]
        )
        what = "some of my real images" if run.job.data().images is not None else "the distributions of my real rows"
        real = st.checkbox(f"Also show {what}", key=f"{key}-real", help="Anyone who gets the page can then see them.")
        download_button(
            "Download the page", lambda: of_run(run, first, second, title, caption, real).html, "demo.html", "text/html"
        )
