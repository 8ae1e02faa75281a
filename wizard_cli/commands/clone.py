"""`wizard clone RECORDS...`"""

from pathlib import Path
from typing import Annotated, Any, Literal

import tyro

import wizard_train
from wizard_agents.neural.config import NetworkConfig
from wizard_cli.commands import train
from wizard_cli.commands.options import parse
from wizard_cli.reporting import terminal
from wizard_env import WizardError
from wizard_env.support.files import user_path
from wizard_env.support.settings import Section
from wizard_train.runs.folder import AGREEMENT, Run, check_unused


class Clone(Section):
    """wizard clone RECORDS... [OPTIONS], or wizard clone --resume DIR

    Trains a network to imitate recorded play. Its folder is a run, which plays or can be a --start.
    """

    records: Annotated[tyro.conf.Positional[tuple[Path, ...]], tyro.conf.arg(metavar="RECORDS")]
    """Records files or results folders. A contest that kept no records is played again."""
    of: Annotated[str | None, tyro.conf.arg(metavar="AGENT")] = None
    """The player to imitate, by its spec or its name in the records; by default all."""
    out: Annotated[Path | None, tyro.conf.arg(metavar="DIR")] = None
    """The run folder; by default a new one under runs/."""
    epochs: int = 5
    """Passes over the games."""
    held_out: float = 0.05
    """The share of the deals that test the clone, and that it does not learn from."""
    encoder: str = "canonical-v1"
    """Or canonical-v2, or your own as file.py:name."""
    learning_rate: float | None = None
    """At the first update; it falls to 0 by the last."""
    seed: int = 0
    """Decides the first weights and the order of the games."""
    device: Literal["cpu", "cuda"] = "cpu"
    """Where the network runs."""
    trust_code: bool = False
    """Run code that a results folder names and that is new to you, without asking."""
    network: NetworkConfig = NetworkConfig()


def main(arguments: list[str]) -> None:
    if train.parse_resume(train.Resume, "clone", arguments):
        return train.main(arguments)
    flags = parse(Clone, "clone", arguments)
    if not flags.records:
        raise WizardError("name some records, as in: wizard clone results/first --of heuristic")
    folder = user_path(flags.out or train.new_folder("clone"))
    try:
        check_unused(Run(folder))
    except WizardError as error:
        raise WizardError(f"{error}\n{train.how_to_resume(folder)}".strip()) from None
    options = flags.model_dump(exclude={"records", "out", "learning_rate", "network"})
    options["network"] = flags.network.model_dump(exclude_defaults=True)
    if flags.learning_rate is not None:
        options["optimizer"] = {"learning_rate": flags.learning_rate}

    def tell(metrics: dict[str, Any]) -> None:
        move_bar(metrics["update"], flags.epochs * round(metrics["update"] / metrics["epoch"]))
        if AGREEMENT in metrics:
            epoch, share = metrics["epoch"], metrics[AGREEMENT]
            terminal.say(f"epoch {epoch:.0f}: the teacher's move in {share:.1%} of held-out turns")

    with train.resume_hint(folder), terminal.progress("updates") as move_bar:
        wizard_train.clone(flags.records, folder, progress=tell, **options)
    train.conclude(folder)
