"""`wizard train CONFIG`, and what `wizard sweep` shares: a config's flags, and `--resume`."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import tyro
from pydantic import Field, create_model

import wizard_train
from wizard_agents.folders import is_unused
from wizard_cli.commands.report import refresh_reports
from wizard_cli.reporting import terminal
from wizard_env import WizardError
from wizard_env.support.files import user_path
from wizard_env.support.settings import Model, Section
from wizard_train import Config, load_config
from wizard_train.config import YIELDING, Weight
from wizard_train.runs import folder as files
from wizard_train.runs.folder import NASH_CONV, SAMPLED_NASH_CONV, Run, opponents_in
from wizard_train.runs.resuming import require_trust


def _read_shares(words: list[str]) -> dict[str, float]:
    shares = {}
    for word in words:
        spec, _, share = word.rpartition("=")
        try:
            shares[spec] = float(share)
        except ValueError:
            raise ValueError(f"an opponent needs its share after it, as in {word}=1") from None
    return shares


_SHARES = tyro.constructors.PrimitiveConstructorSpec(
    nargs="*",
    metavar="SPEC=SHARE ...",
    instance_from_str=_read_shares,
    is_instance=lambda shares: isinstance(shares, dict),
    str_from_instance=lambda shares: [f"{spec}={share}" for spec, share in shares.items()],
)


# There is a flag for each setting of `Config`, but for those that only files can set.
_FLAGS: dict[str, Any] = {
    name: (field.annotation, field)
    for name, field in Config.model_fields.items()
    if name not in ("version", "variants")
} | {"opponents": (Annotated[dict[str, Weight], _SHARES], Config().opponents)}
if TYPE_CHECKING:
    ConfigFlags = Section
else:
    ConfigFlags = create_model("ConfigFlags", __base__=Section, __doc__=Config.__doc__, **_FLAGS)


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
        with resume_hint(folder := user_path(resume.resume)):
            _resume(folder, resume.trust_code)
        return
    flags, config = parse_with_config(Train, "train", arguments)
    folder = user_path(flags.out or new_folder(Path(arguments[0]).stem))
    try:
        files.check_unused(Run(folder))
    except WizardError as error:
        raise WizardError(f"{error}\n{how_to_resume(folder)}".strip()) from None
    with resume_hint(folder):
        if flags.seeds == 1:
            with _progress(config) as progress:
                wizard_train.train(config, folder, progress=progress)
            conclude(folder)
        else:
            from wizard_train.experiments.sweeping import plan_seeds  # It is slow to load.

            plan_seeds(config, flags.seeds, folder)
            _resume(folder, trust_code=False)


def _resume(folder: Path, trust_code: bool) -> None:
    if (folder / files.SEEDS_PLAN).exists():
        from wizard_train.experiments.sweeping import complete_seeds

        complete_seeds(folder, trust_code)
    require_trust(runs := Run(folder).seeds(), folder, trust_code)
    for run in runs:
        with _progress(run.config()) as progress:
            wizard_train.resume(run.folder, progress=progress)
    conclude(folder)


@contextmanager
def _progress(config: Config) -> Iterator[Any]:
    """Yields a function of an update's metrics, which moves a bar and reports each evaluation."""

    def tell(metrics: dict[str, Any]) -> None:
        move_bar(metrics["update"], config.updates)
        wins = ", ".join(
            f"{name} {metrics[f'{name}/win_share']:.0%} (margin {metrics[f'{name}/margin']:+.0f})"
            for name in opponents_in(metrics)
        )
        news = [f"wins against {wins}"] if wins else []
        exact = {NASH_CONV: "NashConv", SAMPLED_NASH_CONV: "sampled"}
        news += [f"{word} {metrics[name]:.3f}" for name, word in exact.items() if name in metrics]
        if news:
            minutes, second = divmod(int(metrics["seconds"]), 60)
            clock = f"{minutes // 60:02}:{minutes % 60:02}:{second:02}"
            terminal.say(f"{clock}  update {metrics['update']}: {'; '.join(news)}")

    with terminal.progress("updates") as move_bar:
        yield tell


def conclude(folder: Path) -> None:
    from wizard_cli.reporting.training import gain
    from wizard_train.distributed import is_first_process
    from wizard_train.runs.curves import save_curves

    if not is_first_process():
        return
    runs = Run(folder).seeds()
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


def parse_with_config(
    model: type[Model], command: str, arguments: list[str]
) -> tuple[Model, Config]:
    """Reads `wizard command CONFIG [OPTIONS]`, and returns the flags and the overridden config.

    `model` holds the command's own flags, and `ConfigFlags` in its field `settings`.
    """
    if not arguments or arguments[0].startswith("-"):
        tyro.cli(model, args=arguments, prog=f"wizard {command}")  # shows the help, if asked for
        raise WizardError(f"name a config first, as in: wizard {command} quick")
    source, *overrides = (re.sub(r"^--edition\b", "--rules.edition", word) for word in arguments)
    stored = load_config(source)
    defaults = ConfigFlags(**{name: getattr(stored, name) for name in _FLAGS})
    flags = tyro.cli(
        model, args=overrides, prog=f"wizard {command} CONFIG", default=model(settings=defaults)
    )
    # A flag counts as the user's choice even where it repeats the config's value.
    typed = {word.partition("=")[0].replace("_", "-") for word in overrides}
    untyped = {name for name in YIELDING if f"--{name}".replace("_", "-") not in typed}
    changes = {name: value for name, value in dict(flags)["settings"] if name not in untyped}
    for name in ("optimizer", "network"):
        changes[name] = {key: it for key, it in changes[name] if f"{name}.{key}" not in untyped}
    return flags, load_config(source, **changes)


def parse_resume(model: type[Model], command: str, arguments: list[str]) -> Model | None:
    """The flags of `wizard command --resume DIR`, or None if `--resume` is not among them."""
    if any(word.partition("=")[0] == "--resume" for word in arguments):
        return tyro.cli(model, args=arguments, prog=f"wizard {command}")
    return None


def new_folder(name: str) -> Path:
    """The first of runs/NAME, runs/NAME-2 and so on that is unused."""
    folders = (Path("runs") / (name if n == 1 else f"{name}-{n}") for n in count(1))
    return next(folder for folder in folders if is_unused(folder))


def how_to_resume(folder: Path) -> str:
    """The line that tells a user how to go on with `folder`, or "" if nothing can be resumed."""
    is_planned = files.is_sweep(folder) or (folder / files.SEEDS_PLAN).exists()
    if not is_planned and not any(map(files.is_set_up, Run(folder).seeds())):
        return ""
    command = "sweep" if files.is_sweep(folder) else "train"
    return f"Continue with: {terminal.command_line(command, '--resume', folder)}"


@contextmanager
def resume_hint(folder: Path) -> Iterator[None]:
    """Says how to go on after Ctrl-C, if the work got far enough for that."""
    try:
        yield
    except KeyboardInterrupt:
        if hint := how_to_resume(folder):
            raise KeyboardInterrupt(hint) from None
        raise
