"""Tables from papers, and the files of weights, bounds and groups that go with a matrix."""

import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import corrgan as cg
from corrgan.io.records import read_members, read_numbers

NAMES = ["Market", "Default", "Life"]
MATRIX = pd.DataFrame([[1, 0.5, -0.25], [0.5, 1, 0.125], [-0.25, 0.125, 1]], NAMES, NAMES)
BROKEN = "1,.9,.9\n.9,1,.1\n.9,.1,1\n"


def shown(result, **options):
    assert result.code == 0, result.err
    return pd.read_csv(io.StringIO(result.out), **(options or {"index_col": 0}))


@pytest.mark.parametrize(
    ("text", "left_out"),
    [
        (",M,SD,1,2,3\n1. a,3,.5,—\n2. b,4,.6,.5†,—\n3. c,5,.7,–.25,.125,—\n", "M, SD"),
        ("Variable,M,(1),(2)\n(1) a,.3,,\n(2) b,.4,.5,\n(3) c,.5,-.25,.125\n", "M"),
        (",1,2,3,SD\na,1,.5,-.25,2\nb,.5,1,.125,3\nc,-.25,.125,1,4\n", "SD"),
        (",1,2,3\n1. a,1\n2. b,.5,1\n3. c,-.25,.125,1\nM,3,4,5\n", "M"),
    ],
)
def test_statistics_beside_a_papers_matrix_are_left_out_by_name(text, left_out, saved):
    with pytest.warns(cg.Notice, match=f"beside the matrix: {left_out}$"):
        assert_allclose(cg.read_matrices(saved(text)).matrices, MATRIX)


@pytest.mark.parametrize(
    "text",
    [
        ",,a,b,c\na,r,—\n,p,—\nb,r,.5,—\n,p,< .001,—\nc,r,-.25,.125,—\n,p,< .001,.2,—\n",
        ",,a,b,c\na,r,—\n,df,—\nb,r,.5,—\n,df,98,—\nc,r,-.25,.125,—\n,df,98,98,—\n",
        ",(1),(2),(3)\n(1) a,1\n(2) b,.5,1\n,(.01)\n(3) c,-.25,.125,1\n,(.02),(.3)\n",
        ";1;2\n1. a\n2. b;.5\n;[.3, .7]\n3. c;-.25;.125\n;[-.4, -.1];[.01, .2]\n",
    ],
)
def test_lines_of_p_values_and_intervals_are_left_out(text, saved):
    with pytest.warns(cg.Notice) as notices:
        assert_allclose(cg.read_matrices(saved(text)).matrices, MATRIX)
    assert "lines without a name" in str(notices[0].message)


@pytest.mark.parametrize(
    "text",
    [
        ",1,2\n2. b,.5\n3. c,-.25,.125\n",
        ",2,3\n1. a,.5,-.25\n2. b,,.125\n",
        ",1,2,3\n,a,b,c\na,1,.5,-.25\nb,.5,1,.125\nc,-.25,.125,1\n",
        "i,j,r\n1,2,.5\n1,3,-.25\n2,3,.125\n",
    ],
)
def test_numbered_variables_keep_their_entries(text, saved, silently):
    with silently():
        assert_allclose(cg.read_matrices(saved(text)).matrices, MATRIX)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (",Life,Health\nMarket,.5,.5\nDefault,.5,.5\n", r"rows \(Market, Default\) and the col"),
        (",Mk,De\nDefault,.5\nLife,-.25,.125\n", "different variables"),
        (",a,b,c\na,,tbd,\nb,.1,,\nc,.2,.3,\n", "row 2 holds 'tbd'"),
        (",a,b,SCR\na,1,.5,100\nb,.5,1,200\n", "only a column for SCR"),
        ("x,y,r\na,b,about .5\na,c,.2\nb,c,.1\n", "a, b has 'about .5'"),
    ],
)
def test_a_table_that_is_no_matrix_is_refused_in_its_own_names(text, cause, saved):
    with pytest.raises(cg.InputError, match=cause):
        cg.read_matrices(saved(text), partial=True)


def test_abbreviated_columns_need_no_unit_diagonal(saved):
    assert cg.read_matrices(saved(",Mk,NL\nMarket,4\nNon-life,1,9\n")).labels[1] == "Non-life"


def test_first_pairs_without_a_value_keep_their_variables(saved):
    text = "x,y,r\nd,e,\na,d,\na,b,.5\nb,c,.2\n"
    assert cg.read_matrices(saved(text)).labels == list("deabc")


@pytest.mark.parametrize("text", ["a,b,r\na,b,.5\nb,c,.2\n", "a,b,c\n4,2,0\n2,9,0\n0,0,.25\n"])
def test_neither_a_header_nor_a_covariance_is_taken_for_a_pair(text, saved):
    assert cg.read_matrices(saved(text)).labels == list("abc")


