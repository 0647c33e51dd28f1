"""Effects that the data support come back, and chance differences do not."""

import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import corrgan as cg
from corrgan.data.configured import load_split
from corrgan.data.covariates import covariates_for
from corrgan.matrix.entries import gram, off_diagonal
from corrgan.training.matrices.shrinkage import shrunk_slopes

DIM = 12
GROUP, AGE = (slice(0, 4), slice(0, 4)), (10, 11)


def study(count=240, window=150, rng=0):
    """Patients have a tighter block, one pair grows with age, and sex does nothing."""
    rng = np.random.default_rng(rng)
    table = pd.DataFrame(
        {
            "group": rng.choice(["patient", "control"], count),
            "sex": rng.choice(["F", "M"], count),
            "age": rng.integers(8, 19, count),
        }
    )
    truths = np.ones((count, DIM, DIM)) * rng.uniform(0.15, 0.35, (count, 1, 1))
    truths[table.group == "patient", *GROUP] += 0.2
    truths[:, *AGE] = truths[:, *AGE[::-1]] = truths[:, *AGE] + 0.03 * (table.age - 13)
    truths[:, range(DIM), range(DIM)] = 1
    return gram(np.linalg.cholesky(truths) @ rng.standard_normal((count, DIM, window))), table


def difference(model, name, first, second):
    laws = (model.given(covariates={name: value}) for value in (first, second))
    return np.subtract(*(law.sample(600, rng=0).mean(axis=0) for law in laws))


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    matrices, table = study()
    path = tmp_path_factory.mktemp("study") / "model.safetensors"
    cg.train(matrices, covariates=table, window=150, max_steps=1, seed=0).save(path)
    return cg.load(path)


def test_planted_effects_come_back_where_they_were_planted(model):
    effect = difference(model, "group", "patient", "control")
    assert off_diagonal(effect[GROUP]).mean() == pytest.approx(0.2, rel=0.15)
    assert np.abs(effect[4:]).mean() < 0.02
    assert difference(model, "age", 18, 8)[AGE] == pytest.approx(0.3, rel=0.2)


def test_a_covariate_that_is_noise_gives_little(model):
    matrices, table = study()
    raw = matrices[table.sex == "F"].mean(axis=0) - matrices[table.sex == "M"].mean(axis=0)
    assert np.linalg.norm(difference(model, "sex", "F", "M")) < 0.3 * np.linalg.norm(raw)


def test_observed_effects_are_those_of_least_squares_chance_included(model):
    matrices, table = study()
    design = np.c_[table.sex == "F", table.group == "patient", table.age, np.ones(len(table))]
    raw = np.linalg.lstsq(design, off_diagonal(matrices))[0][0]

    def miss(law):
        return np.linalg.norm(off_diagonal(difference(law, "sex", "F", "M")) - raw)

    assert miss(model.given(effects="observed")) < 0.2 * np.linalg.norm(raw)
    assert miss(model.given(effects="shrunk")) > 0.7 * np.linalg.norm(raw)


def test_every_way_to_ask_for_observed_effects_gives_the_same_draws(model, command, tmp_path):
    model.save(path := tmp_path / "model.safetensors")
    asked = {"covariates": {"sex": "F"}, "effects": "observed"}
    drawn = model.given(**asked, mean=0.3).sample(3, rng=0)
    chained = model.given(covariates={"sex": "F"}).given(effects="observed").given(mean=0.3)
    for law in chained, cg.load(path, mean=0.3).given(**asked):
        assert np.array_equal(law.sample(3, rng=0), drawn)
        assert "observed" in repr(law)
    assert not np.allclose(model.given(covariates={"sex": "F"}, mean=0.3).sample(3, rng=0), drawn)
    options = ["--covariate", "sex=F", "--effects", "observed", "--mean", 0.3, "--seed", 0]
    out = tmp_path / "drawn.npy"
    command("sample", "gan", "--checkpoint", path, *options, "--size", 3, "--out", out)
    assert np.allclose(np.load(out), drawn)


