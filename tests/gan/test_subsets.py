"""Random subsets of a wider market, and what trains on them."""

import threading
from pathlib import Path

import numpy as np
import pytest
import torch

import corrgan as cg
from corrgan.configuration import compose
from corrgan.data.configured import load_split
from corrgan.data.population import Population
from corrgan.evaluation.distances import sliced_distance
from corrgan.evaluation.features import summaries
from corrgan.gan import factor
from corrgan.gan.anonymous.pooling import _regimes, scales_within_windows
from corrgan.gan.batch import Batch
from corrgan.gan.features import detailed_features
from corrgan.gan.job import job
from corrgan.gan.losses import energy_score
from corrgan.gan.measured import Cache
from corrgan.networks.base import Request
from corrgan.networks.devices import on_two_threads, shared_threads
from corrgan.networks.layers import SamplingLayer, project
from corrgan.networks.primitives import gram, inverse, permutations, sort_correlations
from corrgan.training.job import Origin
from corrgan.training.matrices.stream import MatrixStream
from corrgan.training.optimisers import TURN_STEPS, Soap
from corrgan.training.settings import TrainingConfig

PARENT = Path(__file__).parent / "stored" / "2" / "stirred" / "steady.safetensors"
SMALL = ["data=finance", "data.dim=8", "data.start=2012", "model.cache_size=1024", "model.width=16"]


def test_subsets_of_a_market_are_learned_and_the_run_resumes(command, tmp_path):
    def run(*more):
        return command("train", *SMALL, f"out={tmp_path}", *more)

    assert run("trainer.max_steps=200").code == 0
    model = cg.load(tmp_path)
    assert (model.kind, model.network.design.details) == ("gan", 12)
    real, other = (load_split(dim=8, start=year).training for year in ("2012", "2019"))
    drawn, fresh, later = (summaries(each.sample(1000, rng=1)) for each in (model, real, other))
    assert sliced_distance(drawn, fresh) < 0.3 < sliced_distance(drawn, later)
    assert "model.cache_size" in run("resume=true", "model.cache_size=2048").err
    assert run("trainer.max_steps=202", "resume=true").code == 0
    assert np.abs(cg.load(tmp_path).sample(5, rng=0) - model.sample(5, rng=0)).max() < 0.02


def test_fine_tuning_starts_from_the_parents_average_window(command, tmp_path):
    shapes = "model.shapes=[[8,252,1],[5,252,1],[8,60,1]]"
    still = ["trainer.max_steps=1", "model.generator_rate=0", f"init={PARENT}"]
    assert command("train", *SMALL[:-1], shapes, *still, f"out={tmp_path}").code == 0
    parent, child = (cg.load(each, allow_failed=True).network for each in (PARENT, tmp_path))
    noise, regimes = torch.ones(1, 8), torch.ones(1, 19)
    average = regimes * (torch.arange(19) < 7)
    torch.testing.assert_close(child.state(regimes, 252, noise), parent.state(average, 252, noise))


def test_a_stack_that_alternates_shows_both_its_sides(market):
    stream = MatrixStream(Population.from_matrices(market(512)), 12, 256)
    ((_, owners),) = stream.draws(80, np.random.default_rng(0))
    assert 0.4 < (owners % 2).mean() < 0.6


def test_windows_are_spread_evenly_and_taken_in_turn(market):
    stack = market(64, mean=np.linspace(0.1, 0.6, 64))
    stream = MatrixStream(Population.from_matrices(stack, dim=5), 5, 2048)
    matrices, owners = map(
        np.concatenate, zip(*stream.draws(80, np.random.default_rng(0)), strict=True)
    )
    assert (np.bincount(owners) == 32).all()
    assert (owners.reshape(-1, stream.windows) == owners[: stream.windows]).all()
    assert not np.allclose(matrices[0], matrices[stream.windows])


