"""`wizard tournament A B C ...`"""

import hashlib
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Literal

import tyro

from wizard_agents import arena, load
from wizard_agents.arena import store
from wizard_cli.commands.options import Contest, parse
from wizard_cli.consent import require_consent
from wizard_cli.output import result_tables, terminal
from wizard_cli.output.output_table import OutputTable
from wizard_cli.report.failures import attempt
from wizard_cli.report.writing import write_report
from wizard_env import WizardError
from wizard_env.rules import require_feature
from wizard_env.support.checks import check_int
from wizard_env.support.files import user_path
from wizard_env.support.settings import Section, read_toml, validate
from wizard_train.config import find_config

_MATRIX_WIDTH = 4  # with more entrants, the head-to-head intervals do not fit a terminal
_STORED = ("rules", "seed", "chunk", "records", "sealed", "illegal", "retries", "skip_forced")
# These flags are no part of a default folder's name, as they do not change the rows.
_UNNAMED = {"workers", "ray", "time_limit", "regret_bids", "concurrency", "in_process"}
_UNNAMED |= {"spot_checks", "trust_code"}
# These are part of it only if they are set, so that folders from before they existed are found.
_NAMED_IF_SET = {"sealed", "illegal", "retries", "skip_forced"}


class _Specs(Section):
    """The agents of a stored tournament, as they were typed."""

    entrants: tuple[str, ...]
    play: tuple[str, ...]


class Tournament(Contest):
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
    regret_bids: Annotated[int | None, tyro.conf.arg(metavar="N")] = None
    """Bids that the report plays out for their regret; 0 saves that time."""
    resume: Annotated[Path | None, tyro.conf.arg(metavar="DIR")] = None
    """Continue the tournament in this folder, with the settings stored there."""
    trust_code: bool = False
    """Run the programs that the folder to resume names, without asking."""


def main(arguments: list[str]) -> None:
    flags = _read_flags(arguments)
    if flags.regret_bids:
        check_int("--regret-bids", flags.regret_bids, 0)
        require_feature(flags.rules, "determinization", "regret")
    with redirect_stdout(sys.stderr):  # loading a bot may print
        out = user_path(flags.resume or flags.out or _default_folder(flags))
    try:
        with terminal.progress("games") as report:
            options = flags.options()
            options["out"], options["progress"] = out, report
            results = arena.tournament(flags.entrants, flags.play, **options)
        _show(results, bidding=bool(flags.play))
        page = write_report(out, flags.regret_bids)
    except KeyboardInterrupt:
        if not (out / store.MANIFEST).exists():  # it never began, so there is nothing to resume
            raise
        hint = terminal.command_line("tournament", "--resume", out, *flags.bot_flags())
        raise KeyboardInterrupt(f"Continue with: {hint}") from None
    terminal.say(f"Rows are in {out / 'rows'}, and the full report in {page}")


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
        for line in result_tables.verdict(results):
            print(terminal.printable(line))


def _read_flags(arguments: list[str]) -> Tournament:
    """The flags, with defaults from the config that they name or from the folder to resume."""
    flags = parse(Tournament, "tournament", arguments)
    if flags.resume:
        stored = arena.Results(flags.resume).settings
        if not isinstance(stored.get("specs"), dict):
            raise WizardError(f"{flags.resume} is a match, or has agents that only Python can name")
        specs = validate(_Specs, stored["specs"], str(flags.resume)).model_dump()
        settings = {name: stored[name] for name in _STORED} | {"games": stored["games_asked"]}
        base, entrants = validate(Tournament, settings | specs, str(flags.resume)), flags.entrants
        unseen = [*(() if entrants else base.entrants), *(() if flags.play else base.play)]
        require_consent(unseen, flags.resume, flags.trust_code)
    elif len(flags.entrants) == 1 and (len(flags.play) < 2 or _is_config(flags.entrants[0])):
        try:
            path = find_config(flags.entrants[0], "tournaments")
        except WizardError as error:
            raise WizardError(
                f"a tournament needs two or more agents, or a config: {error}"
            ) from None
        base, entrants = validate(Tournament, read_toml(path), str(path)), ()
    else:
        return flags
    merged = parse(Tournament, "tournament", arguments, base)
    return merged.model_copy(
        update={"entrants": entrants or base.entrants, "play": flags.play or base.play}
    )


def _is_config(name: str) -> bool:
    try:
        return find_config(name, "tournaments").suffix == ".toml"
    except WizardError:
        return False


def _default_folder(flags: Tournament) -> Path:
    """A folder named after the settings and the agents' code, so the same command resumes it."""
    agents = [load(spec, **flags.bot_keywords()) for spec in (*flags.entrants, *flags.play)]
    unset = _NAMED_IF_SET - flags.model_dump(exclude_defaults=True).keys()
    settings = flags.model_dump_json(exclude=_UNNAMED | unset)
    settings += str([(agent.name, agent.hashes) for agent in agents])
    return Path("results") / f"tournament-{hashlib.sha256(settings.encode()).hexdigest()[:8]}"
