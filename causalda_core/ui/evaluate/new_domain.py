"""Adding a new domain's file to a trained run."""

from pathlib import Path

import streamlit as st

from causalda_core.io.containers import File
from causalda_core.ui.shared import navigation
from causalda_core.ui.shared.text import messages
from causalda_core.ui.train import prior_form
from causalda_core.workflows.target_prior import PriorQuestion
from causalda_core.workspace.jobs import job
from causalda_core.workspace.runs.added_domain import add_domain
from causalda_core.workspace.runs.run import Run


def new_domain(run: Run) -> None:
    st.markdown(
        "Have rows from one more site, device or period? The model needs only seconds to find their θ. You get a new "
        "run, in which every earlier prediction is unchanged."
    )
    upload = st.file_uploader("A table with the same columns", key=f"addition-{run.job.id}")
    if upload is None:
        return
    name = st.text_input("Name of the new domain", Path(upload.name).stem, width=320)
    uses = ["Keep them for scoring", "Learn from them"]
    use_labels = st.radio("If the file has labels", uses, horizontal=True) == uses[1]
    # One question, whatever is typed as the name, so that renaming keeps the answer.
    question = PriorQuestion.for_model(run.model(), [upload.name])
    priors = prior_form.in_session(question, f"addition-{run.job.id}-{upload.file_id}")
    blocked = priors is None or bool(job.active_job(run.job.project))
    if st.button("Adapt to this file", type="primary", disabled=blocked) and priors is not None:
        with messages():
            file = File(upload.name, upload.getvalue())
            job.launch(add_domain(run, file, name, use_labels, priors.get(upload.name)))
            navigation.open_project(run.job.project, "train")
