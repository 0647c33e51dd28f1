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
        rewrite: Makes its text a plain table.
        percent: Whether its values are percent, with Ken French's codes for missing ones.
        adjusted: Whether its prices allow for splits.
    """

    name: str = ""
    kind: str | None = None
    rewrite: Callable[[str], str] | None = None
    orientation: str | None = None
    percent: bool = False
    adjusted: bool = False


NO_PRESET = Preset()


def preset_for(path: Path, start: bytes) -> Preset:
    if re.search(rb"(?i)This file was created (by|using) .*database", start):
        return Preset("Ken French", "returns", _first_french_table, percent=True)
    if re.match(rb"#\s*File\s+Sub-brick\b", start):
        return Preset("3dROIstats", "signals", _roi_stats_table)
    if path.suffix.lower() == ".netts":
        return Preset("AFNI", "signals", orientation="variable-by-time")
    return Preset("AFNI", "signals") if path.suffix.lower() == ".1d" else NO_PRESET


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
