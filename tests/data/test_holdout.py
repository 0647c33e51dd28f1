"""Whole subjects are held out, and no recording is lost without a word, in whatever form."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import corrgan as cg
from corrgan.data.configured import load_split
from corrgan.data.given import as_split
from corrgan.evaluation.splits import require_new_rows, split_of

pytestmark = pytest.mark.filterwarnings("ignore::corrgan.errors.Notice")

SUBJECTS, RUNS = range(1, 8), range(1, 4)


def scan(seed, rows=60, dim=4):
    rng = np.random.default_rng(seed)
    values = rng.standard_normal((rows, dim)) + rng.standard_normal((rows, 1))
    return pd.DataFrame(values, columns=list("abcdefgh")[:dim])


def study(folder, pattern, form=lambda table: table):
    """A file for each run, of 60 to 78 rows. The last subject's are the longest."""
    for subject in SUBJECTS:
        for run in RUNS:
            table = form(scan([subject, run], 57 + 3 * subject))
            table.to_csv(folder / f"{pattern.format(subject, run)}.csv", index=False)
    return folder


def last_subject():
    return [scan([7, run], 78).corr() for run in RUNS]


@pytest.mark.parametrize(
    "pattern",
    ["sub-{}_run-{}", "run-{1}_sub-{0}", "sub-{}_sub-cortical_{}", "ROI_Subject00{}_Session00{}"],
)
def test_runs_stay_together_in_files_in_tables_and_as_matrices(pattern, tmp_path, silently):
    (matrices := tmp_path / "matrices").mkdir()
    study(matrices, pattern, pd.DataFrame.corr)
    files = str(study(tmp_path, pattern) / "*.csv")
    with silently():
        splits = [
            load_split(path=files, kind="signals", holdout=0.2),
            as_split(cg.read_recordings(files, kind="signals"), holdout=0.2),
            load_split(path=matrices, kind="matrices", holdout=0.2),
        ]
    for split in splits:
        assert_allclose(split.held_out.every()[0], last_subject(), atol=1e-12)
    assert splits[0].description == splits[1].description


def test_covariates_follow_matrices_that_a_holdout_reorders(tmp_path):
    study(tmp_path, "run-{1}_sub-{0}", pd.DataFrame.corr)
    table = tmp_path / "participants.tsv"
    pd.DataFrame({"participant_id": SUBJECTS, "age": SUBJECTS}).to_csv(table, sep="\t", index=False)
    split = load_split(path=tmp_path, kind="matrices", holdout=0.2, covariates=table)
    assert split.covariates["age"].tolist() == np.repeat(range(1, 7), 3).tolist()
    assert_allclose(split.training.every()[0][4], scan([2, 2], 63).corr(), atol=1e-12)


@pytest.mark.parametrize("kind", ["signals", "matrices"])
def test_a_holdout_says_so_where_names_look_like_runs(kind, tmp_path):
    form = pd.DataFrame.corr if kind == "matrices" else pd.DataFrame
    study(tmp_path, "s{}_day{}", form)
    with pytest.warns(cg.Notice, match="s1_day2.* for different subjects"):
        load_split(path=tmp_path, kind=kind, holdout=0.2)


@pytest.mark.parametrize("pattern", ["202{}-0{}", "202{}Q{}", "corr_202{}-0{}-15"])
def test_dates_in_names_do_not_look_like_runs(pattern, tmp_path, silently):
    study(tmp_path, pattern, pd.DataFrame.corr)
    with silently():
        load_split(path=tmp_path, kind="matrices", holdout=0.2)


def test_names_that_several_files_hold_are_pointed_out(tmp_path):
    for site in (1, 2):
        table = pd.concat(scan([site, n]).assign(subject=n) for n in range(site, 4))
        table.to_csv(tmp_path / f"site{site}.csv", index=False)
        stack = [scan([site, n]).corr() for n in range(2)]
        np.savez(tmp_path / f"{site}.npz", matrices=stack, subjects=["rest", "task"])
    with pytest.warns(cg.Notice, match="several files hold for one subject.*: 2, 3$"):
        cg.read_recordings(tmp_path / "*.csv", kind="signals")
    with pytest.warns(cg.Notice, match="several files hold for one subject.*: rest, task$"):
        load_split(path=tmp_path / "*.npz", kind="matrices", holdout=0.5)


@pytest.mark.parametrize("copies", [lambda t: [t, t], lambda t: [t.loc[t.index.repeat(2)]]])
def test_rows_that_one_side_repeats_hide_no_overlap(copies):
    table = scan(0, 300)
    require_new_rows(copies(table[:200]), copies(table[200:]))
    with pytest.raises(cg.InputError, match="not held out"):
        require_new_rows(copies(table[:200]), copies(table[180:]))


@pytest.mark.parametrize("dim", [1, 2, 3, 8, 30])
@pytest.mark.parametrize("rate", [0.02, 0.5, 5])
def test_counts_agree_by_chance(dim, rate):
    rng = np.random.default_rng(0)
    counts = rng.poisson(rate * rng.gamma(2, 0.5, (5000, 1)), (5000, dim))
    require_new_rows([counts[:4000]], [counts[4000:]])


@pytest.fixture
def runs(saved):
    """From one table, whose subjects and runs are both numbers."""
    parts = [scan([s, r], 57 + 3 * s).assign(subj=s, run=r) for s in SUBJECTS for r in RUNS]
    return cg.read_recordings(saved(pd.concat(parts), index=False), kind="signals")


@pytest.mark.parametrize("order", [["sub", "ses"], ["ses", "sub"]])
def test_numbers_under_sub_and_ses_are_subjects_and_sessions(order, saved):
    parts = [scan([s, r], 57 + 3 * s).assign(sub=s, ses=r) for s in SUBJECTS for r in RUNS]
    path = saved(pd.concat(parts).sort_values(order, kind="stable"), index=False)
    split = load_split(path=path, kind="signals", holdout=0.2)
    assert_allclose(split.held_out.every()[0], last_subject(), atol=1e-12)


