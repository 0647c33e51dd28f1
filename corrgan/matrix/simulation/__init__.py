"""Series that have a given correlation matrix."""

from corrgan.matrix.simulation.series import even_lengths, simulate

__all__ = ["even_lengths", "simulate"]
