"""How a file is read, and saying so: in one line for every command, and in full for `preview`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, fields
from typing import Any

_announced: ContextVar[set[str] | None] = ContextVar("announced", default=None)


@dataclass(frozen=True)
class Layout:
    """Each field but `words` is an option. A reader fills in those that the user left unset."""

    key: str | None = None
    separator: str | None = None
    decimal: str | None = None
    header: bool | None = None
    orientation: str | None = None
    column: str | None = None
    time: Any = None
    date_format: str | None = None
    layout: str | None = None  # of the matrices in an array
    words: tuple[str, ...] = ()

    @classmethod
    def among(cls, options: object) -> "Layout":
        return cls(**{name: getattr(options, name, None) for name in _OPTIONS}, words=())

    @property
    def options(self) -> dict[str, Any]:
        return {name: value for name in _OPTIONS if (value := getattr(self, name)) is not None}

    def __str__(self) -> str:
        return ", ".join(filter(None, self.words))


_OPTIONS = [field.name for field in fields(Layout) if field.name != "words"]
UNSET = Layout()


def in_common(layouts: list[Layout]) -> Layout:
    """What holds for each of several files."""
    first, *others = dict.fromkeys(layouts)
    words = tuple(word for word in first.words if all(word in each.words for each in others))
    shared = (
        item
        for item in first.options.items()
        if all(item in each.options.items() for each in others)
    )
    return Layout(**dict(shared), words=words)


@contextmanager
def shown_readings(shown: bool = True) -> Iterator[None]:
    """In this block, say on standard error what each file held, once."""
    token = _announced.set(set() if shown else None)
    try:
        yield
    finally:
        _announced.reset(token)


def announce(path: object, what: str, layout: Layout = UNSET) -> None:
    line = f"read {path}: {what}; {layout}".removesuffix("; ")
    if (announced := _announced.get()) is not None and line not in announced:
        announced.add(line)
        print(line, file=sys.stderr)
