"""Saving a figure in the format that its file's suffix names."""

from pathlib import Path
from typing import TYPE_CHECKING

from corrgan.atomic import Location, atomic_write
from corrgan.errors import InputError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SUFFIXES = (".png", ".svg", ".pdf", ".jpg", ".jpeg")


def require_picture_format(path: Location) -> None:
    """Refuse an unknown suffix; call it before the work that the picture shows."""
    if Path(path).suffix.lower() not in _SUFFIXES:
        raise InputError(f"cannot tell a format from {path}; end it in {', '.join(_SUFFIXES)}")


def save_picture(path: Location, figure: "Figure") -> None:
    with atomic_write(path) as file:
        figure.savefig(file, format=Path(path).suffix[1:].lower(), dpi=150)
