"""Scenes as lines in a terminal. Cards to type have their short names, and sentences use words."""

import textwrap
from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from wizard_cli.output.terminal import printable
from wizard_cli.table.scenes import Decision, RoundEnd, Scene, ShownTrick
from wizard_env import Rules
from wizard_env.games.guide import Guide
from wizard_env.games.phrases import LETTERS, card_words

_COLOURS = {"R": "red", "Y": "yellow", "G": "green", "B": "bright_blue", "V": "magenta"}


class Screen:
    """What the person in `seat` is shown."""

    def __init__(self, rules: Rules, names: Sequence[str], seat: int) -> None:
        self._rules = rules
        self._guide: Guide = rules.spec.guide
        self._names = [name + " (you)" * (other == seat) for other, name in enumerate(names)]
        self._console = Console(highlight=False, soft_wrap=True)

    def say(self, words: str, style: str = "") -> None:
        line, vocabulary = Text(printable(words), style), self._rules.vocabulary
        for letter, word in zip(vocabulary.suits.letters, vocabulary.suits.words, strict=True):
            line.highlight_regex(rf"\b({letter}\d*|{word} \d+)\b", f"bold {_COLOURS[letter]}")
        named = [card for card in vocabulary.cards if card.isalpha()]
        line.highlight_regex(rf"\b({'|'.join(named or ['$^'])})\b", "bold cyan")
        self._console.print(line)

    def explain(self, words: str, style: str = "", indent: str = "") -> None:
        """Says a paragraph. In a terminal, its lines break between words."""
        width = self._console.width if self._console.is_terminal else len(indent + words)
        for line in textwrap.wrap(words, width, initial_indent=indent, subsequent_indent=indent):
            self.say(line, style)

    def heading(self, scene: Scene) -> None:
        turned = f"Turned: {card_words(self._rules, scene['turned'])}. " if scene["turned"] else ""
        self.say("")
        self.say(
            f"Round {scene['round']} of {scene['rounds']}. {self._names[scene['dealer']]} deals. "
            f"{turned}{_trump(scene)}",
            "bold",
        )

    def sheet(self, scene: Scene, rounds: Sequence[RoundEnd], last: int = 0) -> None:
        """Prints the score sheet: its `last` rounds, or by default all of them."""
        table = Table(box=box.SIMPLE_HEAD, show_edge=False)
        for heading in ("Round", *self._names):
            table.add_column(Text(heading), justify="right", overflow="fold")
        lines = list(enumerate(zip(scene["sheet"], rounds, strict=True), 1))
        for number, (line, end) in lines[-last:]:
            cells = zip(line, end["results"], strict=True)
            table.add_row(
                str(number),
                *(f"{paid:{'+' if paid else ''}}\n[dim]{why}" for (*_, paid), why in cells),
            )
        table.add_row("Total", *map(str, scene["scores"]), style="bold")
        self._console.print(table)

    def trick(self, label: str, trick: ShownTrick | None) -> None:
        if not trick:
            self.say("No trick has been played yet.")
            return
        plays = [
            f"{self._names[play['seat']]}: {play['card']}"
            + (f" as {play['as'].removeprefix(play['card'] + ' ')}" if play["as"] else "")
            + " (highest)" * (play["seat"] == trick["top"])
            for play in trick["cards"]
        ]
        self.say(f"{label}: {', '.join(plays)}")
        if swap := trick["swap"]:
            took = f" and took {swap['taken']}" if swap["taken"] else ""
            self.say(f"  {self._names[swap['seat']]} then put in {swap['given']}{took}.")

    def position(self, scene: Scene, supply: str = "") -> None:
        """Prints all that lies on the table, and the hand."""
        self.say(f"{_trump(scene)} {': '.join(scene['all_bids'])}.")
        for name, bid, won in zip(self._names, scene["bid_words"], scene["tricks"], strict=True):
            self.say(f"  {name}: {bid}, won {won}")
        for line in filter(None, (supply, *scene["notes"])):
            self.explain(line)
        for name, cards in zip(self._names, scene["shown"], strict=True):
            if cards:
                self.say(f"{name} holds {' '.join(cards)}")
        if scene["trick"] and scene["trick"]["cards"]:
            self.trick("Trick", scene["trick"])
        self.say(f"Your hand: {' '.join(scene['hand'])}")

    def notes(self, scene: Scene, decision: Decision) -> list[str]:
        """What each special card or call does that the decision may involve."""
        notes = self._guide.card_notes(self._rules) | scene["card_notes"]
        # The explanation of a turn already says what a Wizard and a Jester do.
        cards = [card for card in (*scene["hand"], *scene["legal"]) if card not in LETTERS]
        lines = [notes.get(card, "") for card in cards]
        lines += [part["note"] for part in (*decision["piles"], *decision["choices"])]
        return [line for line in lines if line not in decision["why"]]

    def rulebook(self) -> None:
        for heading, paragraphs in self._guide.rulebook(self._rules).items():
            self.say(heading, "bold")
            for paragraph in paragraphs:
                self.explain(paragraph.text, indent="  ")


def _trump(scene: Scene) -> str:
    cause = scene["why_no_trump"]
    return f"Trump: {scene['trump']}{f' ({cause})' if cause else ''}."
