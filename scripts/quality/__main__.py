"""Measure how good corrgan's results are. Each command prints a table of the manual."""

from scripts.harness import run
from scripts.quality import data, forecasts, given, models, nulls, subjects

if __name__ == "__main__":
    modules = data, given, nulls, models, subjects, forecasts
    run(__doc__, *(command for module in modules for command in module.COMMANDS))
