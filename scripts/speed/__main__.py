"""Time corrgan beside its peers, in one run. Some need the extra `peers`."""

from scripts.harness import run
from scripts.speed import generators, models, series, sweep, tools

if __name__ == "__main__":
    modules = generators, tools, series, models, sweep
    run(__doc__, *(command for module in modules for command in module.COMMANDS))
