"""Outputs lose nothing."""

import io
import os
import stat
import subprocess
import sys
from argparse import Namespace
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import corrgan as cg
from corrgan.cli.outputs import require_outputs

MATRIX = ",a,b\na,1.0,0.5\nb,0.5,1.0\n"


@pytest.fixture(autouse=True)
def matrix(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "c.csv").write_text(MATRIX)
    return tmp_path / "c.csv"


def run(*arguments, **options):
    environment = os.environ | {"PYTHONPATH": str(Path(cg.__file__).parents[1])}
    options |= {"env": environment, "stderr": subprocess.PIPE, "text": True}
    return subprocess.run([sys.executable, *arguments], **options)


@pytest.mark.parametrize("out", ["c.csv", "sub/../c.csv", "~/c.csv", "soft.csv", "hard.csv"])
@pytest.mark.parametrize(
    "words",
    [
        "repair c.csv",
        "steer c.csv --mean 0.2",
        "simulate c.csv --length 5",
        "sample noisy-template --template c.csv --epsilon 0.1",
        "sample spectrum --like c.csv",
        "sample distribution --dim 3 --values c.csv",
        "sample gan --checkpoint c.csv",
    ],
)
def test_an_output_that_is_an_input_is_refused(words, out, matrix, command, monkeypatch):
    monkeypatch.setenv("HOME", str(matrix.parent))
    Path("sub").mkdir()
    Path("soft.csv").symlink_to(matrix)
    Path("hard.csv").hardlink_to(matrix)
    result = command(*words.split(), "--out", out)
    assert (result.code, matrix.read_text()) == (2, MATRIX)
    assert "would overwrite the input c.csv" in result.err


@pytest.mark.parametrize(
    ("words", "target"),
    [
        ("linear c.csv", "c.csv"),
        ("sample lkj --dim 3 --out new.csv", "new.csv"),
        ("sample gan --checkpoint .", "model.safetensors"),
    ],
)
def test_a_plot_is_neither_an_input_nor_the_other_output(words, target, command):
    Path("model.safetensors").touch()
    Path("plot.png").symlink_to(target)
    assert "would overwrite" in command(*words.split(), "--plot", "plot.png").err


@pytest.mark.parametrize(("out", "ranges"), [("new.csv", "./new.csv"), ("-", "-")])
def test_two_outputs_must_differ(out, ranges):
    with pytest.raises(cg.InputError, match="the other output"):
        require_outputs(Namespace(out=out, ranges=ranges), "ranges")


def test_a_replaced_file_keeps_its_permissions_and_its_links(matrix):
    matrix.chmod(0o640)
    Path("link.csv").symlink_to(matrix)
    cg.write_matrices("link.csv", np.eye(3))
    assert stat.S_IMODE(matrix.stat().st_mode) == 0o640
    assert cg.read_matrices(matrix).matrices.shape == (3, 3)


def test_a_read_only_file_is_refused(matrix, command):
    matrix.chmod(0o444)
    assert "read-only" in command("sample", "lkj", "--dim", 3, "--out", matrix).err
    with pytest.raises(PermissionError, match="read-only"):
        cg.write_matrices(matrix, np.eye(3))
    assert matrix.read_text() == MATRIX


@pytest.mark.parametrize("out", ["-", "/dev/stdout"])
def test_standard_output_gets_the_matrix_alone(out, command):
    assert command("repair", "c.csv", "--out", out).out == MATRIX
    assert not Path("-").exists()


@pytest.mark.parametrize("name", ["pipe", "pipe.csv"])
def test_a_named_pipe_is_written_to_and_stays_one(name, command):
    os.mkfifo(name)
    with ThreadPoolExecutor() as pool:
        received = pool.submit(Path(name).read_text)
        assert command("repair", "c.csv", "--out", name).code == 0
    assert received.result() == MATRIX
    assert Path(name).is_fifo()


def test_a_redirected_stream_is_appended_to_unless_it_is_the_input(matrix):
    with matrix.open("a") as file:
        assert "overwrite the input" in run("-m", "corrgan", "repair", matrix, stdout=file).stderr
        cg.write_matrices(f"/dev/fd/{file.fileno()}", [[1.0]])
    assert matrix.read_text() == MATRIX + "1.0\n"


# What does not fit: the workbook, the sheet's last buffer, or an earlier one.
@pytest.mark.parametrize("dim", [2, 8, 60])
@pytest.mark.parametrize("lxml", [True, False])
def test_a_full_disk_gives_one_message_and_keeps_the_old_workbook(dim, lxml, monkeypatch):
    monkeypatch.setenv("OPENPYXL_LXML", str(lxml))
    Path("old.xlsx").write_text("old")
    script = (
        "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000));"
        "import corrgan.__main__"
    )
    result = run("-Bc", script, "sample", "lkj", "--dim", str(dim), "--out", "old.xlsx")
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert "old.xlsx" in result.stderr
    assert ("No room for the sheet" in result.stderr) == (dim > 2)
    assert sorted(path.name for path in Path().iterdir()) == ["c.csv", "old.xlsx"]
    assert Path("old.xlsx").read_text() == "old"


def test_a_saved_stack_keeps_its_subjects(capsys):
    stack, names = cg.LKJ(2).sample(3, rng=0), {"labels": "ab", "subjects": ["s1", "s,2", "s10"]}
    for path in (None, "s.xlsx", "s.npz"):
        cg.write_matrices(path, stack, **names)
    text = io.StringIO(capsys.readouterr().out)
    for table in (pd.read_csv(text), pd.read_excel("s.xlsx", engine="openpyxl")):
        second = table.set_index(["subject", "variable"]).loc["s,2"]
        assert second.at["a", "b"] == pytest.approx(stack[1, 0, 1])
    with np.load("s.npz") as archive:
        assert archive["subjects"].tolist() == names["subjects"]
    with pytest.warns(cg.Notice, match="no room for the subjects' names.*s1, s,2, s10"):
        cg.write_matrices("s.npy", stack, **names)
    with pytest.raises(cg.InputError, match="3 subjects for 2 matrices"):
        cg.write_matrices("s.csv", stack[:2], **names)


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".npz"])
def test_subjects_come_through_a_repair(suffix, command):
    cg.write_matrices(f"s{suffix}", cg.LKJ(3).sample(2, rng=0), subjects=["007", "=b"])
    assert command("repair", f"s{suffix}", "--out", "r.npz").code == 0
    with np.load("r.npz") as archive:
        assert archive["subjects"].tolist() == ["007", "=b"]


def test_decimal_settles_a_matrix_command_s_numbers(command):
    Path("v.csv").write_text(',a,b\na,"1,600","1,200"\nb,"1,200","1,600"\n')
    assert "0.75" in command("repair", "v.csv", "--from", "covariance", "--decimal", ".").out


@pytest.mark.parametrize(("out", "cause"), [("no/../m.csv", "overwrite"), ("loop.csv", "itself")])
def test_a_path_that_the_system_cannot_follow_is_checked_too(out, cause, saved, command):
    path = saved("1,.5\n.5,1\n", "m.csv")
    path.with_name("loop.csv").symlink_to("loop.csv")
    result = command("repair", path, "--out", path.parent / out)
    assert (result.code, path.read_text()) == (2, "1,.5\n.5,1\n")
    assert cause in result.err
