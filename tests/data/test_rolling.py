"""Ready-made rolling windows share no rows across a holdout."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import corrgan as cg
from corrgan.data.configured import load_split
from corrgan.data.rolling import without_shared_rows

pytestmark = pytest.mark.filterwarnings("ignore::corrgan.errors.Notice")


def returns(rows=3000, dim=10):
    rng = np.random.default_rng(0)
    return rng.standard_t(5, (rows, 1)) + rng.standard_t(5, (rows, dim))


def rolling(step, window=100, **shape):
    values = returns(**shape)
    firsts = range(0, len(values) - window, step)
    return np.array([np.corrcoef(values[first : first + window].T) for first in firsts])


@pytest.mark.parametrize(
    ("step", "skipped", "shared"),
    [
        (1, 0, 99),
        (5, 0, 19),
        (21, 0, 4),
        (50, 0, 1),
        (100, 0, 0),
        (1, 40, 59),
        (1, 99, 0),
        (5, 30, 0),
    ],
)
@pytest.mark.parametrize("way", [1, -1], ids=["later", "earlier"])
def test_just_the_windows_that_share_rows_are_left_out(step, skipped, shared, way):
    stack = rolling(step)
    cut = len(stack) * 2 // 3
    seen, unseen = stack[:cut], stack[cut + skipped :]
    assert_array_equal(without_shared_rows(seen[::way], unseen[::way])[::way], unseen[shared:])


def test_fading_weights_are_given_time_to_fade():
    stack = pd.DataFrame(returns(1500)).ewm(halflife=30).corr().to_numpy().reshape(-1, 10, 10)[100:]
    assert 20 < 400 - len(without_shared_rows(stack[:-400], stack[-400:])) < 300


@pytest.mark.parametrize("cut", ["shuffled", "every fifth", "too short"])
def test_a_holdout_that_is_all_shared_is_refused(cut):
    stack = rolling(2, rows=1000)
    held = np.arange(len(stack)) % 5 == 0 if cut != "too short" else np.arange(len(stack)) > 420
    stack = np.random.default_rng(0).permutation(stack) if cut == "shuffled" else stack
    with pytest.raises(cg.InputError, match="rolling windows"):
        cg.compare(stack[~held], held_out=stack[held], baselines=False)


@pytest.mark.parametrize("dim", [3, 5, 8, 20])
def test_matrices_that_share_nothing_all_stay(dim):
    rng = np.random.default_rng(0)
    levels = np.eye(dim) + rng.uniform(0, 0.9, (300, 1, 1)) * (1 - np.eye(dim))
    states = cg.LKJ(dim).sample(2, rng=0)[rng.integers(2, size=300)]
    for stack in levels, 0.95 * states + 0.05 * cg.LKJ(dim).sample(300, rng=1):
        assert len(without_shared_rows(stack[:240], stack[240:])) == 60


def test_a_configured_holdout_leaves_the_same_gap(tmp_path):
    np.save(tmp_path / "stack.npy", rolling(10))
    with pytest.warns(cg.Notice, match="left out 9 of the 58 held-out matrices"):
        split = load_split(path=tmp_path / "stack.npy", kind="matrices", holdout=0.2)
    assert split.held_out.count == 49


def test_a_configured_holdout_that_is_all_shared_stops_no_run_and_counts_as_none(tmp_path):
    np.save(tmp_path / "stack.npy", rolling(2, rows=1000))
    with pytest.warns(cg.Notice, match="left out all 22 held-out matrices, since .* rolling"):
        split = load_split(path=tmp_path / "stack.npy", kind="matrices", holdout=0.05)
    assert (split.training.count, split.held_out, split.description["held_out"]) == (
        428,
        None,
        None,
    )
