"""This checkout's speed beside a peer's, in CPU time on one thread, and interleaved.

    git worktree add ../release 0bea551
    python benchmarks/release.py ../release [WORKLOAD ...] [--repeats 5]
    python benchmarks/release.py torch

The peer is another checkout, or `torch`, which is this one with torch's default float32 products,
or `plain`, which also fuses nothing. Against those two, a ratio below 1 means that the path which
the lab chooses on this CPU loses. Each side runs in a process of its own.
"""

import argparse
import json
import os
import platform
import re
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any, TypeAlias

import numpy as np

ROOT = Path(__file__).resolve().parents[1]
OWN_PEERS = "torch", "plain"
FROZEN = "rule-v1", "heuristic-v1", "champion-v1", "champion-v2"
MUON_ITERATIONS = 5
TRAINING: dict[str, Any] = {
    "episodes": 4096,
    "optimizer": {"method": "muon", "steps": 16},
    "evaluation": {"opponents": []},
}

# What one run of a workload found. "rate" is the decisions, games or commands in a second of CPU,
# "share" is the part of that time which the matrix products would take at the `matrix_rate`, and
# "games" has each game's bids and tricks.
Figures: TypeAlias = dict[str, Any]


def cpu_time() -> float:
    """In seconds, with that of finished child processes."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def engine(edition: str, other_work: int = 0) -> Figures:
    """Random games at 4,096 tables, with observations. Choosing the actions is not timed.

    Between two steps, `other_work` bytes are rewritten, which empties the caches as a network does.
    """
    from wizard_env import Rules, Tables

    rules, others = Rules.from_dict({"edition": edition}), np.zeros(other_work, np.uint8)
    tables, rng = Tables(4096, rules), np.random.default_rng(0)
    draws = rng.integers(1, 256, (len(tables) + 1000, len(rules.action_names)), np.uint8)
    seconds = decisions = 0.0
    while playing := int((~tables.done).sum()):
        started = time.process_time()
        mask = tables.mask()
        tables.observe()
        seconds += time.process_time() - started
        actions = (mask * draws[rng.integers(1000) :][: len(tables)]).argmax(1)
        others += 1
        started = time.process_time()
        tables.step(actions)
        seconds, decisions = seconds + time.process_time() - started, decisions + playing
    return {"rate": decisions / seconds}


def aec() -> Figures:
    import wizard_env

    env, steps, started = wizard_env.env(), 0, cpu_time()
    for seed in range(20):
        env.reset(seed=seed)
        for _ in env.agent_iter():
            seen, _, over, _, _ = env.last()
            env.step(None if over else int(seen["action_mask"].argmax()))
            steps += 1
    return {"rate": steps / (cpu_time() - started)}


def self_play(agent: Any, count: int) -> Figures:
    """Whole games with one agent at all seats. Forced moves count as decisions."""
    from wizard_agents.seating import Seating
    from wizard_env import Tables

    tables = Tables(count)
    seating, decisions, started = Seating([agent], np.zeros((count, 4), np.int64)), 0, cpu_time()
    while playing := np.count_nonzero(~tables.done):
        seating.step(tables)
        decisions += int(playing)
    seconds, sheet = cpu_time() - started, tables.sheet()
    games = np.stack([sheet.bids, sheet.tricks], axis=1).tolist()
    return {"rate": decisions / seconds, "seconds": seconds, "games": games}


def frozen(spec: str) -> Figures:
    from wizard_agents import load

    return self_play(load(spec), 64)


def champion(count: int = 512, stubbed: bool = False) -> Figures:
    import torch

    from wizard_agents import load
    from wizard_env import Rules

    class Stub(torch.nn.Linear):
        def forward(self, batch: Any) -> Any:
            return batch.choices[:, 7], batch.table[:, 0]

    agent: Any = load("champion-v2")
    agent = agent.for_rules(Rules())
    network, operations = agent.network, []
    if stubbed:
        agent.network = Stub(1, 1).eval()
        figures = self_play(agent, count)
        agent.network = network
        return figures

    per_choice = network.choice.weight.numel()
    per_decision = sum(p.numel() for p in network.parameters() if p.ndim == 2) - per_choice

    def note_products(_: Any, inputs: Any) -> None:
        (batch,) = inputs
        operations.append(2 * (len(batch.table) * per_decision + len(batch.rows) * per_choice))

    with network.register_forward_pre_hook(note_products):
        figures = self_play(agent, count)
    return figures | {"share": sum(operations) / matrix_rate() / figures["seconds"]}


def matrix_rate() -> float:
    """Operations a second in large float32 products, by the fastest of three libraries."""
    import torch

    x, weight, rates = torch.randn(2048, 512), torch.randn(512, 512), []
    products = [partial(torch.mm, x, weight), partial(np.dot, x.numpy(), weight.numpy())]
    if torch.backends.mkldnn.is_available():
        products.append(partial(torch.nn.functional.linear, x.to_mkldnn(), weight))
    for product in products:
        product()
        started = cpu_time()
        for _ in range(8):
            product()
        rates.append(8 * 2 * len(x) * weight.numel() / (cpu_time() - started))
    return max(rates)


class _Enough(Exception):
    """Ends a run before it saves itself."""


def training(updates: int, **network: int) -> Figures:
    """Self-play PPO's decisions in this many updates, after one that warms up."""
    from wizard_train import PPO, Config, train

    marks, operations = [], []

    class Counting(PPO):
        def learn(self, rollout: Any, rng: np.random.Generator) -> dict[str, float]:
            operations.append(update_operations(self, rollout))
            return super().learn(rollout, rng)

    def mark(metrics: dict[str, Any]) -> None:
        marks.append((cpu_time(), metrics["decisions"]))
        if len(marks) > updates:
            raise _Enough

    settings: dict[str, Any] = TRAINING | {"network": network}
    with tempfile.TemporaryDirectory() as folder, suppress(_Enough):
        train(Config(**settings), Path(folder, "run"), learner=Counting, progress=mark)
    (start, before), (stop, after) = marks[0], marks[-1]
    share = sum(operations[1:]) / matrix_rate() / (stop - start)
    return {"rate": (after - before) / (stop - start), "share": share}


