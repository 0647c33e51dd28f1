"""The sizes and constants of a forecaster, which its checkpoint stores. Times are in rows."""

from collections.abc import Sequence
from dataclasses import dataclass

PERIOD = 21
BRIEF_PERIOD = 4  # which gives weeks and months the changes in volatility that they have
DAILY = 3  # days between rows, at most


@dataclass(frozen=True)
class ForecastDesign:
    width: int
    half_lives: Sequence[float] = (3, 8, 21, 63, 250, 1000)  # at which sizes are read
    usual: int = 3  # the half-life that the others are compared with
    turn_half_lives: Sequence[float] = (15, 60, 1000)
    fading: Sequence[float] = (1e12, 400, 60, 12)  # how long each part of a forecast lasts
    turning: int = 12  # leading axes, whose recent turns are read
    unruly: int = 5  # leading axes, whose loadings wobble
    cubed_share: float = 0.1
    daily_memory: float = 0.8
    # The numbers below were all chosen on dates before 2016.
    # How closely the market's return follows the news on its volatility, where a history leaves no
    # doubt that it does: over a period, and within a row.
    leverage: float = 0.97
    daily_leverage: float = 0.55
    level_leverage: float = 0.75  # the weight, beside that news, of the news on its correlations
    burst_leverage: float = 0.45  # how much of the move follows bursts that last some rows
    panic: float = 0.1  # how much further it moves on bad news than on good
    # A model errs more on new years than on those that it learned, so finished ones draw wider.
    widening: float = 1.2  # of the moves of the whole market
    level_doubt: float = 0.17  # the std of an error in the market's log strength
    level_memory: float = 60.0  # how long such an error lasts
    # Where released forecasters differ.
    long_only: bool = False  # whether it takes every asset for a long position
    mends: bool = True  # whether it looks for pegs and smoothed returns; see `period` too
    allocates: bool = True  # whether its covariance has weights of its own

    def period(self, horizon: int, days_apart: float) -> int:
        """The most rows in one. Brief periods came with `mends`, and share its stored switch."""
        is_brief = self.mends and (horizon < PERIOD or days_apart > DAILY)
        return BRIEF_PERIOD if is_brief else PERIOD
