"""`wizard tournament A B C ...`"""

import sys
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from functools import partial
from math import ceil
from operator import itemgetter
from pathlib import Path
from typing import Annotated, Any, Literal

import tyro
from pydantic import NonNegativeInt

from wizard_agents import arena, load
from wizard_agents.arena import conditions
from wizard_agents.arena.replaying import can_be_loaded, spec_of
from wizard_agents.folders import locked
from wizard_agents.hosting.options import stored_keywords
from wizard_agents.naming import all_labels
from wizard_agents.specs import versions
from wizard_agents.specs.loading import require_trust
from wizard_cli.commands.contests.folders import contests_in, in_a_folder
from wizard_cli.commands.options import VariedFlags, parse
from wizard_cli.commands.report import refresh_reports, write_report
from wizard_cli.reporting import contests, overviews, terminal
from wizard_cli.reporting.tables import OutputTable
from wizard_cli.reporting.terminal import attempt
from wizard_env import WizardError
from wizard_env.rules import require_feature
from wizard_env.support.files import user_path
from wizard_env.support.settings import read_toml, validate
from wizard_train.config import find_config

_MATRIX_WIDTH = 4  # with more entrants, the head-to-head intervals do not fit a terminal


class Tournament(VariedFlags):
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
    regret_bids: Annotated[NonNegativeInt | None, tyro.conf.arg(metavar="N")] = None
    """Bids that the report samples for their regret; 0 saves that time."""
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
    given = parse(Tournament, "tournament", arguments)
    if not given.resume and (given.undo or given.add):
        flag = "--undo" if given.undo else "--add"
        raise WizardError(f"{flag} is for a stored contest; name its folder with --resume")
    if given.resume and given.undo:
        _undo(user_path(given.resume), given)
        return
    flags, is_match = _completed(given, arguments)
    if flags.regret_bids:
        require_feature(flags.rules, "determinization", "the regret of a contest's bids")

    def play(**folder: Any) -> None:
        tournament = partial(arena.tournament, duels=flags.duels)
        entrants = flags.entrants
        agents = (entrants[0], entrants[1:]) if is_match else (entrants, flags.play)
        played = flags.run(arena.match if is_match else tournament, *agents, **folder)
        if isinstance(played, arena.Conditions):
            _show_conditions(played)
        else:
            _show(played, bidding=bool(flags.play))
        page = write_report(played.folder, flags.regret_bids)
        refresh_reports(played.folder)
        rows = played.folder / "rows" if isinstance(played, arena.Results) else played.folder
        terminal.say(f"Rows are in {rows}, and the full report in {page}")

    in_a_folder(["tournament"], flags, [*flags.entrants, *flags.play], play, keep=True)


def _completed(given: Tournament, arguments: list[str]) -> tuple[Tournament, bool]:
    """The flags, with defaults from the config that they name or from the folder to resume.

    The second result says whether they are those of a stored match that stays one.
    """
    entrants, in_match = tuple[str, ...](), 0
    if given.resume:
        base, added, in_match = _stored(user_path(given.resume), given)
        entrants = given.entrants and (*given.entrants, *added)
    elif len(given.entrants) == 1 and (len(given.play) < 2 or _is_config(given.entrants[0])):
        try:
            path = find_config(given.entrants[0], "tournaments")
        except WizardError as error:
            raise WizardError(
                f"a tournament needs two or more agents, or a config: {error}"
            ) from None
        base = validate(Tournament, read_toml(path), str(path))
    else:
        return given, False
    # Tyro would append the lists that are given to those of `base`.
    lists = {"entrants": entrants, "play": given.play, "vary": given.vary}
    lists = {name: values or getattr(base, name) for name, values in lists.items()}
    flags = parse(Tournament, "tournament", arguments, base).model_copy(update=lists)
    return flags, 0 < in_match == len(flags.entrants) and not flags.play


def _is_config(name: str) -> bool:
    try:
        return find_config(name, "tournaments").suffix == ".toml"
    except WizardError:
        return False


