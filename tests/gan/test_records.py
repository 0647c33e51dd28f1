"""What a model learned from, and how a comparison takes that into account."""

import json

import numpy as np
import pytest
import yaml

import corrgan as cg
from corrgan.resources import shipped

pytestmark = pytest.mark.filterwarnings("ignore::corrgan.errors.Notice")
BRIEF = {"max_steps": 1, "seed": 0, "window": 60, "labelled": False}
SMALL = ["model.width=4", "model.cache_size=20"]
FEW = {"baselines": False, "size": 20, "labelled": False}


@pytest.fixture(scope="module")
def returns():
    return (
        cg.read_series(shipped("data") / "stocks.csv.gz", kind="prices")
        .loc["2015":"2019"]
        .iloc[:, :5]
    )


def test_a_fine_tuned_model_has_seen_what_its_ancestors_saw(returns, tmp_path):
    early, late = returns.loc[:"2016"], returns.loc["2019":]
    models = {"alone": cg.train(early, overrides=SMALL, **BRIEF)}
    parent = cg.train(returns, overrides=SMALL, **BRIEF)
    child = cg.train(early, init=parent, overrides=SMALL, **BRIEF)
    run = [*SMALL, f"out={tmp_path}"]
    cg.train(early, init=child, overrides=run, **BRIEF)
    cg.train(early, init=child, overrides=[*run, "resume=true"], **BRIEF | {"max_steps": 2})
    models["grandchild"] = cg.load(tmp_path)
    assert models["grandchild"].lineage == [parent.split, child.split, child.split]
    basis = cg.compare(early, models, held_out=late, **FEW).table["basis"]
    assert (basis["alone"], basis["grandchild"]) == ("held out", "possibly in-sample")


def test_a_comparison_takes_the_models_estimator_and_refuses_another(command, returns, tmp_path):
    returns.to_csv(tmp_path / "returns.csv")
    model = cg.train(returns, overrides=[*SMALL, "data.estimator=oas"], **BRIEF)
    model.save(tmp_path / "mine.safetensors")
    data = [f"data.path={tmp_path / 'returns.csv'}", "data.kind=returns", "data.window=60"]
    given = [*data, "baselines=false", "size=20", f"out={tmp_path}"]

    def real_mean(*more):
        assert command("benchmark", *given, *more).code == 0
        scores = json.loads((tmp_path / "report.json").read_text())["scores"]
        return scores["real against real"]["mean"]

    checkpoint = f"checkpoint={tmp_path / 'mine.safetensors'}"
    assert real_mean(checkpoint) == real_mean("data.estimator=oas") < real_mean()
    refused = command("benchmark", *given, checkpoint, "data.estimator=pearson")
    assert (refused.code, "data.estimator=oas" in refused.err) == (2, True)


def test_a_table_trains_the_model_that_its_file_does(command, returns, tmp_path):
    returns.to_parquet(tmp_path / "returns.parquet")
    data = [f"data.path={tmp_path / 'returns.parquet'}", "data.kind=returns", "data.dim=4"]
    command("train", *data, *SMALL, "trainer.max_steps=2", f"out={tmp_path}")
    model = cg.train(returns, max_steps=2, seed=0, overrides=[*SMALL, "data.dim=4"])
    assert np.array_equal(model.sample(rng=0), cg.load(tmp_path).sample(rng=0))
    with pytest.raises(cg.InputError, match="does not apply"):
        cg.train(returns, overrides=["data.key=Sheet1"])


def test_a_run_of_format_1_goes_on_by_the_clock_and_on_complete_rows(command, returns, tmp_path):
    late = returns.mask((returns.index < "2016")[:, None] & (np.arange(5) == 0))
    late.to_parquet(tmp_path / "returns.parquet")
    data = [f"data.path={tmp_path / 'returns.parquet'}", "data.kind=returns", "data.fill=false"]
    command("train", *data, *SMALL, "trainer.max_steps=2", f"out={tmp_path}")
    old = yaml.safe_load((tmp_path / "config.yaml").read_text())
    del old["data"]["fill"], old["trainer"]["threads"], old["trainer"]["allow_failed"]
    old["trainer"] |= {"max_steps": None, "default_time": 0.001}
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(old))
    assert command("train", "resume=true", f"out={tmp_path}").code == 0
    assert cg.load(tmp_path).config["trainer"]["max_time"] == 0.001
