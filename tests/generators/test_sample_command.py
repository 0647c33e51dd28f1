import io
import shlex
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from threadpoolctl import threadpool_limits

import corrgan as cg
from corrgan.cli.sample_options import SUBCOMMANDS
from corrgan.generators import FAMILIES

TEMPLATE = cg.block_template([3], 0.25)
NOISE = "noisy-template --epsilon 0.1"


def noisy(template):
    return cg.NoisyTemplate(template, 0.1)


@pytest.fixture
def sample(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "m.csv").write_text(",a,b,c\na,1,.25,.25\nb,.25,1,.25\nc,.25,.25,1\n")
    (tmp_path / "values.csv").write_text("r\n0.1\n0.3\n")
    (tmp_path / "empty.npy").touch()
    np.save("spectrum.npy", [0.5, 1.5])
    return lambda line: command("sample", *shlex.split(line))


@pytest.mark.parametrize(
    ("line", "generator"),
    [
        (
            "moments --dim 6 --mean 0.3 --std 0.1 --min-eigenvalue 0.4",
            cg.Moments(6, 0.3, 0.1, min_eigenvalue=0.4),
        ),
        ("distribution --dim 6 --target 'beta(2, b=5)'", cg.Distribution(6, stats.beta(2, 5))),
        ("distribution --dim 6 --values values.csv", cg.Distribution(6, [0.1, 0.3])),
        ("distribution --dim 6 --like m.csv", cg.Distribution(6, [0.25])),
        ("lkj --dim 6 --eta 2 --method dvine", cg.LKJ(6, 2, "dvine")),
        ("beta-vine --dim 6 --alpha 3 --beta 2", cg.BetaVine(6, 3, 2)),
        ("random-vectors --dim 6 --rank 3 --shift 1", cg.RandomVectors(6, 3, 1)),
        ("factor --dim 6 --factors 2 --loading-mean 1 --noise 3", cg.Factor(6, 2, 1, 3)),
        ("factor --dim 6 --mean 0.3 --std 0.2", cg.Factor.from_moments(6, 0.3, 0.2)),
        ("log-matrix --dim 6 --loc -0.1 --scale 0.2", cg.LogMatrix(6, -0.1, 0.2)),
        (f"{NOISE} --template m.csv", noisy(TEMPLATE)),
        (f"{NOISE} --blocks constant --sizes 3 --within 0.25", noisy(TEMPLATE)),
        (
            f"{NOISE} --blocks toeplitz --sizes 3 2 --within 0.5 --between 0.1",
            noisy(cg.toeplitz_template([3, 2], 0.5, 0.1)),
        ),
        (
            f"{NOISE} --blocks hub --sizes 4 --within 0.5 --weakest 0.2",
            noisy(cg.hub_template([4], 0.5, 0.2)),
        ),
        (
            f"{NOISE} --blocks nested --sizes 2 3 --within 0.1 0.5",
            noisy(cg.nested_template([2, 3], [0.1, 0.5])),
        ),
        ("spectrum --eigenvalues 0.5 0.5 2", cg.Spectrum([0.5, 0.5, 2])),
        ("spectrum --values spectrum.npy", cg.Spectrum([0.5, 1.5])),
        ("spectrum --like m.csv", cg.fit_generator("spectrum", TEMPLATE)),
    ],
)
def test_the_command_gives_what_python_gives(sample, line, generator):
    result = sample(f"{line} --size 3 --seed 5 --out out.npy")
    assert (result.code, result.out) == (0, "")
    np.testing.assert_array_equal(np.load("out.npy"), generator.sample(3, rng=5))


@pytest.mark.parametrize("line", ["distribution", "spectrum", "strengths --window 9"])
def test_like_takes_edges_in_a_named_order(sample, line):
    stack = cg.LKJ(4, 30).sample(3, rng=0)
    np.save("whole.npy", stack)
    np.save("edges.npy", stack[:, *np.tril_indices(4, -1)])
    assert "--layout" in sample(f"{line} --like edges.npy").err
    edges = sample(f"{line} --seed 0 --like edges.npy --layout lower-edges")
    assert (edges.code, edges.out) == (0, sample(f"{line} --seed 0 --like whole.npy").out)


@pytest.mark.parametrize("name", [*FAMILIES, "gan"])
def test_every_generator_has_help(sample, name):
    result = sample(f"{name} --help")
    assert result.code == 0
    assert SUBCOMMANDS[name][0] in " ".join(result.out.split())


def test_one_matrix_goes_to_stdout(sample):
    printed = np.loadtxt(io.StringIO(sample("lkj --dim 4 --seed 0").out), delimiter=",")
    np.testing.assert_array_equal(printed, cg.LKJ(4).sample(rng=0))
    assert sample(f"{NOISE} --template m.csv").out.startswith(",a,b,c\na,1.0,")


def test_a_large_request_streams(sample):
    tracemalloc.start()
    with threadpool_limits(1):
        sample("lkj --dim 20 --size 30000 --seed 0 --out big.npy")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    written = np.load("big.npy")
    assert peak < written.nbytes / 3
    np.testing.assert_array_equal(written, cg.LKJ(20).sample(30_000, rng=0))


