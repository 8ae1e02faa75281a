"""`wizard sweep CONFIG --vary SETTING=A,B`"""

from pathlib import Path
from typing import Annotated, Any

import tyro

from wizard_cli.commands import train
from wizard_cli.commands.options import read_grid
from wizard_cli.commands.report import refresh_reports, write_comparison
from wizard_cli.reporting import terminal, training
from wizard_env import WizardError
from wizard_env.support.files import user_path
from wizard_env.support.settings import Section
from wizard_train import experiments
from wizard_train.experiments.sweeping import DEFAULT_SEEDS


class _Where(Section):
    parallel: Annotated[int | None, tyro.conf.arg(metavar="N")] = None
    """Runs at a time; by default as many as the cores have room for."""
    ray: Annotated[str | None, tyro.conf.arg(metavar="ADDRESS")] = None
    """Train on Ray instead: a cluster's address, auto, or local."""
    trust_code: bool = False
    """Run code that the folder names and that is new to you, without asking."""


class Sweep(_Where):
    """wizard sweep CONFIG --vary SETTING=A,B [OPTIONS], or wizard sweep --resume DIR

    Trains every combination of the varied settings with several seeds, and compares them.
    The other options override CONFIG for all runs, as for wizard train.
    """

    vary: Annotated[
        tyro.conf.UseAppendAction[tuple[str, ...]], tyro.conf.arg(metavar="SETTING=A,B")
    ] = ()
    """A setting and its values, as in ppo.clip=0.1,0.2, or with names as in
    ppo.clip=Tight=0.1,Loose=0.3. Give it once for each setting."""
    seeds: Annotated[int, tyro.conf.arg(metavar="N")] = DEFAULT_SEEDS
    """Runs of each combination, with seeds from --seed."""
    out: Annotated[Path | None, tyro.conf.arg(metavar="DIR")] = None
    """The sweep's folder; by default a new one under runs/."""
    settings: Annotated[train.ConfigFlags, tyro.conf.arg(name="")] = train.ConfigFlags()


class Resume(_Where):
    """Continues the unfinished and the failed runs of a sweep."""

    resume: Annotated[Path, tyro.conf.arg(metavar="DIR")]
    seeds: Annotated[int | None, tyro.conf.arg(metavar="N")] = None
    """A larger number of seeds, if more are wanted."""


def main(arguments: list[str]) -> None:
    flags: Sweep | Resume
    if resume := train.parse_resume(Resume, "sweep", arguments):
        flags, folder = resume, user_path(resume.resume)
    else:
        flags, config = train.parse_with_config(Sweep, "sweep", arguments)
        folder = user_path(flags.out or train.new_folder(f"{Path(arguments[0]).stem}-sweep"))
    options: dict[str, Any] = flags.model_dump(include={"seeds", "parallel", "ray", "trust_code"})
    options["progress"] = lambda done, total, news: terminal.say(f"[{done}/{total}] {news}")
    with train.resume_hint(folder):
        if isinstance(flags, Resume):
            sweep = experiments.resume_sweep(folder, **options)
        else:
            sweep = experiments.sweep(config, read_grid(flags.vary), folder, **options)
    _conclude(sweep)


def _conclude(sweep: experiments.Sweep) -> None:
    errors = [f"{folder} failed: {cause}" for folder, cause in sweep.failures().items()]
    has_results = len(errors) < sum(map(len, sweep.groups().values()))
    if errors:
        errors += [f"Each has its traceback in error.txt. {train.how_to_resume(sweep.folder)}"]
    if has_results:
        comparison = experiments.Comparison(sweep)
        if not comparison.summary().empty:
            training.groups(comparison).show()
        for line in (*comparison.verdict(), *comparison.warnings):
            print(terminal.printable(line))
        try:
            page = write_comparison(comparison, sweep.folder, is_in_place=True)
            print(terminal.printable(f"The report is in {page}"))
            refresh_reports(sweep.folder)
        except WizardError as error:  # It must not hide the runs that failed.
            errors.append(str(error))
    if errors:
        raise WizardError("\n".join(errors))
