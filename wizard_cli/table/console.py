"""The table in a terminal."""

import sys
import time

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from wizard_cli.output.terminal import printable
from wizard_cli.table import coach, scenes
from wizard_cli.table.scenes import Scene, ShownTrick
from wizard_cli.table.session import GameSession
from wizard_env import WizardError

_COLOURS = {"R": "red", "Y": "yellow", "G": "green", "B": "bright_blue", "V": "magenta"}
_HELP = (
    "Type a move as it is listed, or short: 2, r7, red 7, wizard. Also: hint, sheet, last, quit."
)
_MAX_LINE = 200


class TerminalTable:
    """A game session with one person, who types moves. It pauses `pace` seconds after each."""

    def __init__(self, session: GameSession, pace: float) -> None:
        (self._seat,) = session.people
        self._session, self._names, self._pace = session, session.names, pace
        self._console = Console(highlight=False, soft_wrap=True)

    def play(self) -> None:
        """Plays until the game is over. Raises `EOFError` if the person leaves first."""
        session, seat = self._session, self._seat
        self._say(f"{session.rules}. You are {self._names[seat]}. {_HELP}", "dim")
        self._heading(scene := scenes.standing(session.view(seat), self._names))
        while (mover := session.mover) is not None:
            action = self._ask(scene) if mover == seat else session.bot_action()
            before, after = (tables.view(seat=seat) for tables in session.move(action))
            shown = scenes.of_move(before, action, after, session.view(seat), self._names)
            for scene in shown:
                self._tell(scene)
            if scene["round"] != before.round[0]:
                self._heading(scene)
        self._sheet(scene)
        session.tell_bots()
        self._offer_review()

    def _say(self, words: str | Text, style: str = "") -> None:
        self._console.print(words if isinstance(words, Text) else self._coloured(words, style))

    def _coloured(self, words: str, style: str = "") -> Text:
        line = Text(printable(words), style)
        for letter, colour in _COLOURS.items():
            line.highlight_regex(rf"\b{letter}\d*\b", f"bold {colour}")
        named = [card for card in self._session.rules.vocabulary.cards if card.isalpha()]
        line.highlight_regex(rf"\b({'|'.join(named or ['$^'])})\b", "bold cyan")
        return line

    def _heading(self, scene: Scene) -> None:
        turned = f"Turned: {scene['turned']}. " if scene["turned"] else ""
        self._say("")
        self._say(
            f"Round {scene['round']} of {scene['rounds']}. {self._names[scene['dealer']]} deals. "
            f"{turned}Trump: {scene['trump']}.",
            "bold",
        )

    def _tell(self, scene: Scene) -> None:
        if scene["said"]:
            self._say(scene["said"], "bold" if scene["moment"] == "end" else "")
            time.sleep(self._pace * (1 if scene["moment"] == "turn" else 2))
        if scene["moment"] == "round":
            self._sheet(scene, last=1)

    def _sheet(self, scene: Scene, last: int = 0) -> None:
        """Prints the score sheet: its `last` rounds, or by default all of them."""
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, caption="points (tricks/bid)")
        for heading in ("Round", *self._names):
            table.add_column(Text(heading), justify="right", overflow="fold")
        for number, line in list(enumerate(scene["sheet"], 1))[-last:]:
            table.add_row(str(number), *(f"{paid:+} ({took}/{bid})" for bid, took, paid in line))
        table.add_row("Total", *map(str, scene["scores"]), style="bold")
        self._console.print(table)

    def _trick(self, label: str, trick: ShownTrick | None) -> None:
        plays = [
            f"{self._names[play['seat']]}: {play['card']}"
            + (f" as {play['as']}" if play["as"] else "")
            for play in (trick["cards"] if trick else ())
        ]
        self._say(f"{label}: {', '.join(plays) or 'no cards'}")

    def _situation(self, scene: Scene) -> None:
        made = zip(self._names, scene["tricks"], scene["bids"], strict=True)
        tally = (f"{name} {took}/{'?' if bid is None else bid}" for name, took, bid in made)
        self._say("")
        self._say(f"Trump: {scene['trump']}. Tricks/bid: {', '.join(tally)}")
        for line in self._session.view(self._seat).remarks(0, self._names):
            self._say(line)
        for name, cards in zip(self._names, scene["shown"], strict=True):
            if cards:
                self._say(f"{name} holds {' '.join(cards)}")
        if scene["trick"] and scene["trick"]["cards"]:
            self._trick("Trick", scene["trick"])
        self._say(f"Your hand: {' '.join(scene['hand'])}")
        view = self._session.view(self._seat)
        if legend := view.rules.spec.wording.legend(view, self._names):
            self._say(legend, "dim")
        self._say(f"Your turn to {scene['task']}: {', '.join(scene['legal'])}")

    def _ask(self, scene: Scene) -> str:
        self._situation(scene)
        while True:
            match (typed := self._read("> ")).lower():
                case "quit" | "q" | "exit":
                    raise EOFError
                case "hint" | "h":
                    hint = coach.hint(self._session.view(self._seat))
                    for action, worth in hint["lines"]:
                        self._say(f"  {action}  {worth}")
                    self._say(hint["note"], "dim")
                case "sheet" | "s":
                    self._sheet(scene)
                case "last" | "l":
                    self._trick("Last trick", scene["last"])
                case "help" | "?":
                    self._say(_HELP)
                case _:
                    try:
                        return self._session.rules.vocabulary.read_move(typed, scene["legal"])
                    except WizardError as error:
                        self._say(str(error))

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
            review = coach.review(self._session.record, self._seat)
            for line in review["lines"]:
                self._say(f"  {line['text']}")
            self._say(review["note"], "dim")
