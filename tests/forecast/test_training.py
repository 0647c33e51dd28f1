"""`corrgan train model=forecast`."""

import numpy as np
import pandas as pd
import pytest
import torch

import corrgan as cg
from corrgan.configuration import compose
from corrgan.data.panels import Panel, PanelSplit, load_panels
from corrgan.forecasting.cases import _cases_at_one_date
from corrgan.forecasting.scores import portfolio_loss, relative_crps, relative_energy
from corrgan.io.options import Options, Recording
from corrgan.networks.checkpoints import open_checkpoint
from corrgan.networks.storage import read_tensors, write_tensors

QUICK = ["model=forecast", "data.kind=returns", "model.cases=48", "model.batch_size=4"]


@pytest.fixture(scope="module")
def panels(made_up, tmp_path_factory):
    folder = tmp_path_factory.mktemp("secret")
    made_up(500, 5).to_csv(folder / "a.csv", index_label="Date")
    made_up(450, 9, mean=0.6, rng=1).to_csv(folder / "b.csv", index_label="Date")
    return folder / "a.csv", folder / "b.csv"


@pytest.fixture(autouse=True)
def few_checked_cases(monkeypatch):
    monkeypatch.setattr("corrgan.forecasting.job.CHECKED_CASES", 12)
    monkeypatch.setattr("corrgan.forecasting.job.CaseBatches.validation_steps", 2)


def test_it_learns_from_several_panels_and_records_their_dates(command, panels, made_up, tmp_path):
    data = [f"data.path=[{panels[0]},{panels[1]}]", "data.holdout=[2011-03-01,null]"]
    result = command(
        "train", *QUICK, *data, "trainer.max_steps=25", "model.width=8", f"out={tmp_path}"
    )
    assert result.code == 0, result.err
    assert "held-out cases" in result.out
    first, second = open_checkpoint(tmp_path).record.split["panels"]
    assert (first["training"]["end"], first["held_out"]["start"]) == ("2011-02-28", "2011-03-01")
    assert (second["assets"], second["held_out"]) == (9, None)
    assert b"secret" not in (tmp_path / "model.safetensors").read_bytes()
    assert cg.check(cg.forecast(made_up(90, 30), model=tmp_path).sample(3, rng=0)).valid


def test_fine_tuning_moves_towards_the_data_and_resumes(command, panels, made_up, tmp_path):
    run = ["train", *QUICK, f"data.path={panels[1]}", "init=markets", f"out={tmp_path}"]
    assert command(*run, "trainer.max_steps=10", "model.generator_rate=0.03").code == 0
    assert command("train", f"out={tmp_path}", "resume=true", "trainer.max_steps=40").code == 0
    tuned = open_checkpoint(tmp_path)
    assert tuned.record.ancestors == [open_checkpoint("markets").record.split]

    def spread(model):  # the made-up market never changes, unlike real ones
        draws = cg.forecast(made_up(300, 9, mean=0.6), model=model).sample(500, rng=0)
        return draws.mean(axis=(1, 2)).std()

    assert spread(tmp_path) < 0.9 * spread("markets")


def test_fine_tuning_that_harms_keeps_init_even_after_a_resume(command, panels, tmp_path):
    run = ["train", *QUICK, f"data.path={panels[1]}", "init=markets", f"out={tmp_path}"]
    assert command(*run, "trainer.max_steps=2").code == 0
    state = read_tensors(tmp_path / "resume.safetensors", "training state")
    for copy in "generator", "average", "best":
        state.tensors[f"{copy}.axis.start"] += 0.3
    write_tensors(tmp_path / "resume.safetensors", "training state", *state[:2])
    result = command("train", f"out={tmp_path}", "resume=true", "trainer.max_steps=3")
    assert (result.code, "the weights of init are kept" in result.err) == (0, True)
    kept, first = (open_checkpoint(each).network.state_dict() for each in (tmp_path, "markets"))
    torch.testing.assert_close(kept, first, atol=0, rtol=0)


@pytest.mark.parametrize("name", ["markets", "markets_2015"])
def test_a_shipped_forecaster_records_the_settings_of_its_experiment(name):
    wanted = compose("train", [f"experiment={name}", "data.path=prices.csv"])
    recorded = open_checkpoint(name).record.config
    assert recorded["model"] == {key: wanted["model"][key] for key in recorded["model"]}
    assert recorded["data"]["holdout"] == wanted["data"]["holdout"]
    assert recorded["trainer"]["max_steps"] == wanted["trainer"]["max_steps"]


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("data.dim=3", "data.dim does not apply"),
        ("data.end=2010-06-01", "200 rows"),
        ("data.kind=signals", "prices or returns"),
        ("model.shares=[1,2]", "a number for each"),
        ("augment.generator=factor", "augment does not apply"),
        ("init=equities", "init"),
    ],
)
def test_what_does_not_apply_is_refused(command, panels, tmp_path, setting, cause):
    result = command("train", *QUICK, f"data.path={panels[0]}", setting, f"out={tmp_path}")
    assert (result.code, cause in result.err) == (2, True)