def test_columns_of_pairs_are_chosen_by_key_or_with_a_notice(saved):
    assert cg.read_matrices(saved("x,y,2019,2020\na,b,.5,.4\nb,c,.1,.2\n"), "2020")[1] == [*"abc"]
    with pytest.warns(cg.Notice, match="column r, and left out: weight"):
        cg.read_matrices(saved("x,y,r,weight\na,b,.5,10\nb,c,.1,2\n"))


def test_a_frames_rows_are_matched_whatever_their_case():
    shuffled = MATRIX.iloc[::-1].rename(index=lambda name: f"{name.lower()} ")
    pd.testing.assert_frame_equal(cg.nearest(shuffled), MATRIX)


def test_a_pivot_of_one_triangle_is_not_taken_for_a_smaller_matrix():
    with pytest.raises(cg.InputError, match="different variables"):
        cg.Bounded(MATRIX.iloc[:-1, 1:].where([[True, True], [False, True]]), 1)


def test_files_of_blocks_are_matched_by_label(command, saved):
    mean, std = saved(",x,y\nx,.5,.1\ny,.1,.2\n", "m.csv"), saved(",y,x\ny,.02,.03\nx,.03,.1\n")
    result = command("sample", "blocks", "--sizes", 9, 9, "--mean-file", mean, "--std-file", std)
    assert shown(result, header=None).to_numpy()[np.triu_indices(9, 1)].std() == pytest.approx(0.1)


def test_impossible_blocks_are_named():
    with pytest.raises(cg.InfeasibleError, match="blocks x, y"):
        cg.Blocks([5, 5], pd.DataFrame([[0.2, 0.9], [0.9, 0.2]], [*"xy"], [*"xy"]), 0)


@pytest.mark.parametrize("weights", [",2,3,1\n2,,,99\n3,,,\n1,99,,\n", "i,j,weight\n2,1,99\n"])
def test_numbers_in_a_file_of_weights_are_the_variables(weights, command, saved):
    result = command("repair", saved(BROKEN), "--weights", saved(weights, "w.csv"))
    expected = cg.nearest(np.loadtxt(saved(BROKEN), delimiter=","), weights={(0, 1): 99})
    assert_allclose(shown(result, header=None), expected)


def test_names_that_match_nothing_are_read_in_order_with_a_notice(command, saved):
    result = command("repair", saved(BROKEN), "--weights", saved("c,a,9\nb,c,2\n", "w.csv"))
    assert "its order to be c, a, b" in result.err


@pytest.mark.parametrize("option", ["--low", "--fixed"])
def test_bounds_take_their_variables_from_the_largest_file(option, command, saved):
    few, all_three = saved("b,a,.1\n", "few.csv"), saved("a,b,.5\nb,c,.2\n")
    drawn = shown(command("sample", "bounded", option, few, "--high", all_three, "--seed", 0))
    assert 0.1 <= drawn.at["a", "b"] <= 0.5
    assert drawn.at["b", "c"] <= 0.2


def test_a_fixed_entry_outside_the_bounds_is_named(command, saved):
    result = command("sample", "bounded", "--fixed", saved("a,b,-.5\nb,c,.2\n"), "--low", 0)
    assert "outside the bounds: r(a, b)\n" in result.err


def test_codes_of_groups_stay_as_typed(saved, silently):
    path = saved("risk,group\nLife,1.10\nMarket,1.1\nDefault,2.0\nSource: own\n")
    with silently():
        assert read_members(path, None, NAMES) == ["1.1", "2", "1.10"]


def test_a_surveys_code_is_left_out_beside_larger_amounts(command, saved):
    survey = saved("rating,income\n" + "1,900\n2,1500\n5,2100\n" * 9 + "99,1200\n", "survey.csv")
    matrix = saved(",rating,income\nrating,1,0\nincome,0,1\n")
    result = command("simulate", matrix, "--observed", survey, "--length", 500, "--seed", 0)
    assert shown(result, header=0).rating.max() == 5
    assert "rating (at 28)" in result.err


def test_strengths_may_stand_before_their_labels(saved):
    assert read_numbers(saved("s;risk\n0,5;Life\n0,25;Market\n"), NAMES, 3) == [0.25, None, 0.5]
    with pytest.raises(cg.InputError, match="Market has 'high'"):
        read_numbers(saved("risk,s\nLife,0.5\nMarket,high\n"), NAMES, 3)


@pytest.mark.parametrize(
    "call",
    [
        lambda: cg.nearest(MATRIX, weights={("Life", "Default"): -1}),
        lambda: cg.nearest(MATRIX, fixed=MATRIX == 0.125, bounds=(0.2, 1)),
        lambda: cg.to_correlation(MATRIX * [1, 1, 0], "covariance"),
    ],
)
def test_refusals_use_the_labels(call):
    with pytest.raises(cg.InputError, match=r"Default, Life\)|variable Life"):
        call()


