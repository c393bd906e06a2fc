"""Reading the files that a command line names, and giving their columns the roles that its options name."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from causalda_core.cli.terminal import print_notes
from causalda_core.errors import InputError, quoted
from causalda_core.settings import DiscoverySettings, Reading

if TYPE_CHECKING:
    from causalda_core.data.roles import Split
    from causalda_core.workflows.target_prior import PriorQuestion, Priors


def reading_options(sheet: str | None, given: list[str] | None) -> Reading:
    """Combine --sheet with each --read NAME=VALUE. Only ``gaps`` may have several values."""
    pairs = [item.partition("=")[::2] for item in given or ()]
    named = {"sheet": sheet} | {name: value for name, value in pairs if name != "gaps"}
    return Reading.of([value for name, value in pairs if name == "gaps"], **named)


def read_priors(question: "PriorQuestion", texts: list[str]) -> "Priors":
    """Read each --target-prior, and print how it was understood."""
    from causalda_core.workflows.target_prior import in_words

    priors = question.parsed(texts)
    for target, prior in priors.items():
        whole = question.completed(prior) if isinstance(prior, dict) else prior
        print(f"Stated for '{question.label.name}' in '{target}': {in_words(whole)}.")
    return priors


def read_data(
    paths: list[Path],
    options: Reading,
    label: str | None,
    domain: str | None,
    targets: list[str] | None,
    ignored: list[str] | None,
    task: str,
    ordered: bool = False,
) -> "Split":
    """Read a table or images, leave out the columns that no model can use, and print a note on each."""
    return read_with_columns(paths, options, label, domain, targets, ignored, task, ordered=ordered)[0]


def read_with_columns(
    paths: list[Path],
    options: Reading,
    label: str | None,
    domain: str | None,
    targets: list[str] | None,
    ignored: list[str] | None,
    task: str,
    domain_kind: str = DiscoverySettings.domain_kind,
    ordered: bool = False,
    **aside: str | None,
) -> tuple["Split", dict[str, Any]]:
    """`read_data` for a search. The columns named in ``aside`` are no features, and are returned by their keyword."""
    from causalda_core.data.roles import Roles, image_roles, merging_notes, split, unusable_columns
    from causalda_core.io.images.reading import read_any
    from causalda_core.names import positions_in

    table = read_any(paths, options)
    if table.images is not None:
        print_notes(table.notes)
        return split(table, replace(image_roles(tuple(targets or ())), ordered=ordered)), {}
    columns = list(table.frame.columns)

    def column(name: str) -> str:
        position = positions_in(columns, [name])[0]
        return columns[position] if position >= 0 else name

    label = label and column(label)
    domain = column(domain) if domain else table.file_column
    named = {role: column(name) for role, name in aside.items() if name}
    for role, name in named.items():
        if name not in columns:
            raise InputError(f"The {role} column '{name}' is missing. The columns are {quoted(columns, 12)}.")
    ignored = [*map(column, ignored or ()), *(name for name in named.values() if name not in (label, domain))]
    unusable = {
        name: reason for name, reason in unusable_columns(table.frame).items() if name not in (label, domain, *ignored)
    }
    left_out = [*ignored, *unusable]
    if table.file_column and table.file_column not in (label, domain):
        left_out.append(table.file_column)
    roles = Roles(label, domain, tuple(targets or ()), tuple(left_out), task, ordered=ordered)
    if domain_kind == "continuous" and domain in table.frame and not targets:  # it may have any number of values
        data = split(table, replace(roles, domain=None, ignored=(*roles.ignored, str(domain))))
        data = replace(data, domain=table.frame[domain])
    else:
        data = split(table, roles)
    print_notes(f"Left out the column '{name}', which {reason}." for name, reason in unusable.items())
    print_notes(merging_notes(table.frame, roles))
    return data, {role: table.frame[name] for role, name in named.items()}
