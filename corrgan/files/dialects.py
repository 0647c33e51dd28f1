"""Text files of series that are no plain table until something is cut from them."""

import re

from corrgan.errors import notify

FRENCH = re.compile(r"This file was created (by|using) .*database", re.IGNORECASE)
ROI_STATS = re.compile(rb"#\s*File\s+Sub-brick\b")


def first_french_table(body: str, title: str) -> str:
    """Further tables, of other weights and periods, follow a blank line."""
    body, *rest = re.split(r"\n[\s,;]*\n(?= *[A-Za-z,])", body, maxsplit=1)
    if rest and re.search(r"^ *\d{4}", rest[0], re.MULTILINE):
        notify(f"read only the file's first table: {title.splitlines()[-1].strip()}")
    return body


def roi_stats_table(text: bytes) -> bytes:
    """AFNI's `3dROIstats -1Dformat` heads two columns that it then writes as comments."""
    names, _, body = ROI_STATS.sub(b"", text, count=1).lstrip(b"# \t\r\n").partition(b"\n")
    rows = [line for line in body.splitlines() if not line.startswith(b"#")]
    return b"\n".join(b"\t".join(line.split()) for line in [names, *rows])
