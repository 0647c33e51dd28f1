"""The real matrices of a comparison: to fit on, to score against, and to give scores a floor."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from corrgan.data.population import Blocks, Population
from corrgan.data.split import Split
from corrgan.evaluation.bootstrap import FEWEST_BLOCKS, Observed, arrangement
from corrgan.evaluation.seen import HELD_OUT, IN_SAMPLE
from corrgan.matrix.entries import Array

HALVED_IN_ALL, MOST_HALVINGS = 1000, 8
UNITS = {"date": "dates", "time": "times", "subject": "subjects", "matrix": "matrices"}


@dataclass(frozen=True)
class Evidence:
    """`second` is another draw like `real`, unless the data are too few for two."""

    split: Split
    training: Observed
    real: Observed
    second: Observed | None

    @classmethod
    def gather(
        cls, split: Split, size: int, draws: int, rng: np.random.Generator, **shape: int
    ) -> "Evidence":
        """`draws` real matrices for samples of `size`, by default of the data's own `shape`."""
        scored = split.held_out or split.training
        serial = split.description["training"]["unit"] in ("date", "time")
        training = _sample(split.training, draws, serial, rng, shape)
        if not _is_taken_whole(scored, draws, shape):
            real, second = (_sample(scored, count, serial, rng, shape) for count in (draws, size))
            return cls(split, training, real, second)
        real = _sample(scored, draws, serial, rng, shape) if split.held_out else training
        return cls(split, training, real.at_most(draws, rng), None)

    def floors(self, rng: np.random.Generator) -> list[list[Observed]]:
        """Real samples to set against each other: two draws, or else random halves, and those
        several times over where once would be noisy."""
        if self.second:
            return [[self.second, self.real]]
        count = min(math.ceil(HALVED_IN_ALL / len(self.real)), MOST_HALVINGS)
        orders = (rng.permutation(len(self.real)) for _ in range(count))
        return [[self.real.part(half) for half in np.array_split(order, 2)] for order in orders]

    @property
    def basis(self) -> str:
        """That of anything fitted to the training data."""
        return HELD_OUT if self.split.held_out else IN_SAMPLE

    def setting(self) -> list[str]:
        """What the scores are measured against, for the reader of the report."""
        real, description, window = self.real, self.split.description, self.split.training.window
        variables = "variables" if self.split.training.labels else "randomly chosen variables"
        data = f"{len(real):,} real matrices of {real.dim:,} {variables}"
        data += f" over {window:,} observations" if window else ""
        if self.split.held_out:
            against = (
                f"Scores are against held-out data ({_extent(description['held_out'])}): {data}. "
                f"The training data are {_extent(description['training'])}. Data can drift, and "
                "resampled training data shows how near a perfect copy of them would come."
            )
            if self.training.serial and not window:  # which rows lie behind them is unknown
                against += (
                    " The matrices look like rolling windows. Held-out ones that were seen to "
                    "share rows with the training data are left out, but only a window's gap "
                    "between the two parts makes sure of it."
                )
        else:
            against = (
                f"Scores are in-sample, against the training data "
                f"({_extent(description['training'])}): {data}. They measure fit, not prediction."
            )
        if share := description.get("filled"):
            against += (
                f" {share:.1%} of the training returns, mostly before listings, are simulated."
            )
        floor = (
            "Real against real scores a second draw from the same data: no generator can be "
            "expected to do better."
            if self.second
            else "Real against real scores random halves of those matrices against each other. "
            "Smaller samples are noisier, so a very good generator can come in below it."
        )
        blocks = f"runs of the {real.block_count:,} periods" if real.serial else "whole subjects"
        intervals = (
            f"There are no intervals: the data hold fewer than {FEWEST_BLOCKS} separate parts."
            if real.block_count < FEWEST_BLOCKS
            else "Small figures are 95% bootstrap intervals."
            if real.block_count == len(real) and not real.serial
            else "Small figures are 95% intervals: how far a score could move on other data of the "
            f"same extent. Windows overlap, so they come from resampling {blocks}."
        )
        if self.split.training.window is None and not real.serial:
            intervals += (
                " The matrices are taken as independent. If some share rows, give the series "
                "instead, or a classifier may tell them from any generator by recalling them."
            )
        return [against, floor, intervals]


def whole_or_drawn(
    population: Population, size: int, rng: np.random.Generator, **shape: Any
) -> tuple[Array, Blocks]:
    if _is_taken_whole(population, size, shape):
        return population.every()
    return population.draw(size, rng=rng, **shape)


def _is_taken_whole(population: Population, size: int, shape: dict[str, int]) -> bool:
    """Drawing from a few subjects, or from a ready stack, would only repeat them."""
    count = population.count
    is_as_cut = population.window in (None, shape.get("window", population.window))
    return is_as_cut and count is not None and (count <= size or count == population.independent)


def _sample(
    population: Population, size: int, serial: bool, rng: np.random.Generator, shape: dict[str, Any]
) -> Observed:
    in_order = None
    if population.window is None:  # ready-made matrices, whose blocks are their positions
        stack = population.every()[0]
        order, in_order, serial = arrangement(stack)
        population = Population.from_matrices(stack[order], population.labels, population.dim)
    matrices, blocks = whole_or_drawn(population, size, rng, **shape)
    return Observed(matrices, blocks if in_order is None else in_order[blocks], serial)


def _extent(part: dict[str, Any]) -> str:
    return f"{UNITS[part['unit']]} {part['start']} to {part['end']}"
