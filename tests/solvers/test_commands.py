import io

import numpy as np
import pandas as pd
import pytest

import corrgan as cg
from corrgan.matrix.entries import off_diagonal

NAMES = ["JPM", "BAC", "C", "0700", "XOM"]
MATRIX = pd.DataFrame(cg.hub_template([5], 0.5, 0.2), NAMES, NAMES)
SECTORS = "JPM,Banks\nBAC,Banks\nC,Banks\nXOM,Energy\n0700,Tech\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    MATRIX.to_csv("c.csv")
    (tmp_path / "partial.csv").write_text(",a,b,c\na,1,0.6,\nb,0.6,1,0.7\nc,,0.7,1\n")
    (tmp_path / "sectors.csv").write_text(SECTORS)
    return tmp_path


def shown(result):
    assert result.code == 0, result.err
    table = pd.read_csv(io.StringIO(result.out), index_col=0)
    return table.set_axis(table.columns)


def drawn(command, line):
    result = command("sample", *line.split(), "--seed", 0, "--out", "drawn.npz")
    assert result.code == 0, result.err
    return cg.read_matrices("drawn.npz")


def test_complete_with_ranges(command):
    full = shown(command("complete", "partial.csv", "--ranges", "ranges.csv"))
    assert full.loc["a", "c"] == pytest.approx(0.42)
    ends, labels = cg.read_matrices("ranges.csv")
    assert labels == list("abc")
    assert ends[:, 0, 2] == pytest.approx([-0.151314, 0.991314], abs=1e-6)


def test_check_and_repair_point_to_complete(command):
    for name in ("check", "repair"):
        result = command(name, "partial.csv")
        assert result.code and "corrgan complete" in result.out + result.err


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (SECTORS, ["--block", "Banks", "Banks"]),
        ("Ticker;Sector\nAAPL;Tech\n" + SECTORS.replace(",", ";"), ["--block", "Banks", "Banks"]),
        ("Sector,Ticker\nB,JPM\nB,BAC\nB,C\nE,XOM\nT,0700\n", ["--block", "B", "B"]),
        ("1\n1\n1\n2\n3\n", ["--block", "1", "1"]),
        ("JPM,1\nBAC,1\nC,1\nXOM,\n", ["--block", "1", "1"]),
        (
            "id,sector,size\nJPM,B,1\nBAC,B,2\nC,B,3\n",
            ["--group-column", "sector", "--block", "B", "B"],
        ),
    ],
)
def test_a_sector_stress_from_any_table_of_groups(command, folder, text, options):
    (folder / "groups.csv").write_text(text)
    stressed = shown(command("steer", "c.csv", "--groups", "groups.csv", *options, 0.85))
    expected = cg.steer(MATRIX, groups=list("aaabb"), blocks={("a", "a"): 0.85})
    pd.testing.assert_frame_equal(stressed, expected)


def test_entries_and_strengths_from_options_and_files(command, folder):
    (folder / "entries.csv").write_text(",XOM,C,BAC\nXOM,1,0.1,\nC,0.1,1,\nBAC,,,1\n")
    (folder / "rows.csv").write_text("name,strength\nXOM,0.5\nJPM,1\nBAC,1\nC,1\n0700,0.9\n")
    line = "steer c.csv --entry 0700 JPM -0.05 --entries entries.csv --strengths rows.csv"
    steered = shown(command(*line.split()))
    assert (steered.loc["JPM", "0700"], steered.loc["C", "XOM"]) == (-0.05, 0.1)
    assert steered.sum().tolist() == pytest.approx([2, 2, 2, 1.9, 1.5])


def test_repair_with_weights_and_bounds(command, folder):
    (folder / "bad.csv").write_text("1,0.9,0.9\n0.9,1,0.2\n0.9,0.2,1\n")
    (folder / "weights.csv").write_text("1,10,1\n10,1,3\n1,3,1\n")
    line = "repair bad.csv --weights weights.csv --high 0.8 --out fixed.npy"
    assert command(*line.split()).code == 0
    bad = np.loadtxt("bad.csv", delimiter=",")
    expected = cg.nearest(bad, weights={(0, 1): 10, (1, 2): 3}, bounds=(None, 0.8))
    np.testing.assert_allclose(np.load("fixed.npy"), expected, atol=1e-9)