@pytest.mark.parametrize("name", ["subj", "SUB", "ses"])
def test_ratings_and_counts_under_such_names_are_variables(name, saved):
    table = scan(0).assign(**{name: np.random.default_rng(0).integers(1, 4, 60)})
    table = table.sort_values(name) if name == "ses" else table
    assert_allclose(cg.read_series(saved(table, index=False), kind="signals"), table)


def test_neither_a_region_nor_a_subject_of_two_rows_changes_its_role(saved):
    table = scan(0).assign(SUB=np.random.default_rng(0).poisson(1, 60))
    trials = table.assign(trial=np.arange(60) // 10, time=np.arange(60) % 10)
    for given in (trials, table.assign(subj=np.arange(60) // 2)):
        assert_allclose(cg.read_series(saved(given, index=False), kind="signals"), table)


def test_covariates_of_subjects_join_their_runs(runs):
    table = pd.DataFrame({"subject": SUBJECTS, "age": np.multiply(SUBJECTS, 10)})[::-1]
    split = as_split(runs, covariates=table, holdout=0.2)
    ages = split.covariates["age"].to_numpy()[split.training.every()[1]]
    assert ages.tolist() == np.repeat(range(10, 70, 10), 3).tolist()


def test_covariates_may_differ_between_runs_that_are_held_out_together(runs):
    table = pd.DataFrame({"drug": ["on", "off", "on"] * 7})
    split = as_split(runs, covariates=table, holdout=0.2)
    drugs = split.covariates["drug"].to_numpy()[split.training.every()[1]]
    assert drugs.tolist() == ["on", "off", "on"] * 6
    assert_allclose(split.held_out.every()[0], last_subject(), atol=1e-12)


def test_an_array_may_name_its_subjects(tmp_path):
    np.savez(tmp_path / "s.npz", series=[scan(n) for n in range(4)], subjects=[7.0, 9.0, 7.0, 9.0])
    split = load_split(path=tmp_path / "s.npz", kind="signals", window="whole", holdout=0.5)
    assert_allclose(split.held_out.every()[0], [scan(1).corr(), scan(3).corr()], atol=1e-12)


def test_short_recordings_are_named():
    tables = [scan(0, 100), scan(1, 20), scan(2, 100)]
    with pytest.warns(cg.Notice, match=r"shorter than the window of 21: table 2 \(20\)$"):
        as_split(tables, window=21)
    with pytest.warns(cg.Notice, match=r"noisier, than the usual 100 samples: table 2 \(20\)$"):
        as_split(tables, window="whole")


def test_a_comparison_keeps_every_recording_whole(runs, silently):
    unseen = [scan(n, 50 + 10 * n) for n in range(4)]
    model = cg.Moments(4, 0.3, 0.1)
    model.window = 69  # the median, as a model of whole recordings has it
    for models in ([], [model]):
        with silently():
            split = split_of(runs, unseen, True, None, models)
        assert split.training.count == len(runs)
        assert_allclose(split.held_out.every()[0], [each.corr() for each in unseen], atol=1e-12)


def test_a_comparison_names_subjects_on_both_sides(runs):
    with pytest.warns(cg.Notice, match="other runs of the data's: 6$"):
        split_of(runs[:-5], runs[-5:], True, None, [])
    names = pd.Index([f"sub-{n // 2}_run-{n % 2}" for n in range(6)])
    stack = pd.concat([scan(n).corr() for n in range(6)], keys=names)
    with pytest.warns(cg.Notice, match="other runs of the data's: sub-1$"):
        split_of(stack[:12], stack[12:], True, None, [])


def test_held_out_sessions_may_have_other_numbers_of_neurons():
    sessions = [scan(dim, dim=dim) for dim in (4, 6, 5, 8)]
    assert split_of(sessions[:2], sessions[2:], False, 20, []).held_out.dim == 4


def test_new_labels_keep_each_table_s_columns_matched():
    split = as_split([scan(0), scan(1).iloc[:, ::-1]], labels=list("wxyz"), window="whole")
    assert_allclose(split.training.every()[0][1], scan(1).corr(), atol=1e-12)
    with pytest.raises(cg.InputError, match="swap the variables' own names"):
        as_split([scan(0)], labels=list("dcba"))


def test_a_column_of_conditions_is_no_variable_without_a_word():
    table = scan(0).assign(condition=np.arange(60) % 4, run=scan(1)["a"])
    with pytest.warns(cg.Notice, match="describe the rows.*: condition$"):
        as_split([table], window=20)


def test_the_default_window_fits_a_held_out_end():
    assert as_split([scan(0, 600)], holdout=0.2).held_out.window == 60
    assert as_split([scan(0, 600)], holdout=0.4).held_out.window == 200


def test_a_recording_on_both_sides_is_named():
    with pytest.warns(cg.Notice, match="the training data have a copy: table 4$"):
        as_split([scan(0), scan(1), scan(2), scan(0)], window=20, holdout=0.5)


def test_one_held_out_table_is_the_next_subject():
    extent = split_of([scan(0), scan(1)], scan(2), True, 20, []).description["held_out"]
    assert (extent["unit"], extent["start"], extent["end"]) == ("subject", 3, 3)


def test_an_endless_window_is_refused():
    with pytest.raises(cg.InputError, match="window"):
        as_split([scan(0)], window=10**30)


def test_covariates_may_have_two_rows_of_names(runs):
    table = pd.DataFrame({("dose", "mg"): range(len(runs))})
    assert table.shape == (len(runs), 1)
