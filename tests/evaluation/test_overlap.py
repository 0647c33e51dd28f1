"""The classifiers and the worst pairs, where real matrices share data."""

import numpy as np
import pandas as pd
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import corrgan as cg
from corrgan.data.given import as_split, settled
from corrgan.evaluation.bootstrap import Observed
from corrgan.evaluation.classifier import ALIKE, APART, INCONCLUSIVE
from corrgan.evaluation.pairs import worst_pairs
from corrgan.evaluation.rows import REAL, RESAMPLED
from corrgan.evaluation.splits import require_new_rows
from corrgan.matrix.entries import gram

DIM, WINDOW = 8, 50
NAMES = list("ABCDEFGH")


def series(seed, *shape, market=1.0):
    """One steady law, so that fresh windows are a perfect generator. Time is the last axis."""
    noise = np.random.default_rng(seed).standard_normal((*shape[:-1], DIM + 1, shape[-1]))
    return np.c_[market * np.linspace(0.5, 1.2, DIM), np.eye(DIM)] @ noise


def matrices(windows):
    return gram(windows - windows.mean(axis=-1, keepdims=True))


def rolling(seed, periods, step=2):
    windows = sliding_window_view(series(seed, periods * WINDOW), WINDOW, axis=1)
    return matrices(windows[:, ::step].swapaxes(0, 1))


@pytest.mark.parametrize(
    ("data", "window"),
    [
        (series(1, 30 * WINDOW).T, WINDOW),
        (list(series(1, 15, 2 * WINDOW).mT), WINDOW),
        (rolling(1, 30, step=4), None),
    ],
    ids=["a recording", "subjects' windows", "a rolling stack"],
)
def test_classifiers_catch_a_wrong_model_and_no_right_one(data, window):
    candidates = {
        "perfect": matrices(series(2, 240, WINDOW)),
        "wrong": matrices(series(3, 240, WINDOW, market=1.6)),
    }
    options = {"window": window, "field": "finance", "baselines": False, "size": 240}
    table = cg.compare(data, candidates, **options).table
    blocked = table["auc_blocked"]
    assert blocked[[REAL, RESAMPLED]].to_numpy() == pytest.approx(0.5, abs=0.09)
    assert table.at["perfect", "auc_blocked_low"] < 0.5 < table.at["perfect", "auc_blocked_high"]
    assert blocked["perfect"] == pytest.approx(0.5, abs=0.13)
    assert blocked["wrong"] > 0.95
    assert table.at["perfect", "verdict"] != table.at["wrong", "verdict"] == APART


def test_recalled_windows_neither_expose_nor_clear_a_generator_in_any_order():
    real, perfect = rolling(1, 10), matrices(series(2, 240, WINDOW))
    shuffled = np.random.default_rng(0).permutation(real)
    by_level = perfect[np.argsort(perfect.mean(axis=(1, 2)))]
    report, reordered = (
        cg.compare(stack, {"mine": mine}, field="finance", baselines=False, size=240)
        for stack, mine in [(real, perfect), (shuffled, by_level)]
    )
    assert report.table.at["mine", "auc_trees_low"] > 0.7
    assert report.table.at["mine", "verdict"] == INCONCLUSIVE
    assert "may only recall" in report.summary
    assert ALIKE not in report.summary
    pd.testing.assert_frame_equal(report.table, reordered.table)


def test_a_candidate_may_be_rolling_too_or_overlap_the_data():
    stack = rolling(1, 30)
    candidates = {"between": stack[1::2], "another recording": rolling(2, 30, step=4)}
    table = cg.compare(stack[::2], candidates, field="finance", baselines=False).table
    assert table.at["between", "auc_blocked"] == pytest.approx(0.5, abs=0.04)
    assert table.at["another recording", "auc_blocked"] == pytest.approx(0.5, abs=0.13)


@pytest.mark.usefixtures("no_classifiers")
def test_the_pair_that_varies_too_little_and_the_one_that_is_shifted_are_named():
    drawn = matrices(series(2, 400, WINDOW))
    entry = drawn[:, 2, 5]
    drawn[:, 2, 5] = drawn[:, 5, 2] = entry.mean() + 0.6 * (entry - entry.mean())
    drawn[:, 0, 1] = drawn[:, 1, 0] = drawn[:, 0, 1] - 0.1
    table = pd.DataFrame(series(1, 80 * WINDOW).T, columns=NAMES)
    options = {"window": WINDOW, "field": "finance", "baselines": False, "size": 400}
    report = cg.compare(table, {"mine": drawn}, **options)
    assert report.table.at["mine", "edge_spread"] == pytest.approx(1, abs=0.05)
    marked = report.worst_pairs("mine").query("beyond_chance").set_index(["first", "second"])
    assert marked["measure"].to_dict() == {("C", "F"): "spread", ("A", "B"): "mean"}
    assert marked.eval("generated / real")["C", "F"] == pytest.approx(0.6, abs=0.08)
    assert "C and F  varies" in str(report)
    assert "In mine, the correlation of" in report.summary


@pytest.mark.parametrize("periods", [3, 8, 20])
def test_the_noise_of_few_periods_seldom_marks_a_pair(periods):
    def is_marked(real):
        return worst_pairs(perfect, real, NAMES, 1)["beyond_chance"].any()

    perfect = Observed(matrices(series(0, 200, WINDOW)))
    stacks = [rolling(seed, periods, step=5) for seed in range(1, 21)]
    assert sum(is_marked(Observed.of_stack(stack)) for stack in stacks) <= 2
    assert sum(is_marked(Observed(stack)) for stack in stacks) >= 10


