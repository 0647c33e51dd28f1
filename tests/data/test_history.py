"""A labelled model keeps all usable history, and whatever a holdout leaves of it."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import butter, sosfiltfilt

import corrgan as cg
from corrgan.data.gaps import filled
from corrgan.data.given import as_split, settled
from corrgan.matrix.inputs import Matrices

pytestmark = pytest.mark.filterwarnings("ignore::corrgan.errors.Notice")


@pytest.fixture(scope="module")
def whole():
    """Eight stocks, with a crisis in the first of six years."""
    rng = np.random.default_rng(0)
    market = rng.standard_normal((1500, 1)) * np.where(np.arange(1500) < 250, 2.5, 0.8)[:, None]
    values = 0.01 * (market + rng.standard_normal((1500, 8)))
    return pd.DataFrame(values, pd.bdate_range("2008-01-01", periods=1500), list("ABCDEFGH"))


@pytest.fixture
def late(whole):
    return whole.assign(H=whole["H"].iloc[500:])


def test_a_late_listing_costs_neither_the_crisis_nor_its_column(whole, late):
    with pytest.warns(cg.Notice, match="simulated.*: H$"):
        split = as_split([late], window=250)
    assert split.training.labels == list(whole)
    assert split.description["training"]["start"] == "2008-01-01"
    assert split.description["filled"] == pytest.approx(500 / 1500 / 8, abs=1e-4)
    crisis, true = split.training.every()[0][0], whole.iloc[:250].corr().to_numpy()
    np.testing.assert_allclose(crisis[:7, :7], true[:7, :7], atol=1e-12)
    # A regression from calm years, where the correlation is 0.39, falls a little short of 0.86.
    assert crisis[7, :7].mean() == pytest.approx(true[7, :7].mean(), abs=0.12)
    assert as_split([late], fill=False).description["training"]["count"] == 1000


def test_simulated_noise_follows_its_period(whole):
    noisy = (
        whole
        + 0.02
        * np.random.default_rng(1).standard_normal(whole.shape)
        * (whole.index.year == 2009)[:, None]
    )
    made = filled(noisy.assign(H=noisy["H"].iloc[600:]))
    assert made.loc["2009", "H"].std() == pytest.approx(noisy.loc["2009", "H"].std(), rel=0.3)
    assert made.loc["2009", "H"].std() > 1.7 * made.loc["2011", "H"].std()


@pytest.mark.parametrize(("dim", "rows"), [(30, 1000), (100, 250), (150, 150)])
def test_simulated_returns_keep_their_correlations_among_many_stocks(dim, rows):
    rng = np.random.default_rng(1)
    true = pd.DataFrame(0.7 * rng.normal(size=(600 + rows, 1)) + rng.normal(size=(600 + rows, dim)))
    late = true.copy()
    late.iloc[:600, :10] = np.nan
    ours, theirs = (np.corrcoef(each[:600].T)[:10, 10:].mean() for each in (filled(late), true))
    assert ours == pytest.approx(theirs, abs=0.03)


def test_a_few_gaps_cost_their_rows_and_nothing_is_simulated(whole):
    description = as_split([whole.assign(H=whole["H"].iloc[30:])]).description
    assert (description["training"]["count"], "filled" in description) == (1470, False)


def test_held_out_data_are_never_simulated_and_shape_no_simulation(late):
    changed = late.copy()
    changed.iloc[1200:, 7] *= -1
    changed.iloc[1450:, 6] = np.nan
    first, second = (as_split([each], window=100, holdout=0.2) for each in (late, changed))
    assert np.array_equal(first.training.every()[0], second.training.every()[0])
    assert (first.held_out.count, second.held_out.count) == (201, 151)


@pytest.mark.parametrize("silent", [slice(0, 700), slice(700, None)])
def test_a_column_that_is_silent_on_one_side_is_left_out(silent):
    signals = np.random.default_rng(0).standard_normal((1000, 5))
    signals[silent, 2] = 0
    with pytest.warns(cg.Notice, match="left out columns.*: 3"):
        split = as_split([signals], window=200, holdout=0.3, clean=False)
    assert split.training.labels == split.held_out.labels == ["1", "2", "4", "5"]


def test_band_passed_signals_are_shrunk_unless_told_otherwise():
    broad = np.random.default_rng(0).standard_normal((20, 150, 60))
    narrow = sosfiltfilt(butter(5, (0.04, 0.2), "band", output="sos"), broad, axis=1)
    assert as_split(list(broad)).description["estimator"] == "pearson"
    with pytest.warns(cg.Notice, match="singular"):
        split = as_split(list(narrow), holdout=0.2)
    assert split.description["estimator"] == "oas"
    for part in (split.training, split.held_out):
        assert np.linalg.eigvalsh(part.every()[0]).min() > 0.01
    assert as_split(list(narrow), estimator="pearson").description["estimator"] == "pearson"


def test_series_are_told_from_matrices(whole):
    matrix = whole.corr()
    for matrices in (matrix, [matrix] * 3, np.ones((9, 4, 4)), whole.rolling(50).corr().dropna()):
        assert isinstance(settled(matrices), Matrices)
    counts = [len(settled(each).recordings) for each in (whole, whole.values, [whole, whole[:9]])]
    assert counts == [1, 1, 2]
    for neither in ([], 3, "prices.csv", {"A": [1, 2]}):
        with pytest.raises(cg.InputError):
            settled(neither)
    with pytest.raises(cg.InputError, match="as prices do"):
        as_split([100 * np.exp(whole.cumsum())])


@pytest.mark.parametrize(
    "spelled",
    [
        lambda frame: frame.set_axis(frame.index.astype(str))[::-1],
        lambda frame: frame.set_axis(frame.index.date),
        lambda frame: frame.set_axis(frame.index.astype(object)),
        lambda frame: pd.concat([frame, frame[-300:]]),
    ],
    ids=["text, newest first", "date objects", "datetime objects", "repeated rows"],
)
def test_dates_in_memory_are_read_as_a_files_are(whole, spelled):
    assert as_split([spelled(whole)]).description == as_split([whole]).description


def test_a_total_among_dates_is_refused_and_other_names_are_no_dates(whole):
    with pytest.raises(cg.InputError, match="'Total' is not a date"):
        as_split([whole.set_axis([*whole.index[:-1], "Total"])])
    trials = whole.set_axis([f"trial {number}" for number in range(len(whole))])
    assert as_split([trials]).description["kind"] == "signals"


def test_an_array_that_may_be_transposed_needs_its_orientation(whole):
    with pytest.raises(cg.InputError, match=r"data\.orientation"):
        as_split([whole.to_numpy().T])
    turned = as_split([whole.to_numpy().T], orientation="variable-by-time")
    assert turned.description == as_split([whole.to_numpy()]).description


def test_a_stack_is_cut_by_dim_alone_and_a_split_not_at_all():
    split = as_split(cg.LKJ(6).sample(9, rng=0), dim=4, window=50)
    assert (split.training.sample(2).shape, split.training.labels) == ((2, 4, 4), None)
    assert as_split(split) is split
    for data in (split, cg.LKJ(6).sample(9, rng=0)):
        with pytest.raises(cg.InputError, match="estimator does not apply"):
            as_split(data, estimator="oas")
