"""Training decisions a second on a GPU for several numbers of actors, and what waits for what.

    python benchmarks/actors.py [--actors 0 4 15] [--device cuda] [--seconds 20]

It trains the default network by self-play for a short while with each number of actors, and ends
within five minutes: a number for which no time is left is skipped. Times are by the clock, so leave
the machine to it. The columns are shares of the time:

- The learner learns, or receives rollouts, or else waits for the actors. Without actors it plays.
- An actor works on its CPU, or on the network and waiting for the device's answers, or else it
  waits for the learner, which includes handing over weights and rollouts.
- The GPU is busy while it runs any kernel, as `nvidia-smi` tells.
"""

import argparse
import json
import math
import os
import shutil
import subprocess
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain
from pathlib import Path
from statistics import mean
from time import monotonic
from typing import Any, NamedTuple

import numpy as np
import torch
from loky import cpu_count

from wizard_env import WizardError
from wizard_train import PPO, Config, Rollout, train
from wizard_train.rollouts import collecting
from wizard_train.rollouts.worker import RolloutWorker
from wizard_train.trainer import choose_device

TIME_LIMIT = 270  # seconds; it leaves room for the imports and for the last run to stop
START_UP = 20  # the seconds that a run may need before it is timed
LOG = "WIZARD_BENCHMARK_LOG"  # the variable that names the folder in which each process logs
HEADER = """\
| Actors | Decisions a second | Learner: learns, receives, waits for actors \
| Actors: CPU, device, wait for the learner | GPU busy | Limited by |
|---|---|---|---|---|---|"""
_spans: list[tuple[str, float, float]] = []  # those that are not in the log yet


def logged(activity: str, function: Callable[..., Any]) -> Callable[..., Any]:
    """`function`, which now notes when each call starts and ends. All processes share the clock."""

    def call(*args: Any) -> Any:
        started, result = monotonic(), function(*args)
        _spans.append((activity, started, monotonic()))
        if activity != "device":  # Those calls are many, so they wait for the end of their batch.
            with Path(os.environ[LOG], f"{os.getpid()}.jsonl").open("a") as log:
                log.writelines(json.dumps(span) + "\n" for span in _spans)
            _spans.clear()
        return result

    return call


class TimedPPO(PPO):
    """Every process of a run makes the learner, so this is where each starts to log."""

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        if not hasattr(RolloutWorker, "is_timed"):
            worker: Any = RolloutWorker
            rollout: Any = Rollout
            fetch = vars(collecting)["fetch"]
            worker.is_timed, worker.play_batch = True, logged("play", worker.play_batch)
            rollout.join = logged("receive", rollout.join)
            vars(collecting)["fetch"] = lambda tensor: logged("device", fetch(tensor))

    def explore(self, batch: Any) -> Any:
        return logged("device", super().explore)(batch)

    def learn(self, rollout: Rollout, rng: np.random.Generator) -> dict[str, float]:
        # It ends by fetching its metrics, so the GPU has finished by then.
        return logged("learn", super().learn)(rollout, rng)


@contextmanager
def gpu_readings(device: torch.device, readings: list[float]) -> Iterator[None]:
    """Adds the GPU's busy share, read five times a second, to `readings` when the block ends."""
    if device.type != "cuda" or not shutil.which("nvidia-smi"):
        yield
        return
    gpu = f"--id=GPU-{torch.cuda.get_device_properties(device).uuid}"
    query = "--query-gpu=utilization.gpu", "--format=csv,noheader,nounits", "--loop-ms=200"
    with subprocess.Popen(["nvidia-smi", gpu, *query], stdout=subprocess.PIPE, text=True) as smi:
        try:
            yield
        finally:
            smi.terminate()
            readings += [int(word) / 100 for word in smi.communicate()[0].split() if word.isdigit()]


class Result(NamedTuple):
    actors: int
    rate: float  # decisions a second
    shares: Counter[str]  # by activity, its part of the time of the processes that do it
    gpu_busy: float | None


class _Enough(Exception):
    """Ends a run before it saves itself."""


