import io

import numpy as np
import pandas as pd
import pytest

import corrgan as cg


@pytest.fixture
def saved(tmp_path):
    def save(a, b, c, scale=1):
        matrix = scale * np.array([[1, a, b], [a, 1, c], [b, c, 1]])
        names = ["ON", "7203", "^GSPC"]
        pd.DataFrame(matrix, index=names, columns=names).to_csv(tmp_path / "given.csv")
        return tmp_path / "given.csv"

    return save


def frame_of(text):
    return pd.read_csv(io.StringIO(text), index_col=0)


def test_check_exits_with_its_verdict(command, saved, tmp_path):
    assert command("check", saved(0.5, 0.2, 0.1)).code == 0
    invalid = command("check", saved(0.9, 0.9, 0.2))
    assert invalid.code == 1
    assert "ON, 7203, ^GSPC contradict" in invalid.out
    assert command("check", tmp_path / "absent.csv").code == 2


def test_a_repaired_file_has_a_cholesky_factor(command, saved, tmp_path):
    result = command("repair", saved(1, 0, 1), "--out", tmp_path / "fixed.csv")
    assert "distance 0.52779" in result.out
    fixed = frame_of((tmp_path / "fixed.csv").read_text())
    assert np.linalg.cholesky(fixed)[2, 2] > 1e-5


def test_repair_holds_entries_and_lists_the_largest_change_first(command, saved):
    result = command("repair", saved(0.9, 0.9, 0.2), "--hold", "ON", "7203")
    assert frame_of(result.out).loc["ON"].tolist() == pytest.approx([1, 0.9, 0.714417], abs=1e-6)
    _, _, first, second = result.err.splitlines()
    assert first.split() == ["0.900000", "->", "0.714417", "(-0.19)", "r(ON,", "^GSPC)"]
    assert "r(7203, ^GSPC)" in second


def test_a_covariance_is_refused_until_it_is_converted(command, saved):
    path = saved(0.5, 0.2, 0.1, scale=0.04)
    refused = command("repair", path)
    assert refused.code == 2
    assert "--from covariance" in refused.err
    converted = command("repair", path, "--from", "covariance")
    assert frame_of(converted.out).iloc[0].tolist() == pytest.approx([1, 0.5, 0.2])
    assert "already valid" in converted.err


def test_a_stressed_matrix_stays_valid(command, saved):
    stressed = frame_of(command("steer", saved(0.7, 0.7, 0.1), "--mean", 0.65).out)
    found = cg.check(stressed)
    assert found.valid
    assert found.mean == pytest.approx(0.65, abs=1e-10)
    assert list(stressed.columns) == ["ON", "7203", "^GSPC"]


def test_simulated_series_give_the_matrix_back(command, saved):
    options = ["--length", 100, "--exact", "--seed", 0, "--df", 4, "--volatilities", 1, 2, 3]
    series = pd.read_csv(io.StringIO(command("simulate", saved(0.5, 0.2, 0.1), *options).out))
    assert series.corr().loc["ON"].tolist() == pytest.approx([1, 0.5, 0.2])
    assert series.std().tolist() == pytest.approx([1, 2, 3])


@pytest.mark.parametrize(
    "arguments",
    [
        ["repair", "--hold", "ON", "OFF"],
        ["repair", "--hold", "ON", "7203", "^GSPC"],
        ["repair", "--min-eigenvalue", "nan"],
        ["repair", "--out", "fixed.doc"],
        ["steer", "--mean", "0.5"],
        ["simulate", "--length", "10"],
    ],
)
def test_refusals_are_one_line(command, saved, arguments):
    result = command(arguments[0], saved(0.9, 0.9, 0.2), *arguments[1:])
    lines = [line for line in result.err.splitlines() if not line.startswith("read ")]
    assert (result.code, result.out, len(lines)) == (2, "", 1)
