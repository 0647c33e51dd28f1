"""A split whose held-out subjects have their covariates too."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from corrgan.data.population import Blocks
from corrgan.data.split import Split
from corrgan.errors import InputError
from corrgan.evaluation.bootstrap import first_copies
from corrgan.matrix.entries import Array, off_diagonal


@dataclass(frozen=True, kw_only=True)
class Study(Split):
    covariates: pd.DataFrame
    held_out_covariates: pd.DataFrame  # a row for each block of `held_out`, by its number

    @classmethod
    def of(cls, split: Split, table: pd.DataFrame, stack: Array | None = None) -> "Study":
        """For ready-made matrices, the table's rows are those of a `stack` that includes them."""
        assert split.held_out
        assert split.covariates is not None
        for name, values in split.covariates.items():
            if name not in table or (table[name].dtype == float) != (values.dtype == float):
                kind = "numbers" if values.dtype == float else "classes"
                raise InputError(f"held_out_covariates needs a column {name} of {kind} too")
        if stack is not None:
            unseen = split.held_out.every()[0]
            table = table.iloc[first_copies(*map(off_diagonal, (stack, unseen)))[len(stack) :]]
        return cls(**vars(split), held_out_covariates=table)


def subjects_of(table: pd.DataFrame) -> Blocks:
    """The number of the subject of each row of covariates. One may be seen at several ages."""
    return np.take(table.attrs["subjects"], table.index)
