"""A sweep's folder as a table, and the tables that every report writes."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
import yaml

import corrgan as cg
from corrgan.cli.main import main
from corrgan.cli.sweeps import Sweep
from corrgan.evaluation.entrants import Seeds

pytestmark = pytest.mark.usefixtures("no_classifiers")

FEW = ["data.dim=5", "baselines=false", "size=20"]


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    out = tmp_path_factory.mktemp("secret") / "widths"
    brief = ["data.dim=5", "trainer.max_steps=1", f"out={out}"]
    assert main(["train", "--multirun", "model.width=8,16", "seed=0,1", *brief]) == 0
    return out


def test_each_setting_is_a_row_with_the_spread_over_its_seeds(command, sweep, tmp_path):
    result = command("benchmark", f"checkpoint=[{sweep},equities]", *FEW, f"out={tmp_path}")
    table = pd.read_csv(tmp_path / "report.csv", index_col="name").query("source == 'given'")
    assert table["seeds"].to_dict() == {"width=8": 2, "width=16": 2, "equities": 1}
    row = table.loc["width=8"]
    assert row.distance_sd > 0
    printed = f"{row.distance:.2f} ± {row.distance_sd:.2f}"
    page, latex = ((tmp_path / f"report.{end}").read_text("utf-8") for end in ("html", "tex"))
    assert printed in result.out
    assert printed in page
    assert printed.replace("±", r"$\pm$") in latex
    assert not any("secret" in file.read_text("utf-8") for file in tmp_path.iterdir())


def test_missing_jobs_and_other_data_are_named(command, sweep, tmp_path):
    broken = shutil.copytree(sweep, tmp_path / "broken")
    (broken / "1" / "model.safetensors").unlink()
    shutil.rmtree(broken / "3")
    both = f"checkpoint=[{broken},{sweep}]"
    result = command("benchmark", both, *FEW, "data.dim=6", f"out={tmp_path}")
    facts = json.loads((tmp_path / "report.json").read_text())
    assert [facts["scores"][f"{name}: width=8"]["seeds"] for name in ("broken", "widths")] == [1, 2]
    notes = " ".join(facts["notes"])
    assert "did not finish, and are left out: 1 (width=8)." in notes
    assert "broken that never started: 1 of its 4" in notes
    assert "another data.dim" in notes
    assert "did not finish" in result.out
    for job in "02":
        (broken / job / "model.safetensors").unlink()
    assert "has finished" in command("benchmark", both, *FEW, f"out={tmp_path}").err


def test_a_refused_sweep_leaves_the_names_of_the_one_before_it(command, sweep, tmp_path):
    copy = shutil.copytree(sweep, tmp_path / "copy")
    assert command("train", "-m", "model.width=32,64", "data.dim=5", f"out={copy}").code == 2
    assert [title for title, _ in Sweep.at(str(copy)).rows()] == ["width=8", "width=16"]


def test_runs_without_their_overrides_are_named_by_their_configs(sweep, tmp_path):
    plain = shutil.copytree(sweep, tmp_path / "runs", ignore=shutil.ignore_patterns("overrides.*"))
    assert [job.title for job in Sweep.at(str(plain)).jobs] == ["width=8"] * 2 + ["width=16"] * 2


@pytest.mark.parametrize(
    ("overrides", "titles"),
    [
        (["seed=0 out=a", "seed=1 out=a resume=true"], ["", ""]),
        (["model=factor", "model=mixture"], ["model=factor", "model=mixture"]),
        (["+experiment=a seed=0", "+experiment=b seed=1"], ["experiment=a", "experiment=b"]),
        (["data.path='/home/me/a.csv'", r"data.path=C:\me\b.csv"], ["path=a.csv", "path=b.csv"]),
        (["init=/r/one/model.safetensors", "init=equities"], ["init=one", "init=equities"]),
        (["a.dim=1 b.dim=1", "a.dim=2 b.dim=2"], ["a.dim=1 b.dim=1", "a.dim=2 b.dim=2"]),
    ],
)
def test_titles(tmp_path, overrides, titles):
    for number, words in enumerate(overrides):
        (job := tmp_path / str(number)).mkdir()
        (job / "overrides.yaml").write_text(yaml.safe_dump(words.split()))
    assert [job.title for job in Sweep.at(str(tmp_path)).jobs] == titles


@pytest.mark.parametrize("text", ["!!python/object/apply:os.getcwd []", "a: b", "[", ""])
def test_a_jobs_file_is_plain_data(tmp_path, text):
    (tmp_path / "0").mkdir()
    (tmp_path / "0" / "overrides.yaml").write_text(text)
    with pytest.raises(cg.InputError, match="is damaged"):
        Sweep.at(str(tmp_path))


def test_a_row_of_seeds_has_their_mean_and_its_lead_allows_for_their_spread(market):
    runs = {"good": market(60, 2), "bad": market(60, 3, (2, 3)), "worse": market(60, 4, (4, 5))}
    both = {"both": Seeds([runs["bad"], runs["worse"]])}
    table = cg.compare(market(60, 1), runs | both, baselines=False).table
    apart = table.loc[["bad", "worse"], "distance"]
    assert table.loc["both", ["distance", "distance_sd"]].tolist() == pytest.approx(
        [apart.mean(), apart.std()]
    )
    assert table.at["both", "behind_low"] < 0 < table.at["bad", "behind_low"]


def test_names_stay_text_in_spreadsheets_and_latex(market, tmp_path):
    names = ["=1+1", r"\input{x} 5% a_b & $c^2$", "a;=b\nc"]
    report = cg.compare(market(9, 1), dict.fromkeys(names, market(9, 2)), baselines=False, size=10)
    report.save(tmp_path)
    report.save(tmp_path)  # its own files are replaced
    table = pd.read_csv(tmp_path / "report.csv", index_col="name")
    assert {"'=1+1", *names[1:]} <= set(table.index)
    assert np.allclose(table["mean"], report.table["mean"])
    latex = (tmp_path / "report.tex").read_text("utf-8")
    assert r"\textbackslash{}input\{x\} 5\% a\_b \& \$c\textasciicircum{}2\$" in latex
    assert len({line.count(" & ") for line in latex.splitlines() if line.endswith(r"\\")}) == 1


@pytest.mark.parametrize("name", ["report.tex", "report.csv"])
def test_a_users_own_file_is_not_replaced(command, tmp_path, name):
    (tmp_path / name).write_text("mine")
    assert "not corrgan's" in command("benchmark", *FEW, f"out={tmp_path}").err
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


OWN = """
from torch import nn

