"""Times every format, feature step, method, strategy, metric and export through each interface, beside a peer."""

import argparse
import contextlib
import re
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ..served import BINARIES, print_row, serve
from . import features, formats, inputs, methods, results, strategies
from .case import Case, Sample, Trial
from .interfaces import INTERFACES, timed

GROUPS = {
    "Uploads": formats, "Features": features, "Methods": methods, "Strategies": strategies, "Results": results}
SMALL_ROWS = 300
GROWTH = 10
# Akin should take at most half of a peer's time, or three times its bound.
PEER_GOAL, BOUND_GOAL = 0.5, 3


@dataclass
class Row:
    case: Case
    seconds: dict[str, float] = field(default_factory=dict)  # By interface.
    beside: str = ""
    beside_seconds: float = 0
    goal: float = PEER_GOAL
    small: float | None = None
    large: float | None = None

    def share(self) -> float:
        return max(self.seconds.values()) / self.beside_seconds

    def cells(self) -> list[str]:
        share = f"{self.share():.2f}" if self.beside else ""
        growth = f"{self.large / next(iter(self.seconds.values())):.0f}x" if self.large else ""
        return [
            self.case.name, str(self.case.recipe), *(milliseconds(self.seconds.get(name)) for name in INTERFACES),
            self.beside, milliseconds(self.beside_seconds),
            f"**{share}**" if self.beside and self.share() > self.goal else share, milliseconds(self.small), growth]


def milliseconds(seconds: float | None) -> str:
    return f"{seconds * 1000:,.0f}" if seconds else ""


def least(measure: Callable[[], float], patience: float = 0.6) -> float:
    """The best of three runs, or of fewer where they are long."""
    times = [measure()]
    while len(times) < 3 and sum(times) < patience:
        times.append(measure())
    return min(times)


class Bench:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options

    @contextlib.contextmanager
    def trial(self, case: Case, rows: int) -> Iterator[tuple[Trial, dict[str, Callable[[], float]]]]:
        """On a server of its own, with the interfaces that offer its task."""
        with serve() as service, tempfile.TemporaryDirectory() as folder:
            interfaces = {name: kind(service) for name, kind in INTERFACES.items()}
            with interfaces["Python"].client:
                trial = case.prepare(Sample(case.recipe, rows, self.options.seed, Path(folder), interfaces["Python"]))
                tasks = {name: getattr(each, trial.task, None) for name, each in interfaces.items()}
                yield trial, {name: lambda task=task: task(*trial.arguments()) for name, task in tasks.items() if task}

    def through_first(self, case: Case, rows: int) -> float:
        with self.trial(case, rows) as (_, runs):
            return least(next(iter(runs.values())))

    def measure(self, case: Case) -> Row:
        row = Row(case)
        with self.trial(case, case.recipe.rows) as (trial, runs):
            row.seconds = {name: least(run) for name, run in runs.items()}
            if "peers" in self.options.parts and trial.bound:
                row.beside, row.beside_seconds, row.goal = f"Bound: {trial.bound[0]}", trial.bound[1](), BOUND_GOAL
            elif "peers" in self.options.parts:
                trial.before_peers()
                row.beside_seconds, row.beside = min((least(timed(run)), name) for name, run in trial.peers.items())
        if "small" in self.options.parts:
            row.small = self.through_first(case, SMALL_ROWS)
        if "large" in self.options.parts:
            row.large = self.through_first(case, GROWTH * case.recipe.rows)
        return row


def print_gaps(rows: list[Row]) -> None:
    gaps = [row for row in rows if row.beside and row.share() > row.goal]
    gaps.sort(key=lambda row: row.goal / row.share())
    print(f"\n{len(gaps)} of {len(rows)} are short of their goal, worst first:")
    for row in gaps:
        print(f"  {row.case.name}: takes {row.share() / row.goal:.1f} times what it should")


def print_fixed_costs() -> None:
    with serve() as service:
        resident = re.search(r"VmRSS:\s+(\d+)", Path(f"/proc/{service.process_id}/status").read_text())
        file = inputs.save(inputs.numbers(150, 4).make(np.random.default_rng(0), 150), service.scratch / "rows.csv")
        command = [BINARIES / "akin", "cluster", file, "--data-dir", service.scratch / "private"]
        seconds = least(timed(lambda: subprocess.run(command, check=True, capture_output=True)))
    assert resident
    print(f"An idle server holds {int(resident[1]) * 1024 / 1e6:.0f} MB. `akin cluster` on 150 rows, which starts a "
          f"server and chooses k, takes {milliseconds(seconds)} ms.\n")


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/benchmark", description=__doc__)
    parser.add_argument("only", nargs="?", default="", help='a regular expression for "Group: case", such as ^Uploads')
    parser.add_argument("--seed", type=int, default=0, help="another one gives other data")
    parts = ["peers", "small", "large"]
    parser.add_argument("--parts", nargs="*", default=parts, choices=parts, help="what to add to the usual times")
    bench = Bench(parser.parse_args())
    warnings.simplefilter("ignore")  # The peers', about convergence.
    cases = [(group, case) for group, module in GROUPS.items() for case in module.CASES
             if re.search(bench.options.only, f"{group}: {case.name}")]
    if not cases:
        sys.exit(f"No case matches {bench.options.only}.")

    print_fixed_costs()
    print_row(["Case", "Rows", *INTERFACES, "Beside", "Its time", "Share", "Small", "Growth"], header=True)
    rows, heading = [], ""
    for group, case in cases:
        if group != heading:
            print_row([f"**{group}**"])
        heading = group
        rows.append(bench.measure(case))
        print_row(rows[-1].cells())
    print_gaps(rows)


main()
