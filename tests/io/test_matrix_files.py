import csv
import subprocess
import sys
from contextlib import suppress

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corrgan import InputError, Notice
from corrgan.io import read_matrices, write_matrices

MATRIX = np.array([[1, 0.5, -0.25], [0.5, 1, 0.125], [-0.25, 0.125, 1]])
ABC = ["a", "b", "c"]
AWKWARD = ["=1+1", "<script>", "NA", "0700", "7203", 'say "a,b";c', "-x", "Zürich", "1e3"]
SUFFIXES = [".csv", ".tsv", ".xlsx", ".npz", ".npy", ".mat", ".parquet"]


def estimates(count, dim):
    return np.array(
        [np.corrcoef(x) for x in np.random.default_rng(0).normal(size=(count, dim, 30))]
    )


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("matrices")


def read_text(folder, text):
    (folder / "matrix.csv").write_text(text, "utf-8")
    return read_matrices(folder / "matrix.csv")


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize(
    "labels", [None, AWKWARD, ["1", "2", "3"], ["NA", "b"], ["7203", "ON"], ["ON", "7203"]]
)
@pytest.mark.parametrize("size", [None, 3])
def test_files_round_trip_to_the_bit(folder, suffix, labels, size):
    dim = len(labels or "ab")
    stack = estimates(size or 1, dim).reshape(-1, dim, dim)
    write_matrices(folder / f"m{suffix}", [stack[:1], stack[1:]], size=size, dim=dim, labels=labels)
    matrices, found = read_matrices(folder / f"m{suffix}")
    assert np.array_equal(matrices, stack if size else stack[0])
    assert found == (None if suffix == ".npy" else labels)


def test_numpy_and_pandas_read_what_is_written(folder):
    stack = estimates(4, 3)
    for name in ("m.npy", "m.npz", "m.csv"):
        write_matrices(folder / name, iter(stack), size=4, dim=3)
    assert (np.load(folder / "m.npy") == stack).all()
    assert (np.load(folder / "m.npz")["matrices"] == stack).all()
    assert (np.loadtxt(folder / "m.csv", delimiter=",").reshape(4, 3, 3) == stack).all()
    write_matrices(folder / "m.csv", MATRIX, labels=ABC)
    assert pd.read_csv(folder / "m.csv", index_col=0).loc["c", "a"] == -0.25


def test_names_stay_text_in_spreadsheets(folder):
    for name in ("m.csv", "m.xlsx"):
        write_matrices(folder / name, MATRIX, labels=["=1+1", "@a", "<script>"])
    with (folder / "m.csv").open() as file:
        rows = list(csv.reader(file))
    assert rows[0][1:] == [row[0] for row in rows[1:]] == ["'=1+1", "'@a", "<script>"]
    sheet = openpyxl.load_workbook(folder / "m.xlsx").active
    assert [(sheet[at].value, sheet[at].data_type) for at in ("B1", "A2")] == [("=1+1", "s")] * 2


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_stopped_write_leaves_the_old_file(tmp_path, suffix):
    def chunks():
        yield MATRIX
        raise KeyboardInterrupt

    path = tmp_path / f"m{suffix}"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_matrices(path, chunks(), size=2, dim=3)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(("name", "size"), [("m.npy", 10**12), ("m.xlsx", 10**6), ("m.doc", 1)])
def test_impossible_files_are_refused_before_anything_is_drawn(tmp_path, name, size):
    with pytest.raises(InputError):
        write_matrices(tmp_path / name, map(pytest.fail, ["drawn"]), size=size, dim=3)
    assert not list(tmp_path.iterdir())


def test_plain_files_need_no_heavy_library(tmp_path):
    code = (
        "import sys, numpy; from corrgan.io import read_matrices, write_matrices\n"
        "for name in 'm.npy', 'm.csv':\n"
        "    write_matrices(name, numpy.eye(2)); read_matrices(name)\n"
        "assert not {'pandas', 'pyarrow', 'scipy', 'openpyxl'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("1,.5,-.25\n.5,1,.125\n-.25,.125,1", None),
        ("  1   0.5 -0.25\n0.5  1 0.125\n-0.25 0.125 1\n", None),
        ("1,.5,(.25)\n.5,1,.125\n(.25),.125,1", None),
        ("1\n.5,1\n-.25,.125,1\n", None),
        ("1,.5,-.25\n1,.125\n1\n", None),
        ("1,.5,-.25\n,1,.125\n,,1\n", None),
        (",0,1,2\n0,1,.5,-.25\n1,.5,1,.125\n2,-.25,.125,1\n", None),
        ("0,1,2\n1,.5,-.25\n.5,1,.125\n-.25,.125,1\n", None),
        ("a,b,c\n1,.5,-.25\n.5,1,.125\n-.25,.125,1\n", ABC),
        ("# a b c\n1 .5 -.25\n.5 1 .125\n-.25 .125 1\n", ABC),
        ("a,1,.5,-.25\nb,.5,1,.125\nc,-.25,.125,1\n", ABC),
        ('"a" "b" "c"\n"a" 1 .5 -.25\n"b" .5 1 .125\n"c" -.25 .125 1\n', ABC),
        ("\ufeff;a;b;c\r\na;1;0,5;-0,25\r\nb;0,5;1;0,125\r\nc;-0,25;0,125;1\r\n", ABC),
        (
            "Risk, 2024\n\nName,A,B,C\na,1,50%,-25%\n,,,\nb,50%,1,12.5%\nc,-25%,12.5%,1\nDraft",
            list("ABC"),
        ),
        (",0.5,1,2\n0.5,1,.5,-.25\n1,.5,1,.125\n2,-.25,.125,1\n", ["0.5", "1", "2"]),
        (";0.25;0.5;1\n0.25;1;.5;-.25\n0.5;.5;1;.125\n1;-.25;.125;1\n", ["0.25", "0.5", "1"]),
        (",NA,7,9\nNA,1,.5,-.25\n7,.5,1,.125\n9,-.25,.125,1\n", ["NA", "7", "9"]),
        (",a,b,c\nc,-.25,.125,1\na,1,.5,-.25\nb,.5,1,.125\n", ABC),
        (",a,b,c\na,1,,\nb,.5,1,\nc,-.25,.125,1\n", ABC),
        (",a,b,c\na,,.5,-.25\nb,,,.125\nc,,,\n", ABC),
        (",a,b\nb,.5\nc,-.25,.125\n", ABC),
        ("Variable,1,2,3\na,—\nb,.50**,—\nc,−.25*,.125,—\n* p < .05", ABC),
        (",,,,\n,,a,b,c\n,a,1,.5,-.25\n,b,.5,1,.125\n,c,-.25,.125,1\n", ABC),
    ],
)
def test_a_matrix_as_people_save_it(folder, text, labels):
    matrix, found = read_text(folder, text)
    assert matrix.tolist() == MATRIX.tolist()
    assert found == labels


