"""Programs' text files, each as a small change that makes it a plain table."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from corrgan.errors import notify
from corrgan.io.grid import HEAD_ROWS
from corrgan.io.opening import choose


@dataclass(frozen=True)
class Preset:
    """What is known of a program's or a vendor's files.

    Attributes:
        mark: A pattern in the file's first page.
        unit: What divides its values.
        adjusted: Whether its prices allow for splits.
        previous: The plain name of the column of previous closes.
    """

    name: str = ""
    mark: bytes = b""
    suffix: str = ""
    rewrite: Callable[[str], str] | None = None
    kind: str | None = None
    orientation: str | None = None
    missing: tuple[float, ...] = ()
    unit: float = 1.0
    adjusted: bool = False
    previous: str = ""


def preset_for(path: Path, start: bytes) -> Preset:
    for preset in _PRESETS:
        if re.search(preset.mark, start) if preset.mark else preset.suffix == path.suffix.lower():
            return preset
    return Preset()


def _first_french_table(text: str) -> str:
    """Further tables, of other weights and periods, follow a blank line."""
    if not (first := re.search(r"""^[ "]*\d{4,8}["\s,;]+-?\d""", text, re.MULTILINE)):
        return text
    *title, names = filter(re.compile(r"\w").search, ["Data", *text[: first.start()].splitlines()])
    body, *rest = re.split(r"\n[\s,;]*\n(?=[ \"]*[A-Za-z,;\t])", text[first.start() :], maxsplit=1)
    if rest and re.search(r'^[ "]*\d{4}', rest[0], re.MULTILINE):
        notify(f"read only the file's first table: {title[-1].strip()}")
    return f"{names}\n{body}\n"


def _roi_stats_table(text: str) -> str:
    """`3dROIstats -1Dformat` heads two columns that it then writes as comments."""
    names, _, body = text.partition("Sub-brick")[2].lstrip("# \t\n").partition("\n")
    rows = [line for line in body.splitlines() if not line.startswith("#")]
    return "\n".join("\t".join(line.split()) for line in [names, *rows])


_PRESETS = (
    Preset(
        "Ken French",
        rb"(?i)This file was created (by|using) .*database",
        rewrite=_first_french_table,
        kind="returns",
        missing=(-99.99, -999),
        unit=100.0,
    ),
    Preset("3dROIstats", rb"\A#\s*File\s+Sub-brick\b", rewrite=_roi_stats_table, kind="signals"),
    Preset("AFNI", suffix=".1d", kind="signals"),
    Preset("AFNI", suffix=".netts", kind="signals", orientation="variable-by-time"),
)


def matrix_lines(lines: list[bytes], key: str | None) -> tuple[list[bytes], str | None]:
    """A matrix's file as a plain table, and the key if that has not used it."""
    # AFNI's .netcc holds the labels, then blocks of other measures under # CC and # FZ.
    starts = {line[1:].decode().strip(): n for n, line in enumerate(lines) if line[:1] == b"#"}
    if "CC" in starts:
        start = starts[choose("block", [name for name in starts if name.isalnum()], key or "CC")]
        labels = [line for line in lines[: starts["CC"]] if line.strip() and line[:1] != b"#"]
        return [*labels[:1], *takewhile(lambda line: line[:1] != b"#", lines[start + 1 :])], None
    if any(re.fullmatch(rb"\s*-+\+-+\s*", line) for line in lines[:HEAD_ROWS]):  # Stata's rules
        return [line.replace(b"|", b" ") for line in lines], key
    return [line.removeprefix(b"# ") for line in lines[:1]] + lines[1:], key  # numpy.savetxt
