"""How strong a clone is beside its teacher, and what cloning costs. Linux only.

    python benchmarks/cloning.py FOLDER [TEACHER ...]

Records that are already in FOLDER are used again. Everything is a command of its own, because a
child's peak memory would include that of this process.
"""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

GAMES = 2000


class Outcome(NamedTuple):
    output: str
    cpu_seconds: float
    megabytes: float  # at the peak


def wizard(*words: object) -> Outcome:
    command = [sys.executable, "-m", "wizard_cli", *map(str, words)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(command)} failed")
    return Outcome(output, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def cloned(teacher: str, games: int, records: Path) -> tuple[Outcome, Path]:
    if not records.exists():
        flags = "--games", games, "--seed", 7, "--sealed", "--records", "--out", records
        wizard("match", teacher, teacher, *flags)
    run = Path(f"{records}-clone").absolute()
    return wizard("clone", records, "--out", run), run


def measure(teacher: str, folder: Path) -> None:
    # The small clone comes first, so that the large one finds the compiled loops in their cache.
    tenth, _ = cloned(teacher, GAMES // 10, folder / f"{teacher}-tenth")
    cost, run = cloned(teacher, GAMES, folder / teacher)
    last = json.loads((run / "metrics.jsonl").read_text().splitlines()[-1])
    summary = json.loads(wizard("match", run, teacher, "--games", GAMES, "--seed", 8, "--json")[0])
    print(
        f"{teacher}: {cost.cpu_seconds:.0f} CPU s; {cost.megabytes:.0f} MB, which is "
        f"{cost.megabytes / tenth.megabytes:.2f} times that of a tenth of the games. Held out, the "
        f"teacher's move in {last['held_out_agreement']:.1%} of turns, and an explained variance "
        f"of {last['held_out_explained_variance']:.2f}. Margin against it: {summary['margin']}"
    )


if __name__ == "__main__":
    for name in sys.argv[2:] or ("heuristic", "champion"):
        measure(name, Path(sys.argv[1]))
