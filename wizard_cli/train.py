"""`wizard train CONFIG`"""

import os
import re
import shlex
import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import tyro
from pydantic import Field

import wizard_train
from wizard_agents.folders import is_unused
from wizard_cli import terminal
from wizard_cli.options import parse
from wizard_env import Rules, WizardError
from wizard_train import Config, load_config
from wizard_train.config import Weight

if TYPE_CHECKING:
    from wizard_train import Run


def _read_shares(words: list[str]) -> dict[str, float]:
    pairs = [word.rpartition("=") for word in words]
    return {spec: float(share) for spec, _, share in pairs}


_SHARES = tyro.constructors.PrimitiveConstructorSpec(
    nargs="*",
    metavar="SPEC=SHARE ...",
    instance_from_str=_read_shares,
    is_instance=lambda shares: isinstance(shares, dict),
    str_from_instance=lambda shares: [f"{spec}={share}" for spec, share in shares.items()],
)


class Train(Config):
    """wizard train CONFIG [OPTIONS], or wizard train --resume DIR

    Trains an agent. CONFIG is a shipped name, such as quick, or a TOML file; options override it.
    --edition is short for --rules.edition.
    """

    out: Annotated[Path | None, tyro.conf.arg(metavar="DIR")] = None
    """The run folder; by default a new one under runs/."""
    seeds: Annotated[int, Field(ge=1, le=1000)] = 1
    """Train this many seeds in turn, from --seed, into subfolders, and plot their band."""
    version: tyro.conf.Suppress[Any] = 1
    variants: tyro.conf.Suppress[tuple[dict[str, Any], ...]] = ()
    opponents: Annotated[dict[str, Weight], _SHARES] = Config().opponents
    """Shares of the tables, by agent spec; self is self-play and past an earlier self."""


@dataclass
class Resume:
    """Continues a run, or a folder of seeds, from its last checkpoint and with its own settings."""

    resume: Annotated[Path, tyro.conf.arg(metavar="DIR")]


def main(arguments: list[str]) -> None:
    if any(word.partition("=")[0] == "--resume" for word in arguments):
        folder = tyro.cli(Resume, args=arguments, prog="wizard train").resume
        seeds = wizard_train.Run(folder).seeds()
        _train_all(folder, [(run.folder, run.config()) for run in seeds], resuming=True)
        return
    if not arguments or arguments[0].startswith("-"):
        parse(Train, "train", arguments)  # shows the help, if that was asked for
        raise WizardError("name a config first, as in: wizard train quick")

    source, *overrides = (re.sub(r"^--edition\b", "--rules.edition", word) for word in arguments)
    flags = parse(Train, "train CONFIG", overrides, Train(**dict(load_config(source))))
    config = Config(**{name: getattr(flags, name) for name in Config.model_fields})
    folder = flags.out or _new_folder(Path(source).stem)
    if flags.seeds == 1:
        _train_all(folder, [(folder, config)], resuming=False)
        return
    from wizard_train.loop import prepare

    if "RANK" in os.environ:
        raise WizardError("--seeds does not combine with torchrun; start each seed with --seed")
    if not is_unused(folder):
        raise WizardError(f"{folder} is not empty, and a run never overwrites anything")
    seeds_ = range(config.seed, config.seed + flags.seeds)
    runs = [(folder / f"seed-{seed}", config.model_copy(update={"seed": seed})) for seed in seeds_]
    for path, seeded in runs:  # first, so that --resume knows of the seeds still to come
        prepare(seeded, path)
    _train_all(folder, runs, resuming=True)


def _new_folder(name: str) -> Path:
    folders = (Path("runs") / (name if n == 1 else f"{name}-{n}") for n in count(1))
    return next(folder for folder in folders if is_unused(folder))


def _train_all(folder: Path, runs: list[tuple[Path, Config]], resuming: bool) -> None:
    try:
        finished = [_train(path, config, resuming) for path, config in runs]
    except KeyboardInterrupt:
        raise KeyboardInterrupt(f"Continue with: wizard train --resume {folder}") from None
    if os.environ.get("RANK", "0") == "0":
        _conclude(folder, finished)


def _train(folder: Path, config: Config, resuming: bool) -> "Run":
    from wizard_train.curves import opponents_in

    with terminal.progress("updates") as report:

        def tell(metrics: dict[str, Any]) -> None:
            report(metrics["update"], config.updates)
            against = opponents_in(metrics)
            wins = (
                f"{name} {metrics[f'{name}/win_share']:.0%} "
                f"(margin {metrics[f'{name}/margin']:+.0f})"
                for name in against
            )
            if against:
                clock = time.strftime("%H:%M:%S", time.gmtime(metrics["seconds"]))
                terminal.say(f"{clock}  update {metrics['update']}: wins against {', '.join(wins)}")

        if resuming:
            return wizard_train.resume(folder, progress=tell)
        return wizard_train.train(config, folder, progress=tell)


def _conclude(folder: Path, runs: "list[Run]") -> None:
    from wizard_cli.sheets import gain
    from wizard_train.curves import save_curves

    if len(runs) > 1:
        save_curves(runs, folder / "curve.png")
    for run in runs:
        last = run.metrics().iloc[-1]
        summary = f"{run.folder}: {last['decisions']:,.0f} decisions in {last['seconds']:,.0f} s."
        print(terminal.printable(f"{summary} {gain(run.manifest())}".strip()))
    print(terminal.printable(f"The learning curve is in {folder / 'curve.png'}"))
    config, agent = runs[0].config(), str(runs[0].folder)
    specs = {"bids": f"{agent}+{config.partner}", "play": f"{config.partner}+{agent}"}
    command = [
        "wizard",
        "match",
        specs.get(config.learn, agent),
        "heuristic",
        *_flags(config.rules),
    ]
    print(terminal.printable(f"Next: {shlex.join(command)}"))


def _flags(rules: Rules) -> Iterator[str]:
    for name, value in rules.changes().items():
        yield f"--{name.replace('_', '-')}"
        if value is not True:
            yield from map(str, value if isinstance(value, tuple) else [value])
