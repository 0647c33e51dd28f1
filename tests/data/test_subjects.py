import numpy as np
import pytest
from numpy.testing import assert_allclose

import corrgan as cg
from corrgan.data.recordings import raw_recordings
from corrgan.data.subjects import subject_numbers
from corrgan.io.matrices import read_matrices
from corrgan.io.options import Options

pytestmark = pytest.mark.filterwarnings("ignore::corrgan.errors.Notice")


def subjects(path):
    return subject_numbers(raw_recordings(path, Options(kind="signals"))).tolist()


def test_runs_stay_with_their_subject_whatever_the_folder_is_called(regions, saved):
    for name in ("sub-1_run-1", "sub-1_run-2", "sub-2_run-1"):
        folder = saved(regions, f"study #2/{name}.csv").parent
    assert subjects(folder) == [0, 0, 1]


def test_runs_stay_with_their_file_or_their_subject_column(regions, saved):
    halves = np.repeat([1, 2], 60)
    for name in "ab":
        runs = saved(regions.assign(run=halves), f"runs/{name}.csv", index=False)
        visits = saved(regions.assign(subject=halves), f"visits/{name}.csv", index=False)
    assert subjects(runs.parent) == [0, 0, 1, 1]
    assert subjects(visits.parent) == [0, 1, 0, 1]
    assert subjects(runs) == [0, 1]


@pytest.mark.parametrize("suffix", ["csv", "npz", "xlsx"])
@pytest.mark.parametrize("labels", [list("abcde"), list("12345")])
def test_a_stack_saved_among_its_subjects_names_them_and_is_none(
    suffix, labels, regions, saved, command
):
    regions.columns = labels
    saved(regions[:60], "s/7.csv", index=False)
    folder = saved(regions[60:], "s/10.csv", index=False).parent
    for _ in range(2):
        assert (
            command("corr", folder, "--kind", "signals", "--out", folder / f"c.{suffix}").code == 0
        )
        stack = read_matrices(folder / f"c.{suffix}")
        assert (stack.labels, stack.subjects) == (labels, ["7", "10"])
        assert_allclose(stack.matrices, [regions[:60].corr(), regions[60:].corr()], atol=1e-12)
    with pytest.warns(cg.Notice, match=f"passed over, as matrices: c.{suffix}"):
        assert len(cg.read_recordings(folder, kind="signals")) == 2


def test_no_subject_is_overwritten(regions, saved, command):
    saved(regions[:60], "s/a.csv")
    before = (path := saved(regions[60:], "s/b.csv")).read_bytes()
    assert command("corr", path.parent, "--kind", "signals", "--out", path).code == 2
    assert path.read_bytes() == before