def test_effects_that_a_model_lacks_are_refused(model):
    earlier = cg.load(Path(__file__).parent / "stored/2/stirred/labelled.safetensors")
    assert (model.effects, earlier.effects) == (["shrunk", "observed"], ["shrunk"])
    for law, effects, cause in [
        (model, "raw", "one of shrunk, observed"),
        (earlier, "observed", "earlier release"),
        (cg.load("equities"), "observed", "trained with covariates"),
    ]:
        with pytest.raises(cg.InputError, match=cause):
            law.given(effects=effects)


def test_an_effect_is_not_counted_in_the_spread_again(model):
    matrices, table = study(2000, rng=1)
    patients = model.given(covariates={"group": "patient"})
    for law, real in ((model, matrices), (patients, matrices[table.group == "patient"])):
        drawn = law.sample(2000, rng=0)
        assert cg.check(drawn).valid
        assert drawn[:, 0, 1].std() == pytest.approx(real[:, 0, 1].std(), rel=0.15)


def test_the_gan_takes_covariates_too():
    matrices, table = study(600, window=8)
    model = cg.train(matrices, model="factor", covariates=table[["group"]], max_steps=1, seed=0)
    assert model.record.network == "labelled"
    effect = difference(model, "group", "patient", "control")
    assert off_diagonal(effect[GROUP]).mean() == pytest.approx(0.2, rel=0.35)
    assert (np.linalg.matrix_rank(model.sample(5, rng=0), tol=1e-8) == 8).all()


@pytest.mark.filterwarnings("error")
def test_covariates_combine_with_targets_and_with_each_other(model):
    both = model.given(covariates={"group": "patient", "age": 9}, mean=0.3).sample(5, rng=0)
    chained = model.given(covariates={"group": "patient"}).given(mean=0.3)
    assert np.array_equal(both, chained.given(covariates={"age": 9}).sample(5, rng=0))
    assert off_diagonal(both).mean(axis=1) == pytest.approx(0.3)
    assert model.covariates == {"group": ["control", "patient"], "sex": ["F", "M"], "age": [8, 18]}
    with pytest.warns(cg.Notice, match="age 90 is outside"):
        assert cg.check(model.given(covariates={"age": 90}).sample(5, rng=0)).valid


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        ({"site": "A"}, "it has group, sex, age"),
        ({"group": "Patient"}, "one of control, patient"),
        ({"age": 1e40}, "too far outside"),
        ({"age": "old"}, "finite number"),
        ({"age": math.nan}, "finite number"),
        (["patient"], "map names to values"),
    ],
)
def test_wrong_covariates_are_named(model, asked, cause):
    with pytest.raises(cg.InputError, match=cause):
        model.given(covariates=asked)


def test_chance_in_a_broad_pattern_is_shrunk_and_an_effect_on_it_is_kept():
    rng = np.random.default_rng(0)
    codes = rng.normal(size=(200, 9))
    entries = rng.normal(size=(200, 1)) + 0.5 * rng.normal(size=(200, 400)) + 0.6 * codes[:, :1]
    raw, shrunk = np.linalg.lstsq(codes, entries)[0], shrunk_slopes(codes, entries)
    assert shrunk[0].mean() == pytest.approx(raw[0].mean(), rel=0.05)
    assert np.linalg.norm(shrunk[1:]) < 0.25 * np.linalg.norm(raw[1:])


