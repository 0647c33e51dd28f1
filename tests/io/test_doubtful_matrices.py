"""A matrix that may be read in two ways is read rightly, or the doubt is named."""

import io
import struct
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import savemat

import corrgan as cg
from corrgan.data.configured import load_split

pytestmark = pytest.mark.filterwarnings("ignore::corrgan.errors.Notice")

MATRIX = np.array([[1, 0.5, -0.25], [0.5, 1, 0.125], [-0.25, 0.125, 1]])


def test_labels_that_are_matlab_strings_are_not_lost_in_silence(tmp_path):
    def text(word):
        return struct.pack("<II", 1, len(word)) + word.ljust(8, b"\0")

    savemat(plain := io.BytesIO(), {"x": np.ones((1, 1), np.uint32)})
    flags = struct.pack("<IIII", 6, 8, 17, 0)  # 17 is the class of objects
    body = flags + text(b"labels") + text(b"MCOS") + text(b"string") + plain.getvalue()[128:]
    savemat(path := tmp_path / "a.mat", {"matrices": MATRIX})
    path.write_bytes(path.read_bytes() + struct.pack("<II", 14, len(body)) + body)
    with pytest.raises(cg.InputError, match=r"cellstr\(labels\)"):
        cg.read_matrices(path)


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("Outlook,,,,,,\n,Yield,,,a,b,c\nX,a,2.5,11,1\n,b,.4,3,.5,1\nY,c,7,9,-.25,.125,1\n", "abc"),
        (",Mean,SD,a,b,c\na,.07,.15,1\nb,.02,.04,.5,1\nc,.05,.2,-.25,.125,1\n", "abc"),
        (
            ",a,b,c,SD\na,1,.5,-.25,.1\nb,.5,1,.125,.2\nc,-.25,.125,1,.3\nN,80,80,80\nM,2,3,4\n",
            "abc",
        ),
        ("a,4.5,12,1\nb,.3,3,.5,1\nc,2,9,-.25,.125,1\n", "abc"),
        ("3.1 .4 12\n.9 .5 .7\n1.00\n.5 1.00\n-.25 .125 1.00\n", None),
        ("1\n.5 1\n-.25 .125 1\n3.1 .4 12\n1.9 .5 .7\n", None),
    ],
)
def test_a_diagonal_of_ones_finds_a_matrix_among_other_figures(text, labels, saved):
    with pytest.warns(cg.Notice, match="left out"):
        found = cg.read_matrices(saved(text))
    assert (found.matrices.tolist(), found.labels) == (MATRIX.tolist(), labels and list(labels))


@pytest.mark.parametrize("names", [None, "abcd"])
def test_a_matrix_that_is_cut_short_is_not_read_as_a_smaller_one(names, saved):
    matrix = pd.DataFrame(cg.LKJ(4).sample(rng=0), names and [*names], names and [*names])
    with pytest.raises(cg.InputError, match="square"):
        cg.read_matrices(saved(matrix[:3], header=bool(names), index=bool(names)))


@pytest.mark.parametrize("names", [[1, 2, 3], [7203, 6758, 9984], [0.5, 2, 10]])
@pytest.mark.parametrize("shown", [(True, True), (True, False), (False, True)])
@pytest.mark.parametrize("part", ["lower", "upper", "one slip"])
def test_numbers_as_names_hide_no_triangle_and_no_slip(names, shown, part, saved):
    kept = {"lower": np.tri(3), "upper": np.tri(3).T, "one slip": np.ones((3, 3))}[part]
    values = MATRIX + np.eye(3, k=2) / 100 * (part == "one slip")
    table = pd.DataFrame(values, names, names).where(kept > 0)
    found = cg.read_matrices(saved(table, header=shown[0], index=shown[1]))
    assert_array_equal(found.matrices, values)
    assert list(map(float, found.labels)) == names


def test_two_triangles_need_the_one_that_is_meant(command, saved):
    path = saved(",a,b,c\na,1,.6,-.2\nb,.5,1,.2\nc,-.25,.125,1\n")
    assert "set triangle" in command("repair", path).err
    checked = command("check", path)
    assert (checked.code, "--triangle" in checked.out) == (1, True)
    assert command("check", path, "--triangle", "lower").code == 0
    assert_array_equal(cg.read_matrices(path, triangle="lower").matrices, MATRIX)
    assert cg.read_matrices(path, triangle="upper").matrices[1, 0] == 0.6
    warnings.simplefilter("always")
    assert "were averaged" in command("repair", path, "--triangle", "both").err


def test_two_triangles_in_memory_are_not_averaged_unasked():
    two = np.tril(MATRIX) + np.triu(MATRIX / 2, 1)
    with pytest.raises(cg.InputError, match="set triangle"):
        cg.nearest(two)
    for triangle, share in {"lower": 1, "upper": 0.5, "both": 0.75}.items():
        assert cg.nearest(two, triangle=triangle)[0, 1] == pytest.approx(0.5 * share)


def test_a_separator_and_a_header_can_be_named(saved):
    path = saved("a;1,b;2\n" + "".join(f"{n % 7}.5,{n % 5}.25\n" for n in range(3)))
    assert cg.read_series(path, kind="signals", separator="comma").shape == (3, 2)
    with pytest.raises(cg.InputError, match="separator must be one of"):
        cg.read_series(path, kind="signals", separator="colon")
    path = saved("2|5\n16|4\n4|9\n")
    assert cg.read_matrices(path, separator="|", header=True).labels == ["2", "5"]
    with pytest.raises(cg.InputError, match="square"):
        cg.read_matrices(path, header=False)


