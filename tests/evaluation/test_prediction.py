"""Classifiers that draws have taught, tested on held-out subjects."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.metrics import roc_auc_score

import corrgan as cg
from corrgan.matrix.entries import gram, off_diagonal

DIM, SEEN, COUNT = 24, 40, 240
QUICK = {"baselines": False, "size": 200}

pytestmark = pytest.mark.usefixtures("no_classifiers")


def study():
    """The group moves every entry by too little to stand out, and age does nothing."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"group": np.resize(["a", "b"], COUNT), "age": rng.integers(8, 18, COUNT)})
    mixing = 0.013 * rng.normal(size=(DIM, DIM)) * (table.group == "b").to_numpy()[:, None, None]
    return (np.eye(DIM) + mixing) @ rng.normal(size=(COUNT, DIM, 100)), table


SERIES, TABLE = study()
MATRICES = gram(SERIES - SERIES.mean(axis=-1, keepdims=True))


def predicted(candidates=None, data=MATRICES, table=TABLE, **options):
    later = table[SEEN:].reset_index(drop=True)
    parts = {"held_out": data[SEEN:], "covariates": table[:SEEN], "held_out_covariates": later}
    return cg.compare(data[:SEEN], candidates, **parts | QUICK | options).predictions


def plain_auc(values, known=slice(None), cut=None):
    entries = off_diagonal(MATRICES)
    ridge = (RidgeClassifier if cut is None else Ridge)(entries[:SEEN].var(axis=0).sum())
    ridge.fit(entries[:SEEN][known], values[:SEEN][known])
    if cut is None:
        return roc_auc_score(values[SEEN:], ridge.decision_function(entries[SEEN:]))
    return roc_auc_score(values[SEEN:] > cut, ridge.predict(entries[SEEN:]))


@pytest.fixture(scope="module")
def model():
    return cg.train(MATRICES[:SEEN], model="mixture", covariates=TABLE[:SEEN], window=100, seed=0)


def test_observed_effects_teach_what_the_real_subjects_do_and_shrunk_ones_less(model):
    rows = predicted({"mine": model}, size=1000).set_index(["covariate", "effects"])
    observed, shrunk = rows.loc["group", "observed"], rows.loc["group", "shrunk"]
    assert observed.auc_real > 0.75
    assert observed.auc_draws == pytest.approx(observed.auc_real, abs=0.04)
    assert observed.auc_gain_low < 0 < observed.auc_gain_high
    assert shrunk.auc_draws < observed.auc_draws - 0.05
    assert shrunk.auc_gain_high < 0
    assert rows.loc["age", "auc_draws"].between(0.38, 0.62).all()


def test_the_real_subjects_auc_is_scikit_learns():
    rows = predicted().set_index("covariate")
    by_age = plain_auc(TABLE.age, cut=TABLE.age[SEEN:].median())
    assert rows.auc_real.tolist() == pytest.approx([plain_auc(TABLE.group), by_age])
    assert (rows.auc_real_low < rows.auc_real).all()


def test_blanks_are_left_out_and_a_number_may_mostly_be_its_highest():
    mostly = np.where(np.arange(COUNT) % 4 == 0, 0.0, 1.0)
    table = pd.DataFrame({"group": [None] * 6 + [*TABLE.group[6:]], "flag": mostly, "site": "A"})
    with pytest.warns(cg.Notice, match="missing covariates"):
        found = predicted(table=table).auc_real.tolist()
    expected = [plain_auc(TABLE.group, slice(6, None)), plain_auc(mostly, cut=0), np.nan]
    assert found == pytest.approx(expected, nan_ok=True)


@pytest.mark.filterwarnings("error")
def test_values_that_a_model_never_saw_are_not_asked_of_it(model):
    table = TABLE.assign(group=["c", *TABLE.group[1:]], age=[900, *TABLE.age[1:]], sex=TABLE.group)
    rows = predicted({"mine": model}, table=table)
    assert rows.name.tolist() == ["mine"] * 4 + [""]
    assert rows.auc_draws.notna().tolist() == [True] * 4 + [False]


def test_series_give_what_their_matrices_do():
    tables = [pd.DataFrame(each.T).add_prefix("r") for each in SERIES]
    assert predicted(data=tables).auc_real.tolist() == pytest.approx(predicted().auc_real.tolist())


@pytest.mark.parametrize("kind", ["matrices", "neural"])
def test_the_command_scores_the_held_out_subjects_covariates(command, tmp_path, monkeypatch, kind):
    monkeypatch.chdir(tmp_path)
    np.save("all.npy", MATRICES if kind == "matrices" else SERIES.mT)
    table = TABLE.rename(columns={"group": "<b>"}).set_axis(range(1, COUNT + 1))
    table[::-1].to_csv("table.csv", index_label="position")
    data = [f"data={kind}", "data.path=all.npy", "data.covariates=table.csv"]
    data += ["data.orientation=time-by-variable"] * (kind == "neural")
    result = command("benchmark", *data, "data.holdout=0.8333", "baselines=false", "size=20")
    assert "A classifier's AUC on the held-out subjects" in result.out
    assert '<th scope="row">&lt;b&gt;</th>' in (tmp_path / "report/report.html").read_text()
    rows = json.loads((tmp_path / "report/report.json").read_text())["predictions"]
    assert rows[0]["auc_real"] == pytest.approx(plain_auc(TABLE.group))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"held_out": None}, "they need held_out"),
        ({"held_out_covariates": None}, "they need held_out"),
        ({"labelled": False}, "labelled variables"),
        ({"held_out_covariates": TABLE[:200][["age"]]}, "a column group of classes"),
        ({"held_out_covariates": TABLE}, "a row for each of the 200"),
    ],
)
def test_covariates_that_cannot_be_scored_are_refused(options, cause):
    with pytest.raises(cg.InputError, match=cause):
        predicted(**options)
