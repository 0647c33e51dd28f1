"""Where a file may be read in two ways, names settle it, or the reader stops and an option does."""

import io
import struct
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import savemat

import corrgan as cg
from corrgan.data.configured import load_split
from corrgan.io.records import read_members, read_records, read_values

pytestmark = pytest.mark.filterwarnings("ignore::corrgan.errors.Notice")

MATRIX = np.array([[1, 0.5, -0.25], [0.5, 1, 0.125], [-0.25, 0.125, 1]])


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


def test_labels_that_are_matlab_strings_are_not_lost_in_silence(tmp_path):
    def text(word):
        return struct.pack("<II", 1, len(word)) + word.ljust(8, b"\0")

    savemat(plain := io.BytesIO(), {"x": np.ones((1, 1), np.uint32)})
    flags = struct.pack("<IIII", 6, 8, 17, 0)  # 17 is the class of objects
    body = flags + text(b"labels") + text(b"MCOS") + text(b"string") + plain.getvalue()[128:]
    savemat(path := tmp_path / "a.mat", {"matrices": MATRIX})
    path.write_bytes(path.read_bytes() + struct.pack("<II", 14, len(body)) + body)
    with pytest.raises(cg.InputError, match=r"cellstr\(labels\)"):
        cg.read_matrices(path)


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("Outlook,,,,,,\n,Yield,,,a,b,c\nX,a,2.5,11,1\n,b,.4,3,.5,1\nY,c,7,9,-.25,.125,1\n", "abc"),
        (",Mean,SD,a,b,c\na,.07,.15,1\nb,.02,.04,.5,1\nc,.05,.2,-.25,.125,1\n", "abc"),
        (
            ",a,b,c,SD\na,1,.5,-.25,.1\nb,.5,1,.125,.2\nc,-.25,.125,1,.3\nN,80,80,80\nM,2,3,4\n",
            "abc",
        ),
        ("a,4.5,12,1\nb,.3,3,.5,1\nc,2,9,-.25,.125,1\n", "abc"),
        ("3.1 .4 12\n.9 .5 .7\n1.00\n.5 1.00\n-.25 .125 1.00\n", None),
        ("1\n.5 1\n-.25 .125 1\n3.1 .4 12\n1.9 .5 .7\n", None),
    ],
)
def test_a_diagonal_of_ones_finds_a_matrix_among_other_figures(text, labels, saved):
    with pytest.warns(cg.Notice, match="left out"):
        found = cg.read_matrices(saved(text))
    assert (found.matrices.tolist(), found.labels) == (MATRIX.tolist(), labels and list(labels))


@pytest.mark.parametrize("names", [None, "abcd"])
def test_a_matrix_that_is_cut_short_is_not_read_as_a_smaller_one(names, saved):
    matrix = pd.DataFrame(cg.LKJ(4).sample(rng=0), names and [*names], names and [*names])
    with pytest.raises(cg.InputError, match="square"):
        cg.read_matrices(saved(matrix[:3], header=bool(names), index=bool(names)))


@pytest.mark.parametrize("names", [[1, 2, 3], [7203, 6758, 9984], [0.5, 2, 10]])
@pytest.mark.parametrize("shown", [(True, True), (True, False), (False, True)])
@pytest.mark.parametrize("part", ["lower", "upper", "one slip"])
def test_numbers_as_names_hide_no_triangle_and_no_slip(names, shown, part, saved):
    kept = {"lower": np.tri(3), "upper": np.tri(3).T, "one slip": np.ones((3, 3))}[part]
    values = MATRIX + np.eye(3, k=2) / 100 * (part == "one slip")
    table = pd.DataFrame(values, names, names).where(kept > 0)
    found = cg.read_matrices(saved(table, header=shown[0], index=shown[1]))
    assert_array_equal(found.matrices, values)
    assert list(map(float, found.labels)) == names


def test_two_triangles_need_the_one_that_is_meant(command, saved):
    path = saved(",a,b,c\na,1,.6,-.2\nb,.5,1,.2\nc,-.25,.125,1\n")
    assert "set triangle" in command("repair", path).err
    checked = command("check", path)
    assert (checked.code, "--triangle" in checked.out) == (1, True)
    assert command("check", path, "--triangle", "lower").code == 0
    assert_array_equal(cg.read_matrices(path, triangle="lower").matrices, MATRIX)
    assert cg.read_matrices(path, triangle="upper").matrices[1, 0] == 0.6
    warnings.simplefilter("always")
    assert "were averaged" in command("repair", path, "--triangle", "both").err


