"""Whatever is passed beside a file or a model's name, nothing but an InputError is raised."""

from contextlib import suppress
from dataclasses import fields
from functools import partial

import numpy as np
import pytest

import corrgan as cg
from corrgan.io.options import Options

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "ignore::corrgan.Notice")

ODD = [None, "", "x", True, 1j, -1, 0, 2, 2.5, 10**30, np.nan, np.inf, [], ["a"], [[1], []], {}]


def try_odd(function, names, **usual):
    function(**usual)
    for name in names:
        for value in ODD:
            with suppress(cg.InputError, OSError):
                function(**usual | {name: value})


@pytest.mark.parametrize("name", ["a.csv", "a.npz", "a.xlsx"])
def test_matrix_files(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    streamed = {"path": name, "matrices": [np.eye(2)], "size": 1, "dim": 2}
    try_odd(cg.write_matrices, [*streamed, "labels", "subjects"], **streamed)
    try_odd(
        cg.read_matrices, ["path", "key", "decimal", "layout", "partial", "as_frame"], path=name
    )


def test_series(returns, saved):
    names = ["path", *(field.name for field in fields(Options))]
    try_odd(partial(cg.read_series, kind="returns"), names, path=saved(returns[:12]))


def test_load():
    try_odd(
        cg.load,
        ["name_or_path", "dim", "window", "device"],
        name_or_path="equities",
        dim=3,
    )


def test_a_list_of_pairs_past_the_limit_is_refused_before_it_is_filled_in(saved):
    with pytest.raises(cg.InputError, match="past the limit of 20,000"):
        cg.read_matrices(saved("".join(f"v{n},v{n + 1},0.5\n" for n in range(20_000))))