@pytest.mark.parametrize("scale", [1, 4])
@pytest.mark.parametrize(
    "names",
    [
        ["1", "2", "3"],
        ["1", "2", "total"],
        ["x", "1", "2"],
        ["<.5", "[.5,1)", ">1"],
        ["M", "m", "N"],
    ],
)
def test_a_whole_matrix_is_read_whatever_its_names_look_like(names, scale, saved, silently):
    with silently():
        read = cg.read_matrices(saved(pd.DataFrame(MATRIX.to_numpy() * scale, columns=names)))
    assert_allclose(read.matrices, MATRIX * scale)
    assert read.labels == names


def test_a_lower_triangle_may_be_upside_down(saved):
    read = cg.read_matrices(saved(",a,b,c\nc,-.25,.125,1\nb,.5,1,\na,1,,\n"))
    assert_allclose(read.matrices, MATRIX)


def workbook(path, entry):
    book = openpyxl.Workbook()
    for row in [["", *"abc"], ["a", 1], ["b", 0.5, 1], ["c", entry, 0.5, 1]]:
        book.active.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize("cell", ["-", "#REF!", "#DIV/0!"])
def test_a_dash_or_an_error_is_not_taken_for_a_blank(cell, command, saved, tmp_path):
    whole = saved(",a,b,c\na,1\nb,.5,1\nc,.5,.5,1\n", "whole.csv")
    table = saved(f",a,b,c\na,1\nb,.5,1\nc,{cell},.5,1\n")
    pairs = saved(f"a,b,.5\nb,c,.5\nc,a,{cell}\n", "pairs.csv")
    for path in table, pairs, workbook(tmp_path / "m.xlsx", cell):
        for words in ["complete"], ["repair", whole, "--weights"], ["repair", whole, "--low"]:
            assert "has a dash or a spreadsheet's error" in command(*words, path).err
        with pytest.warns(cg.Notice, match="as blanks, from the pair (a, c|c, a) on"):
            cg.read_matrices(path)


def test_dashes_that_leave_no_doubt_are_blanks(saved, silently):
    with silently():
        read = cg.read_matrices(saved(",a,b,c\na,-,-,\nb,.5,-,-\nc,#N/A,.2,-\n"), partial=True)
    assert np.isnan(read.matrices[2, 0])
    assert read.matrices[1, 2] == 0.2


def test_an_error_is_no_strength_and_no_group(saved):
    path = saved("Life,0.5\nMarket,#REF!\n")
    with pytest.raises(cg.InputError, match="Market has a dash or a spreadsheet's error"):
        read_numbers(path, NAMES, 3)
    with pytest.raises(cg.InputError, match="Market has the error #REF!"):
        read_members(path, None, NAMES)


def test_a_formula_without_a_saved_value_is_no_blank(tmp_path):
    assert np.isnan(cg.read_matrices(workbook(tmp_path / "m.xlsx", None)).matrices[2, 0])
    with pytest.raises(cg.InputError, match="formula in B4 has no saved value"):
        cg.read_matrices(workbook(tmp_path / "m.xlsx", "=B3*C4"))


def test_one_list_of_pairs_may_hold_the_matrix_its_weights_and_its_bounds(command, saved):
    path = saved("x,y,r,Weight,low,high\na,b,.9,9,,\na,c,.9,1,,.6\nb,c,.1,2,,\n")
    result = command("repair", path, "--weights", path, "--low", path, "--high", path)
    expected = cg.nearest(
        np.loadtxt(io.StringIO(BROKEN), delimiter=","),
        weights={(0, 1): 9, (1, 2): 2},
        bounds=(None, {(0, 2): 0.6}),
    )
    assert_allclose(shown(result), expected)


def test_correlations_are_not_guessed_to_be_the_weights(command, saved):
    path = saved("x,y,r,trust\na,b,.9,9\na,c,.9,1\nb,c,.1,2\n")
    assert "more than one column of values" in command("repair", path, "--weights", path).err


def test_spss_regression_table_is_one_matrix(saved):
    text = (
        "Correlations\n,,a,b,c\nPearson Correlation,a,1.000,.500,-.250\n,b,.500,1.000,.125\n"
        ",c,-.250,.125,1.000\nSig. (1-tailed),a,.,.000,.006\n,b,.000,.,.108\n,c,.006,.108,.\n"
        "N,a,100,100,100\n,b,100,100,100\n,c,100,100,100\n"
    )
    with pytest.warns(cg.Notice, match=r"left out: Sig. \(1-tailed\), N"):
        assert_allclose(cg.read_matrices(saved(text)).matrices, MATRIX)


def test_a_label_keeps_its_double_space_in_a_workbook(tmp_path):
    cg.write_matrices(path := tmp_path / "m.xlsx", np.eye(2), labels=["a  b", "a b"])
    assert cg.read_matrices(path).labels == ["a  b", "a b"]


@pytest.mark.parametrize("flag", ["partial", "as_frame"])
def test_the_word_no_is_not_taken_for_true(flag, saved):
    with pytest.raises(cg.InputError, match=f"{flag} must be true or false"):
        cg.read_matrices(saved(BROKEN), **{flag: "no"})
