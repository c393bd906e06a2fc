import numpy as np
import pandas as pd
import pytest

from causalda_core.data.encoding import Column
from causalda_core.data.roles import Roles, split
from causalda_core.errors import InputError
from causalda_core.io.tables.reading import Table
from causalda_core.workflows.target_prior import PriorQuestion, in_words

ILL, MPG = ("healthy", "ill"), None


def question(classes, targets=("west",)):
    label = Column("y", classes) if classes else Column("y", centre=20.0, scale=6.0)
    return PriorQuestion(label, targets, np.full(len(classes or ()), 1 / len(classes or "x")))


@pytest.mark.parametrize(
    ("classes", "text", "expected"),
    [
        (ILL, "west=same", "same"),
        (ILL, " West = Same", "same"),
        (ILL, "same", "same"),
        (ILL, "west=ill:0.8,healthy:0.2", {"ill": 0.8, "healthy": 0.2}),
        (ILL, "west=ILL: 80 %; healthy: 20%", {"ill": 0.8, "healthy": 0.2}),
        (ILL, "west=ill=.8", {"ill": 0.8}),
        (ILL, "ill=80%", {"ill": 0.8}),
        (("no", "yes"), "80%", {"yes": 0.8}),
        ((0, 1), "west=0.8", {"1": 0.8}),
        ((False, True), "west=false:7%", {"False": 0.07}),
        (("<=50K", ">50K"), "<=50K:70%", {"<=50K": 0.7}),
        (("<=50K", ">50K"), "west=>50K:0.3", {">50K": 0.3}),
        (("1:2", "a:1,b", "c, d"), "1:2:10%,a:1,b:20%,c, d:70%", {"1:2": 0.1, "a:1,b": 0.2, "c, d": 0.7}),
        (MPG, "west=29.5", 29.5),
        (MPG, "-1e1", -10.0),
        (MPG, "0", 0.0),
    ],
)
def test_the_forms_that_people_type(classes, text, expected):
    assert question(classes).parsed([text]) == {"west": expected}


def test_each_of_several_targets_is_named_whatever_its_name():
    asked = question(MPG, ("age>=60", "age", "St. Mary's", "2020"))
    texts = ["age>=60=25", "age=same", "st. mary's=unknown", "2020=30"]
    assert asked.parsed(texts) == {"age>=60": 25.0, "age": "same", "2020": 30.0}
    with pytest.raises(InputError, match="Say which target 'same' is about"):
        asked.parsed(["same"])


@pytest.mark.parametrize(
    ("classes", "texts", "message"),
    [
        (ILL, ["wset=same"], "'wset', which is not a target. The targets are 'west'"),
        (ILL, ["north=ill:80%"], "'north', which is not a target"),
        (ILL, ["80%"], '"west=ill:30%"'),
        (ILL, ["west="], "Cannot read ''"),
        (ILL, ["west=ill:0,8"], "Cannot read"),
        (ILL, ["west=ill:0.1,ill:0.2"], "Cannot read"),
        (ILL, ["west=ill:80"], "0.3 for 30%"),
        (ILL, ["west=sick:80%"], "the classes are 'healthy' and 'ill'"),
        (ILL, ["west=ill:80%,healthy:40%"], "add up to 120%"),
        (ILL, ["west=same", "ill:1"], "Two priors"),
        (MPG, ["west=29,5"], 'decimal point, as in --target-prior "west=20"'),
        (MPG, ["80%"], "its mean there"),
        (MPG, ["west=nan"], "Cannot read"),
        (MPG, ["west=29500"], "same units"),
    ],
)
def test_a_wrong_answer_is_refused_with_the_way_out(classes, texts, message):
    with pytest.raises(InputError, match=message):
        question(classes).parsed(texts)


def test_the_question_never_reads_held_out_labels_and_knows_a_partly_labelled_target():
    y = [0] * 30 + [1] * 10 + [1] * 40 + [0, 1] + [None] * 38
    frame = pd.DataFrame({"x": range(120), "y": y, "site": np.repeat(["a", "b", "c"], 40)})
    asked = PriorQuestion.for_fit(split(Table(frame, []), Roles("y", "site", ("b",))))
    assert asked.targets == ("b", "c") and asked.in_the_sources == "74% '0', 26% '1'"
    with pytest.raises(InputError, match="Name one with --target"):
        PriorQuestion.for_fit(split(Table(frame[:80], []), Roles("y", "site"))).parsed(["same"])


def test_answers_in_words():
    assert in_words(1234.5) == "a mean of 1,234.5" and in_words({"a": 0.004, "b": 0.996}) == "0.4% 'a', 99.6% 'b'"
    assert in_words(dict.fromkeys("abcdefgh", 0.125)).endswith("12% 'e' and 3 more")
