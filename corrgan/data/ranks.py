"""Ranks within series, one series to a row. Equal values share the middle of their ranks."""

import numpy as np
from numpy.typing import NDArray

from corrgan.matrix.batches import BATCH_ENTRIES
from corrgan.matrix.entries import Array

Places = NDArray[np.intp]


def doubled_ranks(series: Array) -> Array:
    """Twice each mid-rank, less 1. A few series at a time stay in the cache."""
    rows = series.reshape(-1, series.shape[-1])
    ranks, step = np.empty(rows.shape), max(1, BATCH_ENTRIES // rows.shape[1])
    for part in (slice(start, start + step) for start in range(0, len(rows), step)):
        _, starts, stops = places_among_sorted(np.ascontiguousarray(rows[part]))
        np.add(starts, stops, out=ranks[part])
    return ranks.reshape(series.shape)


def places_among_sorted(rows: Array) -> tuple[Places, Places, Places]:
    """Each row's order, and where each value's run of ties starts and stops in it. NaN is last."""
    order, offsets = rows.argsort(axis=1), np.arange(0, rows.size, rows.shape[1])[:, None]
    flat_order = (order + offsets).ravel()
    ranked = rows.take(flat_order)
    rises = np.concatenate([[True], ranked[1:] != ranked[:-1], [True]])
    rises[offsets] = True
    runs = np.empty(rows.shape, np.intp)
    runs.ravel()[flat_order] = rises[:-1].cumsum() - 1
    edges = np.flatnonzero(rises)
    return order, edges.take(runs) - offsets, edges[1:].take(runs) - offsets
