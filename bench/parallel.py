"""Members who work at once, in moot and in its peers. Exits with 1 unless each target is met.

The peers are installed under bench/.envs on first use.
"""

import sys
from pathlib import Path
from statistics import median

sys.path.insert(0, str(Path(__file__).resolve().parent / "engine"))

import sides

PEERS = ("langgraph", "maf", "agentchat")
REPEATS = 7
# Job -> what it is, the figure that is compared, and for how many rounds the sides take turns. CPU speeds drift.
JOBS = {
    "eight": ("8 members of 1 s each, wall seconds", "wall_s", 1),
    "uneven": ("A graph whose critical path is 2.5 s, wall seconds", "wall_s", 1),
    "hundred": ("A fan-out of 100, CPU seconds", "cpu_s", 7),
}


def measured(side, job):
    sides.install(side)
    row = sides.call(side, "parallel_measure.py", side, job, REPEATS)
    if "error" in row:
        sys.exit(f"{sides.LABELS[side]} failed: {row['error']}")
    return row


def main():
    figures = {job: {} for job in JOBS}
    for job, (title, figure, rounds) in JOBS.items():
        print(title)
        taken = [{side: measured(side, job)[figure] for side in ("moot", *PEERS)} for _ in range(rounds)]
        for side in taken[0]:
            figures[job][side] = median(one[side] for one in taken)
            print(f"  {sides.LABELS[side]:20}{figures[job][side]:7.3f}")
    ratio = min(figures["hundred"][peer] for peer in PEERS) / figures["hundred"]["moot"]
    targets = {
        "8 members finish within 1.05 s": figures["eight"]["moot"] <= 1.05,
        "the graph takes its critical path plus at most 5%": figures["uneven"]["moot"] <= 2.5 * 1.05,
        f"the fan-out takes at least 5 times less CPU than the best peer's ({ratio:.1f})": ratio >= 5,
    }
    for target, met in targets.items():
        print("met    " if met else "MISSED ", target)
    return not all(targets.values())


if __name__ == "__main__":
    sys.exit(main())
