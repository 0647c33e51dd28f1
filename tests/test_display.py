"""Diagnoses and generators say what they are, at a prompt and in a notebook."""

import math
from xml.etree import ElementTree

import pandas as pd
import pytest

import corrgan as cg

NAMES = ["<img src=x onerror=alert(1)>", "A&B\x1b[2J\n", "Zürich"]


def table_text(shown):
    table = ElementTree.fromstring(shown._repr_html_())
    assert {part.tag for part in table.iter()} <= {"table", "tr", "th", "td"}
    return " ".join(table.itertext())


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: cg.check([[1, 2], [2, 1]]), ["invalid", "r(1, 2) = 2", "corrgan repair"]),
        (lambda: cg.LKJ(5, 2), ["LKJ(dim=5, eta=2, method='onion')"]),
        (lambda: cg.Spectrum([1.5, 0.5]), ["Spectrum(...)", "variables 2"]),
        (
            lambda: (
                cg.LKJ(4)
                .given(entries={(0, 3): 0.25})
                .given(groups=list("aabb"), blocks={("b", "b"): 0.5})
            ),
            ["LKJ(dim=4", "given r(0, 3) = 0.25", "given block mean(b, b) = 0.5"],
        ),
        (
            lambda: cg.load("fmri").given(covariates={"sex": "F"}),
            ["116: Precentral_L", "subjects 1 to 160", "given sex = F", "age: 8 to 13"],
        ),
        (
            lambda: cg.load("equities", dim=9, window=math.inf, mean=0.3),
            ["variables 9", "free of noise", "dates 2000-", "given mean 0.3"],
        ),
    ],
)
def test_both_forms_give_the_facts(make, words):
    shown = make()
    for text in (" ".join(repr(shown).split()), table_text(shown)):
        assert [each for each in words if each not in text] == []


def test_a_forecast_names_its_assets(returns):
    assert "horizon=21" in (text := table_text(cg.forecast(returns, horizon=21)))
    assert "AAA, BBB" in text


def test_labels_stay_text():
    matrix = pd.DataFrame([[1, 0.9, 0.9], [0.9, 1, 0.2], [0.9, 0.2, 1]], NAMES, NAMES)
    for shown in (cg.check(matrix), cg.Strengths(cg.nearest(matrix, min_eigenvalue=0.1), 50)):
        for text in (repr(shown), table_text(shown)):
            assert rf"{NAMES[0]}, A&B\x1b[2J\n, Zürich" in text