def test_plot(sample, tmp_path):
    assert sample("lkj --dim 9 --size 4 --out out.npy --plot look.PNG").code == 0
    assert (tmp_path / "look.PNG").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("moments --dim 5 --mean -0.5 --std 0.1", "at least -0.25"),
        ("moments --dim 5 --mean nan --std 0.1", "finite"),
        ("spectrum --eigenvalues 1 1 --layout lower-edges", "that of --like"),
        ("lkj --dim 0", "at least 1"),
        ("lkj --dim 3 --size -1", "at least 1"),
        ("lkj --dim 3 --seed -1", "seed"),
        ("lkj --dim 20000 --size 1000", "limit"),
        ("lkj --dim 3 --plot look.doc", ".png"),
        ("factor --dim 3", "either --factors, or only --mean and --std"),
        ("factor --dim 3 --factors 2 --mean 0.1 --std 0.1", "either"),
        ("distribution --dim 9 --target 'print(1)'", "no distribution named print"),
        ("distribution --dim 9 --target 'a=beta(2, 5)'", "leave out a="),
        ("distribution --dim 9 --target 'beta(2)'", "give numbers for beta"),
        ("distribution --dim 9 --target 'beta(2, 5)' --tolerance -1", "tolerance"),
        ("distribution --dim 60 --target 'norm(0, 0.4)' --tolerance 0", "distance"),
        ("distribution --dim 9 --values m.csv", "--like"),
        ("spectrum --values empty.npy", "cannot be read"),
        ("spectrum --like missing.csv", "missing.csv"),
        (f"{NOISE} --blocks hub --sizes 3 --within 0.5", "needs --weakest"),
        (f"{NOISE} --template m.csv --between 0.2", "takes no --between"),
    ],
)
def test_bad_requests_get_one_message_and_no_file(sample, tmp_path, line, message):
    result = sample(f"{line} --out out.npy")
    assert result.code == 2
    assert message in result.err
    assert result.err.count("\n") == 1
    assert not list(tmp_path.glob("*out.npy*"))


def test_gaps_in_a_list_of_values_are_left_out_and_reported(sample, tmp_path):
    (tmp_path / "gaps.csv").write_text("pair;r;\na;0,1;\nb;;\nc;0,3;\n")
    result = sample("distribution --dim 4 --seed 0 --values gaps.csv")
    assert result.out == sample("distribution --dim 4 --seed 0 --values values.csv").out != ""
    assert "left out 1 empty" in result.err


@pytest.mark.parametrize("text", ["0.1,0.3\n", ",r\n0,0.1\n1,0.3\n"])
def test_values_may_be_a_row_or_have_an_index(sample, tmp_path, text):
    (tmp_path / "other.csv").write_text(text)
    result = sample("distribution --dim 4 --seed 0 --values other.csv")
    assert result.out == sample("distribution --dim 4 --seed 0 --values values.csv").out != ""


@pytest.mark.parametrize("header", ["", "r\n"])
def test_a_mistyped_first_value_is_no_header(sample, tmp_path, header):
    (tmp_path / "typo.csv").write_text(f"{header}0.1x\n0.2\n0.3\n0.25\n")
    assert "'0.1x' is not a number" in sample("distribution --dim 4 --values typo.csv").err


@pytest.mark.parametrize("text", ["a,0\nb,1\nc,3\n", "X,y\n0,0\n1,5\n", "e,n\n0.5,0\n1,5\n"])
def test_positions_lose_no_row_to_the_header_and_no_column_to_the_labels(sample, tmp_path, text):
    (tmp_path / "cells.csv").write_text(text)
    line = f"{NOISE} --positions cells.csv --length 1"
    assert "needs a header row, and the variables' labels" in sample(line).err
    (tmp_path / "cells.csv").write_text("cell,x\n7,0\n12,5\n")
    assert sample(line).out.startswith(",7,12")


def test_one_group_has_no_value_between_groups(sample):
    assert "one number for one group" in sample("blocks --sizes 4 --mean 0.3 0.1 --std 0.05").err


def test_a_posterior_comes_from_series_or_from_a_matrix(sample):
    series = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 3)), columns=list("abc"))
    series.to_csv("series.csv", index=False)
    for line, generator in [
        ("--series series.csv --kind signals", cg.Posterior(series)),
        ("--like m.csv --length 20", cg.Posterior(TEMPLATE, 20)),
    ]:
        printed = pd.read_csv(io.StringIO(sample(f"posterior {line} --seed 0").out), index_col=0)
        assert list(printed) == list("abc")
        np.testing.assert_allclose(printed, generator.sample(rng=0), atol=1e-6)
    assert "--length go together" in sample("posterior --like m.csv").err


def test_a_factor_model_comes_from_a_table_with_blanks_for_zeros(sample):
    loadings = pd.DataFrame(np.kron(np.eye(2), [[0.8], [0.7], [0.6]]), list("abcdef"), ["f", "g"])
    loadings.mask(loadings == 0).to_csv("loadings.csv", index_label="item")
    Path("factors.csv").write_text(",g,f\ng,1,.3\nf,.3,1\n")
    line = "--loadings loadings.csv --factor-correlations factors.csv --rmsea 0.05 --seed 0"
    printed = pd.read_csv(io.StringIO(sample(f"model-error {line}").out), index_col=0)
    generator = cg.ModelError(loadings, rmsea=0.05, factor_correlations=[[1, 0.3], [0.3, 1]])
    pd.testing.assert_frame_equal(printed, generator.sample(rng=0, as_frame=True))


@pytest.mark.parametrize(
    "text", [",a,b,c\na,0,1,0\nb,1,0,1\nc,0,1,0\n", "from,to,weight\na,b,1\nb,c,1\n"]
)
def test_a_graph_comes_from_a_matrix_or_a_list_of_pairs(sample, text):
    Path("graph.csv").write_text(text)
    result = sample("graphical --adjacency graph.csv --eta 2 --seed 0")
    printed = pd.read_csv(io.StringIO(result.out), index_col=0)
    expected = cg.Graphical([[0, 1, 0], [1, 0, 1], [0, 1, 0]], eta=2).sample(rng=0)
    assert list(printed) == list("abc")
    np.testing.assert_allclose(printed, expected, atol=1e-15)
