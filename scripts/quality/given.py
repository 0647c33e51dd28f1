"""The spread that `given` leaves."""

import numpy as np

import corrgan as cg
from corrgan.solvers.requests import read_targets

DIM, BLOCK, KEPT = 10, 4, 600


def entries(*values: float) -> dict:
    return {"entries": {(0, other): value for other, value in enumerate(values, 1)}}


def block(mean: float) -> dict:
    return {"groups": np.arange(DIM) < BLOCK, "blocks": {(True, True): mean}}


def cases(entry: float, pair: float, blocks: tuple, means: tuple) -> dict[str, dict]:
    return {
        f"An entry at {entry}": entries(entry),
        f"Two entries of one variable at {pair}": entries(pair, pair),
        **{f"A block at {mean}": block(mean) for mean in blocks},
        **{f"The mean at {mean}": {"mean": mean} for mean in means},
    }


def nearest_draws(source: cg.Generator, count: int, targets: list) -> list[np.ndarray]:
    kept = [np.empty((0, DIM, DIM))] * len(targets)
    for chunk in source.chunks(count, rng=0):
        for place, each in enumerate(targets):
            both = np.concatenate([kept[place], chunk])
            misses = ((each.reached(both) - each.wanted) ** 2).sum(axis=1)
            kept[place] = both[np.argsort(misses)[:KEPT]]
    return kept


def compared(source: cg.Generator, asked: dict, kept: np.ndarray) -> tuple[float, float]:
    """The worst ratio of stds, and the worst gap between means, in stds."""
    targets = read_targets(DIM, None, **asked)
    reached, flat = targets.reached(kept), kept.reshape(KEPT, -1)
    misses, values = reached - reached.mean(axis=0), reached.mean(axis=0).tolist()
    theirs = (flat - misses @ np.linalg.lstsq(misses, flat)[0]).reshape(kept.shape)
    again = entries(*values) if "entries" in asked else block(*values)
    ours = source.given(**({"mean": values[0]} if "mean" in asked else again)).sample(KEPT, rng=1)
    named = np.isin(np.arange(DIM), targets.named) * 1
    kinds = np.where(targets.known, -1, named[:, None] + named)
    pairs = [(ours[:, kinds == kind], theirs[:, kinds == kind]) for kind in set(kinds.flat) - {-1}]
    ratios = [one.std() / other.std() for one, other in pairs]
    gaps = [(one.mean() - other.mean()) / other.std() for one, other in pairs]
    return max(ratios, key=lambda ratio: abs(ratio - 1)), max(gaps, key=abs)


def given():
    """Do the entries that `given` leaves free spread as they do in rejection sampling?

    The reference is the 600 plain draws nearest to the targets, with what is left of their misses
    regressed out, and `given` is asked for their average. Entries of one kind, such as those
    between a block and the rest, are pooled, and the worst kind is shown.
    """
    yield "Generator", "Targets", "Ratio of stds", "Gap in means, in stds"
    for name, source, count, asked in [
        ("`LKJ(10)`", cg.LKJ(DIM), 10**6, cases(0.85, 0.6, (0.2, 0.5), (0.05, 0.2))),
        (
            "`Factor(10, 4, 0.6)`",
            cg.Factor(DIM, 4, 0.6),
            10**6,
            cases(0.93, 0.8, (0.5, 0.8), (0.3, 0.6)),
        ),
        (
            "`equities`",
            cg.load("equities", dim=DIM),
            300_000,
            cases(0.85, 0.8, (0.5, 0.75), (0.3, 0.7)),
        ),
    ]:
        targets = [read_targets(DIM, None, **each) for each in asked.values()]
        for case, kept in zip(asked, nearest_draws(source, count, targets), strict=True):
            ratio, gap = compared(source, asked[case], kept)
            yield name, case, f"{ratio:.2f}", f"{gap:+.2f}"


COMMANDS = (given,)