class Plain(nn.Linear):
    noise_size = 4

    def __init__(self):
        super().__init__(4, 30)

class Squashed(Plain):
    def forward(self, noise):
        return super().forward(noise).tanh()

class Nested(Plain):
    def __init__(self, squash):
        super().__init__()
        self.squash = squash

    def forward(self, noise):
        return self.squash(super().forward(noise))
"""


def test_custom_models_take_the_classes_that_the_user_names(command, tmp_path, monkeypatch):
    (tmp_path / "swept.py").write_text(OWN)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(tmp_path)
    classes = "swept.Plain,swept.Squashed"
    own = ["model=custom", f"model.generator._target_={classes}", "trainer.max_steps=1"]
    assert command("train", "-m", *own, "data.dim=5", "out=runs").code == 0

    def benchmark(*more):
        return command("benchmark", "checkpoint=[runs,equities]", *FEW, *more)

    assert "generator of your own" in benchmark().err
    assert "trained with swept.Squashed" in benchmark("generator=swept.Plain").err
    assert "has none" in benchmark("generator=swept.Plain", "checkpoint=equities").err
    assert benchmark("generator=swept.Plain", "checkpoint=runs/0").code == 0
    assert "custom, in-sample" in benchmark(f"generator=[{classes}]").out
    kinds = pd.read_csv("report/report.csv", index_col="name")["kind"].dropna().to_dict()
    assert kinds == {"equities": "gan"} | {f"generator={c}": "custom" for c in classes.split(",")}


def test_classes_among_a_generators_arguments_are_named_too(command, tmp_path, monkeypatch):
    (tmp_path / "nested.py").write_text(OWN)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(tmp_path)
    own = ["model.generator._target_=nested.Nested", "trainer.max_steps=1", "data.dim=5"]
    inner = "+model.generator.squash._target_=torch.nn.Tanh"
    assert command("train", "model=custom", *own, inner, "out=run").code == 0

    def benchmark(classes):
        return command("benchmark", "checkpoint=run", *FEW, f"generator={classes}")

    assert "trained with torch.nn.Tanh; list every class" in benchmark("nested.Nested").err
    assert "custom, in-sample" in benchmark("[nested.Nested,torch.nn.Tanh]").out