def update_operations(learner: Any, rollout: Any) -> int:
    """The floating-point operations of the matrix products in one update, Muon's included."""
    operations = 0
    for name, weight in learner.network.named_parameters():
        if weight.ndim == 2:
            rows = len(rollout.batch.rows if name == "choice.weight" else rollout)
            # A row is played, and then goes forward and back. Features need no gradient.
            passes = 3 if name in ("first.weight", "choice.weight") else 4
            operations += 2 * passes * rows * weight.numel()
            short, long = sorted(weight.shape)
            muon = MUON_ITERATIONS * short**2 * (4 * long + 2 * short)
            operations += learner.config.optimizer.steps * muon * (short > 1)
    return operations


def command(line: str, count: int = 1) -> Figures:
    """A whole `wizard` command, which does `count` units of work."""
    words, started = [sys.executable, "-m", "wizard_cli", *shlex.split(line)], cpu_time()
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(words, cwd=folder, check=True, capture_output=True)
    return {"rate": count / (cpu_time() - started)}


# These run by default. Those with networks are all that differ for the peers `torch` and `plain`.
NETWORKS: dict[str, Callable[[], Figures]] = {
    "champion": champion,
    "champion-one-table": partial(champion, count=1),
    "training": partial(training, 2),
    "training-narrow": partial(training, 3, width=8),
    "training-wide": partial(training, 1, width=384, depth=4, head=64),
}
USUAL: dict[str, Callable[[], Figures]] = NETWORKS | {
    "champion-stubbed": partial(champion, stubbed=True),
    "observed": partial(engine, "base", other_work=64 << 20),
    "aec": aec,
    "advise": partial(command, "advise --hand 'W R13 B2' --trump R --bids 1,0"),
    "four-games": partial(command, "match heuristic rule --games 4"),
    **{spec: partial(frozen, spec) for spec in FROZEN},
}
WORKLOADS = USUAL | {
    **{f"engine-{edition}": partial(engine, edition) for edition in ("base", "30", "extreme")},
    "match": partial(command, "match champion-v1 heuristic --games 10000", 10_000),
    "quick": partial(command, "train quick"),
}


