"""How strong a clone is beside its teacher, and what cloning costs in time and memory.

python benchmarks/cloning.py FOLDER [TEACHER ...]

Records that are already in FOLDER are used again. It needs Linux, for a process's peak memory.
"""

import os
import subprocess
import sys
from itertools import islice
from pathlib import Path

from wizard_agents.arena import match
from wizard_env import save_records
from wizard_env.records.files import read_records
from wizard_train import Run

GAMES, TEST_GAMES = 2000, 2000


def cost_of_cloning(records: Path, out: Path, *flags: str) -> tuple[float, float]:
    """The CPU seconds and the peak memory in MB of the whole command, with its start."""
    command = [sys.executable, "-m", "wizard_cli", "clone", str(records), "--out", str(out), *flags]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = status
    assert not status
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def measure(teacher: str, folder: Path) -> None:
    records, run = folder / teacher, folder / f"{teacher}-clone"
    if not records.exists():
        match(teacher, teacher, games=GAMES, seed=7, sealed=True, records=True, out=records)
    seconds, memory = cost_of_cloning(records, run)
    last = Run(run).metrics().iloc[-1]
    margin = match(run, teacher, games=TEST_GAMES, seed=8).summary()["margin"]
    print(
        f"{teacher}: {seconds:.0f} CPU s, {memory:.0f} MB; held out, the same move in "
        f"{last['held_out_agreement']:.1%} and {last['held_out_explained_variance']:.0%} of the "
        f"returns' variance explained; margin against three of the teacher {margin}"
    )
    save_records(islice(read_records(records), GAMES // 10), tenth := folder / "tenth.jsonl")
    less = cost_of_cloning(tenth, folder / f"{teacher}-clone-of-a-tenth", "--epochs", "2")[1]
    print(f"{teacher}: a tenth of the games takes {less:.0f} MB, a ratio of {memory / less:.2f}")


if __name__ == "__main__":
    for name in sys.argv[2:] or ("heuristic", "champion"):
        measure(name, Path(sys.argv[1]))