def _stored(folder: Path, given: Tournament) -> tuple[Tournament, list[str], int]:
    """The flags that a folder stands for, the entrants that join it, and a match's size or 0."""
    if given.out and given.out != folder:
        raise WizardError("--resume goes on in its own folder, so it takes no --out")
    manifest = contests_in(folder)[0].manifest()
    if manifest["kind"] == "comparison":
        raise WizardError(f"{folder} is a comparison; give it to wizard compare as --out")
    if not isinstance(specs := manifest.get("specs"), dict):
        specs = {"entrants": [spec_of(name, manifest["labels"]) for name in manifest["entrants"]]}
        if not all(map(can_be_loaded, specs["entrants"])):
            raise WizardError(
                f"{folder} has agents that only Python can name; call tournament() or match() "
                "with them again, and with this folder as out"
            )
    settings = {name: manifest[name] for name in ("rules", "seed", "duels", "records")}
    settings |= {name: specs.get(name, ()) for name in ("entrants", "play")}
    if (folder / conditions.MANIFEST).exists():
        group = arena.Conditions(folder)
        settings |= {"rules": group.rules, "conditions": list(group.conditions.values())}
    old = validate(Tournament, settings | stored_keywords(manifest) | {"out": folder}, str(folder))

    unseen = [*(() if given.entrants else old.entrants), *(() if given.play else old.play)]
    require_trust([spec for spec in unseen if spec not in given.add], folder, given.trust_code)
    added = list(_newcomers(given, manifest, is_paired=bool(old.play)))
    entrants = (*old.entrants, *added)
    games = ceil(manifest["games_asked"] * len(entrants) / max(len(old.entrants), 1))
    base = old.model_copy(update={"entrants": entrants, "games": games})
    return base, added, len(old.entrants) * (manifest["kind"] == "match")


def _newcomers(given: Tournament, manifest: dict[str, Any], is_paired: bool) -> Iterator[str]:
    """The agents of --add that have not joined yet, so that a stopped command can be repeated."""
    for spec in given.add:
        with redirect_stdout(sys.stderr):  # Loading a bot may print.
            agent = load(spec, **given.bot_keywords())
        pairs = [it for it in manifest["entrants"] if is_paired and it.startswith(f"{agent.name}+")]
        if pairs or agent.name in manifest["entrants"]:
            terminal.say(f"{agent.name} takes part already. To enter it twice, give it a label.")
        elif manifest.get(versions.FIELD, {}) == versions.current():
            yield spec
        else:  # In this folder, a bare name would mean an older version.
            yield spec_of(agent.name, all_labels([agent]))


def _undo(folder: Path, given: Tournament) -> None:
    """Takes back the latest growth of a contest, or of each of its conditions that it reached."""
    if others := given.model_dump(exclude_defaults=True).keys() - {"resume", "undo"}:
        listed = ", ".join(sorted(it.replace("_", "-") for it in others))
        raise WizardError(f"--undo only takes back a growth, so it cannot change: {listed}")
    first, *later = contests_in(folder)
    size = itemgetter("entrants", "games_asked")
    grown = (it for it in later if it.has_begun() and it.added_by_growth() is not None)
    for contest in [first, *(it for it in grown if size(it.manifest()) == size(first.manifest()))]:
        with locked(contest.folder):
            contest.undo_growth()
    games = first.manifest()["games_asked"]
    terminal.say(f"{folder} is back at {games:,} games. Any that were played since are in undone/.")
    refresh_reports(folder)


def _show_conditions(group: arena.Conditions) -> None:
    for table in overviews.conditions(group):
        table.show()
    for line in (*overviews.answers(group), *contests.cautions(*group.results.values())):
        print(terminal.printable(line))


def _show(results: arena.Results, bidding: bool) -> None:
    """Prints the main tables and the verdict. One that fails does not stop the others."""
    narrow = len(results.settings["entrants"]) <= _MATRIX_WIDTH
    tables: dict[str, Callable[[], list[OutputTable]]] = {
        "the standings": lambda: [contests.standings(results)],
        "the head-to-head table": lambda: contests.head_to_head(results, intervals=narrow)[:1],
        "the pairings": lambda: contests.pairings(results),
        "the bidding table": lambda: [contests.bidding(results)] if bidding else [],
    }
    for what, make in tables.items():
        with attempt(what, terminal.say):
            for table in make():
                table.show()
    with attempt("the verdict", terminal.say):
        lines = contests.answer(results), *contests.verdict(results)
        for line in (*lines, *contests.how_to_grow(results)):
            print(terminal.printable(line))
