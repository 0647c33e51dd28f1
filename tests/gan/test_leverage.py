"""No blend of a checkpoint's effects, and so no draw, gives back one subject or two."""

import numpy as np
import pandas as pd
import pytest

import corrgan as cg
from corrgan.data.covariates import covariates_for
from corrgan.data.split import stack_split
from corrgan.matrix.entries import gram, off_diagonal
from corrgan.training.matrices.effects import Effects
from corrgan.training.matrices.leverage import guarded

COUNT, DIM = 24, 20
GROUP = np.repeat(["patient", "control"], COUNT // 2)
MEDICATED = np.repeat(["no", "yes", "no"], [1, 11, 12])
AGE = np.random.default_rng(0).uniform(20, 60, COUNT)
SEX = np.resize(["F", "M"], COUNT)

# In each the first subject, or the first two, stand apart, though no class has under three.
EXPOSING = {
    "combination": {"group": GROUP, "medicated": MEDICATED},
    "pair": {"group": GROUP, "medicated": ["no", "no", *MEDICATED[2:]]},
    "number": {"sex": SEX, "dose": [900, *AGE[1:]]},
    "two numbers": {"age": AGE, "years in school": [12, *AGE[1:] - 6]},
    "blank": {"group": GROUP, "ward": [None, *GROUP[1:]]},
}


def study(unusual=1):
    """The first subjects share a pattern that no other has."""
    rng = np.random.default_rng(0)
    series = rng.normal(size=(COUNT, DIM, 300)) + 0.6 * rng.normal(size=(COUNT, 1, 300))
    series[:unusual] += rng.normal(size=(DIM, 2)) @ rng.normal(size=(2, 300))
    return gram(series)


def likeness(blends, matrices):
    """The highest correlation of a mix of the blends with what sets the first subject apart."""
    own, parts = off_diagonal(matrices[0] - matrices.mean(axis=0)), off_diagonal(blends).T
    return np.linalg.norm(parts @ np.linalg.lstsq(parts, own)[0]) / np.linalg.norm(own)


def stored_likeness(matrices, table, kind="mixings"):
    split = stack_split(matrices, list(map(str, range(DIM))))
    effects = Effects.of(split.with_covariates(covariates_for(table, COUNT, None)), seed=0)
    return likeness(getattr(effects, kind), matrices)


@pytest.fixture
def unguard(monkeypatch):
    return lambda: monkeypatch.setattr("corrgan.training.matrices.leverage.MOST_LEVERAGE", 1.1)


@pytest.mark.parametrize("case", EXPOSING)
def test_the_effects_hold_a_subject_only_without_the_guard(case, unguard):
    matrices = study(2 if case == "pair" else 1)
    with pytest.warns(cg.Notice, match="hide each of them|would give away"):
        assert stored_likeness(matrices, EXPOSING[case]) < 0.3
    unguard()
    assert stored_likeness(matrices, EXPOSING[case]) > 0.7


@pytest.mark.filterwarnings("ignore::corrgan.Notice")
@pytest.mark.parametrize("case", [*EXPOSING, "ordinary"])
def test_an_unusual_subject_does_not_show_through_the_observed_effects(case, monkeypatch):
    matrices, table = study(2 if case == "pair" else 1), EXPOSING.get(case, {"group": GROUP})
    assert stored_likeness(matrices, table, "observed") < 0.5
    monkeypatch.setattr("corrgan.training.matrices.leverage.MOST_LEVERAGE", np.inf)
    assert stored_likeness(matrices, table, "observed") > 0.6


def test_visits_at_several_ages_are_one_subject():
    names = ["a", "a", "a", *map(str, range(3, COUNT))]
    medicated = ["no"] * 3 + [*MEDICATED[3:]]
    table = pd.DataFrame({"subject": names, "group": GROUP, "medicated": medicated, "age": AGE})
    with pytest.warns(cg.Notice, match="hide each of them: medicated"):
        assert stored_likeness(study(3), table) < 0.3


@pytest.mark.parametrize(
    ("kind", "effects"), [("mixture", "shrunk"), ("factor", "shrunk"), ("factor", "observed")]
)
def test_the_only_unmedicated_patient_is_not_drawn(kind, effects, monkeypatch, unguard):
    # A mixture has a guard of its own against so unusual a subject, which is not under test.
    monkeypatch.setattr("corrgan.mixture.job.MixtureFit.obstacle", lambda _: None)
    matrices, table = study(), EXPOSING["combination"]
    mean = matrices.mean(axis=0)

    def share_drawn():
        model = cg.train(matrices, model=kind, covariates=table, window=300, max_steps=1, seed=0)
        asked = {"group": "patient", "medicated": "no"}
        known = {name: asked[name] for name in model.covariates}
        given = model.given(covariates=known, effects=effects)
        drawn, own = given.sample(200, rng=0).mean(axis=0) - mean, matrices[0] - mean
        return np.vdot(drawn, own) / np.vdot(own, own)

    with pytest.warns(cg.Notice, match="hide each of them: medicated"):
        assert share_drawn() < 0.15
    unguard()
    assert share_drawn() > 0.6


def test_a_mixture_of_a_stack_does_not_draw_subjects_who_have_several_scans(copies):
    rng = np.random.default_rng(0)
    subjects = gram(rng.normal(size=(20, DIM, 40)))
    scans = np.concatenate([copies(each[None], 6, 400, rng) for each in subjects])
    table = pd.DataFrame({"subject": np.arange(20).repeat(6), "sex": SEX[:20].repeat(6)})

    def likeness_of_draws(table):
        model = cg.train(scans, model="mixture", covariates=table, window=400, seed=0)
        gaps = (each - subjects.mean(axis=0) for each in (model.sample(100, rng=0), subjects))
        return np.median(np.corrcoef(*map(off_diagonal, gaps))[:100, 100:].max(axis=1))

    assert likeness_of_draws(table) < 0.35
    assert likeness_of_draws(table[["sex"]]) > 0.55  # where nothing says whose they are


def test_an_outlying_number_is_blanked_and_its_covariate_stays():
    with pytest.warns(cg.Notice, match="count as blank: sex F and dose 900"):
        safe = guarded(pd.DataFrame(EXPOSING["number"]), np.arange(COUNT))
    assert safe.iloc[0].isna().all()
    assert safe.dose[1:].tolist() == AGE[1:].tolist()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "columns",
    [
        {"group": GROUP, "sex": SEX, "age": AGE},
        {"group": GROUP, "age": [np.nan] * 4 + [*AGE[4:]]},
        {"site": np.repeat(["A", "B", "C"], [3, 9, 12])},
    ],
)
def test_an_ordinary_study_is_left_as_it_is(columns):
    table = pd.DataFrame(columns)
    pd.testing.assert_frame_equal(guarded(table, np.arange(COUNT)), table)


@pytest.mark.parametrize("seed", range(20))
def test_no_subject_of_a_random_design_keeps_a_high_leverage(seed):
    rng = np.random.default_rng(seed)
    count = rng.integers(12, 60)
    table = pd.DataFrame(
        {
            "age": rng.uniform(20, 60, count),
            "site": rng.choice([*"ABCD"], count, p=[0.5, 0.3, 0.15, 0.05]),
            "motion": rng.lognormal(size=count),
        }
    )
    safe = guarded(table, np.arange(count))
    codes = pd.get_dummies(safe.dropna(), dtype=float)
    design = (codes - codes.mean()).reindex(table.index).fillna(0).assign(mean=1).to_numpy()
    assert np.diag(design @ np.linalg.pinv(design, rtol=1e-9)).max() <= 0.4
    assert len(codes) >= 0.75 * count