def measure(config: Config, seconds: float, deadline: float) -> Result | None:
    """Trains for `seconds` after warming up. None if the `deadline` comes first."""
    marks: list[tuple[float, int]] = []
    readings: list[float] = []
    warm = math.ceil(config.actors / config.batches) + 1  # the updates that actors play ahead
    with tempfile.TemporaryDirectory() as folder, ExitStack() as reading:

        def mark(metrics: dict[str, Any]) -> None:
            # A run is warm once every actor has played, and the batches played ahead are used up.
            players = len(list(Path(folder).glob("*.jsonl"))) - 1
            if players >= config.actors:
                marks.append((monotonic(), metrics["decisions"]))
            if len(marks) == warm + 1:
                reading.enter_context(gpu_readings(choose_device(config), readings))
            is_over = len(marks) > warm + 1 and monotonic() - marks[warm][0] >= seconds
            if is_over or monotonic() > deadline:
                reading.close()
                raise _Enough

        os.environ[LOG] = folder
        with suppress(_Enough):
            train(config, Path(folder, "run"), learner=TimedPPO, progress=mark)
        # An actor may have been stopped in the middle of its last line.
        logs = [log.read_text().split("\n")[:-1] for log in Path(folder).glob("*.jsonl")]
    if len(marks) <= warm + 1:
        return None
    (start, before), (stop, after) = marks[warm], marks[-1]
    shares: Any = Counter()
    for activity, began, ended in map(json.loads, chain(*logs)):
        processes = max(config.actors, 1) if activity in ("play", "device") else 1
        shares[activity] += (
            max(min(ended, stop) - max(began, start), 0) / (stop - start) / processes
        )
    rate = (after - before) / (stop - start)
    return Result(config.actors, rate, shares, mean(readings) if readings else None)


def row(result: Result) -> str:
    actors, rate, shares, gpu_busy = result
    learns, receives, plays, device = (shares[it] for it in ("learn", "receive", "play", "device"))
    learner = learns, receives, max(1 - learns - receives, 0)
    actor = plays - device, device, max(1 - plays, 0)
    # Of the two sides, the one that waits less holds up the other.
    if not actors:
        limit = "one process doing both"
    elif learner[2] < actor[2]:
        limit = "the learner"
    else:
        limit = "the actors' device" if device > plays - device else "the actors' CPUs"
    learner_text, actor_text = (", ".join(f"{it:.0%}" for it in side) for side in (learner, actor))
    actor_text = actor_text if actors else "none"
    busy = "unknown" if gpu_busy is None else f"{gpu_busy:.0%}"
    return f"| {actors} | {rate:,.0f} | {learner_text} | {actor_text} | {busy} | {limit} |"


def main(words: list[str] | None = None) -> None:
    deadline, cores = monotonic() + TIME_LIMIT, cpu_count()
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    most = max(cores - 1, 1)  # The learner needs a core too.
    usual = sorted({0, 1, most // 4, most // 2, most})
    parser.add_argument("--actors", type=int, nargs="+", default=usual)
    parser.add_argument("--device", choices=("cuda", "cpu"), default="cuda")
    parser.add_argument("--seconds", type=float, default=20, help="timed for each number")
    parser.add_argument("--episodes", type=int, default=16384, help="in an update")
    parser.add_argument("--batches", type=int, default=4, help="in an update with actors")
    flags = parser.parse_args(words)
    forever = {"updates": 1_000_000, "evaluation": {"opponents": []}}
    shared: dict[str, Any] = {"device": flags.device, "episodes": flags.episodes, **forever}
    shared["opponents"] = {"self": 1}
    try:
        configs = [
            Config(actors=count, batches=flags.batches if count else 1, **shared)
            for count in sorted(flags.actors, reverse=True)  # Time may run out.
        ]
        device = choose_device(configs[0])
        name = torch.cuda.get_device_name(device) if device.type == "cuda" else "the CPU"
        print(f"On {name}, with {cores} cores and {flags.episodes:,} episodes an update:\n")
        rows = []
        for config in configs:
            has_time = monotonic() + flags.seconds + START_UP < deadline
            result = measure(config, flags.seconds, deadline) if has_time else None
            rows.append(row(result) if result else f"| {config.actors} | no time was left |")
        print(HEADER, *reversed(rows), sep="\n")
    except WizardError as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
