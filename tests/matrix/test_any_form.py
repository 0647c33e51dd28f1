"""In any form, with gaps and at tiny sizes, matrices give a sound result or an InputError."""

from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import corrgan as cg
from corrgan.matrix.inputs import as_stack, holds_matrices
from corrgan.matrix.stacked import to_frame

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "ignore::corrgan.Notice")


def labelled(stack):
    dates = pd.date_range("2020", periods=len(stack))
    return to_frame(stack, list("abcde")[: stack.shape[-1]], dates)


def edges(stack, offset):
    return (stack / np.where(np.eye(stack.shape[-1]), 2**0.5, 1))[
        :, *np.tril_indices(stack.shape[-1], offset)
    ]


FORMS = [
    lambda stack: stack,
    lambda stack: stack.tolist(),
    lambda stack: stack.astype(np.float32).T,
    lambda stack: np.ma.masked_invalid(stack),
    lambda stack: stack[None],
    lambda stack: stack[:, 1:],
    lambda stack: stack.ravel(),
    lambda stack: edges(stack, 0),
    lambda stack: edges(stack, -1),
    lambda stack: pd.DataFrame(edges(stack, 0)),
    lambda stack: pd.Series(edges(stack[:1], 0).ravel()),
    lambda stack: [pd.DataFrame(matrix) for matrix in stack],
    lambda stack: [*map(pd.DataFrame, stack), None],
    labelled,
    lambda stack: labelled(stack)[1:],
    lambda stack: labelled(stack).T,
    lambda stack: labelled(stack).astype("Float64")[::-1],
    lambda stack: labelled(stack).droplevel(0),
    lambda stack: labelled(stack).reset_index(),
]
MAKE_MATRICES = [
    cg.nearest,
    cg.complete,
    cg.from_partial,
    lambda matrices: cg.steer(matrices, mean=0.1),
    lambda matrices: cg.steer(np.eye(3), entries=matrices),
    lambda matrices: cg.nearest(np.eye(3), weights=matrices),
    lambda matrices: cg.nearest(np.eye(3), fixed=matrices),
    lambda matrices: cg.NoisyTemplate(matrices, 0.01).sample(2, rng=0),
    lambda matrices: cg.Strengths(matrices, 9).sample(2, rng=0),
    lambda matrices: cg.fit_generator("lkj", matrices).sample(2, rng=0),
]
MAKE_NUMBERS = [
    cg.to_log_vector,
    cg.LKJ(3).log_density,
    lambda matrices: as_stack(cg.to_partial(matrices))[0],
    lambda matrices: as_stack(cg.ranges(matrices)[0])[0],
    lambda matrices: cg.simulate(matrices, 6, rng=0),
]


@st.composite
def anything(draw):
    count, dim = draw(st.sampled_from([1, 2, 3, 3, 0])), draw(st.sampled_from([3, 3, 4, 2, 1]))
    stack = cg.LKJ(dim, 3).sample(count, rng=0)
    spoiled = draw(st.sampled_from([np.s_[:0], np.s_[:1], np.s_[-1:, :1], np.s_[1:, -1, 0], ...]))
    stack[spoiled] = draw(st.sampled_from([np.nan, np.nan, np.inf, 1.0, 0.0, 1e30]))
    return draw(st.sampled_from(FORMS))(stack)


@settings(max_examples=80)
@given(anything())
def test_every_function_that_takes_matrices(matrices):
    for function in (holds_matrices, lambda given: repr(cg.check(given))):
        with suppress(cg.InputError):
            function(matrices)
    for function in MAKE_MATRICES + MAKE_NUMBERS:
        try:
            result = function(matrices)
        except cg.InputError:
            continue
        assert cg.check(result) if function in MAKE_MATRICES else np.isfinite(result).all(axis=None)


@settings(max_examples=60)
@given(anything(), st.sampled_from([".csv", ".npz", ".mat", ".parquet", ".xlsx"]))
def test_what_is_written_is_read_back(tmp_path_factory, matrices, suffix):
    path = tmp_path_factory.getbasetemp() / f"any{suffix}"
    try:
        stack, labels = as_stack(matrices)
        cg.write_matrices(path, matrices)
    except cg.InputError:
        return
    if cg.check(matrices) and (stack.shape[-1] > 1 or suffix != ".mat"):  # there, 1 × 1 is a number
        found, names = as_stack(cg.read_matrices(path))
        assert (found.tolist(), names) == (stack.tolist(), labels)
