"""Where series may be read in two ways, names settle it, or the reader stops and an option does."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import corrgan as cg

pytestmark = pytest.mark.filterwarnings("ignore::corrgan.errors.Notice")


@pytest.mark.parametrize("years", [range(2023, 1993, -1), [2020, 2019, 2017, 2016, 2015]])
@pytest.mark.parametrize("place", [0, 4])
def test_years_under_any_name_are_the_time(years, place, prices, saved):
    table = prices[: len(years)].copy()
    table.insert(place, "Jahr", years)
    result = cg.read_series(saved(table, index=False), kind="prices")
    assert_allclose(result, np.log(prices[: len(years)][::-1]).diff()[1:], atol=1e-12)


@pytest.mark.parametrize(("name", "epoch"), [("stata", "1960-01-01"), ("excel", "1899-12-30")])
def test_days_that_fit_excel_and_stata_need_their_epoch(name, epoch, prices, saved):
    days = (prices.index - pd.Timestamp("1960-01-01")).days
    path = saved(prices.set_axis(days.rename("date")))
    with pytest.raises(cg.InputError, match="set date_format to excel or stata"):
        cg.read_series(path, kind="prices")
    found = cg.read_series(path, kind="prices", date_format=name).index
    assert found[0] == pd.Timestamp(epoch) + pd.Timedelta(days=days[1])


def test_dates_that_count_no_days_are_refused_under_an_epoch(prices, saved):
    path = saved(prices.rename_axis("date"), date_format="%Y%m%d")
    with pytest.raises(cg.InputError, match="no count of days for excel"):
        cg.read_series(path, kind="prices", date_format="excel")


@pytest.mark.parametrize("first", ["1950", "1990", "2020", "2030"])
def test_years_of_two_digits_run_on_without_a_leap(first, prices, saved):
    months = pd.date_range(first, periods=180, freq="ME", name="Date")
    path = saved(prices[:180].set_axis(months), date_format="%d-%b-%y")
    assert list(cg.read_series(path, kind="prices").index) == list(months[1:])


def test_a_symbol_that_is_not_wanted_blocks_nothing(prices, returns, saved):
    table = prices.melt(var_name="Symbol", value_name="Close", ignore_index=False)
    path = saved(table.replace("DDD", "CCC"))
    with pytest.raises(cg.InputError, match=r"CCC has two different values.*set columns"):
        cg.read_series(path)
    assert_allclose(cg.read_series(path, columns="AAA,bbb"), returns[["AAA", "BBB"]], atol=1e-12)


@pytest.mark.parametrize("rows", [4, 10, 40])
def test_a_few_bars_without_a_header_never_pass_for_four_assets(rows, saved):
    for seed in range(12):
        ticks = 50 * np.exp(0.003 * np.random.default_rng(seed).normal(size=rows * 20).cumsum())
        bars = pd.Series(ticks, pd.date_range("2020", periods=len(ticks), freq="72min"))
        with pytest.raises(cg.InputError, match="set column to 4"):
            cg.read_series(saved(bars.resample("D").ohlc().round(2), header=False), kind="prices")


@pytest.mark.parametrize("order", ["time-by-variable", "variable-by-time"])
def test_noise_does_not_show_that_its_subjects_come_last(order, tmp_path):
    scans = np.random.default_rng(0).standard_normal((5, 90, 20))
    np.save(path := tmp_path / "a.npy", np.moveaxis(scans, 0, 2) if order[0] == "t" else scans.T)
    if order[0] == "t":
        with pytest.raises(cg.InputError, match=f"set orientation to {order}-by-subject"):
            cg.read_recordings(path, kind="signals")
    found = cg.read_recordings(path, kind="signals", orientation=f"{order}-by-subject")
    assert_array_equal(found, scans)


def test_noise_does_not_show_which_way_time_runs_but_labels_do(tmp_path):
    rng = np.random.default_rng(0)
    regions = rng.standard_normal((200, 80)) + np.repeat(rng.standard_normal((4, 80)), 50, axis=0)
    np.save(tmp_path / "a.npy", regions)
    np.savez(tmp_path / "a.npz", series=regions, labels=[f"r{n}" for n in range(200)])
    with pytest.raises(cg.InputError, match="set orientation"):
        cg.read_series(tmp_path / "a.npy", kind="signals")
    assert_array_equal(cg.read_series(tmp_path / "a.npz", kind="signals"), regions.T)


def test_neither_trial_labels_nor_a_stack_turn_an_array_in_silence(regions, tmp_path):
    np.savez(tmp_path / "a.npz", series=regions, labels=np.arange(len(regions)))
    assert_array_equal(cg.read_series(tmp_path / "a.npz", kind="signals"), regions)
    np.save(tmp_path / "a.npy", np.random.default_rng(0).normal(size=(4, 60, 40)).cumsum(axis=2))
    with pytest.raises(cg.InputError, match="smoother along its rows"):
        cg.read_recordings(tmp_path / "a.npy", kind="signals")


def test_a_sorter_s_folder_gives_its_units_without_the_noise(tmp_path):
    np.save(tmp_path / "spike_times.npy", np.array([[1], [5], [12], [13], [25], [29]], np.uint64))
    np.save(tmp_path / "spike_clusters.npy", np.array([4, 9, 4, 2, 9, 9], np.int32))
    np.save(tmp_path / "amplitudes.npy", np.ones(6))
    (tmp_path / "cluster_group.tsv").write_text("cluster_id\tgroup\n2\tnoise\n4\tgood\n9\tmua\n")
    with pytest.warns(cg.Notice, match="marked as noise: 2"):
        counts = cg.read_series(tmp_path, bin_width=10)
    assert counts.to_dict("list") == {"4": [1, 1, 0], "9": [1, 0, 2]}


def test_an_image_beside_the_tables_is_passed_over(regions, saved):
    folder = saved(regions, "scans/sub-1.csv", index=False).parent
    (folder / "sub-1_bold.nii.gz").write_bytes(b"\x1f\x8b not a table")
    with pytest.warns(cg.Notice, match=r"no data files: sub-1_bold\.nii\.gz"):
        assert_array_equal(cg.read_series(folder, kind="signals"), regions)


def test_many_small_files_read_as_each_does_alone(regions, saved):
    for n in range(6):
        folder = saved(regions[n:] + n, f"scans/sub-{n}.csv", index=False).parent
    saved(regions.iloc[:, ::-1], "scans/sub-6.csv", index=False)
    saved(regions.to_csv(index=False) + ",,,,\n", "scans/sub-7.csv")
    saved(regions.corr(), "scans/sub-8.csv", index=False)
    together = cg.read_recordings(folder, kind="signals")
    assert len(together) == 8
    for n, table in enumerate(together):
        alone = cg.read_series(folder / f"sub-{n}.csv", kind="signals")
        pd.testing.assert_frame_equal(table, alone[regions.columns])


@pytest.mark.parametrize("shape", [(200, 20), (400, 30), (120, 50), (300, 100)])
def test_a_shared_signal_shows_which_way_time_may_run(shape, tmp_path):
    rng = np.random.default_rng(0)
    noise = rng.standard_normal(shape)
    np.save(path := tmp_path / "a.npy", noise + 0.4 * rng.standard_normal((shape[0], 1)))
    assert cg.read_series(path, kind="signals").shape == shape
    np.save(path, noise + 0.4 * rng.standard_normal(shape[1]))
    with pytest.raises(cg.InputError, match="set orientation"):
        cg.read_series(path, kind="signals")


@pytest.mark.parametrize(("regions", "subjects"), [(30, 12), (12, 30)])
def test_weak_correlations_are_enough_to_doubt_a_stack(regions, subjects, tmp_path):
    rng = np.random.default_rng(0)
    scans = rng.normal(size=(subjects, 200, regions)) + rng.normal(0, 0.2, (subjects, 200, 1))
    np.save(path := tmp_path / "a.npy", scans)
    assert len(cg.read_recordings(path, kind="signals")) == subjects
    np.save(path, scans.T)
    with pytest.raises(cg.InputError, match="subjects may come last"):
        cg.read_recordings(path, kind="signals")


def test_many_ticker_files_read_as_each_does_alone(prices, saved):
    for n in range(7):
        closes = prices.iloc[n:, n % 4] + n
        table = pd.DataFrame({"Open": 1.0, "Close": 2.0, "Adj Close": closes, "Volume": 3})
        folder = saved(table[:: -1 if n == 2 else 1], f"t/T{n}.csv").parent
    together = cg.read_series(folder, clean=False)
    for name, own in together.items():
        alone = cg.read_series(folder / f"{name}.csv", clean=False)[name]
        pd.testing.assert_series_equal(own.dropna(), alone, check_freq=False)


def test_rising_numbers_above_counts_may_name_units(saved):
    counts = pd.DataFrame(np.random.default_rng(0).poisson(8, (200, 4)), columns=[3, 7, 12, 15])
    path = saved(counts, index=False)
    with pytest.raises(cg.InputError, match="set header"):
        cg.read_series(path, kind="signals")
    assert list(cg.read_series(path, kind="signals", header=True)) == ["3", "7", "12", "15"]
    ordered = saved(counts + np.array([0, 20, 40, 60]), index=False, header=False)
    assert len(cg.read_series(ordered, kind="signals")) == 200


def test_the_padding_of_a_short_recording_is_named(tmp_path):
    scans = np.random.default_rng(0).standard_normal((3, 90, 8))
    scans[1, 70:] = 0
    np.save(tmp_path / "a.npy", scans)
    with pytest.warns(cg.Notice, match="padding of recordings: 2$"):
        found = cg.read_recordings(tmp_path / "a.npy", kind="signals")
    assert list(map(len, found)) == [90, 70, 90]


@pytest.mark.parametrize("names", [[0.25, 0.5, 2], [3, 7]])
def test_a_first_row_with_fewer_decimals_may_hold_names(names, regions, saved):
    table = regions.iloc[:, : len(names)].round(3).set_axis(names, axis=1)
    with pytest.raises(cg.InputError, match="set header"):
        cg.read_series(saved(table, index=False), kind="signals")
    assert len(cg.read_series(saved(table, index=False, header=False), kind="signals")) == 120


def test_a_previous_close_that_allows_for_no_split_hides_none(prices, saved):
    closes = prices.AAA * np.where(np.arange(len(prices)) < 100, 1, 0.5)
    path = saved(pd.DataFrame({"Prev Close": closes.shift(), "Close": closes, "Volume": 9}))
    with pytest.raises(cg.InputError, match="splits=remove"):
        cg.read_series(path)
    yahoo = pd.DataFrame({"Close": closes, "Dividends": 0, "Stock Splits": 0})
    assert_allclose(cg.read_series(saved(yahoo)).iloc[:, 0], np.log(closes).diff()[1:], atol=1e-12)


def test_prices_are_never_taken_from_a_column_of_returns(prices, returns, saved):
    table = prices.melt(var_name="TICKER", value_name="PRC", ignore_index=False)
    path = saved(table.assign(RET=table.groupby("TICKER").PRC.pct_change()))
    with pytest.raises(cg.InputError, match="set the column option to one of: PRC, RET"):
        cg.read_series(path, kind="prices")
    assert_allclose(cg.read_series(path, kind="prices", column="PRC"), returns, atol=1e-12)


@pytest.mark.parametrize(
    ("corner", "times"),
    [("Fund", range(2001, 2004)), ("Fund", range(202401, 202404)), ("ROI", ["t1", "t2", "t3"])],
)
def test_named_rows_under_what_may_be_times(corner, times, regions, saved):
    table = pd.DataFrame(regions.to_numpy().T[:, :3], regions.columns.rename(corner), times)
    with pytest.raises(cg.InputError, match=r"may be times.*set orientation"):
        cg.read_series(path := saved(table), kind="signals")
    found = cg.read_series(path, kind="signals", orientation="variable-by-time")
    assert_allclose(found[regions.columns], regions[:3])


def test_a_footer_of_several_summaries_is_refused(regions, saved):
    table = pd.concat([regions.rename(index="p{}".format), regions.agg(["mean", "std", "count"])])
    with pytest.raises(cg.InputError, match="last row, mean, sums up the others"):
        cg.read_series(saved(table), kind="signals")


def test_totals_without_a_label_are_refused(regions, saved):
    table = pd.concat([regions, regions.agg(["sum"])])
    with pytest.raises(cg.InputError, match="the last row sums up"):
        cg.read_series(saved(table, index=False), kind="signals")


def test_matlabs_days_skip_weekends_and_are_no_prices(prices, returns, saved):
    path = saved(prices.rename(index=lambda day: day.toordinal() + 366), header=False)
    assert_allclose(cg.read_series(path, kind="prices"), returns, atol=1e-12)
