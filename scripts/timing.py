"""What the benchmarks share: a stopwatch, their options and their Markdown tables."""

import argparse
import time
import warnings

clock = time.perf_counter


def seconds(work, budget: float = 1.5) -> float:
    """The best of the runs that fit in the budget, and so a single one if that is slow."""
    times = []
    while not times or sum(times) < budget:
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)


def chosen(description: str, names) -> list[str]:
    """Read `--only` and `--cpu` from the command line."""
    global clock
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--only", nargs="+", choices=list(names), default=list(names))
    parser.add_argument("--cpu", action="store_true", help="count this process's processor time")
    options = parser.parse_args()
    clock = time.process_time if options.cpu else time.perf_counter
    warnings.simplefilter("ignore")
    return options.only


def print_table(header: list[str], rows) -> None:
    print("|", " | ".join(header), "|\n" + "|---" * len(header) + "|")
    for row in rows:
        print("|", " | ".join(row), "|", flush=True)
    print()


def ms(duration: float) -> str:
    return f"{1000 * duration:,.0f}" if duration > 0.01 else f"{1000 * duration:.2g}"
