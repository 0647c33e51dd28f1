import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy.io import savemat

import corrgan as cg

pytestmark = pytest.mark.filterwarnings("ignore::corrgan.errors.Notice")

TRAINS = [np.array([0.1, 0.2, 1.5, 3.5]), np.array([1.2, 2.2, 2.3]), np.array([2.5])]
COUNTS = [[2, 0, 0], [1, 1, 0], [0, 2, 1], [1, 0, 0]]
ROWS = pd.DataFrame({"unit": np.repeat([1, 2, 3], [4, 3, 1]), "time": np.concatenate(TRAINS)})


def counts(path, bin_width=1, **options):
    return cg.read_series(path, kind="spikes", bin_width=bin_width, clean=False, **options)


@pytest.mark.parametrize(
    ("width", "start", "precision"), [(0.1, 0, "f8"), (0.1, 0, "f4"), (0.001, 1.7e9, "f8")]
)
def test_a_spike_on_an_edge_falls_in_the_bin_that_starts_there(width, start, precision, tmp_path):
    edges = (start + width * np.arange(500)).round(3)
    np.save(tmp_path / "s.npy", np.c_[np.ones(500), edges].astype(precision))
    result = counts(tmp_path / "s.npy", width)
    assert_array_equal(result, np.ones((500, 1)))
    if not start:
        assert_array_equal(result.index, edges)


@pytest.mark.parametrize(
    ("table", "labels"),
    [
        (ROWS.assign(channel=ROWS.unit // 2)[["channel", "unit", "time"]], "1 2 3"),
        (ROWS.assign(unit_type="good", id=range(8)).iloc[:, ::-1], "1 2 3"),
        (ROWS.assign(channel=1 + ROWS.unit // 3, unit=2 - ROWS.unit % 2), "1/1 1/2 2/1"),
        (ROWS.rename(columns={"unit": "Channel"}).assign(amplitude=0.5), "1 2 3"),
    ],
    ids=["channel first", "other columns", "numbered within channels", "unsorted"],
)
def test_units_are_never_merged(table, labels, saved):
    result = counts(saved(table, index=False))
    assert list(result) == labels.split()
    assert_array_equal(result, COUNTS)


def test_column_names_the_units_of_a_sorter_that_follows_them_across_channels(saved):
    path = saved(ROWS.assign(channel=[1, 2] * 4), index=False)
    with pytest.warns(cg.Notice, match="set column to unit"):
        counts(path)
    assert_array_equal(counts(path, column="unit"), COUNTS)


def test_a_vague_name_beside_a_channel_needs_column(saved):
    path = saved(ROWS.rename(columns={"unit": "cluster_ks"}).assign(channel=1), index=False)
    with pytest.raises(cg.InputError, match="column option to one of: cluster_ks, channel"):
        counts(path)
    assert_array_equal(counts(path, column="cluster_ks"), COUNTS)


def test_each_subject_s_spikes_are_a_recording(saved):
    table = pd.concat([ROWS.assign(Subject="m1"), ROWS[::-1].assign(Subject="m2")])
    tables = cg.read_recordings(saved(table, index=False), kind="spikes", bin_width=1)
    assert_array_equal(tables, [COUNTS, COUNTS])


def test_the_time_before_the_first_spike_does_not_correlate_the_units(tmp_path):
    rng = np.random.default_rng(0)
    np.save(tmp_path / "s.npy", np.c_[rng.integers(2, size=10**5), rng.uniform(9, 1000, 10**5)])
    assert abs(cg.correlation(counts(tmp_path / "s.npy")).iloc[0, 1]) < 0.1


@pytest.mark.parametrize(
    "contents",
    [
        {"spikes": np.array(TRAINS, object)},
        {"units": np.array([(t, 5.0) for t in TRAINS], [("times", object), ("depth", object)])},
        {"spikes": {"times": ROWS.time.to_numpy(), "clusters": ROWS.unit.to_numpy()}, "rate": 3e4},
        {"events": ROWS.to_records(index=False)},
    ],
    ids=["a cell per unit", "a struct per unit", "a struct of vectors", "a struct per spike"],
)
def test_spikes_as_matlab_users_keep_them(contents, tmp_path):
    savemat(tmp_path / "s.mat", contents)
    result = counts(tmp_path / "s.mat")
    assert list(result) == ["1", "2", "3"]
    assert_array_equal(result, COUNTS)


def test_units_of_two_areas_stay_apart_and_unused_columns_are_named(saved):
    rows = pd.concat([ROWS.assign(area="M1"), ROWS[:4].assign(area="V1")]).assign(condition="go")
    with pytest.warns(cg.Notice, match="left out the columns: condition$"):
        result = counts(saved(rows, index=False))
    assert list(result) == ["M1/1", "M1/2", "M1/3", "V1/1"]
    assert_array_equal(result.iloc[:, :3], COUNTS)