def serve(side: str) -> None:
    """Runs the workload that each line of standard input names, and prints its figures."""
    if side in OWN_PEERS:
        from wizard_agents.neural import fast

        fast.products._LIBRARY, TRAINING["precision"] = "torch", "float32"
        if side == "plain":
            vars(fast)["can_fuse"] = lambda *_: False
    for line in sys.stdin:
        print(json.dumps(WORKLOADS[line.strip()]()), flush=True)


def start(side: str) -> "subprocess.Popen[str]":
    checkout = ROOT if side in OWN_PEERS else Path(side).resolve()
    roots = os.pathsep.join(str(checkout / part) for part in ("", "agents", "train"))
    threads = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
    return subprocess.Popen(
        [sys.executable, __file__, "--serve", side],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        env=os.environ | threads | {"PYTHONPATH": roots},
    )


def ask(process: "subprocess.Popen[str]", name: str) -> Figures:
    assert process.stdin
    assert process.stdout
    print(name, file=process.stdin, flush=True)
    return json.loads(process.stdout.readline() or sys.exit(f"the workload {name} failed"))


def spread(values: list[float]) -> str:
    return f"{median(values):.2f} ({min(values):.2f} to {max(values):.2f})"


def row(name: str, pairs: list[tuple[Figures, Figures]]) -> str:
    (ours, theirs), notes = pairs[0], []
    if "share" in ours:
        notes.append(f"products' share {spread([new['share'] for new, _ in pairs])}")
    if "games" in ours:
        same = sum(a == b for a, b in zip(ours["games"], theirs["games"], strict=True))
        notes.append(f"{same} of {len(ours['games'])} games the same")
    rate = median(new["rate"] for new, _ in pairs)
    ratios = spread([new["rate"] / old["rate"] for new, old in pairs])
    return f"| {name} | {rate:,.{0 if rate > 100 else 2}f} | {ratios} | {'; '.join(notes)} |"


def conditions() -> str:
    """The CPU, the library that the lab chooses for it, and the size of the fast paths."""
    import torch

    from wizard_agents import compiling
    from wizard_agents.neural import fast

    name, info = platform.processor(), Path("/proc/cpuinfo")
    if info.exists():
        cpu = dict(re.findall(r"^(.*?)\s*: (.*)", info.read_text(), re.MULTILINE))
        if "model name" in cpu:
            name = f"{cpu['model name']}, family {cpu.get('cpu family')}, model {cpu.get('model')}"
    sources = Path(compiling.__file__), *Path(fast.__file__).parent.glob("*.py")
    lines = sum(len(source.read_text().splitlines()) for source in sources)
    chosen = f"Torch {torch.__version__}, with float32 products by {fast.products._LIBRARY}"
    return f"{name}. {chosen}. The fast paths have {lines} lines."


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("peer", help="the folder of another checkout, or torch, or plain")
    parser.add_argument("workloads", nargs="*", help=f"any of {', '.join(WORKLOADS)}")
    parser.add_argument("--repeats", type=int, default=5)
    flags = parser.parse_args()
    is_own = flags.peer in OWN_PEERS
    if not is_own and not Path(flags.peer, "wizard_env").is_dir():
        parser.error(f"{flags.peer} is not a checkout of the lab")
    offered = NETWORKS if is_own else WORKLOADS
    if unknown := [name for name in flags.workloads if name not in offered]:
        parser.error(f"there is no workload {unknown[0]} for this peer; use {', '.join(offered)}")
    if flags.repeats < 1:
        parser.error("--repeats must be at least 1")

    print(conditions(), "\n\n| Workload | A second | Ratio (lowest to highest) | Notes |")
    print("|---|---|---|---|")
    with ExitStack() as stack:
        ours, theirs = (stack.enter_context(start(side)) for side in (str(ROOT), flags.peer))
        for name in flags.workloads or (NETWORKS if is_own else USUAL):
            if not name.startswith("training"):  # A run warms itself up.
                ask(ours, name), ask(theirs, name)
            pairs = [(ask(ours, name), ask(theirs, name)) for _ in range(flags.repeats)]
            print(row(name, pairs), flush=True)


if __name__ == "__main__":
    serve(sys.argv[2]) if sys.argv[1:2] == ["--serve"] else main()
