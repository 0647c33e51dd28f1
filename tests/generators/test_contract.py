"""What holds for every generator."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hydra.utils import instantiate
from omegaconf import OmegaConf
from scipy import stats
from threadpoolctl import threadpool_info, threadpool_limits

import corrgan as cg
from corrgan.generators import FAMILIES, base
from corrgan.resources import shipped


def two_blanks(dim):
    partial = cg.toeplitz_template([dim], 0.3)
    partial[0, 1:3] = partial[1:3, 0] = np.nan
    return partial


MAKERS = {
    "moments": lambda dim: cg.Moments(dim, 0.3, 0.3 if dim > 2 else 0),
    "distribution": lambda dim: cg.Distribution(dim, stats.uniform(0.1, 0.5)),
    "lkj": cg.LKJ,
    "lkj-cvine": lambda dim: cg.LKJ(dim, 0.3, "cvine"),
    "lkj-dvine": lambda dim: cg.LKJ(dim, 2, "dvine"),
    "beta-vine": lambda dim: cg.BetaVine(dim, 0.5, 0.2),
    "random-vectors": lambda dim: cg.RandomVectors(dim, 2.5, 1),
    "factor": lambda dim: cg.Factor(dim, 20, 0.5),
    "log-matrix": lambda dim: cg.LogMatrix(dim, 0.02, 0.1),
    "noisy-template": lambda dim: cg.NoisyTemplate(cg.toeplitz_template([dim], 0.5), 0.3, 4),
    "bounded": lambda dim: cg.Bounded(*[two_blanks(dim)] * 2),
    "blocks": lambda dim: cg.Blocks([dim // 2, dim - dim // 2], [[0.5, 0.2], [0.2, 0.4]], 0.05),
    "strengths": lambda dim: cg.Strengths(cg.toeplitz_template([dim], 0.5), 20),
    "posterior": lambda dim: cg.Posterior(cg.toeplitz_template([dim], 0.5), 20),
    "graphical": lambda dim: cg.Graphical(abs(np.arange(dim) - np.arange(dim)[:, None]) % 12 == 1),
    "model-error": lambda dim: cg.ModelError(np.linspace(0.4, 0.8, dim), rmsea=0.05),
    "given": lambda dim: cg.LKJ(dim).given(entries={(0, dim - 1): 0.05}, candidates=2),
    "spectrum": lambda dim: cg.Spectrum(np.arange(1, dim + 1) * 2 / (dim + 1)),
}

CONFIGURED = FAMILIES | {
    "bounded": cg.Bounded,
    "blocks": cg.Blocks,
    "strengths": cg.Strengths,
    "posterior": cg.Posterior,
    "graphical": cg.Graphical,
    "model-error": cg.ModelError,
}


@pytest.fixture(params=MAKERS)
def make(request):
    return MAKERS[request.param]


def test_every_family_is_covered():
    assert {type(make(4)) for make in MAKERS.values()} > set(CONFIGURED.values())


@pytest.mark.parametrize("dim", [2, 3, 17, 150])
def test_matrices_are_valid(make, dim, assert_valid):
    if make is MAKERS["model-error"]:
        dim = max(dim, 4)  # with fewer, a factor leaves no degrees of freedom
    generator = make(dim)
    assert generator.dim == dim
    for size, shape in [(None, ()), (0, (0,)), (1, (1,)), (np.int64(3), (3,))]:
        matrices = generator.sample(size, rng=0)
        assert matrices.shape == (*shape, dim, dim)
        assert_valid(matrices)


@pytest.mark.parametrize(
    "name", sorted(set(MAKERS) - {"moments", "distribution", "blocks", "given", "model-error"})
)
def test_one_variable(name):
    assert MAKERS[name](1).sample(2, rng=0).tolist() == [[[1.0]]] * 2


def test_the_seed_alone_decides(make, monkeypatch):
    monkeypatch.setattr(base, "BLOCK_ENTRIES", 300)
    monkeypatch.setattr(base, "CHUNK_ENTRIES_PER_WORKER", 600)
    generator = make(10)
    expected = generator.sample(25, rng=7)
    assert len(np.unique(expected[:, 0, 1:].round(9), axis=0)) == 25
    assert not np.allclose(generator.sample(25, rng=8), expected)
    for threads in (1, 3):
        with threadpool_limits(threads):
            chunks = list(generator.chunks(25, rng=np.random.default_rng(7)))
            assert len(chunks) > 1
            np.testing.assert_array_equal(np.concatenate(chunks), expected)
            np.testing.assert_array_equal(generator.sample(25, rng=7), expected)


def test_one_large_matrix_is_the_same_on_any_number_of_threads(make):
    with threadpool_limits(1):
        expected = make(140).sample(rng=0)
    with threadpool_limits(2):
        np.testing.assert_allclose(make(140).sample(rng=0), expected, rtol=0, atol=1e-11)


def test_a_pickled_generator_draws_the_same(make):
    """Process pools send it so."""
    generator = make(5)
    expected = generator.sample(2, rng=0)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(generator)).sample(2, rng=0), expected)


def test_the_global_random_state_is_untouched(make):
    before = np.random.get_bit_generator().state["state"]
    make(5).sample(2)
    np.testing.assert_equal(np.random.get_bit_generator().state["state"], before)


def test_concurrent_callers_leave_the_blas_threads_as_they_were():
    with threadpool_limits(2):
        before = threadpool_info()
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(cg.LKJ(60).sample, range(40, 200, 10)))
        assert threadpool_info() == before


def test_a_hydra_config_gives_targets():
    generator = instantiate(OmegaConf.load(shipped("configs") / "generator" / "given.yaml"))
    assert generator.sample(rng=0)[0, 1] == 0.6


@pytest.mark.parametrize("name", CONFIGURED)
def test_each_hydra_config_builds_its_generator(name, assert_valid):
    generator = instantiate(OmegaConf.load(shipped("configs") / "generator" / f"{name}.yaml"))
    assert type(generator) is CONFIGURED[name]
    assert_valid(generator.sample(rng=0))