def test_two_periods_give_no_verdict_and_say_why():
    options = {"window": WINDOW, "baselines": False, "size": 20}
    report = cg.compare(series(1, 2 * WINDOW).T, {"wrong": cg.LKJ(DIM)}, **options)
    assert report.table["auc_blocked"].isna().all()
    assert report.table.at["wrong", "verdict"] == INCONCLUSIVE
    assert "too few periods" in str(report)


ROWS, STACK = series(1, 300).T, matrices(series(1, 40, WINDOW))
TABLE = pd.DataFrame(ROWS, columns=NAMES)


@pytest.mark.parametrize(
    ("data", "held_out", "shared"),
    [
        (STACK[:30], STACK[29:], "1 of its 11 matrices"),
        (STACK, STACK[[7, 3, 7, 5]].astype(np.float32), "4 of its 4 matrices"),
        (STACK[:30, :2, :2], STACK[20:, :2, :2], "10 of its 20 matrices"),
        (ROWS[:200], ROWS[150:], "50 of its 150 rows"),
        (TABLE, TABLE[NAMES[::-1]][::-1].reset_index(drop=True), "300 of its 300 rows"),
        (TABLE, TABLE.iloc[:100, 2:].assign(Y=ROWS[200:, 0], Z=ROWS[200:, 1]), "100 of its 100"),
        (TABLE, TABLE.add_prefix("other "), "300 of its 300 rows"),
        ([ROWS[:100], ROWS[100:200]], [ROWS[200:], ROWS[:100]], "100 of its 200 rows"),
    ],
)
def test_undated_held_out_data_may_not_repeat_the_data(data, held_out, shared):
    window = None if "matrices" in shared else WINDOW
    with pytest.raises(cg.InputError, match=f"not held out: the data have {shared}"):
        cg.compare(data, held_out=held_out, window=window, labelled=False, baselines=False)


@pytest.mark.parametrize("width", [2, 5, 12, 40])
@pytest.mark.parametrize("rate", [0.02, 0.5, 4])
def test_rows_that_agree_by_chance_are_no_overlap(width, rate):
    counts = np.random.default_rng(0).poisson(rate, (3000, width))
    for cut in 1500, 2900:
        require_new_rows([counts[:cut]], [counts[cut:]])
    if (width, rate) in [(12, 4), (40, 0.5), (40, 4)]:
        with pytest.raises(cg.InputError, match="not held out"):
            require_new_rows([counts], [counts[cut:]])


def test_rows_that_fill_gaps_or_are_scaled_counts_are_no_overlap():
    rng = np.random.default_rng(0)
    counts, signals = rng.poisson(0.05, (600, 30)), pd.DataFrame(rng.normal(size=(600, 12)))
    signals.iloc[[5, 400, 500]] = np.nan
    scaled = (counts - counts.mean(axis=0)) / counts.std(axis=0)
    for table in scaled, signals.fillna(signals.mean()), signals.ffill():
        require_new_rows([table[:400]], [table[400:]])


@pytest.mark.usefixtures("no_classifiers")
@pytest.mark.parametrize(("stack", "is_rolling"), [(rolling(1, 8), True), (STACK, False)])
def test_a_report_says_that_rolling_stacks_may_share_rows(stack, is_rolling):
    cut = 3 * len(stack) // 4
    report = cg.compare(stack[:cut], held_out=stack[cut:], baselines=False, size=10)
    assert ("a window's gap" in report.setting[0]) == is_rolling


def test_held_out_data_may_not_share_dates_and_variables():
    table = pd.DataFrame(series(1, 200).T, pd.bdate_range("2020", periods=200), NAMES) / 100
    options = {"window": WINDOW, "baselines": False, "size": 10}
    with pytest.raises(cg.InputError, match="from 2020-05-20 to 2020-05-20"):
        cg.compare(table[:101], held_out=table[100:], **options)
    assert "held-out" in cg.compare(table[:100], held_out=table[100:], **options).setting[0]
    ours, others = table[NAMES[:4]], table[NAMES[4:]]
    assert "held-out" in cg.compare(ours, held_out=others, labelled=False, **options).setting[0]


def test_a_candidate_with_another_window_gets_a_notice():
    candidates = {f"of {window}": cg.Strengths(STACK[0], window) for window in (WINDOW, 200)}
    with pytest.warns(cg.Notice, match="of 200: .* window of 200 and the real ones 50") as notices:
        cg.compare(ROWS[:100], candidates, baselines=False, size=10)
    assert len(notices) == 1


def test_draws_that_follow_the_periods_are_at_chance_on_new_ones_and_flawed_ones_are_not():
    rng = np.random.default_rng(0)
    market = rng.uniform(0.3, 2, 12).repeat(100) * rng.standard_normal(1200)
    panel = market[:, None] + rng.standard_normal((1200, 200))
    split = as_split(settled(panel), labelled=False, dim=DIM, window=WINDOW)
    drawn = {f"of {rows}": split.training.sample(400, rng=1, window=rows) for rows in (WINDOW, 25)}
    table = cg.compare(split, drawn, field="finance", baselines=False, size=400).table
    assert table.at["of 50", "auc_blocked"] == pytest.approx(0.5, abs=0.08)
    assert table.loc[list(drawn), "verdict"].tolist() == [ALIKE, APART]
