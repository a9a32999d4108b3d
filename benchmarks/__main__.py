"""Run the named benchmarks, or all, on one thread, and print a Markdown table."""

import os
import pkgutil
import sys
from concurrent.futures import ProcessPoolExecutor

import benchmarks
from benchmarks.harness import Row, measured


def duration(seconds: float) -> str:
    for unit, size in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e9:.3g} ns"


def cells(row: Row) -> list[str]:
    ours = [row.work, f"{duration(row.ours)} a {row.unit}", row.peer]
    if row.theirs is None:
        return [*ours, "not installed" if row.peer else "", "", row.agreement]
    ratio = row.theirs / row.ours
    shown = f"{ratio:,.0f}x" if ratio >= 100 else f"{ratio:.3g}x"
    return [*ours, duration(row.theirs), shown, row.agreement]


def main() -> None:
    for variable in ("GAMETOOLS_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ[variable] = "1"
    modules = [found.name for found in pkgutil.iter_modules(benchmarks.__path__)]
    print("| Work | gametools | Peer | Peer's time | Ratio | Answers |")
    print("| --- " * 6 + "|")
    names = sys.argv[1:] or [name for name in modules if name != "__main__"]
    # A process for each, since a command inherits the peak memory of the process that starts it.
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for rows in pool.map(measured, names):
            for row in rows:
                print(f"| {' | '.join(cells(row))} |", flush=True)


if __name__ == "__main__":
    main()
