"""A value that may be a code for a missing one stops the read, wherever it stands."""

import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import corrgan as cg
from corrgan.data.configured import load_split
from corrgan.data.given import as_split

pytestmark = pytest.mark.filterwarnings("ignore::corrgan.errors.Notice")


def answers(low, high, rows=150):
    rng = np.random.default_rng(0)
    scores = (rng.normal(size=(rows, 1)) + rng.normal(size=(rows, 3))) * (high - low) / 5
    return pd.DataFrame((scores + (low + high) / 2).round().clip(low, high), columns=list("abc"))


@pytest.mark.parametrize(
    ("scale", "codes"),
    [
        *(((1, 5), codes) for codes in ([-9], [-1], [9], [8, 9], [-9, -8, -2, -1])),
        *(((1, 5), codes) for codes in ([-5, -4, -3, -2, -1], [-4], [66], [88, 96], [97, 98])),
        ((1, 7), [9]),
        ((0, 10), [-1]),
        ((0, 10), [77, 88]),
        ((-3, 3), [-9]),
        ((18, 70), [99]),
        ((18, 70), [-1]),
    ],
)
def test_a_survey_s_codes_stop_the_read(scale, codes, saved):
    table = answers(*scale)
    lost = np.random.default_rng(1).random(table.shape) < 0.08
    path = saved(table.mask(lost, np.resize(codes, lost.T.shape).T), index=False)
    listed = ",".join(map(str, codes))
    with pytest.raises(cg.InputError, match=rf"missing_codes=\[{listed}\]"):
        cg.read_series(path, kind="signals")
    assert_array_equal(cg.read_series(path, kind="signals", missing_codes=listed), table.mask(lost))
    assert cg.read_series(path, kind="signals", missing_codes="none").notna().all(axis=None)


@pytest.mark.parametrize(
    "scale", [(1, 9), (0, 10), (-1, 1), (-3, 3), (-9, 9), (-2, 6), (0, 99), (-1, 2)]
)
def test_a_scale_s_own_ends_are_no_codes(scale, saved, silently):
    with silently():
        table = cg.read_series(saved(answers(*scale), index=False), kind="signals")
    assert_array_equal(table, answers(*scale))


def test_codes_that_follow_a_scale_closely_stop_the_read(saved):
    table = answers(1, 5, 600)
    table.iloc[:30] = np.resize([7, 8, 9, 9], (30, 3))
    with pytest.raises(cg.InputError, match=r"missing_codes=\[7,8,9\]"):
        cg.read_series(saved(table, index=False), kind="signals")


def test_answers_that_fill_a_row_are_no_codes(saved):
    table = answers(1, 5, 600).mask(np.random.default_rng(1).random((600, 3)) < 0.04, 98)
    result = cg.read_series(saved(table, index=False), kind="signals", missing_codes=97)
    assert_array_equal(result[table < 98], table[table < 98])


@pytest.mark.parametrize("code", [-1, -0.9999, -9.99])
def test_a_total_loss_that_returns_follow_stops_the_read(code, returns, saved):
    returns.iloc[-1, 0] = -1
    assert cg.read_series(saved(returns), kind="returns").iloc[-1, 0] == -1
    returns.iloc[50, 1] = code
    with pytest.raises(cg.InputError, match=rf"missing_codes=\[{code}\]"):
        cg.read_series(saved(returns), kind="returns")


def test_a_code_among_measurements_stops_the_read(regions, saved, command):
    regions.iloc[7, 1] = -9
    words = "corr", saved(regions, index=False), "--kind", "signals"
    assert "V2 (-9); set missing_codes" in command(*words).err
    assert command(*words, "--missing-codes", -9, -8).code == 0
    with pytest.warns(cg.Notice, match="took -9 as missing in: V2$"):
        assert cg.read_series(words[1], kind="signals", missing_codes=[-9]).V2.count() == 119


def test_a_code_that_is_not_named_is_still_told(saved):
    table = answers(1, 5)
    table.iloc[:9, 0], table.iloc[:9, 1] = -9, -8
    with pytest.warns(cg.Notice, match=r"not among missing_codes: b \(-8\)"):
        cg.read_series(saved(table, index=False), kind="signals", missing_codes=-9)


def test_observed_marginals_are_checked_alike(command, saved):
    survey = saved("rating,income\n" + "1,900\n2,1500\n5,2100\n" * 9 + "-9,-1\n", "survey.csv")
    matrix = saved(",rating,income\nrating,1,0\nincome,0,1\n")
    words = "simulate", matrix, "--observed", survey, "--length", 500, "--seed", 0
    assert "rating (-9), income (-1); set missing_codes=[-9,-1]" in command(*words).err
    drawn = command(*words, "--missing-codes", -9, -1).out
    assert pd.read_csv(io.StringIO(drawn)).min().tolist() == [1, 900]


@pytest.fixture
def people():
    return pd.DataFrame({"age": np.arange(20.0, 80, 2), "income": np.arange(30) * 1e4})


@pytest.mark.parametrize("code", [-9999, 999, -9, -1])
def test_covariates_are_checked_alike(code, people):
    stack, coded = cg.LKJ(3).sample(30, rng=0), people.replace({"age": {30: code}})
    named = {}
    if abs(code) < 10:
        with pytest.raises(cg.InputError, match=rf"age \({code}\); set missing_codes"):
            as_split(stack, covariates=coded)
        named = {"missing_codes": code}
    table = as_split(stack, covariates=coded, **named).covariates
    assert_array_equal(table, people.replace({"age": {30: np.nan}}))


def test_an_age_that_bids_caps_is_a_number(people, saved, tmp_path):
    np.save(tmp_path / "stack.npy", cg.LKJ(3).sample(30, rng=0))
    ages = pd.Series([*people.age[:-1], "89+"], pd.RangeIndex(1, 31, name="position"), name="age")
    with pytest.warns(cg.Notice, match=r"took 89\+ as 89"):
        split = load_split(path=tmp_path / "stack.npy", kind="matrices", covariates=saved(ages))
    assert split.covariates.age.tolist() == [*people.age[:-1], 89]


def test_a_comparison_takes_the_option_too():
    table = answers(1, 5, 600).mask(lambda t: t.index.to_series() % 100 == 0, -9, axis=0)
    options = {"window": 20, "baselines": False, "size": 20}
    with pytest.raises(cg.InputError, match="missing_codes"):
        cg.compare(table, **options)
    with pytest.warns(cg.Notice, match="took -9 as missing"):
        cg.compare(table, missing_codes=-9, **options)
