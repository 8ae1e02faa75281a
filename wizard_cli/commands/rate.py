"""`wizard rate AGENT`, and `wizard rate --record PATH`"""

import json
import sys
import tempfile
from pathlib import Path
from typing import Annotated, Any

import tyro

from wizard_agents import advice
from wizard_agents.arena import Results
from wizard_cli.commands.contests.folders import in_a_folder
from wizard_cli.commands.options import ContestFlags, JsonFlag, parse
from wizard_cli.commands.report import refresh_reports
from wizard_cli.rated_players import Rated, rate_recorded
from wizard_cli.reporting import contests, ratings, terminal
from wizard_env import WizardError
from wizard_env.support.errors import check_int

_FOR_RECORDS = {"record", "seat", "player", "trust_code"}
_FOR_BOTH = {"judge", "worst", "as_json"}


class Rate(ContestFlags):
    """Rates a player by its decisions: its margin at a table of champions, from a few games."""

    agent: Annotated[tyro.conf.Positional[str | None], tyro.conf.arg(metavar="AGENT")] = None
    """Who plays and is rated: any agent, as in wizard match."""
    games: int = 40
    """Games in all, rounded up to whole rotations of a deal."""
    records: tyro.conf.Suppress[bool] = False  # They are always kept.
    record: Annotated[Path | None, tyro.conf.arg(metavar="PATH")] = None
    """A records file, a results folder or a saved game, in place of an AGENT."""
    seat: Annotated[int | None, tyro.conf.arg(metavar="N")] = None
    """Rate this seat of each game there, from 0, whoever holds it."""
    player: Annotated[str | None, tyro.conf.arg(metavar="NAME")] = None
    """Who is rated there, in all its seats. By default it is a match's first entrant, a saved
    game's only person, or the only player who is not the champion."""
    judge: Annotated[str, tyro.conf.arg(metavar="AGENT")] = "champion"
    """The trained agent in the other seats, whose judge rates the decisions; see wizard judge."""
    worst: Annotated[int, tyro.conf.arg(metavar="N")] = 5
    """How many of the costliest decisions to list, up to 100."""
    trust_code: bool = False
    """Run code that a results folder names and that is new to you, without asking."""
    as_json: JsonFlag = False


def main(arguments: list[str]) -> None:
    flags = parse(Rate, "rate", arguments)
    check_int("--worst", flags.worst, 0, 100)
    given = flags.model_dump(exclude_defaults=True).keys() - _FOR_BOTH
    if flags.record is not None and flags.agent is None:
        _refuse(given - _FOR_RECORDS, "is for an AGENT that plays, not for a --record")
        choice = flags.seat, flags.player
        rated = rate_recorded(flags.record, *choice, flags.judge, flags.trust_code)
    elif flags.agent is not None and flags.record is None:
        _refuse(given & _FOR_RECORDS, "is for a --record")
        rated = _played(flags.agent, flags, arguments)
    else:
        raise WizardError("name either an agent, as in: wizard rate heuristic; or a --record")

    if flags.as_json:
        print(json.dumps(rated.rating.summary()))
    else:
        for table in ratings.tables(rated.name, rated.rating, flags.worst):
            table.show()
    for line in (*rated.notes, *ratings.meaning(rated.rating)):
        print(terminal.printable(line), file=sys.stderr if flags.as_json else sys.stdout)
    if flags.out:
        refresh_reports(flags.out)


def _refuse(names: set[str], reason: str) -> None:
    for name in sorted(names):
        flag = "a rule option" if name == "rules" else f"--{name.replace('_', '-')}"
        raise WizardError(f"{flag} {reason}")


def _played(agent: str, flags: Rate, arguments: list[str]) -> Rated:
    def play(out: Path | None, **folder: Any) -> Rated:
        with tempfile.TemporaryDirectory(prefix="wizard-") as scratch:
            options: dict[str, Any] = flags.options() | folder | {"out": out or scratch}
            with terminal.progress("games") as options["progress"]:
                rating = advice.rate(agent, agent=flags.judge, **options)
            results = Results(options["out"])
            return Rated(results.settings["entrants"][0], rating, contests.cautions(results))

    return in_a_folder(["rate", *arguments], flags, [agent, flags.judge], play, keep=False)
