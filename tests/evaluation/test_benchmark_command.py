import json

import numpy as np
import pytest

pytestmark = pytest.mark.usefixtures("no_classifiers")

FEW = ["baselines=false", "size=20"]


def test_a_stack_is_scored_on_held_out_dates_and_no_path_is_published(command, market, tmp_path):
    np.save(tmp_path / "mine.npy", market(20, 1)[:, *np.triu_indices(12, 1)])
    data = ["data.dim=12", "data.holdout=2015-01-01", f"matrices={tmp_path / 'mine.npy'}"]
    result = command("benchmark", *data, "layout=upper-edges", *FEW, f"out={tmp_path / 'out'}")
    assert result.code == 0
    assert "1  mine" in result.out
    facts = json.loads((tmp_path / "out" / "report.json").read_text())
    assert "held-out data (dates 2015-01-02 to" in facts["setting"][0]
    assert facts["field"] == "finance"
    assert "edge_energy" not in facts["scores"]["mine"]
    assert tmp_path.name not in (tmp_path / "out" / "report.html").read_text("utf-8")


def test_a_model_trained_on_everything_is_not_held_out(command, tmp_path):
    for name, holdout in {"everything": "null", "early": "0.2"}.items():
        brief = ["data.dim=5", "trainer.max_steps=1", f"data.holdout={holdout}"]
        assert command("train", *brief, f"out={tmp_path / name}").code == 0
    both = ",".join(str(tmp_path / name / "model.safetensors") for name in ("everything", "early"))
    data = ["data.dim=5", "data.holdout=0.2", f"checkpoint=[{both}]"]
    assert command("benchmark", *data, *FEW, f"out={tmp_path}").code == 0
    scores = json.loads((tmp_path / "report.json").read_text())["scores"]
    assert (scores["everything"]["basis"], scores["early"]["basis"]) == ("in-sample", "held out")


def test_the_data_choose_the_field_and_a_file_gives_the_groups(command, saved, regions, tmp_path):
    groups = saved(
        "region,lobe,network\nFEF,f,eye\nV1,o,sight\nV2,o,sight\nMT,t,sight\nPCC,p,eye\n"
    )
    data = ["data=neural", f"data.path={saved(regions, 'brain.csv', index=False)}"]
    result = command("benchmark", *data, *FEW, f"groups={groups}", f"out={tmp_path}")
    assert result.code == 2
    assert "group_column" in result.err
    more = [f"groups={groups}", "group_column=network", f"out={tmp_path}"]
    assert command("benchmark", *data, *FEW, *more).code == 0
    facts = json.loads((tmp_path / "report.json").read_text())
    assert facts["field"] == "neural"
    pairs = [each["groups"] for each in facts["group_means"]]
    assert pairs == [["sight", "sight"], ["eye", "eye"], ["sight", "eye"]]


@pytest.mark.parametrize(
    "override",
    [
        *("sise=10", "size=-1", "seed=x", "matrices=3", "matrices=no.npy", "baselines=nope"),
        *(
            "field=brains",
            "groups=no.csv",
            "groups=[a,b]",
            "group_column=sector",
            "layout=lower-edges",
        ),
    ],
)
def test_refusals(command, tmp_path, override):
    result = command("benchmark", override, f"out={tmp_path}")
    assert (result.code, result.out) == (2, "")
    assert not list(tmp_path.iterdir())
