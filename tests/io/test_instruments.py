import datetime

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.io import savemat

import corrgan as cg

pytestmark = pytest.mark.filterwarnings("ignore::corrgan.errors.Notice")

ISCELL = np.c_[[1.0, 0, 1, 1, 0], [0.9, 0.1, 0.8, 0.3, 0.7]]


@pytest.fixture
def nwb(tmp_path):
    """An empty NWB file, and a function that saves it."""
    pynwb = pytest.importorskip("pynwb")
    file = pynwb.NWBFile("test", "test", datetime.datetime(2020, 1, 1, tzinfo=datetime.UTC))

    def save():
        with pynwb.NWBHDF5IO(tmp_path / "a.nwb", "w") as io:
            io.write(file)
        return tmp_path / "a.nwb"

    return file, save


@pytest.mark.parametrize("marked_by", ["obs_intervals", "invalid_times"])
def test_time_that_was_not_observed_is_no_silence(marked_by, nwb):
    file, save = nwb
    for times in np.sort(np.random.default_rng(0).uniform(0, 300, (2, 6000))):
        marks = {"obs_intervals": [[0.0, 100.5], [200.0, 300.0]]} if "obs" in marked_by else {}
        file.add_unit(spike_times=times[(times < 100.5) | (times > 200)], **marks)
    if not marks:
        file.add_invalid_time_interval(100.5, 200.0)
    with pytest.warns(cg.Notice, match="left out 100 of 300 times"):
        counts = cg.read_series(save(), bin_width=1)
    assert list(counts.index) == [*range(100), *range(200, 300)]
    assert abs(cg.correlation(counts).iloc[0, 1]) < 0.15


def test_series_of_one_name_in_two_modules_are_told_apart(nwb, regions):
    from pynwb.ophys import Fluorescence
    from pynwb.testing.mock.ophys import mock_PlaneSegmentation

    file, save = nwb
    plane = mock_PlaneSegmentation(n_rois=5, nwbfile=file)
    plane.add_column("iscell", "suite2p's verdict", ISCELL)
    for sign, module in ((1, "first"), (-1, "second")):
        file.create_processing_module(module, "").add(traces := Fluorescence())
        rois = plane.create_roi_table_region("all", region=list(range(5)))
        traces.create_roi_response_series("F", sign * regions.to_numpy(), "a.u.", rois, rate=9.0)
    with pytest.raises(cg.InputError, match="first/Fluorescence/F, second/Fluorescence/F"):
        cg.read_series(path := save())
    result = cg.read_series(path, key="second/Fluorescence/F")
    assert_array_equal(result, -regions.iloc[:, [0, 2, 3]])


def test_a_sleep_recording_gives_its_fast_channels_and_no_trigger(tmp_path):
    edfio, rng = pytest.importorskip("edfio"), np.random.default_rng(0)
    rates = {"Fz": 100, "Pz": 100, "Status": 100, "Resp": 1, "EMG": 1, "Temp": 1, "SpO2": 1}
    signals = [edfio.BdfSignal(rng.random(20 * r), r, label=name) for name, r in rates.items()]
    edfio.Bdf(signals).write(path := tmp_path / "a.bdf")
    with pytest.warns(cg.Notice, match="Status, Resp"):
        assert list(cg.read_series(path)) == ["Fz", "Pz"]
    assert list(cg.read_series(path, key="1")) == ["Resp", "EMG", "Temp", "SpO2"]


def test_suite2p_s_regions_that_are_no_cells_go_and_the_rest_keep_their_numbers(regions, tmp_path):
    traces = regions.to_numpy().T
    np.save(tmp_path / "F.npy", traces)
    np.save(tmp_path / "iscell.npy", ISCELL)
    np.savez(tmp_path / "all.npz", F=traces.T, Fneu=traces.T, iscell=ISCELL[:, 0] > 0)
    savemat(tmp_path / "Fall.mat", {"F": traces, "iscell": ISCELL})
    for name, key in (("F.npy", None), ("all.npz", "F"), ("Fall.mat", None)):
        with pytest.warns(cg.Notice, match="no cells: 2, 5"):
            result = cg.read_series(tmp_path / name, kind="signals", key=key)
        assert list(result) == ["1", "3", "4"]
        assert_array_equal(result.T, traces[[0, 2, 3]])
        assert cg.read_series(tmp_path / name, kind="signals", key=key, clean=False).shape[1] == 5


def test_matlab_s_sparse_arrays_and_structs_of_subjects(regions, tmp_path):
    raster = (regions > 0.5).to_numpy(float)
    savemat(tmp_path / "a.mat", {"raster": sparse.csc_array(raster)})
    assert_array_equal(cg.read_series(tmp_path / "a.mat", kind="signals"), raster)
    with pytest.raises(cg.InputError, match="already binned with the kind signals"):
        cg.read_series(tmp_path / "a.mat", kind="spikes", bin_width=1)
    scans = [(regions[:50].to_numpy(), "ann"), (regions[50:].to_numpy(), "bo")]
    savemat(tmp_path / "b.mat", {"people": np.array(scans, [("ts", object), ("name", object)])})
    assert_array_equal(np.vstack(cg.read_recordings(tmp_path / "b.mat", kind="signals")), regions)


@pytest.mark.parametrize(
    ("name", "option"),
    [
        ("a.npy", {"key": "F"}),
        ("a.npy", {"orientation": "time-by-variable", "kind": "spikes", "bin_width": 1}),
        ("a.edf", {"orientation": "time-by-variable"}),
        ("a.nwb", {"orientation": "time-by-variable"}),
    ],
)
def test_an_option_that_does_not_apply_is_refused(name, option, regions, tmp_path):
    with (tmp_path / name).open("wb") as file:
        np.save(file, regions)
    with pytest.raises(cg.InputError, match=next(iter(option))):
        cg.read_series(tmp_path / name, **option)