def test_two_triangles_in_memory_are_not_averaged_unasked():
    two = np.tril(MATRIX) + np.triu(MATRIX / 2, 1)
    with pytest.raises(cg.InputError, match="set triangle"):
        cg.nearest(two)
    for triangle, share in {"lower": 1, "upper": 0.5, "both": 0.75}.items():
        assert cg.nearest(two, triangle=triangle)[0, 1] == pytest.approx(0.5 * share)


def test_a_row_of_totals_is_no_subject(saved):
    with pytest.raises(cg.InputError, match="last row, Total, sums up"):
        read_records(saved("id,age\na,20\nb,30\nTotal,50\n"))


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


def test_a_separator_and_a_header_can_be_named(saved):
    path = saved("a;1,b;2\n" + "".join(f"{n % 7}.5,{n % 5}.25\n" for n in range(3)))
    assert cg.read_series(path, kind="signals", separator="comma").shape == (3, 2)
    with pytest.raises(cg.InputError, match="separator must be one of"):
        cg.read_series(path, kind="signals", separator="colon")
    path = saved("2|5\n16|4\n4|9\n")
    assert cg.read_matrices(path, separator="|", header=True).labels == ["2", "5"]
    with pytest.raises(cg.InputError, match="square"):
        cg.read_matrices(path, header=False)


@pytest.mark.parametrize(
    "door", [cg.check, cg.nearest, cg.complete, lambda e: cg.steer(e, mean=0.3)]
)
def test_every_function_says_that_edges_may_be_fisher_z(door):
    stack = cg.Factor(12, 2, 0.3, 0.15).sample(9, rng=0)
    with pytest.warns(cg.Notice, match="Fisher z values look the same"):
        door(stack[:, *np.tril_indices(12, -1)])


def test_many_ticker_files_read_as_each_does_alone(prices, saved):
    for n in range(7):
        closes = prices.iloc[n:, n % 4] + n
        table = pd.DataFrame({"Open": 1.0, "Close": 2.0, "Adj Close": closes, "Volume": 3})
        folder = saved(table[:: -1 if n == 2 else 1], f"t/T{n}.csv").parent
    together = cg.read_series(folder, clean=False)
    for name, own in together.items():
        alone = cg.read_series(folder / f"{name}.csv", clean=False)[name]
        pd.testing.assert_series_equal(own.dropna(), alone, check_freq=False)


def test_a_variable_without_entries_is_named_and_can_be_dropped(command, saved):
    path = saved("1 nan .5 -.25\nnan nan nan nan\n.5 nan 1 .125\n-.25 nan .125 1\n")
    assert "variable 2 has no entries" in command("complete", path).err
    for flags in (["--drop-blank"], ["--columns", "1,3,4"]):
        printed = pd.read_csv(io.StringIO(command("complete", path, *flags).out), index_col=0)
        assert (printed.to_numpy().tolist(), list(printed)) == (MATRIX.tolist(), ["1", "3", "4"])


def test_a_parcel_that_one_subject_lacks_is_left_out_of_the_study(saved):
    for n, matrix in enumerate(cg.LKJ(4).sample(3, rng=0)):
        table = pd.DataFrame(matrix, pd.Index([*"abcd"], name="Node"), [*"abcd"])
        if n == 1:
            table.loc["c"] = table["c"] = np.nan
        folder = saved(table, f"study/sub-{n}_relmat.tsv", sep="\t", na_rep="n/a").parent
    with pytest.warns(cg.Notice, match="having no entries: c"):
        assert load_split(path=folder, kind="matrices").training.labels == [*"abd"]
    assert load_split(path=folder, kind="matrices", columns="d,a").training.labels == [*"da"]


@pytest.mark.parametrize("key", [None, "R2"])
def test_squared_correlations_are_refused(key, saved):
    text = "CHR_A BP_A SNP_A CHR_B BP_B SNP_B R2\n1 10 x 1 20 y .81\n1 10 x 1 30 z .04\n"
    with pytest.raises(cg.InputError, match="squared correlations, which have lost their signs"):
        cg.read_matrices(saved(text), key)
    assert cg.read_matrices(saved(text.replace("R2", "R"))).matrices[0, 1] == 0.81


def test_a_few_pairs_among_many_variables_are_judged_without_filling_them_in(command, saved):
    result = command("check", saved("".join(f"v{n},v{n + 1},0.5\n" for n in range(15_000))))
    assert (result.code, "missing entries" in result.out, "r(v0, v2)" in result.out) == (1, 1, 1)


