"""A game with one person in a terminal: it asks for their moves and answers their commands."""

import sys
import time
from contextlib import closing, suppress
from functools import partial

from wizard_cli.output.terminal import printable
from wizard_cli.table import coach, replays, scenes
from wizard_cli.table.adviser import Adviser
from wizard_cli.table.console.screen import Screen
from wizard_cli.table.scenes import Decision, RoundEnd, Scene
from wizard_cli.table.session import GameSession
from wizard_env import View, WizardError
from wizard_env.games.phrases import Seats, capitalized

_HELP = "Type a move as it is listed, or short: {}. Also: hint, rules, sheet, last, quit."
_DRAFTING = "Nothing is final until you end your turn; undo takes the last one back."
_MAX_LINE = 200


class TerminalTable:
    """A game session with one person, who types moves. It pauses `pace` seconds after each.

    With `hints_ahead`, another process works out each hint while the person thinks.
    """

    def __init__(self, session: GameSession, pace: float, hints_ahead: bool = False) -> None:
        (self._seat,) = session.people
        self._session, self._pace, self._hints_ahead = session, pace, hints_ahead
        self._seats = Seats(session.names, you=self._seat)
        self._screen = Screen(session.rules, session.names, self._seat)
        self._adviser = Adviser()
        self._help = _HELP.format(session.rules.spec.guide.examples)

    def play(self) -> None:
        """Plays until the game is over. Raises `EOFError` if the person leaves first."""
        session, seat, screen = self._session, self._seat, self._screen
        game = f"{capitalized(session.rules.title)}, for {session.rules.players} players."
        screen.explain(f"{game} You are {session.names[seat]}. {self._help}", "dim")
        screen.heading(scene := scenes.standing(session.view(seat), self._seats))
        with closing(self._adviser):
            while (mover := session.mover) is not None:
                actions = self._ask_turn() if mover == seat else [session.bot_action()]
                for move in session.move(*actions):
                    for scene in scenes.of_move(move, seat, self._seats):
                        self._tell(scene)
                    if scene["round"] != move.before.round[0]:
                        screen.heading(scene)
        screen.sheet(scene, self._rounds())
        session.tell_bots()
        self._offer_review()

    def _rounds(self) -> list[RoundEnd]:
        return [scenes.round_end(end.view(seat=self._seat)) for end in self._session.round_ends]

    def _tell(self, scene: Scene) -> None:
        if scene["told"]:
            self._screen.explain(scene["told"], "bold" if scene["moment"] == "end" else "")
            time.sleep(self._pace * (1 if scene["moment"] == "turn" else 2))
        if scene["moment"] == "round":
            self._screen.sheet(scene, self._rounds(), last=1)

    def _ask_turn(self) -> list[str]:
        """The person's move, after those that they have drafted and not taken back."""
        if self._hints_ahead:
            self._adviser.prepare(coach.hint_job(self._session))
        draft, explained = list[str](), set[str]()
        while True:
            view = self._session.drafted(draft).view()
            scene = scenes.standing(view, self._seats)
            self._prompt(view, scene, explained)
            if (action := self._ask(view, scene, can_undo=bool(draft))) is None:
                draft.pop()
            elif any(action in pile.actions for pile in view.rules.spec.guide.piles(view)):
                draft.append(action)
            else:
                return [*draft, action]

    def _prompt(self, view: View, scene: Scene, explained: set[str]) -> None:
        """Shows the table and the decision. What is `explained` in this turn is not repeated."""
        screen, decision = self._screen, scene["explained"]
        assert decision is not None
        screen.say("")
        screen.position(scene, view.rules.spec.guide.supply(view))
        for note in screen.notes(scene, decision):
            if note not in explained:
                screen.explain(note, "dim", indent="  ")
                explained.add(note)
        if decision["why"] not in explained:
            screen.explain(f"{decision['why']} {_DRAFTING if decision['piles'] else ''}")
            explained.add(decision["why"])
        if legend := _legend(decision):
            screen.say(legend, "dim")
        screen.say(f"Your turn to {decision['ask']}: {', '.join(scene['legal'])}")

    def _ask(self, view: View, scene: Scene, can_undo: bool) -> str | None:
        """A legal action, or None to take back the last drafted one."""
        screen, why_not = self._screen, partial(view.rules.spec.guide.refusal, view)
        while True:
            match (typed := self._read("> ")).lower():
                case "quit" | "q" | "exit":
                    raise EOFError
                case "undo" | "u" if can_undo:
                    return None
                case "undo" | "u":
                    screen.say("There is nothing that you can take back.")
                case "hint" | "h":
                    self._hint()
                case "rules":
                    screen.rulebook()
                case "sheet" | "s":
                    screen.sheet(scene, self._rounds())
                case "last" | "l" if not scene["last"] and (rounds := self._rounds()):
                    screen.trick(f"Last trick of round {len(rounds)}", rounds[-1]["last"])
                case "last" | "l":
                    screen.trick("Last trick", scene["last"])
                case "help" | "?":
                    screen.explain(self._help)
                case _:
                    try:
                        return view.rules.vocabulary.read_move(typed, scene["legal"], why_not)
                    except WizardError as error:
                        screen.say(str(error))
                        self._say_why_barred(typed)

    def _say_why_barred(self, typed: str) -> None:
        rules = self._session.rules
        barred = rules.spec.guide.barred(self._session.view(self._seat))
        if typed and barred:
            with suppress(WizardError):
                self._screen.explain(barred[rules.vocabulary.read_move(typed, list(barred))])

    def _hint(self) -> None:
        job = coach.hint_job(self._session)
        try:
            hint = self._adviser.ask(job).result() if self._hints_ahead else job.run()
        except WizardError as error:
            self._screen.say(str(error))
            return
        for line in hint["told"]:
            self._screen.say(f"  {line}")
        self._screen.explain(hint["note"], "dim")

    def _read(self, prompt: str) -> str:
        line = input(prompt).replace("\ufeff", "").strip()[:_MAX_LINE]
        if not sys.stdin.isatty():
            print(printable(line))
        return line

    def _offer_review(self) -> None:
        if not coach.can_review(self._session.rules):
            return
        try:
            wanted = self._read("Review your costliest decisions? It takes a minute. [y/N] ")
        except EOFError:
            print()
            return
        if wanted.lower() in ("y", "yes"):
            self._review()

    def _review(self) -> None:
        """Prints each costly decision with the table as the person saw it."""
        game, seat = self._session.record, self._seat
        review = coach.review(game, seat)
        film = replays.replay(game, seat, open_hands=False, played=True)["scenes"]
        moments = {(scene["round"], scene["decision"]): scene for scene in film if "made" in scene}
        for line in review["lines"]:
            self._screen.say("")
            self._screen.explain(line["told"], "bold")
            self._screen.position(moments[line["round"], line["decision"]])
        self._screen.say("")
        self._screen.explain(review["note"], "dim")


def _legend(decision: Decision) -> str:
    """What the moves mean that take from an empty pile, as in "seal B from 3 is from Ann"."""
    unusual = {action for pile in decision["piles"] for action in pile["otherwise"]}
    choices = (choice for choice in decision["choices"] if choice["action"] in unusual)
    return ", ".join(f"{choice['action']} is {choice['label']}" for choice in choices)
