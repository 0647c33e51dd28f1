"""The wheel, the shipped models and the demo."""

import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

import corrgan as cg
from corrgan.data.configured import load_split
from corrgan.evaluation.distances import sliced_distance
from corrgan.evaluation.features import summaries
from corrgan.matrix.entries import entry_moments
from corrgan.matrix.labels import same_variables
from corrgan.resources import shipped

ROOT = Path(__file__).parents[1]


def test_the_wheel_holds_every_shipped_file(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    packed = set(zipfile.ZipFile(next(tmp_path.glob("*.whl"))).namelist())
    for folder in ("corrgan", "configs", "data", "checkpoints"):
        files = [f for f in (ROOT / folder).rglob("*.*") if "__pycache__" not in f.parts]
        prefix = "" if folder == "corrgan" else "corrgan/shipped/"
        assert files
        assert {prefix + file.relative_to(ROOT).as_posix() for file in files} <= packed


@pytest.mark.parametrize("name", ["equities", "fmri", "markets"])
def test_a_shipped_model_is_small_and_has_its_card_and_config(name):
    assert (shipped("checkpoints") / f"{name}.safetensors").stat().st_size < 2_000_000
    assert f"experiment={name}" in (shipped("checkpoints") / f"{name}.md").read_text("utf-8")
    assert (shipped("configs") / "experiment" / f"{name}.yaml").is_file()


@pytest.mark.filterwarnings("error", "ignore:.*are singular")
@pytest.mark.parametrize(
    ("dim", "window"), [(3, 60), (3, 1000), (80, 252), (1000, 60), (1000, 1000)]
)
def test_equities_covers_its_sizes_and_windows(dim, window):
    for mean in (None, 0.45):
        matrix = cg.load("equities", dim=dim, window=window, mean=mean).sample(rng=0)
        assert cg.check(matrix).valid
    assert entry_moments(matrix)[0] == pytest.approx(0.45, abs=1e-10)


def test_equities_is_as_near_the_example_stocks_as_a_classical_generator_fitted_to_them():
    real = load_split(start="2000-01-01", end="2020-05-01").training.sample(500, rng=0)

    def distance(generator):
        return sliced_distance(summaries(generator.sample(500, rng=0)), summaries(real))

    lkj, factor = (distance(cg.fit_generator(name, real)) for name in ("lkj", "factor"))
    assert distance(cg.load("equities", dim=20)) < min(lkj / 4, 1.05 * factor)


@pytest.mark.filterwarnings("error")
def test_equities_knows_that_few_stocks_stray_further_than_the_market():
    cg.load("equities", dim=15, mean=0.15, std=0.165)
    with pytest.warns(cg.Notice, match="outside"):
        cg.load("equities", dim=15, mean=0.15, std=0.3)


def test_fmri_keeps_each_region_beside_its_twin_in_the_other_hemisphere():
    model = cg.load("fmri")
    assert len(model.labels) == 116
    mean = model.sample(100, rng=0).mean(axis=0)
    left = [place for place, name in enumerate(model.labels) if name.endswith("_L")]
    right = [model.labels.index(model.labels[place][:-1] + "R") for place in left]
    assert len(left) == 54
    assert mean[left, right].mean() > mean.mean() + 0.25


def test_the_demo_trains_samples_and_reports(command, tmp_path):
    (tmp_path / "samples.npy").write_text("the user's own")
    result = command("demo", "--out", tmp_path, "--seconds", 1)
    assert (result.code, "GAN" in result.out) == (0, True)
    assert (tmp_path / "samples.npy").read_text() == "the user's own"
    for name in ("model.safetensors", "samples.npy", "report.html"):
        assert str(tmp_path / "2" / name) in result.out
    assert cg.check(np.load(tmp_path / "2" / "samples.npy")).valid
    assert "AAPL" in cg.load(tmp_path / "2").labels


def test_numbered_regions_are_those_of_fmri_and_so_inherit_its_weights():
    names, numbers = cg.load("fmri").labels, [str(number) for number in range(1, 117)]
    assert same_variables(numbers, names)
    assert not any(same_variables(other, names) for other in (numbers[1:], names[::-1], None))
