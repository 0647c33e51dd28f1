import os
import warnings
from functools import partial
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import settings

from corrgan.cli.main import main

# W&B reads these when it is imported.
os.environ["WANDB_MODE"] = "offline"
os.environ["WANDB_ERROR_REPORTING"] = "false"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=25)
settings.load_profile("seeded")


@pytest.fixture
def command(capsys):
    """Run `corrgan ARGUMENTS` in this process; gives `code`, `out` and `err`."""

    def run(*arguments):
        try:
            code = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            code = stop.code
        captured = capsys.readouterr()
        return SimpleNamespace(code=code, out=captured.out, err=captured.err)

    return run


@pytest.fixture
def prices():
    """300 business days of 4 stocks that share a market factor."""
    rng = np.random.default_rng(0)
    returns = 0.01 * (rng.standard_normal((300, 4)) + rng.standard_normal((300, 1)))
    return pd.DataFrame(
        ([1000, 20, 50, 5] * np.exp(returns.cumsum(axis=0))).round(4),
        pd.bdate_range("2019-01-02", periods=300, name="Date"),
        ["AAA", "BBB", "CCC", "DDD"],
    )


@pytest.fixture
def returns(prices):
    return np.log(prices).diff().iloc[1:]


@pytest.fixture
def regions():
    """120 samples of 5 smooth, correlated signals."""
    rng = np.random.default_rng(1)
    noise = pd.DataFrame(rng.standard_normal((124, 5)) + rng.standard_normal((124, 1)))
    smooth = noise.rolling(5).mean().dropna().round(5).reset_index(drop=True)
    return smooth.set_axis(["V1", "V2", "MT", "FEF", "PCC"], axis=1)


@pytest.fixture
def saved(tmp_path):
    """Write text or a DataFrame to a file, and give its path."""

    def save(content, name="series.csv", **options):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(
            (content if isinstance(content, str) else content.to_csv(**options)).encode()
        )
        return path

    return save


@pytest.fixture
def silently():
    """A block in which any notice is an error."""
    return partial(warnings.catch_warnings, action="error")
