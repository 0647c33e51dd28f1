import json
import shutil

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure

import corrgan as cg
from corrgan.evaluation import plots
from corrgan.evaluation.ranking import FEWEST_REAL
from corrgan.evaluation.rows import REAL, RESAMPLED
from corrgan.evaluation.seen import basis
from corrgan.generators import FAMILIES
from corrgan.matrix.entries import gram

LABELS = ["<script>", "=1+1", *"abcdefghij"]
GROUPS = ["<b>"] * 4 + ["$a$"] * 4 + ["c"] * 4
MINE = "<img src=x.png> $model_$"
CHROMIUM = shutil.which("chromium")
OFFLINE = "--disable-gpu --disable-quic --disable-background-networking --disable-component-update"


def frames(stack, labels=LABELS):
    return [pd.DataFrame(matrix, labels, labels) for matrix in stack]


@pytest.fixture(scope="module")
def report(market):
    backwards = frames(market(40, 3)[:, ::-1, ::-1], LABELS[::-1])
    candidates = {MINE: backwards, "LKJ": cg.LKJ(12)}
    options = {"held_out": market(40, 2), "field": "finance", "groups": GROUPS, "size": 40}
    return cg.compare(frames(market(60, 1)), candidates, **options)


@pytest.fixture(scope="module")
def page(report, tmp_path_factory):
    return report.save(tmp_path_factory.mktemp("report"))


def test_every_family_and_both_floors_are_rows(report):
    baselines = report.table[report.table["source"] == "baseline"]
    assert len(baselines) == len(FAMILIES)
    assert {REAL, RESAMPLED, "LKJ", "LKJ (fitted)"} <= set(report.table.index)
    assert (baselines["milliseconds"] > 0).all()
    assert (baselines["basis"] == "held out").all()
    assert report.table["distance"].is_monotonic_increasing


def test_baselines_are_no_straw_men(report):
    fits = report.table.loc[["Moments", "Distribution", "Factor", "RandomVectors", "LogMatrix"]]
    assert (fits["wasserstein"] < 0.05).all()
    assert (fits["std_of_means"] > report.table.at[REAL, "std_of_means"] / 2).all()


def test_a_stack_is_aligned_by_label_and_never_called_held_out(report):
    assert report.table.at[MINE, "edge_correlation"] > 0.95
    assert f"is {MINE}, at" in report.summary
    assert "(possibly in-sample)" in report.summary


def test_the_json_holds_the_tables_numbers(report, page):
    scores = pd.DataFrame(json.loads(page.with_suffix(".json").read_text())["scores"]).T
    numbers = report.table.select_dtypes("number")
    assert np.array_equal(scores[numbers.columns].astype(float), numbers, equal_nan=True)


@pytest.mark.skipif(CHROMIUM is None, reason="needs chromium on PATH")
def test_the_page_in_a_browser(report, page):
    playwright = pytest.importorskip("playwright.sync_api")
    requests, messages = [], []
    with playwright.sync_playwright() as driver:
        tab = driver.chromium.launch(executable_path=CHROMIUM, args=OFFLINE.split()).new_page()
        tab.on("request", lambda request: requests.append(request.url))
        tab.on("console", lambda message: messages.append(message.text))
        tab.goto(page.as_uri())
        assert tab.locator("#ranking tbody tr").count() == len(report.table)
        assert MINE in tab.inner_text("#ranking")
        assert "<script>, =1+1, a" in tab.text_content("#variables")
        assert "<b> and $a$" in tab.text_content("main")
        assert tab.locator("script").count() == 0
        assert tab.locator("img[alt^='Plot']").count() == 8
        assert tab.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        for width in (1280, 360):
            tab.set_viewport_size({"width": width, "height": 800})
            assert tab.evaluate("document.documentElement.scrollWidth") <= width
        tab.set_content(report._repr_html_())
        assert tab.evaluate("document.styleSheets.length + document.images.length") == 0
        assert MINE in tab.inner_text("div table")
        tab.click("summary")
        frame = tab.frame_locator("iframe")
        frame.get_by_role("link", name="Separate checks").click()
        assert MINE in frame.locator("#ranking").inner_text()
    assert [url for url in requests if not url.startswith("data:")] == [page.as_uri()]
    assert messages == []


@pytest.mark.parametrize(
    "plot", [*plots.STYLISED_FACTS.values(), *plots.NETWORK_MEASURES.values(), plots.plot_means]
)
def test_plots_take_any_named_stacks(market, plot):
    ax = Figure().subplots()
    plot(ax, {"real": market(20, 1), "one small matrix": np.eye(3), "frames": frames(market(2, 2))})
    assert ax.get_legend_handles_labels()[1] == ["real", "one small matrix", "frames"]


def test_the_marchenko_pastur_curve_fits_noise():
    ax, noise = Figure().subplots(), gram(np.random.default_rng(0).standard_normal((30, 60, 240)))
    plots.plot_spectrum(ax, {"noise": noise}, window=240)
    heights, edges, _ = ax.patches[0].get_data()
    curve = np.interp((edges[1:] + edges[:-1]) / 2, *ax.lines[0].get_data())
    assert np.abs(curve - heights).mean() < 0.2 * heights.mean()


def test_a_heatmap_puts_clusters_side_by_side():
    interleaved = np.where(np.eye(4), 1, np.tile([[0.8, 0], [0, 0.8]], (2, 2)))
    shown = plots.plot_heatmap(Figure().subplots(), interleaved).get_array()
    assert shown.diagonal(1).tolist() == [0.8, 0, 0.8]