@pytest.mark.parametrize(
    "door", [cg.check, cg.nearest, cg.complete, lambda e: cg.steer(e, mean=0.3)]
)
def test_every_function_says_that_edges_may_be_fisher_z(door):
    stack = cg.Factor(12, 2, 0.3, 0.15).sample(9, rng=0)
    with pytest.warns(cg.Notice, match="Fisher z values look the same"):
        door(stack[:, *np.tril_indices(12, -1)])


def test_a_variable_without_entries_is_named_and_can_be_dropped(command, saved):
    path = saved("1 nan .5 -.25\nnan nan nan nan\n.5 nan 1 .125\n-.25 nan .125 1\n")
    assert "variable 2 has no entries" in command("complete", path).err
    for flags in (["--drop-blank"], ["--columns", "1,3,4"]):
        printed = pd.read_csv(io.StringIO(command("complete", path, *flags).out), index_col=0)
        assert (printed.to_numpy().tolist(), list(printed)) == (MATRIX.tolist(), ["1", "3", "4"])


def test_a_parcel_that_one_subject_lacks_is_left_out_of_the_study(saved):
    for n, matrix in enumerate(cg.LKJ(4).sample(3, rng=0)):
        table = pd.DataFrame(matrix, pd.Index([*"abcd"], name="Node"), [*"abcd"])
        if n == 1:
            table.loc["c"] = table["c"] = np.nan
        folder = saved(table, f"study/sub-{n}_relmat.tsv", sep="\t", na_rep="n/a").parent
    with pytest.warns(cg.Notice, match="having no entries: c"):
        assert load_split(path=folder, kind="matrices").training.labels == [*"abd"]
    assert load_split(path=folder, kind="matrices", columns="d,a").training.labels == [*"da"]


@pytest.mark.parametrize("key", [None, "R2"])
def test_squared_correlations_are_refused(key, saved):
    text = "CHR_A BP_A SNP_A CHR_B BP_B SNP_B R2\n1 10 x 1 20 y .81\n1 10 x 1 30 z .04\n"
    with pytest.raises(cg.InputError, match="squared correlations, which have lost their signs"):
        cg.read_matrices(saved(text), key)
    assert cg.read_matrices(saved(text.replace("R2", "R"))).matrices[0, 1] == 0.81


def test_a_few_pairs_among_many_variables_are_judged_without_filling_them_in(command, saved):
    result = command("check", saved("".join(f"v{n},v{n + 1},0.5\n" for n in range(15_000))))
    assert (result.code, "missing entries" in result.out, "r(v0, v2)" in result.out) == (1, 1, 1)


def test_rows_under_other_names_are_taken_by_position_with_a_notice(saved):
    table = pd.DataFrame(MATRIX, ["GE", "T", "MA"], ["Genentech", "Target", "Macy's"])
    for read in (lambda: cg.read_matrices(saved(table)), lambda: cg.check(table)):
        with pytest.warns(cg.Notice, match="by position, such as GE for Genentech"):
            read()


@pytest.mark.parametrize("mark", [np.arctanh(0.5**0.5), 0, np.inf, np.nan])
def test_any_constant_in_the_diagonal_s_places_is_a_diagonal(mark):
    stack = cg.Factor(12, 2, 0.3, 0.2).sample(5, rng=0)
    edges = np.where(np.eye(12), mark, np.arctanh(stack - np.eye(12)))[:, *np.tril_indices(12)]
    found = cg.check(edges)
    assert (found.dim, "Fisher z" in found.causes[0]) == (12, True)
    assert_allclose(cg.to_correlation(edges, "fisher-z"), stack, atol=1e-12)


def test_the_equal_neighbours_of_an_autoregression_are_no_diagonal():
    matrix = 0.6 ** abs(np.arange(6) - np.arange(6)[:, None])
    assert_array_equal(cg.to_correlation(matrix[np.tril_indices(6, -1)], "lower-edges"), matrix)


def test_edges_that_may_be_fisher_z_are_not_called_valid_in_silence(command, tmp_path):
    np.save(path := tmp_path / "a.npy", np.arctanh(MATRIX[np.tril_indices(3, -1)]))
    flags = "--layout", "lower-edges"
    warnings.simplefilter("always")
    assert "Fisher z values look the same" in command("check", path, *flags).out
    assert "Fisher" not in command("check", path, *flags, "--from", "fisher-z").err


@pytest.mark.parametrize("form", ["plain", "labelled", "stacked"])
def test_a_large_file_reads_as_a_small_one_does(form, tmp_path):
    stack = cg.LKJ(30 if form == "stacked" else 270).sample(80 if form == "stacked" else 1, rng=0)
    labels = None if form == "plain" else [f"v{n}" for n in range(stack.shape[-1])]
    subjects = [f"s{n}" for n in range(len(stack))] if form == "stacked" else None
    cg.write_matrices(tmp_path / "a.csv", stack, labels=labels, subjects=subjects)
    found = cg.read_matrices(tmp_path / "a.csv")
    assert_array_equal(found.matrices, stack.squeeze())
    assert (found.labels, found.subjects) == (labels, subjects)


@pytest.mark.parametrize("form", ["series", "frame", "named"])
def test_the_zero_over_pandas_pairs_is_their_header(form, saved):
    pairs = pd.DataFrame(MATRIX, [*"abc"], [*"abc"]).stack()
    pairs.index.names = ["x", "y"] if form == "named" else [None, None]
    path = saved(pairs.reset_index(), index=False) if form == "frame" else saved(pairs)
    matrix, labels = cg.read_matrices(path)
    assert labels == [*"abc"]
    assert_array_equal(matrix, MATRIX)
    assert len(cg.read_matrices(saved("x,y,0\na,b,0.5\nb,c,0.2\n")).labels) == 5
