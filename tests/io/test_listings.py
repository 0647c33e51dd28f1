"""Matrices as statistics programs list them, and small tables of records."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.io import savemat

from corrgan import InputError, Notice
from corrgan.io import read_matrices
from corrgan.io.records import read_records

pytestmark = pytest.mark.filterwarnings("ignore::corrgan.errors.Notice")

MATRIX = np.array([[1, 0.5, -0.25], [0.5, 1, 0.125], [-0.25, 0.125, 1]])
NETCC = (
    "# 3  # Number of network ROIs\n# 2  # Number of netcc matrices\n# WITH_ROI_LABELS\n"
    " a \t b \t c \n 1 \t 2 \t 7 \n# CC\n1\t.5\t-.25\n.5\t1\t.125\n-.25\t.125\t1\n"
    "# FZ\n0\t.55\t-.26\n.55\t0\t.13\n-.26\t.13\t0\n"
)
LISTINGS = {
    "labels last": "a,b,c,name\n1,.5,-.25,a\n.5,1,.125,b\n-.25,.125,1,c\n",
    "labels last, no header": "1,.5,-.25,a\n.5,1,.125,b\n-.25,.125,1,c\n",
    "a sector after": ",a,b,c,sector\na,1,.5,-.25,x\nb,.5,1,.125,y\nc,-.25,.125,1,y\n",
    "a name before": "name,,a,b,c\nAl,a,1,.5,-.25\nBo,b,.5,1,.125\nCy,c,-.25,.125,1\n",
    "numbered": ",,a,b,c\n1,a,1,.5,-.25\n2,b,.5,1,.125\n3,c,-.25,.125,1\n",
    "short heads": ",A1,B1,C1\na,,,\nb,.5,,\nc,-.25,.125,\nNote\n",
    "pairs": "x,y,r,p\na,b,.5,.01\na,c,-.25,.2\nb,c,.125,.4\n",
    "pairs, no header": "a;b;0,5\nc;a;-0,25\nb;c;0,125\nb;a;0,5\n",
    "SAS": "Coefficients, N = 80\n\n   a  b  c\na 1 .5 -.25\n  <.0001 .02\n\nb .5 1 .125\n"
    " <.0001 .3\n\nc -.25 .125 1\n .02 .3\n",
    "Stata": "(obs=80)\n\n  | a b c\n--+------\na | 1\nb | .5 1\nc | -.25 .125 1\n",
    "no first row": ",a,b,c\nb,.5\nc,-.25,.125\n",
    "no last row": ",b,c\na,.5,-.25\nb,,.125\n",
    "no last row, ragged": ",b,c\na,.5,-.25\nb,.125\n",
    "numbered heads, no diagonal": ",1,2\na\nb,.5\nc,-.25,.125\n",
    "AFNI": NETCC,
    "two decimal marks": ";a;b;c\na;1;0,5**;-0.25\nb;0,5**;1;0.125\nc;-0.25;0.125;1\n",
}


@pytest.mark.parametrize("form", LISTINGS)
def test_another_listing_gives_the_matrix(form, saved):
    matrix, labels = read_matrices(saved(LISTINGS[form]))
    assert (matrix.tolist(), labels) == (MATRIX.tolist(), list("abc"))


@pytest.mark.parametrize("title", ["Risk report,2024", "Correlations of two, by the desk"])
@pytest.mark.parametrize("table", ["a,1,.5\nb,.5,1", "1 .5\n.5 1", ",a,b\na,1\nb,.5,1"])
def test_a_title_is_no_row_of_a_small_matrix(title, table, saved):
    assert read_matrices(saved(f"{title}\n{table}\n")).matrices.tolist() == [[1, 0.5], [0.5, 1]]


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("16,4\n4,9\n", None),
        ("Covariance\na,16\nb,4,9\n", ["a", "b"]),
        ("2,5\n16,4\n4,9\n", ["2", "5"]),
        ("2 5\n2 16 4\n5 4 9\n", ["2", "5"]),
        ("Table 2\n 0.5 2\n0.5 16 4\n2 4 9\n", ["0.5", "2"]),
    ],
)
def test_symmetry_tells_names_that_are_numbers_from_entries(text, labels, saved):
    matrix, found = read_matrices(saved(text))
    assert (matrix.tolist(), found) == ([[16, 4], [4, 9]], labels)


def test_a_column_beside_the_matrix_is_named(saved):
    with pytest.warns(Notice, match="left out a column beside the matrix: sector"):
        read_matrices(saved(LISTINGS["a sector after"]))


def test_a_key_picks_a_block_or_a_column_and_is_otherwise_refused(saved):
    assert read_matrices(saved(NETCC), "FZ").matrices[0].tolist() == [0, 0.55, -0.26]
    assert read_matrices(saved(LISTINGS["pairs"]), "p").matrices[0, 1] == 0.01
    with pytest.raises(InputError, match="key does not apply"):
        read_matrices(saved("1,0\n0,1\n"), "CC")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,b,.5\nb,c,.1\na,b,.4\n", "pair a, b with two values"),
        ("x,y,2019,2020\na,b,.5,.4\nb,c,.1,.2\n", "key option to one of: 2019, 2020"),
        (",a,b\na,1,.5\nb,.5,1\nTotal,1.5,1.5\n", "square"),
        ("a\nb,.5\nc,.3,.2\n", "'a' may be a title, or the first row of a triangle"),
        (",a,b,c\na,one,.5,.3\nb,.5,1,.2\nc,.3,.2,1\n", "'one'"),
        ("1,2,3\n,,\n.5,,\n.3,.2,\n", "differ from their mirror"),
        ("a\n7203,.5\nc,.3,.2\n", "'a' may be a title"),
    ],
)
def test_refusals_name_the_cause(text, cause, saved):
    with pytest.raises(InputError, match=cause):
        read_matrices(saved(text))


@pytest.mark.parametrize("blank", ["", "n/a", "—"])
@pytest.mark.parametrize("header", [";a;b;c\n", ""])
def test_a_row_with_a_blank_diagonal_is_no_header(header, blank, saved):
    text = header + "a;_;.5;.3\nb;.5;_;.2\nc;.3;.2;_\n".replace("_", blank)
    matrix, labels = read_matrices(saved(text))
    assert (labels, matrix[np.triu_indices(3, 1)].tolist()) == (["a", "b", "c"], [0.5, 0.3, 0.2])


def test_a_blank_diagonal_of_two_is_no_triangle(saved):
    matrix = read_matrices(saved(",a,b\na,,.5\nb,.5,\n")).matrices
    assert_array_equal(matrix, [[np.nan, 0.5], [0.5, np.nan]])


def test_a_stack_s_variables_may_be_numbers(saved):
    rows = "".join(f"{key};0.25;1;.{r}\n{key};0.5;.{r};1\n" for key, r in (("x", 3), ("y", 4)))
    stack, labels = read_matrices(saved("desk;;0.25;0.5\n" + rows))
    assert (labels, stack[:, 0, 1].tolist()) == (["0.25", "0.5"], [0.3, 0.4])


def test_thousands_in_a_covariance_need_the_decimal_mark(saved):
    path = saved(',a,b\na,"1,600","1,200"\nb,"1,200",950\n')
    with pytest.raises(InputError, match="set the decimal option"):
        read_matrices(path)
    assert read_matrices(path, decimal=".").matrices.tolist() == [[1600, 1200], [1200, 950]]


@pytest.mark.parametrize("count", [1, 2, 3])
def test_matlab_stacks_along_the_last_axis(count, tmp_path):
    stack = np.array([MATRIX**power for power in range(1, count + 1)])
    labels = np.array(list("abc"), object)
    savemat(tmp_path / "a.mat", {"R": stack.T.squeeze(), "labels": labels, "TR": 2.0})
    matrices, found = read_matrices(tmp_path / "a.mat")
    assert (matrices.tolist(), found) == (stack.squeeze().tolist(), list("abc"))


def test_the_dates_of_a_rolling_correlation_name_its_matrices(returns, saved):
    rolling = returns.rolling(100).corr()[-8:]
    stack = read_matrices(saved(rolling))
    assert stack.subjects == [f"{day:%Y-%m-%d}" for day in returns.index[-2:]]
    assert_array_equal(stack.matrices.reshape(8, 4), rolling)


@pytest.mark.parametrize("order", [np.s_[:, ::-1], np.s_[::-1, :]], ids=["columns", "rows"])
def test_a_stack_is_read_by_its_labels_in_any_order(returns, saved, order):
    rolling = returns.rolling(100).corr()[-8:]
    found = read_matrices(saved(rolling.iloc[order]), as_frame=True)
    assert_array_equal(found.loc[rolling.index, rolling.columns], rolling)


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda stack: stack.iloc[:, :3], "name different variables"),
        (lambda stack: stack.sort_index(level=1), "each matrix's rows together"),
    ],
)
def test_a_stack_that_cannot_be_folded_says_why(returns, saved, spoil, words):
    with pytest.raises(InputError, match=words):
        read_matrices(saved(spoil(returns.rolling(100).corr()[-12:])))


@pytest.mark.parametrize(
    "text",
    [
        "1,,\n,1,.5\n,.5,1\n",
        ",a,b,c\na,1,,\nb,,1,.5\nc,,,1\n",
        ",a,b,c\na,1,?,NA\nb,?,1,.5\nc,NA,.5,1\n",
        "a,a,1\nb,c,.5\nc,c,1\n",
    ],
)
def test_blanks_stay_blank(text, saved):
    expected = [[1, np.nan, np.nan], [np.nan, 1, 0.5], [np.nan, 0.5, 1]]
    assert_array_equal(read_matrices(saved(text), partial=True).matrices, expected)


def test_records_keep_their_names_as_text(saved):
    text = "Cohort 2\n\nid;age;site\n007;23,5;NA\n010;n/a;n/a\n011;1;EU\n"
    assert read_records(saved(text)).astype(object).fillna(-1).to_dict("list") == {
        "id": ["007", "010", "011"],
        "age": [23.5, -1, 1],
        "site": ["NA", -1, "EU"],
    }


def test_a_blank_diagonal_makes_no_header_of_the_first_row(saved):
    matrices, labels = read_matrices(saved(",0.5,0.2\n0.5,,0.1\n0.2,0.1,\n"))
    assert (matrices.shape, matrices[0, 2], labels) == ((3, 3), 0.2, None)


@pytest.mark.parametrize(
    "text",
    [
        ",a,b,c\na,1\nb,.5,1\nc,n.s.,n.s.,1\n",
        ",1,2,3\na,1\nb,.5,1\nc,.1ns,.1ns,1\n",
        ",a,b,c\na,1,.5,.2-\nb,.5,1,.1-\nc,.2-,.1-,1\n",
    ],
)
def test_a_last_row_of_words_is_no_footnote(text, tmp_path):
    (path := tmp_path / "matrix.csv").write_text(text)
    with pytest.raises(InputError, match=r"row 4 holds .* not a number"):
        read_matrices(path)


@pytest.mark.parametrize("note", ["As of,31.12.2024", "Window,1.5 years", "Span,1.1.2020,1.1.2024"])
def test_a_footnote_may_begin_like_a_number(note, tmp_path):
    (path := tmp_path / "matrix.csv").write_text(f",a,b,c\na,1\nb,.5,1\nc,.2,.1,1\n{note}\n")
    assert read_matrices(path).labels == ["a", "b", "c"]


@pytest.mark.parametrize(
    "text",
    [
        "r,x,y\n.5,a,b\n-.25,a,c\n.125,b,c\n",
        "a,b,０．５\nA,c,-.25\nｂ,c,.125\n",
        ",a,b,c\n,-,-,-\na,1\nb,.5,1\nc,-.25,.125,1\n",
        ",a,b,c\nunit,-,-,-\na,1\nb,.5,1\nc,-.25,.125,1\n",
    ],
)
def test_other_spellings_and_a_row_of_units_add_no_variable(text, saved):
    matrix, labels = read_matrices(saved(text))
    assert (matrix.tolist(), labels) == (MATRIX.tolist(), list("abc"))


def test_a_blank_first_cell_makes_no_names_of_the_entries(saved):
    matrix, labels = read_matrices(saved(",.5,-.25\n.5,1,.125\n-.25,.125,1\n"))
    assert (matrix[1:].tolist(), labels) == (MATRIX[1:].tolist(), None)
    with pytest.warns(Notice, match="took .25, .5 for the variables' names"):
        read_matrices(saved(",.25,.5\n.25,1,.125\n.5,.125,1\n"))