def test_sample_bounded(command):
    stack, labels = drawn(command, "bounded --fixed partial.csv --low 0.1 --high 0.3 --size 20")
    assert labels == list("abc")
    assert (stack[:, 0, 1] == 0.6).all()
    assert 0.1 <= stack[:, 0, 2].min() < stack[:, 0, 2].max() <= 0.3


def test_sample_blocks(command):
    matrix, _ = drawn(command, "blocks --sizes 6 8 --mean 0.5 -0.1 --std 0.1 0.05 0.05 0.15")
    found = matrix[:6, 6:].mean(), matrix[:6, 6:].std(), off_diagonal(matrix[6:, 6:]).std()
    assert found == pytest.approx((-0.1, 0.05, 0.15))


def test_sample_the_nulls(command):
    noisy, labels = drawn(command, "strengths --like c.csv --window 100000")
    np.testing.assert_allclose(noisy.sum(axis=1), MATRIX.sum(), atol=0.05)
    surrogate, names = drawn(command, "distribution --like c.csv --keep-strengths")
    np.testing.assert_allclose(surrogate.sum(axis=1), MATRIX.sum(), atol=1e-9)
    assert labels == names == NAMES


def test_sample_any_generator_given_targets(command):
    stack, _ = drawn(command, "lkj --dim 4 --entry 1 4 0.3 --given-mean 0.1 --size 3")
    assert (stack[:, 0, 3] == 0.3).all()
    assert off_diagonal(stack).mean(axis=1) == pytest.approx(0.1)


def test_sample_from_positions_and_from_a_table_of_logs(command, folder):
    (folder / "cells.csv").write_text("cell,x,y\nu,0,0\nv,3,4\n")
    matrix, labels = drawn(command, "noisy-template --positions cells.csv --length 5 --epsilon 0")
    assert (matrix[0, 1], labels) == (pytest.approx(1 / np.e), ["u", "v"])
    (folder / "logs.csv").write_text(",u,v\nu,0,0.5\nv,0.5,0\n")
    matrix, labels = drawn(command, "log-matrix --dim 2 --loc logs.csv --scale 0")
    assert (matrix[0, 1], labels) == (pytest.approx(np.tanh(0.5)), ["u", "v"])


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("complete partial.csv --ranges partial.csv", "partial.csv"),
        ("steer c.csv --groups sectors.csv --block Banks Banks 0.8 --out sectors.csv", "sectors"),
        ("steer c.csv --groups sectors.csv --block Bank Bank 0.8", "there are Banks, Tech, Energy"),
        ("steer c.csv --groups sectors.csv", "go together"),
        ("steer c.csv --entry JPM GS 0.5", "no variable is named GS"),
        ("steer c.csv --entry JPM C high", "needs a number"),
        ("sample bounded --low 0.1", "give dim"),
        ("sample blocks --sizes 3 3 --mean 0.1 0.2 0.3 --std 0", "1, 2 or 4 numbers"),
        ("sample distribution --dim 5 --target beta(2,5) --keep-strengths", "needs --like"),
    ],
)
def test_refusals_name_the_cause_and_leave_the_inputs(command, folder, line, words):
    result = command(*line.split())
    assert (result.code, result.out) == (2, "")
    assert words in result.err
    assert (folder / "sectors.csv").read_text() == SECTORS


def test_groups_that_may_be_one_place_off_do_not_pass_in_silence(command, folder):
    (folder / "short.csv").write_text("sector\nBanks\nBanks\nBanks\nTech\n")
    line = "steer c.csv --groups short.csv --block Banks Banks 0.6"
    assert "read sector as the group of JPM" in command(*line.split()).err
    (folder / "from_zero.csv").write_text("roi,network\n0,a\n1,a\n2,b\n3,b\n")
    line = "sample lkj --dim 4 --groups from_zero.csv --block b b 0.6"
    result = command(*line.split())
    assert result.code == 2 and "numbers the variables from 0" in result.err
