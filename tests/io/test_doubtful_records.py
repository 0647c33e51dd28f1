"""Small tables of groups, covariates and values, with comments, totals and stray words."""

import pytest

import corrgan as cg
from corrgan.io.records import read_members, read_records, read_values

pytestmark = pytest.mark.filterwarnings("ignore::corrgan.errors.Notice")


def test_a_row_of_totals_is_no_subject(saved):
    with pytest.raises(cg.InputError, match="last row, Total, sums up"):
        read_records(saved("id,age\na,20\nb,30\nTotal,50\n"))


def test_groups_below_comments_and_in_another_case(saved):
    path = saved("# Exported: 2021-11-22\nticker,sector\nb,Oil\na,Banks\nc,OIL\n")
    with pytest.warns(cg.Notice, match="one group: Oil and OIL"):
        assert read_members(str(path), None, [*"abc"]) == ["Banks", "Oil", "Oil"]


def test_a_word_between_a_lists_header_and_its_numbers_is_named(saved):
    with pytest.warns(cg.Notice, match="not for values: value, about 0.25"):
        assert list(read_values(saved("value\nabout 0.25\n1.5\n1.25\n"))) == [1.5, 1.25]
