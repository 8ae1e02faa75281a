"""`wizard advise`"""

import re
from itertools import chain, pairwise
from pathlib import Path
from typing import Annotated

import tyro

from wizard_agents import advice
from wizard_cli.commands.options import parse
from wizard_cli.output import advice_tables, terminal
from wizard_cli.recorded_games import load_game
from wizard_env import Phase, Record, Rules, View, WizardError
from wizard_env.adapters.settings import RulesField
from wizard_env.records.values import deal_again, steps
from wizard_env.render import text
from wizard_env.rules import require_feature
from wizard_env.support.checks import check_int
from wizard_env.support.settings import Section


class Advise(Section):
    """Shows what each legal action is worth, for a typed hand or a moment of a record."""

    hand: Annotated[tuple[str, ...], tyro.conf.arg(metavar="CARDS")] = ()
    """Your cards, such as "W R13 B2" or "wizard, red 13, blue 2"."""
    trump: Annotated[str | None, tyro.conf.arg(metavar="SUIT")] = None
    """R, Y, G, B or none."""
    turned: Annotated[tuple[str, ...], tyro.conf.arg(metavar="CARD")] = ()
    """The turned card, if you know it. A Wizard without --trump asks which suit to name."""
    bids_made: Annotated[tuple[str, ...], tyro.conf.arg(metavar="N,N")] = ()
    """The bids before yours, in order; --bids with numbers means the same."""
    record: Annotated[Path | None, tyro.conf.arg(metavar="FILE")] = None
    """A file of records, or a results folder that has some, in place of a typed hand."""
    game: int = 0
    """Which of its games, from 0."""
    round: Annotated[int | None, tyro.conf.arg(metavar="N")] = None
    """With --seat, the moment of that game; by default, where its record stops."""
    seat: Annotated[int | None, tyro.conf.arg(metavar="N")] = None
    """Who decides."""
    decision: Annotated[str, tyro.conf.arg(metavar="{bid,trump,N}")] = "bid"
    """Its bid, its naming of trump, or its card in trick N."""
    agent: str = "champion"
    """Who is assumed to make all later moves."""
    opponents: Annotated[str | None, tyro.conf.arg(metavar="AGENT")] = None
    """Who is in the other seats, if you know."""
    worlds: int = 256
    """Deals to play out. Four times as many halve the intervals."""
    seed: int = 0
    """Decides those deals."""
    rules: Annotated[RulesField, tyro.conf.arg(name="")] = Rules()


def main(arguments: list[str]) -> None:
    flags = parse(Advise, "advise", _tell_bids_apart(arguments))
    view = _recorded(flags, flags.record) if flags.record else _typed(flags)
    with terminal.progress("positions"):
        table = advice.advise(
            view, flags.agent, opponents=flags.opponents, worlds=flags.worlds, seed=flags.seed
        )
    print(text.describe(view), end="\n\n")
    for output in advice_tables.advice(table, view.phase[0] == Phase.BID):
        output.show()
    print(terminal.printable(advice_tables.recommendation(table)))


def _tell_bids_apart(arguments: list[str]) -> list[str]:
    """`--bids hidden` is a rule option, as in every command, and `--bids 1,0` is the bids made."""
    return [
        word.replace("--bids", "--bids-made")
        if re.match(r"--bids[= ](?![a-z])", f"{word} {after}")
        else word
        for word, after in pairwise([*arguments, ""])
    ]


def _typed(flags: Advise) -> View:
    """The position that the flags describe."""
    if not flags.hand:
        raise WizardError('give a hand, as in --hand "W R13 B2" --trump R, or a --record')
    _refuse(flags, ("game", "round", "seat", "decision"), "is for a --record, not a typed hand")
    bids = re.findall(r"[^\s,;\[\]]+", " ".join(flags.bids_made))
    for bid in bids:
        if not re.fullmatch(r"-?\d{1,9}", bid):
            raise WizardError(f"a bid is a number of tricks, not {bid!r}")
    turned = " ".join(flags.turned) or None
    view = advice.position(
        " ".join(flags.hand),
        trump=flags.trump,
        turned=turned,
        bids=list(map(int, bids)),
        rules=flags.rules,
    )
    if not turned and view.turned[0] >= 0:
        terminal.say("The turned card is a guess; --turned gives the real one.")
    return view


def _recorded(flags: Advise, path: Path) -> View:
    """The position in a recorded game that the flags name, or else the one where it stops."""
    _refuse(
        flags, ("hand", "trump", "turned", "bids_made", "rules"), "cannot change what a record says"
    )
    game = load_game(path, flags.game)[0]
    require_feature(game.rules, "determinization", "advice")
    if flags.round is not None and flags.seat is not None:
        return _moment(game, flags.round, flags.seat, flags.decision.lower())
    _refuse(
        flags,
        ("round", "seat", "decision"),
        "is not enough: a moment needs both --round and --seat",
    )
    if game.finished:
        raise WizardError("this game is over; name a moment with --round and --seat")
    return game.replay().view()


def _moment(game: Record, number: int, seat: int, decision: str) -> View:
    """What `seat` saw just before this `decision` in round `number`."""
    check_int("--seat", seat, 0, game.rules.players - 1)
    tables = deal_again([game])
    for _ in chain(steps([game], tables), ["the end"]):
        view = tables.view()
        if (view.round[0], view.seat[0], text.decision(view)) == (number, seat, decision):
            return view
    raise WizardError(
        f"this record has no decision {decision!r} of seat {seat} in round {number}; "
        "a decision is bid, trump or a trick's number"
    )


def _refuse(flags: Advise, names: tuple[str, ...], reason: str) -> None:
    """Raises `WizardError` with `reason` if any of the flags `names` was given."""
    for name in names:
        if getattr(flags, name) != Advise.model_fields[name].default:
            flag = {"rules": "a rule option", "bids_made": "--bids"}.get(name, f"--{name}")
            raise WizardError(f"{flag} {reason}")