def test_a_batch_has_the_statistics_of_every_subset_of_its_windows():
    config = TrainingConfig.of(compose("train", [*SMALL, "model.cache_size=1100"]))
    data = job(config.model, config.model.load(config.data), config, Origin()).course.batches
    batch, (regimes, features) = data.at(0, 0), data.caches[0]
    rows = batch.known[data.measure].unflatten(0, (4, batch.count))
    for regime, own in zip(batch.regimes, rows.unbind(1), strict=True):
        places = (features == own[:, None]).all(-1).nonzero()[:, 1]
        assert len(places.unique()) == 4
        assert (regimes[places] == regime).all()


def test_a_windows_regime_leaves_out_the_chance_of_its_subsets():
    rng = torch.Generator().manual_seed(0)
    shared = torch.randn(200, 8, generator=rng).repeat(8, 1)
    features = torch.randn(1600, 50, generator=rng)
    features[:, :8] = shared + 0.3 * features[:, :8]
    regimes = _regimes(Cache(features[:, :7], features), 200, 1)
    assert (regimes[:, :7] - shared[:, :7]).std() == pytest.approx(0.3 / 8**0.5, rel=0.1)
    assert abs(np.corrcoef(regimes[:, 7], shared[:, 7])[0, 1]) > 0.9

    def error(column):
        moved = features.clone()
        moved[:, column] += 1
        scale = scales_within_windows(features, 200)
        return energy_score(scale(features), scale(moved).repeat(2, 1))

    assert error(0) - error(20) > 1.5


def test_held_chance_steadies_the_mean_and_leaves_each_variable_its_noise():
    layer, loadings = SamplingLayer(4, 3.0), torch.linspace(0.3, 1, 60).expand(300, 1, 60).mT
    sectors = torch.kron(torch.eye(4), torch.ones(15, 15)) * 0.4 + 0.6 * torch.eye(60)
    root = torch.linalg.cholesky(sectors).expand(300, 60, 60)
    with torch.no_grad():
        free, held = (
            project(layer(loadings, root, 100, torch.zeros(300, 4), torch.manual_seed(0), share))
            for share in (0.0, 1.0)
        )
    assert held.mean((1, 2)).std() < 0.5 * free.mean((1, 2)).std()
    assert (held.mean(0) - free.mean(0)).abs().max() < 0.015
    assert held.std(0).mean() > 0.85 * free.std(0).mean()


@pytest.mark.parametrize("threads", [1, 2])
def test_halves_give_the_rows_and_gradients_of_the_whole(market, threads):
    def measure(half):
        seen.add((threading.get_ident(), torch.get_num_threads()))
        at_once.wait()
        return detailed_features(half)

    seen, at_once = set(), threading.Barrier(threads, timeout=60)
    matrices = torch.tensor(market(41, dim=40), dtype=torch.float32, requires_grad=True)
    with shared_threads(threads, parts=2):
        whole, halved = detailed_features(matrices), Batch.of(matrices).measured(measure)
        weights = torch.rand(whole.shape, generator=torch.manual_seed(0))
        gradients = [torch.autograd.grad(rows, matrices, weights)[0] for rows in (whole, halved)]
    assert [count for _, count in seen] == [1] * threads
    torch.testing.assert_close(halved, whole, atol=1e-3, rtol=1e-3)
    torch.testing.assert_close(*gradients, atol=1e-2, rtol=1e-2)


def test_fakes_drawn_apart_differ_and_give_the_weights_their_gradients(monkeypatch):
    def drawn(threads):
        with shared_threads(threads, parts=2):
            fakes = network.fakes(4, Request(100, 60), regimes, torch.Generator().manual_seed(0))
            loss = fakes.square().mean()
            return fakes, torch.autograd.grad(loss, network.parameters(), materialize_grads=True)

    network = cg.load(PARENT, allow_failed=True).network.train()
    regimes = network.prior(252).centres[:4]
    (fakes, gradients), alone = drawn(2), drawn(1)
    torch.testing.assert_close((fakes, gradients), alone, atol=0, rtol=0)
    assert (fakes[:4] - fakes[4:]).abs().mean() > 0.03
    monkeypatch.setattr(factor, "joined", lambda task, parts, _: torch.cat([*map(task, parts)]))
    torch.testing.assert_close(gradients, drawn(1)[1], atol=1e-5, rtol=1e-3)


