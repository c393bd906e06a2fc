"""The subcommand that looks at files."""

from causalda_core.cli.inputs import reading_options
from causalda_core.cli.options import DomainColumn, Files, Label, Read, Sheet
from causalda_core.cli.terminal import print_notes
from causalda_core.errors import InputError, counted, quoted


def inspect(
    paths: Files, label: Label = None, domain: DomainColumn = None, sheet: Sheet = None, read: Read = None
) -> None:
    """Show how files are read, a guess at the columns' roles, and an audit under those."""
    from causalda_core.data.audit.checks import audit, gaps_by_domain
    from causalda_core.data.audit.summary import describe_columns, describe_folders
    from causalda_core.data.role_guessing import guess_roles
    from causalda_core.data.roles import merging_notes, split, with_choice
    from causalda_core.io.images.reading import read_any

    table = read_any(paths, reading_options(sheet, read))
    if table.images is not None:
        print(*table.notes, "", describe_folders(table.frame).to_string(index=False), sep="\n")
        return
    print(f"{counted(len(table.frame), 'row')}, {counted(table.frame.shape[1], 'column')}", *table.notes, sep="\n")
    print(f"\n{describe_columns(table.frame).to_string(index=False)}\n")
    roles = guess_roles(table)
    for role, name in (("label", label), ("domain", domain)):
        if name is not None and name not in table.frame:
            raise InputError(f"There is no column '{name}'. The columns are {quoted(table.frame.columns, 12)}.")
        roles = with_choice(table, roles, role, name) if name else roles
    guesses = {"label": [roles.label], "domain": [roles.domain], "target": roles.targets}
    print("A guess:", "; ".join(f"{role} {quoted(filter(None, names))}" for role, names in guesses.items()))
    print_notes(merging_notes(table.frame, roles))
    try:
        data = split(table, roles)
    except InputError as error:
        print("No audit:", error)
        return
    for finding in audit(data, table.frame[list(roles.ignored)]):
        print("Audit:", finding.text, *(f"--ignore '{name}'" for name in finding.ignore))
    if not (gaps := gaps_by_domain(data)).empty:
        print(f"\nGaps by domain, in percent\n{(100 * gaps).round(1).to_string()}")
