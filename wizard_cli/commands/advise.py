"""`wizard advise`"""

import re
from itertools import chain, pairwise
from pathlib import Path
from typing import Annotated

import tyro

from wizard_agents import advice
from wizard_cli.commands.options import parse
from wizard_cli.recorded_games import load_game
from wizard_cli.reporting import decisions, terminal
from wizard_cli.reporting.tables import OutputTable
from wizard_env import Phase, Record, Rules, View, WizardError
from wizard_env.cards import JESTER
from wizard_env.names.notation import Notation
from wizard_env.names.vocabulary import clean
from wizard_env.records.values import deal_again, steps
from wizard_env.rules import require_feature
from wizard_env.support.errors import check_int
from wizard_env.support.settings import Section
from wizard_env.text import views

_FOR_ROLLOUTS = "opponents", "belief_model", "worlds", "seed"


class Advise(Section):
    """Shows what each legal action is worth, for a typed position or a moment of a record.

    In an edition it takes only a record, and shows only the judge's costs.
    """

    hand: Annotated[tuple[str, ...], tyro.conf.arg(metavar="CARDS")] = ()
    """The cards that you, who are to act, still hold: "W R13 B2", "hearts A 4" or "rot 13, Z"."""
    trump: Annotated[str | None, tyro.conf.arg(metavar="SUIT")] = None
    """A colour (R, Y, G, B, or in English or German), an American suit (H, D, C, S) or none."""
    turned: Annotated[tuple[str, ...], tyro.conf.arg(metavar="CARD")] = ()
    """The turned card, if you know it. A Wizard without --trump asks which suit to name."""
    bids_made: Annotated[tuple[str, ...], tyro.conf.arg(metavar="N,N")] = ()
    """The bids so far, in order, with ? for a secret one; --bids with numbers means the same."""
    plays: Annotated[tuple[str, ...], tyro.conf.arg(metavar="CARDS")] = ()
    """All cards played in this round, in order. A / may end each trick."""
    scores: Annotated[str | None, tyro.conf.arg(metavar="N,N")] = None
    """The totals before this round, in the order of the bids; by default all 0."""
    shown: Annotated[tuple[str, ...], tyro.conf.arg(metavar="CARDS")] = ()
    """The others' cards that --clairvoyance shows, in the order of the bids."""
    record: Annotated[Path | None, tyro.conf.arg(metavar="FILE")] = None
    """A file of records, or a results folder that has some, in place of a typed hand."""
    game: int = 0
    """Which of its games, from 0."""
    round: Annotated[int | None, tyro.conf.arg(metavar="N")] = None
    """With --seat, the moment of that game; by default, where its record stops. For a typed
    hand, the round's number, if several rounds have its size."""
    seat: Annotated[int | None, tyro.conf.arg(metavar="N")] = None
    """Who decides."""
    decision: Annotated[str, tyro.conf.arg(metavar="{bid,trump,N}")] = "bid"
    """Its bid, its naming of trump, its card in trick N, or an edition's phase as wizard regret
    names it."""
    agent: str = "champion"
    """Who is assumed to make all later moves."""
    opponents: Annotated[str | None, tyro.conf.arg(metavar="AGENT")] = None
    """Who is in the other seats, if you know."""
    belief_model: Annotated[str | None, tyro.conf.arg(metavar="MODEL")] = None
    """Where the hidden cards are taken to be: learned, counting, or your own FILE.py:NAME. It is
    learned by default; with --opponents, deals are weighted by that agent's moves."""
    worlds: int = 256
    """Deals to play out. Four times as many halve the intervals."""
    seed: int = 0
    """Decides those deals."""
    rules: Annotated[Rules, tyro.conf.arg(name="")] = Rules()
    trust_code: bool = False
    """Run the programs and modules that a results folder names, to play its game again."""


def main(arguments: list[str]) -> None:
    if sum(word.partition("=")[0] == "--plays" for word in arguments) > 1:
        raise WizardError("give --plays once, with all the cards of the round")
    flags = parse(Advise, "advise", _join_scores(_tell_bids_apart(arguments)))
    view = _recorded(flags, flags.record) if flags.record else _typed(flags)
    with terminal.progress("positions"):
        outputs, recommendation = _advice(view, flags)
    guessed = not flags.record and not " ".join(flags.turned)
    print(view.notation.write(views.describe(view, you=True, guessed=guessed)), end="\n\n")
    for output in outputs:
        output.show()
    print(terminal.printable(recommendation))


def _advice(view: View, flags: Advise) -> tuple[list[OutputTable], str]:
    """The tables to show, and the recommendation."""
    if "determinization" not in view.rules.spec.supports:
        _refuse(flags, _FOR_ROLLOUTS, "is for rollouts, which are for the base game only")
        costs, recommendation = decisions.judged_advice(view, flags.agent)
        return [costs], recommendation
    table = advice.advise(view, flags.agent, **flags.model_dump(include=set(_FOR_ROLLOUTS)))
    places = decisions.whereabouts(view, flags.belief_model)
    outputs = [*places, *decisions.advice(table, view.phase[0] == Phase.BID)]
    return outputs, decisions.recommendation(table)


