import datetime
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import savemat

import corrgan as cg

pytestmark = pytest.mark.filterwarnings("ignore::corrgan.errors.Notice")

SPIKES = np.array([[3, 0.01], [3, 0.12], [3, 0.15], [3, 2.0], [7, 0.25], [7, 0.11], [7, 1.01]])
COUNTS = np.array(
    [np.histogram(SPIKES[SPIKES[:, 0] == u, 1], np.arange(10) / 4)[0] for u in (3, 7)]
).T


def test_afni_files_are_signals_named_by_their_header(regions, saved):
    text = (
        "\t".join(f"#{2001 + j}" for j in range(5))
        + "\n"
        + regions.to_csv(sep="\t", header=False, index=False)
    )
    result = cg.read_series(saved(text, "sub.1D"))
    assert list(result.columns) == ["2001", "2002", "2003", "2004", "2005"]
    assert_array_equal(result, regions)


@pytest.mark.parametrize("names", [range(5), range(1, 6), [2001, 2102, 2002, 4001, 4002]])
@pytest.mark.parametrize("index", [False, True])
def test_numbers_in_the_header_are_names(names, index, regions, saved):
    result = cg.read_series(saved(regions.set_axis(names, axis=1), index=index), kind="signals")
    assert list(result.columns) == [str(name) for name in names]
    assert_array_equal(result, regions)


@pytest.mark.parametrize("name", ["Time (s)", "TR", "Zeit"])
def test_a_column_of_times_is_no_signal(name, regions, saved):
    path = saved(regions.set_axis(pd.Index(np.arange(120) * 0.72, name=name)))
    assert_array_equal(cg.read_series(path, kind="signals"), regions)


def test_arrays_are_numbered_from_one_and_chosen_by_key(regions, tmp_path):
    np.save(tmp_path / "a.npy", regions)
    np.savez(tmp_path / "a.npz", F=regions, other=regions * 2)
    savemat(tmp_path / "a.mat", {"scan": {"F": regions.to_numpy(), "TR": 2.0}})
    for name, key in (("a.npy", None), ("a.npz", "F"), ("a.mat", None)):
        result = cg.read_series(tmp_path / name, kind="signals", key=key)
        assert list(result.columns) == list("12345")
        assert_array_equal(result, regions)
    with pytest.raises(cg.InputError, match="one of: F, other"):
        cg.read_series(tmp_path / "a.npz", kind="signals")


def test_pickled_arrays_are_never_loaded(tmp_path):
    np.savez(tmp_path / "a.npz", series=np.array([{"a": 1}]))
    with pytest.raises(cg.InputError, match="cannot be read"):
        cg.read_series(tmp_path / "a.npz", kind="signals")


@pytest.mark.parametrize("labelled", [False, True])
def test_rows_of_variables_stop_until_the_orientation_is_given(labelled, regions, saved):
    path = saved(regions.T, header=labelled, index=labelled)
    with pytest.raises(cg.InputError, match="orientation"):
        cg.read_series(path, kind="signals")
    result = cg.read_series(path, kind="signals", orientation="variable-by-time")
    assert list(result.columns) == list(regions.columns if labelled else "12345")
    assert_array_equal(result, regions)


def test_more_regions_than_samples_are_told_by_smoothness(tmp_path):
    smooth = np.random.default_rng(0).standard_normal((200, 150)).cumsum(axis=1)
    np.save(tmp_path / "a.npy", smooth)
    with pytest.raises(cg.InputError, match="smoother along its rows"):
        cg.read_series(tmp_path / "a.npy", kind="signals")


def test_raw_signals_whose_levels_drift_across_regions_are_not_stopped(tmp_path):
    raw = np.linspace(3000, 9000, 60) + 10 * np.random.default_rng(0).standard_normal((100, 60))
    np.save(tmp_path / "a.npy", raw)
    assert_array_equal(cg.read_series(tmp_path / "a.npy", kind="signals"), raw)
    np.save(tmp_path / "a.npy", raw[:50].T)
    with pytest.raises(cg.InputError, match="orientation"):
        cg.read_series(tmp_path / "a.npy", kind="signals")


@pytest.mark.parametrize("padding", [np.nan, 0])
def test_a_stack_gives_subjects_without_their_padding(padding, regions, tmp_path):
    stack = np.array([regions, regions[::-1]])
    stack[1, 100:] = padding
    np.save(tmp_path / "a.npy", stack)
    assert [len(table) for table in cg.read_recordings(tmp_path / "a.npy", kind="signals")] == [
        120,
        100,
    ]
    with pytest.raises(cg.InputError, match="read_recordings"):
        cg.read_series(tmp_path / "a.npy", kind="signals")


def test_a_stack_with_time_first_is_refused(tmp_path):
    np.save(
        tmp_path / "a.npy", np.random.default_rng(0).standard_normal((90, 20, 6)).cumsum(axis=0)
    )
    with pytest.raises(cg.InputError, match="first axis"):
        cg.read_recordings(tmp_path / "a.npy", kind="signals")


def test_subjects_come_in_natural_order_aligned_by_label(regions, saved):
    saved(regions[:50], "s/sub-2.csv", index=False)
    saved("age\n30\n", "s/participants.tsv")
    folder = saved(
        regions.iloc[50:, ::-1].rename(columns=str.lower), "s/sub-10.csv", index=False
    ).parent
    for path in (folder, folder / "sub-*.csv"):
        assert_array_equal(pd.concat(cg.read_recordings(path, kind="signals")), regions)
    saved(regions.rename(columns={"MT": "LIP"}), "s/sub-11.csv", index=False)
    with pytest.raises(cg.InputError, match=r"sub-11.*lacks MT and adds LIP"):
        cg.read_recordings(folder, kind="signals")


