"""The rows that stand between a header and the cases: units, descriptions, and what survey tools add."""

import re

from causalda_core.io.tables.type_inference import is_gap

NUMBER = re.compile(r"[-+−]?[\d.,]*\d[\d.,]*([eE][-+]?\d+)?")
_MOST_ROWS = 3
_QUALTRICS_ID = re.compile(r"""\{["']ImportId["']""")
_SURVEYMONKEY_FILLERS = ("Response", "Open-Ended Response")


def describing_rows(rows: list[list[str]]) -> int:
    """How many of the first rows under a header describe its columns, and so are no cases.

    Qualtrics writes two: each question's text, and then its id.
    """
    for count, row in enumerate(rows[:_MOST_ROWS], start=1):
        if are_question_ids(row):
            return count
    for count in range(min(_MOST_ROWS, len(rows) - 1), 0, -1):
        has_words = count == 1 or not any(all(is_gap(cell.strip()) for cell in row) for row in rows[:count])
        if has_words and all(is_units(row, rows[count:]) for row in rows[:count]):
            return count
    return 0


def are_question_ids(row: list[str]) -> bool:
    """Whether it is the last row of Qualtrics' header. A column that was added later has no id."""
    return sum(bool(_QUALTRICS_ID.match(cell)) for cell in row) > len(row) / 2


def is_units(row: list[str], below: list[list[str]]) -> bool:
    """Whether a row gives units: it has no number, repeats no value below it, and has words over a numeric column."""
    over_numbers = all(is_gap(cell.strip()) for cell in row)
    for index, cell in enumerate(map(str.strip, row)):
        column = [other[index].strip() for other in below if len(other) > index and not is_gap(other[index].strip())]
        if NUMBER.fullmatch(cell) or cell in column:
            return False
        over_numbers |= not is_gap(cell) and bool(column) and all(map(NUMBER.fullmatch, column))
    return over_numbers


def question_titles(questions: list[str], items: list[str], below: list[list[str]]) -> list[str] | None:
    """The columns' names, if these two rows are a header as SurveyMonkey writes it. Otherwise None.

    A question stands once, over the first of its columns. Under it stands each column's item, or a filler if it has
    only one. Without a filler, it takes a blank under the first title, the respondent's id, to tell them from a case.
    """
    questions, items = ([" ".join(cell.split()) for cell in row] for row in (questions, items))
    if len(items) != len(questions) or not below:
        return None
    has_filler = any(
        item in _SURVEYMONKEY_FILLERS and all(row[place : place + 1] != [item] for row in below)
        for place, item in enumerate(items)
    )
    lacks_an_id = not items[0] and all(row[0].strip() for row in [questions, *below])
    is_grouped = any(item and not question for question, item in zip(questions, items, strict=True))
    in_words = not any(map(NUMBER.fullmatch, items))
    if not (has_filler and (lacks_an_id or (in_words and "" in items))) and not (
        lacks_an_id and is_grouped and in_words
    ):
        return None
    titles, question = [], ""
    for title, item in zip(questions, items, strict=True):
        question = title or question
        titles.append(f"{question} - {item}" if item and item not in _SURVEYMONKEY_FILLERS else title)
    return titles
