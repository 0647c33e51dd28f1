"""Choose the subcommand, and turn failures into one message and an exit code."""

import argparse
import atexit
import gc
import importlib
import io
import re
import signal
import sys
import warnings
from decimal import Decimal

from corrgan.errors import InputError
from corrgan.io.layout import shown_readings

COMMANDS = {
    "demo": "train the GAN on the example stocks, sample and write a report",
    "sample": "draw matrices from a classical or trained generator",
    "forecast": "draw the matrices and returns that your assets may have next",
    "train": "train a generator on your series",
    "benchmark": "compare generators with real data in a report",
    "preview": "show how a file is read, and what would be left out",
    "corr": "estimate a correlation matrix from series",
    "check": "say whether a matrix is valid, and if not, why",
    "repair": "find the nearest valid matrix",
    "complete": "fill the blanks of a matrix",
    "steer": "move a matrix to an exact mean, std, entries, block means or strengths",
    "simulate": "draw series that have a given correlation matrix",
    "test": "say whether a statistic of a matrix is beyond chance",
    "linear": "measure linear correlation in a file of any length",
}


def main(argv: list[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    command = _parser().parse_args(argv[:1]).command
    if isinstance(sys.stdout, io.TextIOWrapper):  # its encoding may lack a label's letters
        sys.stdout.reconfigure(errors="backslashreplace")
    # As exceptions, these let atomic writes remove their partial files. nohup ignores SIGHUP.
    for stop in {signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)}:
        if stop == signal.SIGTERM or signal.getsignal(stop) != signal.SIG_IGN:
            signal.signal(stop, lambda number, _: sys.exit(128 + number))
    atexit.register(gc.freeze)  # Python's last collection would take 0.3 s with torch loaded
    try:
        if "" in argv:  # an option would pass for one that was not given
            before = argv[argv.index("") - 1]
            raise InputError(f"the argument after {before} is empty; is a shell variable unset?")
        with warnings.catch_warnings(), shown_readings():
            warnings.showwarning = lambda message, *_: print(f"note: {message}", file=sys.stderr)
            # Imported late, so that each command loads only the libraries that it needs.
            module = importlib.import_module(f"corrgan.cli.{command}")
            return module.run([_spelled_out(word) for word in argv[1:]]) or 0
    except BrokenPipeError:
        return 141  # 128 + SIGPIPE, a name that Windows lacks
    except (InputError, OSError, MemoryError) as error:
        print(f"corrgan {command}: error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 128 + signal.SIGINT


def _spelled_out(word: str) -> str:
    """argparse takes -0.01 for a number, but -1e-2 for an option."""
    return f"{Decimal(word):f}" if re.fullmatch(r"-\d*\.?\d+[eE][-+]?\d{1,3}", word) else word


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="corrgan", description="Random correlation matrices with the entries you ask for."
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    return parser
