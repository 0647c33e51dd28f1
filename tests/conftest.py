import os
from types import SimpleNamespace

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
