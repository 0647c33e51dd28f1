"""A run of an earlier release resumes on its variables, though they now read otherwise."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import corrgan as cg
from corrgan.data.configured import load_split
from corrgan.evaluation.seen import basis
from corrgan.networks.storage import read_tensors
from corrgan.training import runs

STORED = Path(__file__).parent / "stored"

pytestmark = pytest.mark.filterwarnings("ignore::corrgan.errors.Notice")


@pytest.mark.parametrize("version", ["1", "2"])
def test_the_same_variables_are_enough_once(version, tmp_path):
    def resume(matrices, steps, **options):
        overrides = ["model.width=4", "resume=true", f"out={tmp_path}"]
        return cg.train(
            matrices, window=40, seed=0, max_steps=steps, overrides=overrides, **options
        )

    shutil.copy(STORED / version / "resume.safetensors", tmp_path)
    before = read_tensors(tmp_path / "resume.safetensors", "training state").header["record"]
    matrices = np.load(STORED / version / "matrices.npy")
    with pytest.raises(cg.InputError, match="other data"):
        resume(matrices[:, 1:, 1:], 3)
    with pytest.warns(cg.Notice, match="now read otherwise"):
        model = resume(matrices[1:], 3)
    assert model.lineage == [before["split"], model.split]
    assert model.split != before["split"]
    if model.kind == "gan":  # it has taken a step, and so its state is one of this release
        assert resume(matrices[1:], 4).lineage == model.lineage
        with pytest.raises(cg.InputError, match="other data"):
            resume(matrices[2:], 5)


@pytest.mark.parametrize("name", ["labelled", "dcgan", "mixture"])
def test_a_folder_of_format_2_goes_on_with_its_stored_settings(command, name, tmp_path):
    shutil.copytree(STORED / "2" / "runs" / name, tmp_path, dirs_exist_ok=True)
    data = f"data.path={STORED / '2' / 'matrices.npy'}"
    result = command("train", "resume=true", f"out={tmp_path}", data, "trainer.max_steps=5")
    assert (result.code, "afresh" in result.err, "otherwise" in result.err) == (0, False, False)
    before, after = (
        read_tensors(folder / "resume.safetensors", "training state")
        for folder in (STORED / "2" / "runs" / name, tmp_path)
    )
    model = cg.load(tmp_path)
    assert model.record.network == name
    if name == "mixture":
        weights = model.network.state_dict()
        assert all(each.equal(before.tensors[f"best.{key}"]) for key, each in weights.items())
    else:
        assert {float(after.tensors[key]) for key in before.tensors if key.endswith("/step")} == {5}


def test_subjects_that_were_grouped_otherwise_prove_nothing(tmp_path):
    for number in range(6):
        scan = pd.DataFrame(np.random.default_rng(number).normal(size=(60, 4)), columns=[*"abcd"])
        scan.to_csv(tmp_path / f"rest_sub-{number // 2}_{number % 2}.csv", index=False)
    now = load_split(path=tmp_path, kind="signals", holdout=0.3).description
    old = now | {"training": now["training"] | {"end": 6}, "held_out": None}
    assert (basis(old, now), basis(now, now)) == ("possibly in-sample", "held out")


def test_an_earlier_run_keeps_a_variable_that_a_new_one_would_leave_out(
    command, returns, tmp_path, monkeypatch
):
    returns.to_parquet(path := tmp_path / "returns.parquet")
    data = [f"data.path={path}", "data.kind=returns", "data.window=40", "model.cache_size=50"]
    assert (
        command("train", *data, "model=factor", "trainer.max_steps=1", f"out={tmp_path}").code == 0
    )
    returns.assign(AAA=returns["AAA"].iloc[200:]).to_parquet(path)
    resume = ["train", "resume=true", f"out={tmp_path}", "trainer.max_steps=2"]
    assert "other data" in command(*resume).err
    with monkeypatch.context() as patch:
        patch.setattr(runs, "read_tensors", lambda *a: read_tensors(*a)._replace(is_migrated=True))
        assert command(*resume).code == 0
    assert command(*resume[:-1], "trainer.max_steps=3").code == 0
    assert cg.load(tmp_path).labels == list(returns)
