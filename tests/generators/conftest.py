import numpy as np
import pytest


@pytest.fixture(scope="session")
def assert_valid():
    """The contract on every matrix that a generator returns."""

    def check(matrices):
        assert matrices.dtype == np.float64
        assert np.array_equal(matrices, matrices.mT)
        assert (np.diagonal(matrices, axis1=-2, axis2=-1) == 1).all()
        assert (np.abs(matrices) <= 1).all()
        assert (np.linalg.eigvalsh(matrices) >= -1e-10).all()

    return check