def test_a_triangle_over_zeros_is_mirrored_with_a_notice(folder):
    np.save(folder / "m.npy", np.tril(MATRIX))
    with pytest.warns(Notice, match="mirrored"):
        assert (read_matrices(folder / "m.npy").matrices == MATRIX).all()


def test_a_workbook_of_several_sheets_needs_a_key(folder):
    with pd.ExcelWriter(folder / "book.xlsx") as book:
        pd.DataFrame(np.eye(2)).to_excel(book, sheet_name="old")
        pd.DataFrame(MATRIX, ABC, ABC).to_excel(book, sheet_name="new", startrow=2, startcol=1)
    with pytest.raises(InputError, match="old, new"):
        read_matrices(folder / "book.xlsx")
    matrix, labels = read_matrices(folder / "book.xlsx", "new")
    assert (matrix.tolist(), labels) == (MATRIX.tolist(), ABC)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "no rows of numbers"),
        ("1,.5,.2\n.5,1,.1\n", "square"),
        (",a,b,c\na,1,.5,.2\nb,.5,1,.1\n", "square"),
        ("a,b\n.1,.2\n.3,.5\n.7,.1\n.4,.9\n", "corrgan corr"),
        ("1,.5,.2\n.5,1,oops\n.2,.1,1\n", "row 2 holds 'oops'"),
        ("1,.5x,.2\n.5,1,.1\n.2,.1,1\n", "row 1 holds '.5x'"),
        ("1,.5,.2\n.5,1,.1\n.2-,.1,1\n", "row 3 holds '.2-'"),
        ("a,b,c\n1,.5,\n.5,1,\n,,\n", "3 names over 2 columns"),
        (",a,b\na,1,.5\nb,.5,1\na,1,.2\n", "2 rows named 'a' and 1 named 'b'"),
        (",a,a\na,1,.5\na,.5,1\n", "more than one variable is named a"),
        (",a,b,c\nb,1,.5,.2\nx,.5,1,.1\ny,.2,.1,1\n", "different variables"),
    ],
)
def test_refusals_name_the_cause(folder, text, words):
    with pytest.raises(InputError, match=words):
        read_text(folder, text)


def test_a_pickle_is_never_loaded(folder):
    np.save(folder / "m.npy", MATRIX.astype(object))
    np.savez(folder / "m.npz", matrices=MATRIX.astype(object))
    for name in ("m.npy", "m.npz"):
        with pytest.raises(InputError, match="cannot be read"):
            read_matrices(folder / name)


@settings(max_examples=300)
@given(st.sampled_from(SUFFIXES), st.floats(0, 1), st.binary(max_size=2), st.booleans())
def test_damaged_files_give_a_square_or_an_input_error(folder, suffix, place, junk, cut):
    path = folder / f"damaged{suffix}"
    write_matrices(path, MATRIX, labels=ABC)
    whole = path.read_bytes()
    at = int(place * len(whole))
    path.write_bytes(whole[:at] + junk + (b"" if cut else whole[at + len(junk) :]))
    with suppress(InputError):
        matrices = read_matrices(path).matrices
        assert matrices.shape[-1] == matrices.shape[-2]


@pytest.mark.filterwarnings("ignore::corrgan.Notice")
@settings(max_examples=300)
@given(st.lists(st.lists(st.sampled_from(["", "1", "2", ".5", "a", "b", "NA", "inf"]), max_size=4)))
def test_any_grid_gives_a_square_or_an_input_error(folder, grid):
    with suppress(InputError):
        matrices, labels = read_text(folder, "\n".join(map(",".join, grid)))
        assert matrices.shape[-1] == matrices.shape[-2] == len(labels or matrices.T)


def test_a_dataframe_is_written_with_its_labels(folder):
    write_matrices(folder / "frame.csv", pd.DataFrame(MATRIX, ABC, ABC))
    matrix, labels = read_matrices(folder / "frame.csv")
    assert (matrix.tolist(), labels) == (MATRIX.tolist(), ABC)


@pytest.mark.parametrize(
    ("matrices", "options", "words"),
    [
        ([MATRIX], {"size": 5, "dim": 3}, "do not add up"),
        (MATRIX, {"labels": ["a"]}, "1 labels for 3"),
        (MATRIX * np.inf, {}, "infinite"),
    ],
)
def test_what_would_not_read_back_is_not_written(tmp_path, matrices, options, words):
    with pytest.raises(InputError, match=words):
        write_matrices(tmp_path / "m.csv", matrices, **options)
    assert not list(tmp_path.iterdir())
