"""Programs' text files that are no plain table until something is cut from them."""

import re
from itertools import takewhile

from corrgan.errors import notify
from corrgan.io.opening import choose

FRENCH = re.compile(r"This file was created (by|using) .*database", re.IGNORECASE)
ROI_STATS = re.compile(rb"#\s*File\s+Sub-brick\b")


def first_french_table(body: str, title: str) -> str:
    """Further tables, of other weights and periods, follow a blank line."""
    body, *rest = re.split(r"\n[\s,;]*\n(?= *[A-Za-z,])", body, maxsplit=1)
    if rest and re.search(r"^ *\d{4}", rest[0], re.MULTILINE):
        notify(f"read only the file's first table: {title.splitlines()[-1].strip()}")
    return body


def afni_block(lines: list[str], key: str | None) -> list[str] | None:
    """AFNI's .netcc files hold the labels, then blocks of other measures under # CC, # FZ."""
    starts = {line[1:].strip(): n for n, line in enumerate(lines) if line.startswith("#")}
    if "CC" not in starts:
        return None
    start = starts[choose("block", [name for name in starts if name.isalnum()], key or "CC")]
    labels = [line for line in lines[: starts["CC"]] if line.strip() and line[0] != "#"]
    return [*labels[:1], *takewhile(lambda line: line[0] != "#", lines[start + 1 :])]


def roi_stats_table(text: bytes) -> bytes:
    """AFNI's `3dROIstats -1Dformat` heads two columns that it then writes as comments."""
    names, _, body = ROI_STATS.sub(b"", text, count=1).lstrip(b"# \t\r\n").partition(b"\n")
    rows = [line for line in body.splitlines() if not line.startswith(b"#")]
    return b"\n".join(b"\t".join(line.split()) for line in [names, *rows])