@pytest.mark.parametrize(
    ("change", "options", "cause"),
    [
        (lambda table: table[:-1], {}, "a row for each of the 30"),
        (lambda table: table.assign(site=table.group), {}, "site follows from"),
        (lambda table: table.assign(age=math.inf), {}, "infinite"),
        (lambda table: table.assign(age=["?", *table.age[1:]]), {}, "holds numbers, but also '?'"),
        (lambda table: table[[]].assign(site="A"), {}, "no covariate can be learned"),
        (lambda table: table, {"labelled": False}, "need labelled variables"),
        (lambda table: table, {"overrides": ["model=dcgan"]}, "takes no covariates"),
    ],
)
def test_tables_that_cannot_be_learned_are_refused(change, options, cause):
    matrices, table = study(30)
    with pytest.raises(cg.InputError, match=cause):
        cg.train(matrices, covariates=change(table), max_steps=1, **options)


def test_what_is_left_out_is_announced_and_stays_out_of_the_checkpoint():
    matrices, table = study(30)
    table = table.assign(name=[f"secret{n}" for n in range(30)], age=[None, *table.age[1:]])
    table.loc[0, "group"] = "secret illness"
    with pytest.warns(cg.Notice) as caught:
        model = cg.train(matrices, covariates=table, max_steps=1, seed=0)
    notices = " ".join(str(each.message) for each in caught)
    assert all(word in notices for word in ("age (1 subject", ": name", "group secret illness"))
    assert "secret" not in str(model.record.arguments)


def test_a_checkpoint_does_not_list_the_numbers_of_a_small_study():
    matrices, _ = study(20)
    ages = np.random.default_rng(0).uniform(20, 80, 20)
    model = cg.train(matrices, covariates={"age": ages}, max_steps=1, seed=0)
    stored = np.array(model.record.arguments["covariates"][0]["quantiles"])
    assert not np.isclose(stored[:, None], ages).any()
    assert stored.mean() == pytest.approx(ages.mean())
    assert stored.std() == pytest.approx(ages.std(), rel=0.05)


NAMES = ["sub-01", "sub-02", "sub-03"]
AGES = pd.DataFrame({"age": [13, 11, 12]}, ["sub-03", "sub-01", "sub-02"])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("table", "subjects"),
    [
        (AGES, NAMES),
        (AGES.set_axis([3, 1, 2]), NAMES),
        (AGES.reset_index(names="participant_id"), NAMES),
        (AGES.rename_axis("subject"), [f"{name}_bold" for name in NAMES]),
        (AGES.set_axis([2, 0, 1]).rename_axis("id"), ["0", "1", "2"]),
        (AGES.assign(position=[3, 1, 2]), None),
        (AGES.sort_index(), None),
    ],
)
def test_a_table_in_memory_is_joined_by_subject(table, subjects):
    assert covariates_for(table, 3, subjects).to_dict("list") == {"age": [11, 12, 13]}


def test_a_table_in_memory_whose_order_is_in_doubt_says_so():
    with pytest.raises(cg.InputError, match="no row for 1 of the 3 subjects, such as sub-02"):
        covariates_for(AGES.rename({"sub-02": "sub-09"}), 3, NAMES)
    with pytest.raises(cg.InputError, match="reordered"):
        covariates_for(AGES.reset_index(drop=True).sort_values("age"), 3, None)
    with pytest.warns(cg.Notice, match="taken in that order"):
        covariates_for(AGES.reset_index(drop=True), 3, NAMES)


def test_grouped_matrices_meet_their_own_covariates():
    matrices, table = study(60)
    table.index = [f"s{number}" for number in range(60)]
    frames = dict(zip(table.index, map(pd.DataFrame, matrices), strict=True))
    grouped = pd.concat({name: frames[name] for name in sorted(frames)})
    model = cg.train(grouped, covariates=table[["group"]], max_steps=1, seed=0)
    assert off_diagonal(difference(model, "group", "patient", "control")[GROUP]).mean() > 0.13


@pytest.fixture
def folder(tmp_path):
    rng = np.random.default_rng(0)
    for subject in range(1, 5):
        for run in (1, 2):
            series = pd.DataFrame(rng.normal(size=(30, 3)), columns=list("abc"))
            series.to_csv(tmp_path / f"sub-0{subject}_run-{run}_bold.csv", index=False)
    return tmp_path


