"""`wizard train CONFIG`"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import tyro
from pydantic import Field

import wizard_train
from wizard_cli.config_flags import (
    ConfigFlags,
    how_to_resume,
    new_folder,
    parse_resume,
    parse_with_config,
)
from wizard_cli.output import terminal
from wizard_cli.report.refreshing import refresh_reports
from wizard_env import WizardError
from wizard_env.support.files import user_path
from wizard_env.support.settings import Section
from wizard_train import Config

if TYPE_CHECKING:
    from wizard_train import Run


class Train(Section):
    """wizard train CONFIG [OPTIONS], or wizard train --resume DIR

    Trains an agent. CONFIG is a shipped name, such as quick, or a TOML file; options override it.
    --edition is short for --rules.edition.
    """

    out: Annotated[Path | None, tyro.conf.arg(metavar="DIR")] = None
    """The run folder; by default a new one under runs/."""
    seeds: Annotated[int, Field(ge=1, le=1000)] = 1
    """Train this many seeds in turn, from --seed, into subfolders, and plot their band."""
    settings: Annotated[ConfigFlags, tyro.conf.arg(name="")] = ConfigFlags()


class Resume(Section):
    """Continues a run, or a folder of seeds, from its last checkpoint and with its own settings."""

    resume: Annotated[Path, tyro.conf.arg(metavar="DIR")]
    trust_code: bool = False
    """Run code that the folder names and that is new to you, without asking."""


def main(arguments: list[str]) -> None:
    if resume := parse_resume(Resume, "train", arguments):
        folder = user_path(resume.resume)
        with _resume_hint(folder):
            _resume_all(folder, resume.trust_code)
        return
    flags, config = parse_with_config(Train, "train", arguments)
    _start(config, flags.seeds, user_path(flags.out or new_folder(Path(arguments[0]).stem)))


def _start(config: Config, seeds: int, folder: Path) -> None:
    # These imports are slow, so `--help` and mistyped flags do not wait for them.
    from wizard_train.runs.seeds import can_resume
    from wizard_train.runs.writer import RunWriter
    from wizard_train.trainer import plan_seeds

    try:
        RunWriter(wizard_train.Run(folder)).check_unused()
    except WizardError as error:
        if can_resume(folder):
            raise WizardError(f"{error}\n{how_to_resume('train', folder)}") from None
        raise
    with _resume_hint(folder):
        if seeds == 1:
            _conclude(folder, [_train(folder, config, resuming=False)])
        else:
            plan_seeds(config, seeds, folder)
            _resume_all(folder)


@contextmanager
def _resume_hint(folder: Path) -> Iterator[None]:
    """Says how to go on after Ctrl-C, if the run got far enough for that."""
    from wizard_train.runs.seeds import can_resume

    try:
        yield
    except KeyboardInterrupt:
        if can_resume(folder):
            raise KeyboardInterrupt(how_to_resume("train", folder)) from None
        raise


def _resume_all(folder: Path, trust_code: bool = False) -> None:
    from wizard_train.runs.code import require_trust
    from wizard_train.runs.seeds import set_up_seeds

    require_trust(seeds := set_up_seeds(folder), folder, trust_code)
    runs = [(run.folder, run.config()) for run in seeds]
    _conclude(folder, [_train(path, config, resuming=True) for path, config in runs])


def _clock(seconds: float) -> str:
    minutes, second = divmod(int(seconds), 60)
    return f"{minutes // 60:02}:{minutes % 60:02}:{second:02}"


def _train(folder: Path, config: Config, resuming: bool) -> "Run":
    from wizard_train.runs.curves import opponents_in
    from wizard_train.runs.folder import NASH_CONV

    with terminal.progress("updates") as report:

        def tell(metrics: dict[str, Any]) -> None:
            report(metrics["update"], config.updates)
            against = opponents_in(metrics)
            wins = (
                f"{name} {metrics[f'{name}/win_share']:.0%} "
                f"(margin {metrics[f'{name}/margin']:+.0f})"
                for name in against
            )
            news = [f"wins against {', '.join(wins)}"] if against else []
            news += [f"NashConv {metrics[NASH_CONV]:.3f}"] if NASH_CONV in metrics else []
            if news:
                clock = _clock(metrics["seconds"])
                terminal.say(f"{clock}  update {metrics['update']}: {'; '.join(news)}")

        if resuming:
            return wizard_train.resume(folder, progress=tell)
        return wizard_train.train(config, folder, progress=tell)


def _conclude(folder: Path, runs: "list[Run]") -> None:
    from wizard_cli.output.result_tables import gain
    from wizard_train.distributed import is_first_process
    from wizard_train.runs.curves import save_curves

    if not is_first_process():
        return
    curve = save_curves(runs, folder / "curve.png") if len(runs) > 1 else runs[0].curve
    for run in runs:
        last = run.metrics().iloc[-1]
        summary = f"{run.folder}: {last['decisions']:,.0f} decisions in {last['seconds']:,.0f} s."
        print(terminal.printable(f"{summary} {gain(run.manifest())}".strip()))
    print(terminal.printable(f"The learning curve is in {curve}"))
    config, agent = runs[0].config(), str(runs[0].folder)
    if len(runs[0].folder.parts) == 1 or agent.startswith("-"):
        agent = f"./{agent}"  # or it could be read as a built-in agent's name, or as a flag
    if runs[0].manifest().get("code", {}).keys() - {"learner"}:
        agent += "(trust_code=true)"
    specs = {"bids": f"{agent}+{config.partner}", "play": f"{config.partner}+{agent}"}
    words = "match", specs.get(config.learn, agent), "heuristic", *terminal.rule_flags(config.rules)
    print(terminal.printable(f"Next: {terminal.command_line(*words)}"))
    refresh_reports(folder)
