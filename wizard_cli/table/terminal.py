"""Games with one person in a terminal: it shows the scenes, and reads moves and commands.

Cards to type have their short names, and sentences use words.
"""

import sys
import textwrap
import time
from collections.abc import Collection
from contextlib import suppress
from functools import partial

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from wizard_cli.reporting.terminal import printable
from wizard_cli.table import coach, scenes
from wizard_cli.table.scenes import Scene, ShownTrick
from wizard_cli.table.session import GameSession, is_from_a_pile
from wizard_env import View, WizardError
from wizard_env.support.text import counted
from wizard_env.text.guide import Guide
from wizard_env.text.phrases import LETTERS, Seats, capitalized, card_words

_COLOURS = {"R": "red", "Y": "yellow", "G": "green", "B": "bright_blue", "V": "magenta"}
_HELP = "Type a move as it is listed, or short: {}. Also: hint, rules, sheet, last, quit."
_DRAFTING = "Nothing is final until you end your turn; undo takes the last one back."
_JUDGING = "Going through your decisions..."
_MAX_LINE = 200
_QUIT = ("quit", "q", "exit")
_YES, _NO = ("y", "yes"), ("", "n", "no", *_QUIT)


class TerminalTable:
    """A game session with one person, who types moves. It pauses `pace` seconds after each."""

    def __init__(self, session: GameSession, pace: float) -> None:
        (self._seat,) = session.people
        self._session, self._pace = session, pace
        self._guide: Guide = session.rules.spec.guide
        self._console = Console(highlight=False, soft_wrap=True)
        self._help = _HELP.format(self._guide.examples)

    @property
    def _seats(self) -> Seats:
        return Seats(self._session.names, you=self._seat)

    @property
    def _names(self) -> list[str]:
        return [name + " (you)" * (n == self._seat) for n, name in enumerate(self._session.names)]

    def play(self) -> None:
        """Plays until the person wants no further game. Raises `EOFError` if they leave one."""
        session = self._session
        game = f"{capitalized(session.rules.title)}, for {session.rules.players} players."
        self._explain(f"{game} You are {session.names[self._seat]}. {self._help}", "dim")
        self._play_game()
        while self._offer_another():
            self._play_game()

    def _play_game(self) -> None:
        session, seat = self._session, self._seat
        self._heading(scene := scenes.standing(session.tables.view(seat=seat), self._seats))
        while (mover := session.mover) is not None:
            actions = self._ask_turn() if mover == seat else [session.bot_action()]
            for move in session.move(*actions):
                for scene in scenes.of_move(move, seat, self._seats):
                    self._tell(scene)
                if scene["round"] != move.before.round[0]:
                    self._heading(scene)
        self._sheet(scene)
        if session.earlier:
            self._tally()
        session.tell_bots()
        with self._console.status(_JUDGING):
            rating = coach.rating(session.record, seat)
        for paragraph in rating["told"]:
            self._explain(paragraph)
        if coach.can_review(session.rules):
            self._offer_review()

    # The dialogue

    def _ask_turn(self) -> list[str]:
        """The person's move, after those that they have drafted and not taken back."""
        draft, explained = list[str](), set[str]()
        while True:
            view = self._session.drafted(draft).view()
            scene = scenes.standing(view, self._seats)
            self._say("")
            self._position(scene, self._guide.supply(view))
            self._question(scene, explained)
            if (action := self._ask(view, scene, draft)) is None:
                draft.pop()
            elif is_from_a_pile(view, action):
                draft.append(action)
            else:
                return [*draft, action]

    def _question(self, scene: Scene, explained: set[str]) -> None:
        """Explains the decision and lists the moves. What is `explained` is not said again."""
        why, piles, choices = (scene["explained"][key] for key in ("why", "piles", "choices"))
        notes = self._guide.card_notes(self._session.rules) | scene["card_notes"]
        # The explanation of a turn already says what a Wizard and a Jester do.
        cards = [card for card in (*scene["hand"], *scene["legal"]) if card not in LETTERS]
        for note in [*map(notes.get, cards), *(part["note"] for part in (*piles, *choices))]:
            if note and note not in why and note not in explained:
                self._explain(note, "dim", indent="  ")
                explained.add(note)
        if why not in explained:
            self._explain(f"{why} {_DRAFTING if piles else ''}")
            explained.add(why)
        # A move that takes from an empty pile needs a legend, as in "seal B from 3 is from Ann".
        unusual = {action for pile in piles for action in pile["otherwise"]}
        if legend := [f"{c['action']} is {c['label']}" for c in choices if c["action"] in unusual]:
            self._say(", ".join(legend), "dim")
        self._say(f"Your turn to {scene['explained']['ask']}: {', '.join(scene['legal'])}")

    def _ask(self, view: View, scene: Scene, draft: list[str]) -> str | None:
        """A legal action, or None to take back the last drafted one."""
        read_move, ends = view.rules.vocabulary.read_move, self._session.round_ends
        while True:
            match (typed := _read("> ")).lower():
                case word if word in _QUIT:
                    raise EOFError
                case "undo" | "u" if draft:
                    return None
                case "undo" | "u":
                    self._say("There is nothing that you can take back.")
                case "hint" | "h":
                    self._hint(draft)
                case "rules":
                    self._rulebook()
                case "sheet" | "s":
                    self._sheet(scene)
                case "last" | "l" if scene["last"]:
                    self._trick("Last trick", scene["last"])
                case "last" | "l" if ends:
                    last = scenes.round_end(ends[-1], self._seat)["last"]
                    self._trick(f"Last trick of round {len(ends)}", last)
                case "last" | "l":
                    self._say("No trick has been played yet.")
                case "help" | "?":
                    self._explain(self._help)
                case _:
                    try:
                        return read_move(typed, scene["legal"], partial(self._guide.refusal, view))
                    except WizardError as error:
                        self._say(str(error))
                    if typed and (barred := self._guide.barred(view)):
                        with suppress(WizardError):
                            self._explain(barred[read_move(typed, list(barred))])

    def _hint(self, draft: list[str]) -> None:
        try:
            hint = coach.hint(self._session.tables, self._session.names, draft)
        except WizardError as error:
            self._explain(str(error))
            return
        for line in hint["told"]:
            self._say(f"  {line}")
        self._explain(hint["note"], "dim")

    def _offer_review(self) -> None:
        """If the person wants, prints each costly decision with the table as they saw it."""
        if not self._offer("Review your costliest decisions? [y/N] "):
            return
        game, seat = self._session.record, self._seat
        with self._console.status(_JUDGING):
            review = coach.review(game, seat)
        film = scenes.replay(game, seat, open_hands=False, played=True)["scenes"]
        moments = {scene["move"]: scene for scene in film if "made" in scene}
        for line in review["lines"]:
            self._say("")
            self._explain(line["told"], "bold")
            self._position(moments[line["move"]])
        self._say("")
        self._explain(review["note"], "dim")

    def _offer_another(self) -> bool:
        """Begins another game if the person wants one, and says whether they do."""
        session = self._session
        levels = {f"level {level}": level for level in session.levels}
        now = f"; this was {session.level}" if session.level else ""
        others = f", or level 1 to level {len(levels)}{now}" if levels else ""
        if answer := self._offer(f"Play again? [y/N{others}] ", levels):
            session.play_again(levels.get(answer))
        return bool(answer)

    def _offer(self, question: str, levels: Collection[str] = ()) -> str:
        """The answer, which is yes or one of the `levels`, or else "" if the person declines.

        A typo is asked about again. In a pipe it declines, as it is a move that is left over.
        """
        while (typed := _answer(question)) not in _NO:
            if typed.isdigit() and sys.stdin.isatty():
                typed = f"level {typed}"
            if typed in (*_YES, *levels):
                return typed
            if levels and typed.startswith("level"):
                self._say("There is no such level at this table.")
            elif sys.stdin.isatty():
                self._say("Please answer y or n.")
            else:
                break
        return ""

    # What is shown

    def _say(self, words: str, style: str = "") -> None:
        """Prints a line, with the cards in their colours."""
        line, vocabulary = Text(printable(words), style), self._session.rules.vocabulary
        for letter, word in zip(vocabulary.suits.letters, vocabulary.suits.words, strict=True):
            line.highlight_regex(rf"\b({letter}\d*|{word} \d+)\b", f"bold {_COLOURS[letter]}")
        named = [card for card in vocabulary.cards if card.isalpha()]
        line.highlight_regex(rf"\b({'|'.join(named or ['$^'])})\b", "bold cyan")
        self._console.print(line)

    def _explain(self, words: str, style: str = "", indent: str = "") -> None:
        """Says a paragraph. In a terminal, its lines break between words."""
        width = self._console.width if self._console.is_terminal else len(indent + words)
        for line in textwrap.wrap(words, width, initial_indent=indent, subsequent_indent=indent):
            self._say(line, style)

    def _tell(self, scene: Scene) -> None:
        """Says what has just happened, and gives the time to read it."""
        if scene["told"]:
            self._explain(scene["told"], "bold" if scene["moment"] == "end" else "")
            time.sleep(self._pace * (1 if scene["moment"] == "turn" else 2))
        if scene["moment"] == "round":
            self._sheet(scene, last=1)

    def _heading(self, scene: Scene) -> None:
        rules, dealer = self._session.rules, self._names[scene["dealer"]]
        turned = f"Turned: {card_words(rules, scene['turned'])}. " if scene["turned"] else ""
        title = f"Round {scene['round']} of {scene['rounds']}."
        self._say("")
        self._say(f"{title} {dealer} deals. {turned}{_trump(scene)}", "bold")

    def _sheet(self, scene: Scene, last: int = 0) -> None:
        """Prints the score sheet: its `last` rounds, or by default all of them."""
        table = Table(box=box.SIMPLE_HEAD, show_edge=False)
        for heading in ("Round", *self._names):
            table.add_column(Text(heading), justify="right", overflow="fold")
        rounds = list(zip(scene["sheet"], self._session.round_ends, strict=True))
        for points, tables in rounds[-last:]:
            end = scenes.round_end(tables, self._seat)
            cells = zip(points, end["results"], strict=True)
            row = (f"{paid:{'+' if paid else ''}}\n[dim]{why}" for paid, why in cells)
            table.add_row(str(end["round"]), *row)
        table.add_row("Total", *map(str, scene["scores"]), style="bold")
        self._console.print(table)

    def _tally(self) -> None:
        self._say(f"After {len(self._session.earlier) + 1} games:", "bold")
        for seat, wins, points in self._session.tally():
            self._say(f"  {self._names[seat]}: {counted(wins, 'win')}, {points} in total")

    def _trick(self, label: str, trick: ShownTrick) -> None:
        plays = [
            f"{self._names[play['seat']]}: {play['card']}"
            + (f" as {play['as'].removeprefix(play['card'] + ' ')}" if play["as"] else "")
            + " (highest)" * (play["seat"] == trick["top"])
            for play in trick["cards"]
        ]
        self._say(f"{label}: {', '.join(plays)}")
        if swap := trick["swap"]:
            took = f" and took {swap['taken']}" if swap["taken"] else ""
            self._say(f"  {self._names[swap['seat']]} then put in {swap['given']}{took}.")

    def _position(self, scene: Scene, supply: str = "") -> None:
        """Prints all that lies on the table, and the hand."""
        self._say(f"{_trump(scene)} {': '.join(scene['all_bids'])}.")
        for name, bid, won in zip(self._names, scene["bids"], scene["tricks"], strict=True):
            self._say(f"  {name}: {bid}, won {won}")
        for line in filter(None, (supply, *scene["notes"])):
            self._explain(line)
        for name, cards in zip(self._names, scene["shown"], strict=True):
            if cards:
                self._say(f"{name} holds {' '.join(cards)}")
        if scene["trick"] and scene["trick"]["cards"]:
            self._trick("Trick", scene["trick"])
        self._say(f"Your hand: {' '.join(scene['hand'])}")

    def _rulebook(self) -> None:
        for heading, paragraphs in self._guide.rulebook(self._session.rules).items():
            self._say(heading, "bold")
            for paragraph in paragraphs:
                self._explain(paragraph.text, indent="  ")


def _trump(scene: Scene) -> str:
    cause = scene["why_no_trump"]
    return f"Trump: {scene['trump']}{f' ({cause})' if cause else ''}."


def _answer(question: str) -> str:
    """The answer in lower case, which is empty at the end of the input."""
    try:
        return " ".join(_read(question).lower().split())
    except EOFError:
        print()
        return ""


def _read(prompt: str) -> str:
    """A line of input. A piped one is echoed, so that the output reads like a dialogue."""
    line = input(prompt).replace("\ufeff", "").strip()[:_MAX_LINE]
    if not sys.stdin.isatty():
        print(printable(line))
    return line