def test_the_score_of_several_real_rows_of_a_regime_is_the_mean_of_theirs():
    real, fake = torch.randn(40, 6, generator=torch.manual_seed(0)).split([30, 10])
    each = torch.stack([energy_score(rows, fake) for rows in real.split(5)])
    torch.testing.assert_close(energy_score(real, fake), each.mean())


@pytest.mark.parametrize("function", [gram, lambda rows: inverse(rows @ rows.mT)])
def test_short_cuts_have_the_true_gradients(function):
    rows = torch.randn(2, 3, 7, dtype=torch.float64, generator=torch.manual_seed(0))
    assert torch.autograd.gradcheck(function, rows.requires_grad_())
    assert torch.autograd.gradgradcheck(function, rows)


@pytest.mark.parametrize("with_gradients", [True, False])
def test_the_second_thread_keeps_the_order_and_the_mode_of_the_first(with_gradients):
    with shared_threads(2, parts=2), torch.set_grad_enabled(with_gradients):
        found = on_two_threads(lambda place: (place, torch.is_grad_enabled()), range(5))
        assert torch.is_grad_enabled() == with_gradients
    assert found == [(place, with_gradients) for place in range(5)]


@pytest.mark.parametrize(("dim", "window", "mean"), [(2, 5, 0.0), (30, 4, 0.3), (300, 50, 0.999)])
def test_tiny_and_singular_matrices_have_finite_details(market, dim, window, mean):
    matrices = torch.tensor(market(3, dim, window, mean), dtype=torch.float32, requires_grad=True)
    (gradient,) = torch.autograd.grad(detailed_features(matrices).sum(), matrices)
    assert gradient.isfinite().all()


@pytest.mark.parametrize("length", [1, 80, 2**15 - 1, 2**15, 100_000])
def test_correlations_are_sorted_but_for_near_ties(length):
    values = 2 * torch.rand(2, length, generator=torch.manual_seed(0)) - 1
    values[:, -1] = -2
    assert (sort_correlations(values) - values.sort().values).abs().max() < 1e-4


@pytest.mark.parametrize("length", [1, 127, 128, 3000])
def test_permutations_are_the_orders_of_uniforms(length):
    uniforms = torch.rand(4, length, generator=torch.manual_seed(0))
    assert torch.equal(permutations(torch.manual_seed(0), 4, length), uniforms.argsort(stable=True))


def descended(optimiser, steps):
    """The loss of a linear layer whose inputs are nearly collinear, and the layer's weights."""
    rng = torch.Generator().manual_seed(0)
    turn = torch.linalg.qr(torch.randn(8, 8, generator=rng))[0]
    inputs = torch.randn(200, 8, generator=rng) * torch.logspace(0, -2, 8) @ turn
    weights = torch.randn(3, 8, generator=rng, requires_grad=True)
    stepper = optimiser([weights], betas=(0.8, 0.99))
    for step in range(steps):
        stepper.param_groups[0]["lr"] = 0.05 * (1 - step / steps)
        stepper.zero_grad()
        (loss := (inputs @ weights.T).square().mean()).backward()
        stepper.step()
    return loss.item(), weights.detach()


def test_soap_starts_as_adam_and_then_outruns_it():
    soap, adam = (descended(each, TURN_STEPS)[1] for each in (Soap, torch.optim.Adam))
    torch.testing.assert_close(soap, adam)
    assert descended(Soap, 1000)[0] < descended(torch.optim.Adam, 1000)[0] / 2
