"""A run of format 1 resumes on its files, though they are now read, cleaned or cut otherwise."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import corrgan as cg
from corrgan.data.configured import load_split
from corrgan.evaluation.basis import basis
from corrgan.networks.checkpoints import Record
from corrgan.networks.migrations import earlier_reading, reconciled
from corrgan.networks.storage import read_tensors, write_tensors

pytestmark = pytest.mark.filterwarnings("ignore::corrgan.errors.Notice")


def scan(seed, rows=60):
    rng = np.random.default_rng(seed)
    values = rng.standard_normal((rows, 4)) + rng.standard_normal((rows, 1))
    return pd.DataFrame(values, columns=list("abcd"))


def load(data):
    return load_split(**data)


def record(verdict=None, **data):
    split = load(data)
    real = split.training
    config = {"data": {"window": data.get("window")}}
    return Record(
        "", {}, split.description, config, real.labels, real.dim, real.window, [], verdict
    )


def numbered_rows(file):
    scan(0).assign(subj=np.arange(60) // 20).to_csv(file, index=False)
    return {"kind": "signals"}, {"columns": [*"abcd", "subj"]}


def anonymous_numbered_rows(file):
    data, options = numbered_rows(file)
    return data | {"dim": 3}, options


def censored_rows(file):
    (100 + scan(0)).mul(np.arange(60) % 5 != 2, axis=0).to_csv(file, index=False)
    return {"kind": "signals", "window": 20}, {"clean": False}


def units_in_areas(file):
    rng = np.random.default_rng(0)
    spikes = {"area": rng.choice(["M1", "V1"], 900), "unit_id": rng.integers(3, size=900)}
    pd.DataFrame(spikes).assign(time=np.sort(60 * rng.random(900))).to_csv(file, index=False)
    return {"kind": "spikes", "bin_width": 1.0}, {"column": "unit_id"}


def plain_rows(file):
    scan(0).to_csv(file, index=False)
    return {"kind": "signals"}, {}


@pytest.mark.parametrize(
    "make", [numbered_rows, anonymous_numbered_rows, censored_rows, units_in_areas, plain_rows]
)
def test_the_options_that_give_its_data_are_found(make, tmp_path):
    data, options = make(tmp_path / "data.csv")
    data["path"] = tmp_path / "data.csv"
    assert earlier_reading(record(**data, **options), data, load) == options
    assert earlier_reading(record("unchecked", **data, **options), data, load) == {}


def test_runs_that_are_now_held_out_together_resume_and_other_matrices_do_not(command, tmp_path):
    (folder := tmp_path / "data").mkdir()
    for number in range(12):
        np.save(folder / f"scan{number}.npy", scan(number).corr())
    run, state = [f"out={tmp_path}", "trainer.max_steps=2"], tmp_path / "resume.safetensors"
    data = ["data=matrices", f"data.path={folder}", "data.holdout=0.3"]
    assert command("train", *data, "model.width=4", "model.window=60", *run).code == 0
    old = cg.load(tmp_path).split
    for number in range(12):  # to format 1, these names said no more than those
        (folder / f"scan{number}.npy").rename(folder / f"run-{number // 4}_sub-{number % 4}.npy")
    assert "other data" in command("train", "resume=true", *run).err

    tensors, header = read_tensors(state, "training state")
    header["record"]["verdict"] = None
    write_tensors(state, "training state", tensors, header)
    np.save(first := folder / "run-0_sub-0.npy", scan(99).corr())
    assert "other data" in command("train", "resume=true", *run).err
    np.save(first, scan(0).corr())
    for steps in (3, 4):
        assert command("train", "resume=true", run[0], f"trainer.max_steps={steps}").code == 0
    model = cg.load(tmp_path)
    assert model.lineage == [old, model.split]
    assert [basis(each, model.split) for each in model.lineage] == [
        "possibly in-sample",
        "held out",
    ]


def test_prices_may_lose_a_weekend_but_not_a_month_or_a_name(tmp_path):
    returns = (scan(0, 400) / 100).set_axis(pd.date_range("2021-01-02", periods=400, name="date"))

    def of(table, verdict="unchecked", window=50):
        table.to_csv(tmp_path / "r.csv")
        return record(verdict, path=tmp_path / "r.csv", kind="returns", window=window)

    before, now = of(returns, None), of(returns[returns.index.day_of_week < 5])
    with pytest.warns(cg.Notice, match="some values differ; it learns from date 2021-01-04"):
        assert reconciled(before, now) == replace(before, split=now.split, ancestors=[before.split])
    for other in (of(returns[30:]), of(2 * returns.add_prefix("x")), of(returns, window=60)):
        assert reconciled(before, other) == before


def test_spikes_of_subjects_that_were_pooled_resume(tmp_path):
    data, options = units_in_areas(path := tmp_path / "spikes.csv")
    before = record(path=path, **data, **options)
    pd.read_csv(path).assign(subj=np.arange(900) % 2).to_csv(path, index=False)
    now = record("unchecked", path=path, **data, **options)
    assert reconciled(before, now).split == now.split != before.split


def test_subjects_that_were_grouped_otherwise_prove_nothing(tmp_path):
    for number in range(6):
        scan(number).to_csv(tmp_path / f"rest_sub-{number // 2}_{number % 2}.csv", index=False)
    now = record(path=tmp_path, kind="signals", holdout=0.3).split
    old = now | {"training": now["training"] | {"end": 6}, "held_out": None}
    assert (basis(old, now), basis(now, now)) == ("possibly in-sample", "held out")