@pytest.mark.filterwarnings("ignore::corrgan.Notice")
def test_nothing_after_a_date_reaches_its_history(made_up):
    """With hindsight, A0 is stale, A1 a copy, A2's last price a bad tick, and A3 delisted."""
    prices = 100 * np.exp(made_up(900, 8).cumsum())
    prices.iloc[400, 2] *= 2.45
    later = prices.copy()
    prices.iloc[401:, 2] *= 2.45
    later.iloc[401:, 0] = later.iloc[400, 0]
    later.iloc[401:, 1] = later.iloc[401:, 4] * later.iloc[400, 1] / later.iloc[400, 4]
    later.iloc[401:, 3] = np.nan

    class AtRow400:
        def __init__(self):
            self.rng, self.dated = np.random.default_rng(0), False

        def integers(self, *bounds):
            self.dated, dated = True, self.dated
            return self.rng.integers(*bounds) if dated else 400

        def __getattr__(self, name):
            return getattr(self.rng, name)

    panels = [Panel.of(Recording(each, "prices"), Options()) for each in (prices, later)]
    assert not panels[0].returns[:400].equals(panels[1].returns[:400])
    first, second = (list(_cases_at_one_date(panel, AtRow400())) for panel in panels)
    assert len(first) == 6
    for (history, outcome, _), (same, other, _) in zip(first, second, strict=True):
        np.testing.assert_array_equal(history, same)
        assert outcome.shape == other.shape


@pytest.mark.filterwarnings("ignore::corrgan.Notice")
@pytest.mark.parametrize(
    ("kind", "sampling", "filled"),
    [
        *(("prices", sampling, False) for sampling in ("weekly", "monthly", None)),
        *(("prices", sampling, True) for sampling in ("weekly", None)),
        ("returns", None, False),
    ],
)
def test_coins_alone_keep_the_calendar_of_their_outcome(kind, sampling, filled):
    days = pd.date_range("2015-01-01", periods=1500)
    frame = pd.DataFrame(np.random.default_rng(0).normal(0, 0.01, (1500, 4)), days, list("abcd"))
    frame = 100 * np.exp(frame.cumsum()) if kind == "prices" else frame
    frame.loc[days.day_of_week >= 5, ["c", "d"]] = np.nan
    frame = frame.ffill() if filled else frame
    panel = Panel.of(Recording(frame, kind, "mixed"), Options.checked(sampling=sampling))
    for now in range(45, 49):
        history = panel.history(now, 30, pd.Index(["a", "b"]))
        pd.testing.assert_frame_equal(history, panel.returns.iloc[now - 30 : now, :2])


def test_a_holdout_is_in_no_training_outcome(panels):
    (split,) = map(PanelSplit.of, load_panels(path=panels[0], kind="returns", holdout=0.3))
    assert len(split.training.returns) == split.held_out.first == 350
    assert split.training.raw.frame.index[-1] < split.held_out.returns.index[350]


@pytest.mark.parametrize("score", [relative_crps, relative_energy])
@pytest.mark.parametrize("spread", [0.7, 1.4])
def test_the_scores_pull_the_spread_towards_the_truth(score, spread):
    values = torch.randn(4000, 5, 3, generator=torch.Generator().manual_seed(0))
    size = torch.tensor(spread, requires_grad=True)
    score(torch.cat([values[:, :1], size * values[:, 1:]], dim=1)).backward()
    assert torch.sign(size.grad) == np.sign(spread - 1)


def test_the_portfolio_loss_is_least_at_the_true_covariance_whatever_is_missing():
    rng = torch.Generator().manual_seed(0)
    rows = (torch.eye(4) + 0.4 * torch.randn(4, 4, generator=rng)).expand(500, 4, 4)
    came = torch.randn(500, 21, 4, generator=rng) @ rows.mT
    came[:100, :, 1] = torch.nan
    sizes = torch.tensor([0.1, 0.2, 0.3, 0.4]).expand(500, 4)
    guesses = rows, 0.85 * rows, 1.15 * rows, rows + 0.1 * rows.flip(1)
    true, *others = (portfolio_loss(each, came, sizes) for each in guesses)
    assert true < min(others)
