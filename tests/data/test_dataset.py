import numpy as np
import pandas as pd
import pytest

from causalda_core import InputError
from causalda_core.data.dataset import prepare, prepare_domains
from causalda_core.data.labels import is_classification

SITE = np.repeat(["a", "b"], 30)


def table():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"u": rng.normal(size=60), "v": rng.normal(size=60)})
    return X, pd.Series(np.where(SITE == "a", np.arange(60) % 2, np.nan), name="ill")


def test_the_encoder_gives_back_what_it_was_given():
    frame = pd.DataFrame(
        {
            "real": [0.5, np.nan, -2.25, 8.0],
            "whole": [3, 7, 42, 0],
            "flag": [True, False, True, True],
            "bit": [0, 1, 1, 0],
            "word": ["émeu", None, "cat", "cat"],
            "kind": pd.Categorical([10, 20, 10, 30]),
            "same": [4.5] * 4,
        }
    )
    encoder = prepare(frame, None, None).encoder
    assert [column.size for column in encoder.columns] == [0, 0, 2, 2, 2, 3, 0]
    pd.testing.assert_frame_equal(encoder.decode(encoder.encode(frame[frame.columns[::-1]])), frame)


def test_an_unseen_category_is_a_gap_with_a_warning():
    encoder = prepare(pd.DataFrame({"word": ["a", "b"]}), None, None).encoder
    with pytest.warns(UserWarning, match="'c', which training never saw"):
        np.testing.assert_array_equal(encoder.encode(pd.DataFrame({"word": ["b", "c"]}))[:, 0], [1, np.nan])


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (["a", "b"], True),
        ([True, None], True),
        ([3.0, 7.0, np.nan], True),
        (range(20), True),
        (range(21), False),
        ([0, 1.5], False),
    ],
)
def test_the_task_follows_the_labels(labels, classes):
    assert is_classification(pd.Series(labels)) is classes
    assert is_classification(pd.Series(labels), "classification")


def test_a_few_missing_labels_do_not_make_a_source_a_target():
    X, y = table()
    y[0] = np.nan
    for known in (0, 5):
        y[30 : 30 + known] = 1
        data = prepare(X, y, SITE)
        assert [name for name, target in zip(data.domains, data.is_target, strict=True) if target] == ["b"]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda X, y: (X[:0], y[:0], SITE[:0]), "no rows"),
        (lambda X, y: (X, y * np.nan, SITE), "'ill' has no values"),
        (lambda X, y: (X, y * 0, SITE), "'ill' has only one class"),
        (lambda X, y: (X, y[:50], SITE), "50 values for 60 rows"),
        (lambda X, y: (X, y.iloc[np.roll(np.arange(60), 7)], SITE), "another order"),
        (lambda X, y: (X, y, "site"), "not its name"),
        (lambda X, y: (X, y, None), "each row's domain"),
        (lambda X, y: (X, y, ["a"] * 60), "one domain"),
        (lambda X, y: (X, y, [*SITE[:-1], None]), "missing in 1 row, first in row 60"),
        (lambda X, y: (X.assign(ill=1), y, SITE), "also a column of X"),
        (lambda X, y: (X.assign(u=np.inf), y, SITE), "'u' holds an infinite"),
        (lambda X, y: (X.assign(u=[*map(str, range(59)), "<5"]), y, SITE), "'u' mixes numbers with text such as '<5'"),
        (lambda X, y: (X.assign(u=[f"p{i}" for i in range(60)]), y, SITE), "'u' .* identifier"),
        (lambda X, y: (X.assign(u=pd.Timestamp("2024-01-01")), y, SITE), "'u' holds datetime"),
        (lambda X, y: (X.set_axis(["u", "u"], axis=1), y, SITE), "named 'u'"),
        (lambda X, y: (X["u"].to_numpy(), y, SITE), "2-D"),
        (
            lambda X, y: (pd.concat([X[:30], X[30:].rename(columns={"v": "w"})]), y, SITE),
            "'b' has other columns.*'v'.*'w'",
        ),
    ],
)
def test_bad_input_names_its_cause(spoil, message):
    with pytest.raises(InputError, match=message):
        prepare_domains(*spoil(*table()), "auto")


def test_the_text_that_numpy_makes_of_a_gap_is_no_class():
    data = prepare(table()[0], np.array(["ill", "well"] * 15 + [np.nan] * 15 + [""] * 15), SITE)
    assert data.encoder.columns[-1].categories == ("ill", "well") and data.labelled.sum() == 30


def test_one_wild_value_does_not_set_the_scale():
    X, y = table()
    X.loc[3, "u"] = -9999
    assert prepare(X, y, SITE).encoder.columns[0].scale == pytest.approx(1, abs=0.3)
