"""Lesson 7: the same unlabelled rows can come from changed measurements or from different cases."""

from functools import lru_cache

import pandas as pd

from causalda_core.lessons.lesson import Choice, Experiment, Lesson, Question
from causalda_core.lessons.two_fleets import COLUMNS, JAPANESE, MISMEASURED, SOURCE, data_of, trained
from causalda_core.lessons.two_fleets import fleet as rows_of
from causalda_core.plots import car_lessons as plots

CASES, INSTRUMENTS, UNKNOWN = "Other cars", "Other instruments", "I don't know"


@lru_cache(8)
def experiment(fleet: str, reading: str) -> Experiment:
    rows = rows_of(fleet)
    predictions = {
        CASES: trained(fleet).predict(rows[COLUMNS], adapted=False, unreadable="guess"),
        INSTRUMENTS: trained(fleet, True).predict(rows[COLUMNS], fleet, unreadable="guess"),
        UNKNOWN: trained(fleet).predict(rows[COLUMNS], fleet, unreadable="guess"),
    }
    errors = pd.DataFrame(predictions).sub(rows["mpg"], axis=0).abs().mean()
    story = (
        "These cars really are lighter, and go farther."
        if fleet == JAPANESE
        else "These are American cars too. We scaled their weight, displacement and horsepower down."
    )
    return Experiment(
        data_of(fleet),
        f"{story} Their mean is {rows['mpg'].mean():.0f} mpg, and this reading gives "
        f"{predictions[reading].mean():.0f}. It misses a car by **{errors[reading]:.1f} mpg**, against "
        f"{errors[CASES]:.1f} without adapting.",
        errors.to_dict(),
        {
            "The target's true and predicted miles per gallon": plots.cars(rows_of(SOURCE), rows, predictions[reading]),
            "The error under each reading": plots.errors(errors, reading),
        },
    )


LESSON = Lesson(
    "7. Misled",
    "When adapting misleads",
    "A model learns miles per gallon from real American cars. In the target, all cars seem lighter and weaker. If the "
    "**instruments** differ, we should move the numbers back into line. If the **cars** differ, we should leave them "
    "alone. Without labels, both targets here look much the same. (Data: Quinlan, 1993.)",
    Question(
        "We move Japanese cars' numbers into line with American ones. The predictions become…",
        ("better", "no different", "far too low"),
        2,
        "They are now taken for heavy cars. Where the rows cannot tell, causalda stays near the source-only answer, "
        "and asks what you know.",
        {"fleet": JAPANESE, "reading": INSTRUMENTS},
    ),
    (
        Choice("fleet", "The target", (JAPANESE, MISMEASURED)),
        Choice("reading", "What I believe", (UNKNOWN, INSTRUMENTS, CASES)),
    ),
    experiment,
)
