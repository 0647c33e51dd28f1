"""Variables that a completion can leave until last.

If all the known partners of a variable are known to each other, any completion of the other
variables extends to it, by regression on those partners. Such variables are peeled off in turn.
Chordal patterns, such as overlapping blocks, bands and trees, peel down to one block.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Mask = NDArray[np.bool_]
Places = NDArray[np.intp]


class Layer(NamedTuple):
    """Variables with the same known partners, among those not peeled before them."""

    members: Places
    partners: Places


def peel(known: Mask, kept: tuple[int, ...] = ()) -> tuple[list[Layer], Places]:
    """The layers in the order of their removal, and the core that is left."""
    known = known.copy()
    layers: list[Layer] = []
    left = np.ones(len(known), dtype=bool)
    blank = ~known
    changed = left.copy()
    while True:
        changed[list(kept)] = False
        places = np.flatnonzero(changed & left)
        near = known[places].any(axis=0)
        rows = known[np.ix_(places, near)].astype(np.float32)
        ready = places[~((rows @ blank[np.ix_(near, near)]) * rows).any(axis=1)]
        if not len(ready):
            return layers, np.flatnonzero(left)
        changed = known[ready].sum(axis=0) > 0
        for members in alike(known, ready):
            left[members], known[:, members] = False, False
            layers.append(Layer(members, np.flatnonzero(known[members[0]])))


def alike(known: Mask, places: Places) -> list[Places]:
    """The places in sets that are known with each other, and with the same others."""
    sets: dict[bytes, list[int]] = {}
    for place in places:
        sets.setdefault(known[place].tobytes(), []).append(place)
    return [np.array(members) for members in sets.values()]