def _tell_bids_apart(arguments: list[str]) -> list[str]:
    """`--bids hidden` is a rule option, as in every command, and `--bids 1,0` is the bids made."""
    return [
        word.replace("--bids", "--bids-made")
        if re.match(r"--bids[= ](?![a-z])", f"{word} {after}")
        else word
        for word, after in pairwise([*arguments, ""])
    ]


def _join_scores(arguments: list[str]) -> list[str]:
    """Makes one word of `--scores -10 20`, whose negative totals would be taken for flags."""
    words: list[str] = []
    for word in arguments:
        if words and words[-1].startswith("--scores=") and not re.match("--|-h$", word):
            words[-1] += f" {word}"
        else:
            words.append("--scores=" if word == "--scores" else word)
    return words


def _typed(flags: Advise) -> View:
    """The position that the flags describe."""
    if not flags.hand and not flags.shown:
        raise WizardError('give a hand, as in --hand "W R13 B2" --trump R, or a --record')
    require_feature(flags.rules, "determinization", "a typed position, unlike a --record,")
    _refuse(flags, ("game", "seat", "decision"), "is for a --record, not a typed hand")
    bids = [
        None if bid == "?" else _number(bid, "a bid is a number of tricks, or ? for a secret one")
        for bid in _entries(" ".join(flags.bids_made))
    ]
    scores = None
    if flags.scores is not None:
        scores = [_number(score, "a score is a whole number") for score in _entries(flags.scores)]
    turned = " ".join(flags.turned) or None
    view = advice.position(
        " ".join(flags.hand),
        trump=flags.trump,
        turned=turned,
        bids=bids,
        plays=" ".join(flags.plays),
        scores=scores,
        round=flags.round,
        shown=" ".join(flags.shown),
        rules=flags.rules,
    )
    if not turned and view.turned[0] >= 0:
        terminal.say("The advice guesses the turned card; --turned gives the real one.")
    if view.notation != Notation.COLOURS and view.unseen[0, JESTER] < view.rules.jesters:
        terminal.say(view.notation.write("J is a Jester; a jack has its suit, as in B10."))
    return view


def _entries(typed: str) -> list[str]:
    """The entries of a typed list of numbers. Documents write a minus as one of several dashes."""
    plain = re.sub(r"[\u2010-\u2015\u2212]", "-", clean(typed))
    return re.findall(r"[^\s,;/\[\]()]+", plain)


def _number(entry: str, expected: str) -> int:
    if not re.fullmatch(r"[-+]?\d{1,9}", entry):
        raise WizardError(f"{expected}, not {entry!r}")
    return int(entry)


def _recorded(flags: Advise, path: Path) -> View:
    """The position in a recorded game that the flags name, or else the one where it stops."""
    typed = "hand", "trump", "turned", "bids_made", "plays", "scores", "shown", "rules"
    _refuse(flags, typed, "cannot change what a record says")
    game = load_game(path, flags.game, flags.trust_code)[0]
    if flags.round is not None and flags.seat is not None:
        view = _moment(game, flags.round, flags.seat, flags.decision.lower())
    else:
        moment = "round", "seat", "decision"
        _refuse(flags, moment, "is not enough: a moment needs both --round and --seat")
        if game.finished:
            raise WizardError("this game is over; name a moment with --round and --seat")
        view = game.replay().view()
    view.notation = game.notation
    return view


def _moment(game: Record, number: int, seat: int, decision: str) -> View:
    """What `seat` saw just before this `decision` in round `number`."""
    check_int("--seat", seat, 0, game.rules.players - 1)
    tables, others = deal_again([game]), list[str]()
    for _ in chain(steps([game], tables), ["the end"]):
        view = tables.view()
        if (view.round[0], view.seat[0]) == (number, seat) and view.legal.any():
            if (found := views.decision(view)) == decision.removeprefix("trick").strip():
                return view
            others.append(found)
    raise WizardError(
        f"this record has no decision {decision!r} of seat {seat} in round {number}; "
        f"there it has {', '.join(dict.fromkeys(others)) or 'none'}"
    )


def _refuse(flags: Advise, names: tuple[str, ...], reason: str) -> None:
    """Raises `WizardError` with `reason` if any of the flags `names` was given."""
    for name in names:
        if getattr(flags, name) != Advise.model_fields[name].default:
            flag = {"rules": "a rule option", "bids_made": "--bids"}.get(name, f"--{name}")
            raise WizardError(f"{flag.replace('_', '-')} {reason}")
