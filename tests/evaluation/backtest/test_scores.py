import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corrgan.evaluation.backtest.scores import (
    LEVELS,
    QUANTITIES,
    Judge,
    Marks,
    below_quantiles,
    crps,
    standings,
)
from corrgan.evaluation.seen import Exposure


@given(st.lists(st.floats(-9, 9), min_size=2, max_size=12), st.floats(-9, 9))
def test_crps_is_the_distance_to_the_outcome_less_half_that_between_draws(values, came):
    draws = np.array(values)[:, None]
    between = np.abs(draws - draws.T).sum() / (len(draws) * (len(draws) - 1))
    expected = np.abs(draws - came).mean() - between / 2
    assert crps(draws, np.array([came])) == pytest.approx(expected, abs=1e-9)


def test_few_draws_of_the_true_law_are_calibrated():
    values = np.random.default_rng(0).standard_normal((25, 20_000))
    assert below_quantiles(values[1:], values[0]) == pytest.approx(LEVELS, abs=0.01)


def test_the_true_law_ranks_above_wrong_ones():
    rng = np.random.default_rng(0)

    def law(size, mean=0.4, spread=0.25, scale=1.0, loadings=(1.2, 1.2, 1, 0.6, 0.6)):
        market = np.sqrt(mean + spread * rng.uniform(-1, 1, (size, 1, 1))) * np.array(loadings)
        common, own = rng.standard_normal((size, 60, 1)), rng.standard_normal((size, 60, 5))
        return scale * (market * common + np.sqrt(1 - market**2) * own)

    laws = {
        "true": {},
        "low": {"mean": 0.25},
        "sure": {"spread": 0.0},
        "calm": {"scale": 0.8},
        "shuffled": {"loadings": (0.6, 0.6, 1, 1.2, 1.2)},
    }
    judges = [Judge(outcome, np.eye(5)) for outcome in law(200)]
    marks = {
        name: Marks(*map(np.array, zip(*(j.marks(law(30, **how)) for j in judges), strict=True)))
        for name, how in laws.items()
    }
    table = standings(marks, ["true"], 60 * np.arange(200), 60)
    assert (table.versus_best_low.drop("true") > 1).all()
    for wrong, score in (("low", "level"), ("sure", "hedged"), ("calm", "volatility")):
        assert table.at[wrong, score] > 1.05 * table.at["true", score]
    assert table.at["shuffled", "entries"] > 1.05 * table.at["true", "entries"]
    assert table.at["shuffled", "min_var_ratio_low"] > 1
    assert table.at["true", "miss"] < 0.03
    assert table.at["sure", "cover_level"] < 0.75


def marks_with(errors):
    count, kinds = len(errors), len(QUANTITIES)
    blank = np.zeros((count, kinds, len(LEVELS))), np.zeros((count, 3)), *np.zeros((3, count))
    return Marks(np.broadcast_to(errors.T, (kinds, count)).T, *blank)


def test_the_ratio_is_to_the_best_peer_on_each_score():
    errors = {"model": [1, 1, 1, 1], "one": [2, 2, 9, 9], "other": [9, 9, 8, 8]}
    marks = {name: marks_with(np.tile(each, (7, 1))) for name, each in errors.items()}
    row = standings(marks, ["one", "other"], 5 * np.arange(7), 5).loc["model"]
    assert row.versus_best == pytest.approx(1 / 4)
    assert np.isnan(row.versus_best_low)  # seven periods are too few


def test_intervals_hold_although_outcomes_overlap(monkeypatch):
    monkeypatch.setattr("corrgan.evaluation.backtest.scores.REPLICATES", 100)
    rng, held = np.random.default_rng(0), []
    for _ in range(100):
        luck = np.convolve(rng.standard_normal(209), np.full(10, 0.05), "valid")
        marks = {"model": marks_with(1 + luck), "peer": marks_with(np.ones(200))}
        row = standings(marks, ["peer"], np.arange(200), 10).loc["model"]
        held.append(row.versus_best_low < 1 < row.versus_best_high)
    assert 0.88 <= np.mean(held) < 1


def trained(*spans, unit="date"):
    return {"panels": [{"training": {"unit": unit, "start": a, "end": b}} for a, b in spans]}


EARLY, LATE = ("2000-01-03", "2015-12-31"), ("2016-06-01", "2016-06-30 16:00:00")


@pytest.mark.parametrize(
    ("lineage", "verdicts"),
    [
        ([trained(EARLY)], ["seen", "unseen", "unseen"]),
        ([trained(EARLY, LATE)], ["seen", "unseen", "seen"]),
        ([trained(LATE), trained(EARLY)], ["seen", "unseen", "seen"]),
        ([trained(EARLY), None], ["seen", "possibly seen", "possibly seen"]),
        ([trained((0.0, 900.0), unit="time")], ["possibly seen"] * 3),
    ],
)
def test_a_case_is_seen_if_any_of_its_outcome_is(lineage, verdicts):
    firsts = pd.DatetimeIndex(["2015-12-31", "2016-01-01", "2016-04-01"])
    exposure = Exposure.of(lineage, firsts, firsts + pd.Timedelta(days=61))
    assert [exposure.verdict(case) for case in np.eye(3, dtype=bool)] == verdicts
    assert exposure.unseen.tolist() == [each == "unseen" for each in verdicts]
