"""The manual's code runs, and its reference is complete."""

import inspect
import re
from pathlib import Path

import pytest

import corrgan as cg
from corrgan.cli.main import COMMANDS
from corrgan.cli.sample_options import SUBCOMMANDS

ROOT = Path(__file__).parents[1]
API = (ROOT / "docs/api.md").read_text("utf-8")


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        *(
            f"docs/{name}.md"
            for name in ("covariates", "generators", "matrices", "targets", "linear")
        ),
    ],
)
def test_the_python_blocks_run(page, tmp_path, monkeypatch):
    text = (ROOT / page).read_text("utf-8")
    blocks = re.findall(r"^```python\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
    assert blocks
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in blocks:
        exec(compile(block, page, "exec"), names)


@pytest.mark.parametrize(("page", "count"), [("examples", 7), ("simulation", 4)])
def test_the_examples_print_what_the_page_shows(page, count, tmp_path, monkeypatch, capsys):
    text = (ROOT / f"docs/{page}.md").read_text("utf-8")
    examples = re.findall(r"^```python\n(.*?)^```\n\n```text\n(.*?)^```", text, re.S | re.M)
    assert len(examples) == count
    monkeypatch.chdir(tmp_path)
    for code, shown in examples:
        exec(code, {})
        assert capsys.readouterr().out == shown


@pytest.mark.parametrize("library", ["skfolio", "nilearn"])
def test_results_go_into_other_libraries(library, monkeypatch):
    """They come with the extra `peers`."""
    monkeypatch.setenv("MPLBACKEND", "agg")
    pytest.importorskip(library)
    text = (ROOT / "docs/examples.md").read_text("utf-8")
    exec(re.search(rf"^## Into {library}.*?^```python\n(.*?)^```", text, re.S | re.M)[1], {})


@pytest.mark.parametrize("name", cg.__all__)
def test_the_reference_gives_each_public_name_with_its_parameters(name):
    entry = re.search(rf"^\| `{name}(?:\((.*?)\))?` \|", API, re.MULTILINE)
    assert entry
    if entry[1] is not None:
        listed = re.findall(r"(?:^|, )\**(\w+)", entry[1])
        assert listed == list(inspect.signature(getattr(cg, name)).parameters)


def test_the_reference_gives_each_command():
    assert [name for name in COMMANDS if f"`corrgan {name}" not in API] == []
    assert [name for name in SUBCOMMANDS if f"| `{name}` |" not in API] == []
