"""Adding a file to a trained run. The result is a run of its own, whose table has the new rows too."""

from dataclasses import replace

import pandas as pd

from causalda_core.data.roles import domain_names, split
from causalda_core.errors import InputError, quoted
from causalda_core.io.containers import File
from causalda_core.io.numeric import is_numeric
from causalda_core.io.tables.reading import Table, read_files
from causalda_core.models.targets.stated_prior import StatedPrior
from causalda_core.names import folded, merged, with_names
from causalda_core.settings import Reading
from causalda_core.workflows.predict import as_in_training
from causalda_core.workflows.target_prior import PriorQuestion
from causalda_core.workspace.jobs import job
from causalda_core.workspace.runs.run import Run
from causalda_core.workspace.store import quotas, tables


def add_domain(run: Run, upload: File, name: str, use_labels: bool, prior: StatedPrior | None = None) -> job.Job:
    """Make the job that adapts a run to a file's rows. Labels that it does not use are kept for scoring.

    ``prior`` is what the user knows of the label there.
    """
    request, project, name = run.job.request, run.job.project, name.strip()
    old, roles = project.table(request.table), request.roles
    model = run.model()
    new = as_in_training(read_files([upload], Reading.of(model.preparation_.gaps), as_given=True), model)
    quotas.require_disk(project.manifest().owner, len(upload.content))
    assert roles.domain is not None and roles.label is not None
    domains = domain_names(old.frame, roles.domain, roles.merge)
    if not name or folded(name) in map(folded, domains.unique()):
        raise InputError(f"Give the new domain a name of its own. This run has {quoted(domains.unique(), 12)}.")
    rows = with_names(new.frame, [*old.frame, *model.preparation_.columns])
    rows = model.preparation_.applied_to(rows, [column for column in old.frame if column != roles.domain])
    if roles.domain in rows and merged(rows[roles.domain]).nunique() > 1:
        raise InputError(
            f"'{upload.name}' has rows of {quoted(rows[roles.domain].unique())}. Add one domain at a time."
        )
    if missing := [column for column in run.job.data().X if column not in rows]:
        raise InputError(f"'{upload.name}' lacks the column {quoted(missing)}, which this run needs. Add or rename it.")
    model.predict(rows, model.domains_[0], unreadable="guess")  # refuses text in a column of numbers
    for column in rows.columns.intersection(old.frame.columns).drop(roles.domain, errors="ignore"):
        if is_numeric(old.frame[column]) != is_numeric(rows[column]) and rows[column].notna().any():
            if column not in roles.ignored:
                raise InputError(
                    f"'{column}' holds numbers in one of '{upload.name}' and this run, and text in the other."
                )
            rows = rows.drop(columns=column)
    new_rows = rows.dropna(axis=1, how="all").assign(**{roles.domain: name})
    frame = pd.concat([old.frame.assign(**{roles.domain: domains}), new_rows], ignore_index=True)
    table = Table(frame, list(dict.fromkeys([*old.notes, *new.notes])), old.absent, old.file_column)
    extra_columns = [column for column in new_rows if column not in old.frame]
    targets = roles.targets if use_labels else (*roles.targets, name)
    if roles.ordered:  # the model appends the domain as its next period, whatever its name
        roles, targets = replace(roles, ordered=False), (*targets, *run.job.data().targets)
    roles = replace(roles, targets=tuple(dict.fromkeys(targets)), ignored=(*roles.ignored, *extra_columns))
    split(table, roles)  # refuses a table that the job could not use
    priors = {} if prior is None else {name: PriorQuestion.for_model(model, [name]).checked(name, prior)}
    if priors and use_labels and roles.label in new_rows and new_rows[roles.label].notna().all():
        raise InputError(f"Every row of '{upload.name}' has a label to learn from, so answer \"I don't know\".")
    id = tables.store_joined(project.folder, table, request.table, upload, name)
    return job.create_from(run.job, "train", {"adapts": run.job.id, "domain": name}, id, roles, priors)