def test_a_subject_column_parts_the_rows(regions, saved):
    path = saved(regions.assign(subject=np.repeat([7, 8], 60), time=[*range(60)] * 2), index=False)
    first, second = cg.read_recordings(path, kind="signals")
    assert_array_equal(np.vstack([first, second]), regions)


def test_a_region_silent_in_one_subject_is_left_out_of_all(regions, saved):
    saved(regions, "s/a.csv", index=False)
    folder = saved(regions.assign(MT=0.0), "s/b.csv", index=False).parent
    with pytest.warns(cg.Notice, match=r"b\.csv: left out constant columns: MT"):
        assert cg.correlation(cg.read_recordings(folder, kind="signals")).shape == (2, 4, 4)


def test_spikes_are_binned_in_any_column_order(saved, tmp_path):
    savemat(tmp_path / "s.mat", {"spks": SPIKES})
    table = pd.DataFrame(SPIKES, columns=["neuron_id", "spike_time"])
    paths = saved(table, "a.csv"), saved(table.iloc[:, ::-1], "b.csv", header=False, index=False)
    for path in (tmp_path / "s.mat", *paths):
        result = cg.read_series(path, kind="spikes", bin_width=0.25)
        assert list(result.columns) == ["3", "7"]
        assert_array_equal(result, COUNTS)


def test_bins_start_with_the_recording_not_at_time_zero(tmp_path):
    np.save(tmp_path / "s.npy", SPIKES + np.array([0, 5000]))
    assert_array_equal(cg.read_series(tmp_path / "s.npy", kind="spikes", bin_width=0.25), COUNTS)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"kind": "spikes"}, "bin width"),
        ({"kind": "spikes", "bin_width": 1e-12}, "wider bin_width"),
        ({"kind": "spikes", "bin_width": 0}, "above 0"),
        ({"kind": "signals"}, "look like units and spike times"),
        ({"kind": "spikes", "binwidth": 1}, "an option must be one of"),
    ],
)
def test_spikes_are_refused_with_the_cause(options, cause, tmp_path):
    rng = np.random.default_rng(0)
    np.save(tmp_path / "s.npy", np.c_[rng.integers(5, size=200), np.sort(rng.random(200))])
    with pytest.raises(cg.InputError, match=cause):
        cg.read_series(tmp_path / "s.npy", **options)


def test_nwb_units_and_roi_series(regions, tmp_path):
    pynwb = pytest.importorskip("pynwb")
    from pynwb.testing.mock.ophys import mock_RoiResponseSeries

    file = pynwb.NWBFile("test", "test", datetime.datetime(2020, 1, 1, tzinfo=datetime.UTC))
    for unit in (3, 7):
        file.add_unit(id=unit, spike_times=np.sort(SPIKES[SPIKES[:, 0] == unit, 1]))
    mock_RoiResponseSeries(data=regions.to_numpy(), nwbfile=file)
    with pynwb.NWBHDF5IO(path := tmp_path / "a.nwb", "w") as io:
        io.write(file)
    assert_array_equal(cg.read_series(path, kind="spikes", bin_width=0.25), COUNTS)
    assert_array_equal(cg.read_series(path, kind="signals"), regions)
    with pytest.raises(cg.InputError, match="more than one"):
        cg.read_series(path)


def test_edf_keeps_the_channels_at_the_usual_rate(regions, tmp_path):
    edfio = pytest.importorskip("edfio")
    signals = [
        edfio.EdfSignal(values.to_numpy(), 10, label=name) for name, values in regions.items()
    ]
    edfio.Edf([*signals, edfio.EdfSignal(np.arange(12.0), 1, label="SpO2")]).write(
        tmp_path / "a.edf"
    )
    with pytest.warns(cg.Notice, match="not sampled at 10 Hz: SpO2"):
        result = cg.read_series(tmp_path / "a.edf")
    assert list(result.columns) == list(regions.columns)
    assert_allclose(result, regions, atol=1e-4)


def test_a_missing_extra_says_how_to_get_it(monkeypatch, saved):
    monkeypatch.setitem(sys.modules, "edfio", None)
    with pytest.raises(cg.InputError, match=r"corrgan\[edf\]"):
        cg.read_series(saved("", "a.edf"))


@pytest.mark.parametrize("stimuli", [["left", "right"], [0, 90]])
def test_conditions_give_noise_correlations(stimuli, saved):
    driven = np.arange(2000) % 2
    rates = 4 * driven[:, None] + np.random.default_rng(0).standard_normal((2000, 2))
    table = pd.DataFrame(rates, columns=["a", "b"]).assign(cue=np.take(stimuli, driven))
    assert cg.correlation(table[["a", "b"]]).loc["a", "b"] == pytest.approx(0.8, abs=0.02)
    noise = cg.correlation(table, conditions="cue")
    assert abs(noise.loc["a", "b"]) < 0.05
    named = cg.read_series(saved(table), kind="signals", condition="cue")
    found = cg.read_series(saved(table.rename(columns={"cue": "Condition"})), kind="signals")
    for residuals in (named, found):
        assert_allclose(cg.correlation(residuals), noise, atol=1e-12)


def test_an_array_whose_subjects_seem_to_come_last_is_refused(tmp_path, silently):
    rng = np.random.default_rng(0)
    scans = rng.standard_normal((8, 100, 12)) + 0.5 * rng.standard_normal((8, 100, 1))
    savemat(tmp_path / "s.mat", {"first": scans, "last": scans.T})
    with pytest.raises(cg.InputError, match="subjects may come last"):
        cg.read_recordings(tmp_path / "s.mat", kind="signals", key="last")
    with silently():
        for options in ({"key": "first"}, {"key": "last", "orientation": "time-by-variable"}):
            cg.read_recordings(tmp_path / "s.mat", kind="signals", **options)
