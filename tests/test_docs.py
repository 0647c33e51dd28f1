"""The manual's code runs, its links lead somewhere, and it names all that is public."""

import re
from pathlib import Path

import pytest

import corrgan as cg
from corrgan.cli.main import COMMANDS

ROOT = Path(__file__).parents[1]
API = (ROOT / "docs/api.md").read_text("utf-8")
PAGES = [page for folder in ("", "docs", "checkpoints") for page in (ROOT / folder).glob("*.md")]


def python_blocks(page, heading=""):
    text = (ROOT / page).read_text("utf-8")
    return re.findall(r"^```python\n(.*?)^```", text[text.index(heading) :], re.S | re.M)


def anchors(page):
    prose = re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.S | re.M)
    headings = re.findall(r"^#+ (.*)", prose.lower(), re.M)
    return {re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        *(f"docs/{name}.md" for name in ("generators", "matrices", "targets", "linear", "nulls")),
    ],
)
def test_the_python_blocks_run(page, tmp_path, monkeypatch):
    blocks = python_blocks(page)
    assert blocks
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in blocks:
        exec(compile(block, page, "exec"), names)


def test_the_example_of_covariates_runs():
    exec("".join(python_blocks("docs/training.md", "## Covariates")), {"cg": cg})


@pytest.mark.parametrize(("page", "count"), [("markets", 4), ("brains", 2), ("simulation", 3)])
def test_the_examples_print_what_the_page_shows(page, count, capsys):
    preamble = "" if page == "simulation" else python_blocks(f"docs/{page}.md")[0]
    text = (ROOT / f"docs/{page}.md").read_text("utf-8")
    examples = re.findall(r"^```python\n([^`]*)^```\n\n```text\n(.*?)^```", text, re.S | re.M)
    assert len(examples) == count
    for code, shown in examples:
        exec(preamble + code, {})
        assert capsys.readouterr().out == shown


@pytest.mark.parametrize(
    ("library", "page"), [("skfolio", "docs/markets.md"), ("nilearn", "docs/brains.md")]
)
def test_results_go_into_other_libraries(library, page, monkeypatch):
    """They come with the extra `peers`."""
    monkeypatch.setenv("MPLBACKEND", "agg")
    pytest.importorskip(library)
    exec(python_blocks(page)[0] + python_blocks(page, f"## Into {library}")[0], {})


def test_every_link_leads_to_a_file_and_a_heading():
    broken = []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append((page.name, path, anchor))
    assert broken == []


def test_the_manual_lists_each_public_name_and_command():
    assert [name for name in (*cg.__all__, *COMMANDS) if f"`{name}`" not in API] == []


def test_each_public_name_has_a_docstring_for_the_reference():
    assert [name for name in cg.__all__ if not getattr(cg, name).__doc__] == []