def record(training, held_out=None, unit="date", fingerprint="same"):
    parts = [
        span and {"unit": unit, "start": span[0], "end": span[1]} for span in (training, held_out)
    ]
    return {"training": parts[0], "held_out": parts[1], "fingerprint": fingerprint}


EARLY, LATE, WHOLE = (
    ("2000-01-03", "2015-12-31"),
    ("2016-01-04", "2020-05-22"),
    ("2000-01-03", "2020-05-22"),
)


@pytest.mark.parametrize(
    ("trained", "scored", "expected"),
    [
        (record(EARLY, LATE), record(EARLY, LATE), "held out"),
        (record(WHOLE), record(EARLY, LATE), "in-sample"),
        (record(WHOLE), record(WHOLE), "in-sample"),
        (record(EARLY, LATE), record(WHOLE), "partly in-sample"),
        (record(EARLY, fingerprint="other"), record(LATE), "held out"),
        (record(WHOLE, fingerprint="other"), record(EARLY, LATE), "possibly in-sample"),
        (record((1, 9), (10, 12), "subject"), record((1, 9), (10, 12), "subject"), "held out"),
        (record((1, 9), unit="subject"), record((1, 9), (10, 12), "subject"), "possibly in-sample"),
        (
            record((1, 9), None, "subject", "other"),
            record((1, 9), (10, 12), "subject"),
            "possibly in-sample",
        ),
        (record((1, 9), unit="subject"), record(WHOLE), "possibly in-sample"),
        (None, record(EARLY, LATE), "possibly in-sample"),
    ],
)
def test_a_model_is_held_out_only_where_its_record_proves_it(trained, scored, expected):
    assert basis(trained, scored) == expected


def test_a_seed_repeats_and_a_new_candidate_changes_no_other_row(market):
    def scores(**more):
        table = cg.compare(
            market(30, 1), {"lkj": cg.LKJ(12)} | more, baselines=False, size=20
        ).table
        return table.loc[["lkj", REAL, RESAMPLED]].filter(regex="^(?!milliseconds|rank|behind)")

    pd.testing.assert_frame_equal(scores(), scores(other=cg.LKJ(12, 3)))


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"data": np.eye(12)}, "at least 4 real matrices"),
        ({"data": np.ones((9, 1, 1))}, "at least 2"),
        ({"data": [2 * np.eye(12)] * 9}, "covariance"),
        ({"candidates": [np.eye(12)]}, "need names"),
        ({"candidates": {"small": np.eye(3)}}, "small: it has 3 variables"),
        ({"candidates": {"gaps": np.full((12, 12), np.nan)}}, "gaps: every matrix"),
        ({"candidates": {REAL: np.eye(12)}}, "rename"),
        ({"held_out": np.eye(3)}, "held_out has 3"),
        ({"size": 10**6}, "at most 5,000"),
        ({"candidates": dict.fromkeys(range(101))}, "candidates must be at most 100"),
        ({"candidates": {1: np.eye(12), "1": np.eye(12)}}, "read the same"),
        ({"data": np.zeros((1002, 1001))}, "at most 1,000"),
        ({"field": "stocks"}, "finance, neural"),
        ({"groups": "abc"}, "each of 12 variables"),
        ({"groups": [1] * 12, "labelled": False}, "need labelled"),
        ({"data": cg.LKJ(51).sample(4, rng=0), "groups": range(51)}, "at most 50"),
        ({"data": np.random.default_rng(0).standard_normal((99, 3)), "window": 0}, "at least 3"),
    ],
)
def test_refusals(market, change, words):
    with pytest.raises(cg.InputError, match=words):
        cg.compare(**{"data": market(9, 1), "baselines": False} | change)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@settings(max_examples=12)
@given(
    st.integers(2, 4),
    st.integers(FEWEST_REAL, FEWEST_REAL + 4),
    st.integers(1, 12),
    st.sampled_from([1, 2, 9]),
    st.booleans(),
)
def test_tiny_and_degenerate_stacks_give_scores(dim, reals, fakes, rank, alike):
    stack = gram(np.random.default_rng(0).standard_normal((reals + fakes, dim, rank)))
    stack = stack[:1].repeat(len(stack), axis=0) if alike else stack
    report = cg.compare(stack[:reals], {"mine": stack[reals:]}, baselines=False, size=10)
    assert np.isfinite(report.table["distance"]).all()
    assert "mine" in str(report)
    assert np.isfinite(report.worst_pairs("mine")["errors"]).all()
    with pytest.raises(cg.InputError, match=f"at least {FEWEST_REAL} real matrices"):
        cg.compare(stack[: FEWEST_REAL - 1], {"mine": stack}, baselines=False)


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_degenerate_candidates_still_give_a_page(tmp_path):
    odd = {"lopsided": [[1, 2], [0.5, 1]], "\x1b[2J": np.zeros((3, 2, 2)), "ones": np.ones((2, 2))}
    report = cg.compare(cg.LKJ(2).sample(4, rng=0), odd, groups=["a", "a"], baselines=False)
    assert report.table.loc[list(odd), "valid"].tolist() == [0, 0, 1]
    assert "\x1b" not in str(report)
    assert "lopsided" in report.save(tmp_path).read_text("utf-8")
