"""What a user can say about a file of series, and what a reader makes of one."""

from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import pandas as pd

from corrgan.arguments import finite_number, one_of, true_or_false
from corrgan.errors import InputError, name_some
from corrgan.io.columns import column_names
from corrgan.io.layout import UNSET, Layout
from corrgan.io.opening import refuse_options

KINDS = ("prices", "returns", "signals", "spikes")
FINANCIAL = ("prices", "returns")
ORIENTATIONS = ("time-by-variable", "variable-by-time")
SUBJECTS_LAST = tuple(f"{orientation}-by-subject" for orientation in ORIENTATIONS)
SPLITS = ("keep", "remove", "name")
SAMPLINGS = {"daily": "D", "weekly": "W-SUN", "monthly": "M"}
TABLE_OPTIONS = ("time", "date_format", "separator", "decimal", "header")
FILE_OPTIONS = ("key", "column", "orientation", *TABLE_OPTIONS)
_CHOICES: dict[str, Collection[str]] = {
    "kind": KINDS,
    "sampling": SAMPLINGS,
    "orientation": ORIENTATIONS + SUBJECTS_LAST,
    "splits": SPLITS,
}


@dataclass(frozen=True)
class Options:
    """See `read_series` for their meanings."""

    kind: str | None = None
    sampling: str | None = None
    start: Any = None
    end: Any = None
    key: str | None = None
    column: str | None = None
    columns: Sequence[str] | None = None
    time: Any = None
    orientation: str | None = None
    bin_width: float | None = None
    condition: Any = None
    date_format: str | None = None
    next_day: Sequence[str] | None = None
    separator: str | None = None
    decimal: str | None = None
    header: bool | None = None
    clean: bool = True
    splits: str | None = None
    missing_codes: Sequence[float] | None = None

    @classmethod
    def checked(cls, **given: Any) -> "Options":
        for name in given:
            one_of("an option", name, [each.name for each in fields(cls)])
        for name in (*FILE_OPTIONS, "condition"):
            if not isinstance(given.get(name), Hashable):
                raise InputError(f"{name} takes one value, not {given[name]!r}")
        if given.get("columns") is not None:
            given["columns"] = column_names(given["columns"])
        if (named := given.get("next_day")) is not None:
            given["next_day"] = [] if str(named) in ("none", "[]") else column_names(named)
        given["missing_codes"] = code_values(given.get("missing_codes"))
        if given.get("time") in ("false", "False"):  # from a command line or a config
            given["time"] = False
        for name in ("key", "column", "condition", "time"):
            if given.get(name) is True or (given.get(name) is False and name != "time"):
                raise InputError(f"{name} must be a name; put one such as ON or NO in quotes")
        given["clean"] = true_or_false("clean", given.get("clean", True))
        if given.get("header") is not None:
            given["header"] = true_or_false("header", given["header"])
        for name, allowed in _CHOICES.items():
            if given.get(name) is not None:
                one_of(name, given[name], allowed)
        options = cls(**given)
        if options.bin_width is not None and finite_number("bin_width", options.bin_width) <= 0:
            raise InputError(f"bin_width must be above 0, not {options.bin_width}")
        return options

    @property
    def may_be_financial(self) -> bool:
        return self.kind in (None, *FINANCIAL)

    def require_two_axes(self) -> None:
        if self.orientation in SUBJECTS_LAST:
            raise InputError(f"the orientation {self.orientation} is for arrays with three axes")

    def refuse(self, names: Collection[str], where: str) -> None:
        """Stop if one of these options is set, since it would have no effect."""
        given = (f.name for f in fields(self) if getattr(self, f.name) is not f.default)
        refuse_options(where, **{name: True for name in given if name in names})


@dataclass(frozen=True)
class Recording:
    """One unbroken time-by-variable table, and the kind of values that its file says it holds.

    `name` is for messages. `subject` and `run` come from the table's columns or a BIDS path.
    `previous` is what each close is to be compared with, where the file allows for splits so.
    `zoned` says that the file's times have offsets, or are Unix time.
    """

    frame: pd.DataFrame
    kind: str | None = None
    name: str = ""
    conditions: pd.Series | None = None
    file: Path = Path()
    subject: str = ""
    run: tuple[str, ...] = ()
    previous: pd.DataFrame | None = None
    zoned: bool = False
    splits: str = "ask"  # unless the user says: "name" them, as in adjusted prices, or "keep" them
    layout: Layout = UNSET


def code_values(given: Any) -> tuple[float, ...] | None:
    """From a number, a list, or text such as -9,-8. With "none" or no entry, no value is a code."""
    if given is None:
        return None
    codes = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    words = ",".join(map(str, codes)).lower().strip("[]").replace(",", " ").split()
    try:
        return tuple(float(word) for word in words if word != "none")
    except ValueError:
        raise InputError(f"missing_codes must list numbers, or be none, not {given!r}") from None


def summary(recordings: list[Recording]) -> str:
    frame, rows = recordings[0].frame, sum(len(part.frame) for part in recordings)
    text = f"{len(recordings):,} recordings, in all " * (len(recordings) > 1)
    names = [*map(str, frame.columns.tolist())]
    text += f"{rows:,} rows of {len(names):,} variables ({name_some(names, 3)})"
    if recordings[0].kind:
        text += f" as {recordings[0].kind}"
    if len(recordings) == 1 and isinstance(frame.index, pd.DatetimeIndex) and rows:
        text += f", {frame.index[0]:%Y-%m-%d} to {frame.index[-1]:%Y-%m-%d}"
    return text