def joined(path, text, **options):
    table = path.parent / f"{path.stem}-participants.tsv"
    table.write_text(text.replace(" ", "\t"))
    options = options or {"kind": "signals", "window": "whole"}
    return load_split(path=path, covariates=table, **options).covariates


@pytest.mark.parametrize(
    "text",
    [
        "participant_id age\nsub-04 14\nsub-02 12\nsub-01 11\nsub-03 13\n",
        "age Subject\n14 4\n12 2\n11 1\n13 3\n",
        "position age\n2 12\n1 11\n4 14\n3 13\n",
    ],
)
def test_a_table_is_joined_by_subject(folder, text):
    assert joined(folder, text).to_dict("list") == {"age": [11, 12, 13, 14]}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("participant_id age\nsub-01 11\nsub-02 12\nsub-03 13\n", "no row for 1 .* sub-04"),
        ("participant_id age\nsub-01 11\n1 12\n", "repeats 1"),
        ("id subject age\n1 4 14\n2 2 12\n3 1 11\n4 3 13\n", "id and subject name the subjects"),
    ],
)
def test_a_table_that_does_not_fit_the_subjects_is_refused(folder, text, cause):
    with pytest.raises(cg.InputError, match=cause):
        joined(folder, text)


@pytest.mark.parametrize("kind", ["matrices", "signals"])
def test_unnamed_subjects_need_positions(tmp_path, kind):
    series = np.random.default_rng(0).normal(size=(4, 30, 3))
    np.save(tmp_path / "all.npy", gram(series.mT) if kind == "matrices" else series)
    options = {"kind": kind} | ({"window": "whole"} if kind == "signals" else {})
    rows = " age\n1 11\n2 12\n3 13\n4 14\n"
    with pytest.raises(cg.InputError, match="position"):
        joined(tmp_path / "all.npy", "id" + rows, **options)
    table = joined(tmp_path / "all.npy", "position" + rows, holdout=0.25, **options)
    assert table.age.tolist() == [11, 12, 13]


def test_a_covariate_may_be_called_position(folder):
    text = "id position\n4 prone\n3 prone\n2 supine\n1 supine\n"
    assert joined(folder, text).position.tolist() == ["supine", "supine", "prone", "prone"]


def test_a_subjects_several_matrices_count_as_one_subject(tmp_path):
    (tmp_path / "runs").mkdir()
    for name, matrix in zip(["01_a", "01_b", "02_a", "02_b"], study(4)[0], strict=True):
        np.save(tmp_path / "runs" / f"sub-{name}.npy", matrix)
    table = joined(tmp_path / "runs", "participant_id age\nsub-01 9\nsub-02 9\n", kind="matrices")
    assert table.index.tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize("kind", ["matrices", "signals"])
def test_a_numbered_folder_or_run_is_not_taken_for_the_subject(tmp_path, kind):
    table = tmp_path / "participants.csv"
    table.write_text("id,age\n1,11\n2,12\n3,13\n4,14\n")

    def ages(layout):
        root = tmp_path / str(len(list(tmp_path.iterdir())))
        for subject, series in enumerate(np.random.default_rng(0).normal(size=(4, 30, 3)), 1):
            file = root / layout.format(subject, 1 + subject % 2)
            file.parent.mkdir(parents=True, exist_ok=True)
            np.save(file, gram(series.T[None])[0] if kind == "matrices" else series)
        options = {"kind": kind} | ({"window": "whole"} if kind == "signals" else {})
        return sorted(load_split(path=root / "*/*.npy", covariates=table, **options).covariates.age)

    assert ages("sub-0{0}/{1}.npy") == ages("{1}/sub-00{0}.npy") == [11, 12, 13, 14]
    with pytest.raises(cg.InputError, match="could be subject 1 or 2"):
        ages("{1}/0{0}.npy")
