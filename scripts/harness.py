"""What the scripts share: their command line, a stopwatch and Markdown tables."""

import argparse
import inspect
import time
import warnings
from functools import wraps

clock = time.perf_counter


def run(description, *commands):
    """Each function is a command, its parameters are options, and its rows make a table."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--cpu", action="store_true", help="count processor time, if it is busy")
    choices = parser.add_subparsers(required=True, metavar="COMMAND")
    for command in commands:
        name, text = command.__name__.replace("_", "-"), inspect.getdoc(command)
        options = choices.add_parser(name, help=text.splitlines()[0], description=text)
        options.set_defaults(command=command)
        for parameter in inspect.signature(command).parameters.values():
            _add_option(options, parameter)
    given = vars(parser.parse_args())
    set_up(given.pop("cpu"))
    for number, row in enumerate(given.pop("command")(**given) or []):
        print(
            "|", " | ".join(row), "|" + ("\n" + "|---" * len(row) + "|") * (not number), flush=True
        )


def _add_option(parser, parameter):
    default, flag = parameter.default, "--" + parameter.name.replace("_", "-")
    if default is parameter.empty:
        parser.add_argument(parameter.name)
    elif default is False:
        parser.add_argument(flag, action="store_true")
    elif isinstance(default, tuple):
        parser.add_argument(flag, nargs="+", default=default, help=" ".join(default))
    else:
        parser.add_argument(flag, type=str if default is None else type(default), default=default)


def set_up(cpu):
    global clock
    clock = time.process_time if cpu else time.perf_counter
    warnings.simplefilter("ignore")


def counts_processor_time():
    return clock is time.process_time


def seconds(work, budget=1.0):
    """The best of the runs that fit in the budget, and so a single one if that is slow."""
    times, end = [], clock() + budget
    while not times or clock() < end:
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)


def races(command):
    """Time the rows of `(name, our work, peer's name, its work)`. A peer may bring its seconds."""

    @wraps(command)
    def timed(**options):
        yield "Work", "ms", "Beside", "Its ms", "Speed-up"
        for name, ours, peer, theirs in command(**options):
            time.sleep(0.2)  # a peer's idle threads spin for a moment
            own = seconds(ours)
            other = seconds(theirs) if callable(theirs) else theirs
            yield name, ms(own), peer, ms(other), f"{other / own:,.{1 if other > 3 * own else 2}f}×"

    return timed


def ms(duration):
    return f"{1000 * duration:,.0f}" if duration > 0.01 else f"{1000 * duration:.2g}"