def test_rows_under_other_names_are_taken_by_position_with_a_notice(saved):
    table = pd.DataFrame(MATRIX, ["GE", "T", "MA"], ["Genentech", "Target", "Macy's"])
    for read in (lambda: cg.read_matrices(saved(table)), lambda: cg.check(table)):
        with pytest.warns(cg.Notice, match="by position, such as GE for Genentech"):
            read()


@pytest.mark.parametrize("mark", [np.arctanh(0.5**0.5), 0, np.inf, np.nan])
def test_any_constant_in_the_diagonal_s_places_is_a_diagonal(mark):
    stack = cg.Factor(12, 2, 0.3, 0.2).sample(5, rng=0)
    edges = np.where(np.eye(12), mark, np.arctanh(stack - np.eye(12)))[:, *np.tril_indices(12)]
    found = cg.check(edges)
    assert (found.dim, "Fisher z" in found.causes[0]) == (12, True)
    assert_allclose(cg.to_correlation(edges, "fisher-z"), stack, atol=1e-12)


def test_the_equal_neighbours_of_an_autoregression_are_no_diagonal():
    matrix = 0.6 ** abs(np.arange(6) - np.arange(6)[:, None])
    assert_array_equal(cg.to_correlation(matrix[np.tril_indices(6, -1)], "lower-edges"), matrix)


def test_edges_that_may_be_fisher_z_are_not_called_valid_in_silence(command, tmp_path):
    np.save(path := tmp_path / "a.npy", np.arctanh(MATRIX[np.tril_indices(3, -1)]))
    flags = "--layout", "lower-edges"
    warnings.simplefilter("always")
    assert "Fisher z values look the same" in command("check", path, *flags).out
    assert "Fisher" not in command("check", path, *flags, "--from", "fisher-z").err


@pytest.mark.parametrize("form", ["plain", "labelled", "stacked"])
def test_a_large_file_reads_as_a_small_one_does(form, tmp_path):
    stack = cg.LKJ(30 if form == "stacked" else 270).sample(80 if form == "stacked" else 1, rng=0)
    labels = None if form == "plain" else [f"v{n}" for n in range(stack.shape[-1])]
    subjects = [f"s{n}" for n in range(len(stack))] if form == "stacked" else None
    cg.write_matrices(tmp_path / "a.csv", stack, labels=labels, subjects=subjects)
    found = cg.read_matrices(tmp_path / "a.csv")
    assert_array_equal(found.matrices, stack.squeeze())
    assert (found.labels, found.subjects) == (labels, subjects)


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


def test_groups_below_comments_and_in_another_case(saved):
    path = saved("# Exported: 2021-11-22\nticker,sector\nb,Oil\na,Banks\nc,OIL\n")
    with pytest.warns(cg.Notice, match="one group: Oil and OIL"):
        assert read_members(str(path), None, [*"abc"]) == ["Banks", "Oil", "Oil"]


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


def test_a_word_between_a_lists_header_and_its_numbers_is_named(saved):
    with pytest.warns(cg.Notice, match="not for values: value, about 0.25"):
        assert list(read_values(saved("value\nabout 0.25\n1.5\n1.25\n"))) == [1.5, 1.25]


def test_totals_without_a_label_are_refused(regions, saved):
    table = pd.concat([regions, regions.agg(["sum"])])
    with pytest.raises(cg.InputError, match="the last row sums up"):
        cg.read_series(saved(table, index=False), kind="signals")


def test_matlabs_days_skip_weekends_and_are_no_prices(prices, returns, saved):
    path = saved(prices.rename(index=lambda day: day.toordinal() + 366), header=False)
    assert_allclose(cg.read_series(path, kind="prices"), returns, atol=1e-12)


@pytest.mark.parametrize("form", ["series", "frame", "named"])
def test_the_zero_over_pandas_pairs_is_their_header(form, saved):
    pairs = pd.DataFrame(MATRIX, [*"abc"], [*"abc"]).stack()
    pairs.index.names = ["x", "y"] if form == "named" else [None, None]
    path = saved(pairs.reset_index(), index=False) if form == "frame" else saved(pairs)
    matrix, labels = cg.read_matrices(path)
    assert labels == [*"abc"]
    assert_array_equal(matrix, MATRIX)
    assert len(cg.read_matrices(saved("x,y,0\na,b,0.5\nb,c,0.2\n")).labels) == 5
