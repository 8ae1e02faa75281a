"""`wizard tournament A B C ...`"""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

import tyro

from wizard_agents import arena
from wizard_agents.specs.loading import require_trust
from wizard_cli.commands.contests.folders import in_a_folder, telling_how_to_go_on
from wizard_cli.commands.contests.resuming import Stored, undo_growth
from wizard_cli.commands.contests.varying import VariedContest
from wizard_cli.commands.options import parse
from wizard_cli.output import cautions, overview_tables, result_tables, terminal
from wizard_cli.output.contests import verdicts
from wizard_cli.output.output_table import OutputTable
from wizard_cli.report.failures import attempt
from wizard_cli.report.refreshing import refresh_reports
from wizard_cli.report.writing import write_report
from wizard_env import WizardError
from wizard_env.rules import require_feature
from wizard_env.support.checks import check_int
from wizard_env.support.files import user_path
from wizard_env.support.settings import read_toml, validate
from wizard_train.config import find_config

_MATRIX_WIDTH = 4  # with more entrants, the head-to-head intervals do not fit a terminal


class Tournament(VariedContest):
    """Plays balanced mixed tables, and each entrant against a table of each other.

    One name or TOML file in place of the agents is a config: `wizard tournament bidders`.
    """

    version: tyro.conf.Suppress[Literal[1]] = 1
    entrants: Annotated[
        tyro.conf.Positional[tuple[str, ...]], tyro.conf.arg(metavar="AGENT ...")
    ] = ()
    """Built-in names, run folders, weights files, bot.py:name, program(command='...'), X+Y, or
    Label=AGENT."""
    play: Annotated[tyro.conf.UseAppendAction[tuple[str, ...]], tyro.conf.arg(metavar="AGENT")] = ()
    """Entrants only bid, and this agent plays all cards. Repeat it for every pairing."""
    duels: bool = True
    """Play half the games as duels, for the head-to-head table. The standings do not use them."""
    regret_bids: Annotated[int | None, tyro.conf.arg(metavar="N")] = None
    """Bids that the report plays out for their regret; 0 saves that time."""
    resume: Annotated[Path | None, tyro.conf.arg(metavar="DIR")] = None
    """Continue the tournament or match in this folder, with the settings stored there. With a
    larger --games, it grows."""
    add: Annotated[tyro.conf.UseAppendAction[tuple[str, ...]], tyro.conf.arg(metavar="AGENT")] = ()
    """With --resume, a further entrant. Unless --games is given, each keeps as many games."""
    undo: bool = False
    """With --resume, only take back the latest growth. Its games are moved aside."""
    trust_code: bool = False
    """Run code that the folder to resume names and that is new to you, without asking."""


def main(arguments: list[str]) -> None:
    if (flags := parse(Tournament, "tournament", arguments)).undo:
        if not flags.resume:
            raise WizardError("--undo is for a stored contest; name its folder with --resume")
        if others := flags.model_dump(exclude_defaults=True).keys() - {"resume", "undo"}:
            listed = ", ".join(sorted(it.replace("_", "-") for it in others))
            raise WizardError(f"--undo only takes back a growth, so it cannot change: {listed}")
        undo_growth(user_path(flags.resume))
        return
    if flags.resume and flags.out and user_path(flags.out) != user_path(flags.resume):
        raise WizardError("--resume goes on in its own folder, so it takes no --out")
    flags, is_match = _with_defaults(flags, arguments)
    if flags.regret_bids:
        check_int("--regret-bids", flags.regret_bids, 0)
        require_feature(flags.rules, "determinization", "regret")
    varied = flags.all_conditions()

    def play(out: Path, options: Any) -> None:
        contest: Any = arena.match if is_match else arena.tournament
        agents = flags.entrants if is_match else (flags.entrants, flags.play)
        options |= {} if is_match else {"duels": flags.duels}
        with telling_how_to_go_on(out, "tournament", "--resume", out, *flags.bot_flags()):
            with terminal.progress("games in all" if varied else "games") as options["progress"]:
                if varied:
                    group = arena.across(varied, contest, *agents, **options)
                else:
                    results = contest(*agents, **options)
            if varied:
                _show_conditions(group)
            else:
                _show(results, bidding=bool(flags.play))
            page = write_report(out, flags.regret_bids)
            refresh_reports(out)
        terminal.say(
            f"Rows are in {out if varied else out / 'rows'}, and the full report in {page}"
        )

    named = flags.model_copy(update={"out": flags.resume or flags.out})
    in_a_folder("tournament", named, [*flags.entrants, *flags.play], play)


def _show_conditions(group: arena.Conditions) -> None:
    for table in overview_tables.conditions(group):
        table.show()
    for line in (*overview_tables.answers(group), *cautions.about(*group.results.values())):
        print(terminal.printable(line))


def _show(results: arena.Results, bidding: bool) -> None:
    """Prints the main tables and the verdict. One that fails does not stop the others."""
    narrow = len(results.settings["entrants"]) <= _MATRIX_WIDTH
    tables: dict[str, Callable[[], list[OutputTable]]] = {
        "the standings": lambda: [result_tables.standings(results)],
        "the head-to-head table": lambda: result_tables.head_to_head(results, intervals=narrow)[:1],
        "the pairings": lambda: result_tables.pairings(results),
        "the bidding table": lambda: [result_tables.bidding(results)] if bidding else [],
    }
    for what, make in tables.items():
        with attempt(what, terminal.say):
            for table in make():
                table.show()
    with attempt("the verdict", terminal.say):
        lines = verdicts.answer(results), *verdicts.verdict(results)
        for line in (*lines, *verdicts.how_to_grow(results)):
            print(terminal.printable(line))


def _with_defaults(flags: Tournament, arguments: list[str]) -> tuple[Tournament, bool]:
    """The flags, with defaults from the config that they name or from the folder to resume.

    The second result says whether they are those of a stored match that stays one.
    """
    is_match = False
    if flags.resume:
        stored = Stored(user_path(flags.resume))
        unseen = [*(() if flags.entrants else stored.specs.entrants)]
        unseen += () if flags.play else stored.specs.play
        require_trust(
            [spec for spec in unseen if spec not in flags.add], flags.resume, flags.trust_code
        )
        added = stored.newcomers(flags.add, flags.bot_keywords())
        base = validate(Tournament, stored.flags(added), str(flags.resume))
        entrants = (*flags.entrants, *added) if flags.entrants else ()
        is_match = stored.manifest["kind"] == "match" and len(entrants or base.entrants) == 2
        is_match &= not flags.play
    elif flags.add:
        raise WizardError("--add is for a stored contest; name its folder with --resume")
    elif len(flags.entrants) == 1 and (len(flags.play) < 2 or _is_config(flags.entrants[0])):
        try:
            path = find_config(flags.entrants[0], "tournaments")
        except WizardError as error:
            raise WizardError(
                f"a tournament needs two or more agents, or a config: {error}"
            ) from None
        base, entrants = validate(Tournament, read_toml(path), str(path)), ()
    else:
        return flags, False
    merged = parse(Tournament, "tournament", arguments, base)
    lists = {"entrants": entrants or base.entrants, "play": flags.play or base.play}
    return merged.model_copy(update=lists | {"vary": flags.vary or base.vary}), is_match


def _is_config(name: str) -> bool:
    try:
        return find_config(name, "tournaments").suffix == ".toml"
    except WizardError:
        return False
