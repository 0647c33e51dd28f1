import numpy as np
import pandas as pd
import pytest

import corrgan as cg
from corrgan.data.frames import oldest_first
from corrgan.data.given import as_split

pytestmark = pytest.mark.filterwarnings("ignore:the rows were not oldest first")

DAYS = pd.bdate_range("2020-01-01", periods=120)
MONTHS = pd.date_range("2010-01-01", periods=120, freq="MS")
VALUES = 0.01 * np.random.default_rng(0).standard_normal((120, 3))


def table(index):
    return pd.DataFrame(VALUES, index, ["A", "B", "C"])


@pytest.mark.parametrize(
    ("index", "dates"),
    [
        (DAYS.strftime("%Y%m%d").astype(int), DAYS),
        (DAYS.strftime("%Y%m%d").astype(float), DAYS),
        (DAYS.strftime("%Y%m%d"), DAYS),
        (DAYS.strftime("%d/%m/%Y"), DAYS),
        (DAYS.as_unit("s").asi8, DAYS),
        ((DAYS - pd.Timestamp("1899-12-30")).days, DAYS),
        (MONTHS.strftime("%Y%m").astype(int), MONTHS),
        (MONTHS.to_period("M"), MONTHS),
        (pd.CategoricalIndex(DAYS.astype(str)), DAYS),
        (DAYS.astype("timestamp[us][pyarrow]"), DAYS),
        (pd.array(list(DAYS.date), "date32[pyarrow]"), DAYS),
    ],
)
def test_dates_in_any_spelling_are_sorted_and_split_as_dates(index, dates):
    cut = {"window": 10, "holdout": str(dates[90].date())}
    expected = as_split([table(dates)], **cut).description
    assert expected["held_out"]["count"] == 30
    assert as_split([table(index)[::-1]], **cut).description == expected


@pytest.mark.parametrize(
    "index",
    [
        pd.RangeIndex(43_000, 43_120),
        pd.RangeIndex(200_001, 200_121),
        np.random.default_rng(0).permutation(120),
        [f"sample {number}" for number in range(120)],
        pd.Index(np.arange(120) % 40, name="time"),
    ],
)
def test_labels_of_rows_are_no_dates_and_keep_their_order(index):
    pd.testing.assert_frame_equal(oldest_first(table(index)), table(index))


def test_a_ticker_with_the_name_of_a_time_stays():
    frame = table(DAYS).rename(columns={"A": "DAY"})
    pd.testing.assert_frame_equal(oldest_first(frame), frame)


def test_bounds_are_in_the_time_zone_of_the_table():
    cut = {"window": 10, "start": "2020-01-02", "end": "2020-05", "holdout": "2020-05-01"}
    split = as_split([table(DAYS.tz_localize("Asia/Tokyo"))], **cut)
    assert [split.description[part]["count"] for part in ("training", "held_out")] == [86, 21]


def test_a_bound_may_be_a_midnight_that_the_clocks_skip_or_repeat():
    days = pd.date_range("2017-10-13 17:00", periods=130, tz="America/Sao_Paulo")
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(130, 3)), days)
    split = as_split([frame], window=10, start="2017-10-15", end="2018-02-17")
    assert split.description["training"]["count"] == 126


def test_a_named_time_is_sorted():
    frame = table(pd.Index(0.72 * np.arange(120), name="time"))
    pd.testing.assert_frame_equal(oldest_first(frame.sample(frac=1, random_state=0)), frame)


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (table(range(120))[::-1], "may be newest first"),
        (table(list(map(str, range(120))))[::-1], "may be newest first"),
        (table(MONTHS.strftime("%G-W%V"))[::-1], "may be newest first"),
        (table([MONTHS.year, MONTHS.month])[::-1], "may be newest first"),
        (table(None).assign(time=0.72 * np.arange(120)), "move it to the index"),
        (table(None).assign(**{"Unnamed: 0": range(120)}), "move it to the index"),
        (table(pd.Index(DAYS.strftime("%d%m%Y").astype(int), name="date")), "to_datetime"),
        (table([*DAYS[:-1], "Total"]), "'Total' is not a date"),
        (table([*DAYS[:-1].strftime("%Y%m%d").astype(int), np.nan]), "no date"),
        (table(MONTHS.strftime("%d/%m/%Y")).sample(frac=1, random_state=0), "told apart"),
        (table(None).assign(Date=DAYS.strftime("%Y%m%d").astype(int)), "move it to the index"),
    ],
)
def test_an_order_that_is_in_doubt_is_refused(frame, message):
    with pytest.raises(cg.InputError, match=message):
        oldest_first(frame)


@pytest.mark.parametrize("window", [2, 500])
def test_errors_call_the_window_by_its_keyword(window):
    with pytest.raises(cg.InputError, match="window") as refusal:
        as_split([table(DAYS)], window=window)
    assert "data.window" not in str(refusal.value)


@pytest.mark.parametrize("faulty", [1.0, np.nan, VALUES[:, 0]])
def test_an_anonymous_model_does_not_count_a_column_that_was_left_out(faulty):
    with pytest.warns(cg.Notice, match="left out .* columns: D"):
        split = as_split([table(DAYS).assign(D=faulty)], labelled=False, window=30)
    assert split.training.dim == 3


def recordings_of(widths):
    rng = np.random.default_rng(0)
    return [rng.standard_normal((60, width)) for width in widths]


def test_an_anonymous_model_learns_from_narrow_recordings_too():
    with pytest.warns(cg.Notice, match="4 to 9 variables"):
        split = as_split(recordings_of([9, 4, 6, 5]), labelled=False, window="whole")
    assert (split.training.dim, split.training.independent) == (4, 4)


def test_windows_that_are_too_narrow_are_left_out_with_a_notice():
    with pytest.warns(cg.Notice, match="left out 2 windows of the training data"):
        as_split(recordings_of([9, 4, 6, 5]), labelled=False, window="whole", dim=6)
