"""What a player of the OpenSpiel game knows, as text and as a tensor. Both come from its `View`."""

from math import prod
from typing import Any

import numpy as np

from wizard_env.cards import NO_BID, NO_CARD, OVER, UNDECIDED
from wizard_env.tree import GameTree
from wizard_env.view import View


class Observer:
    """OpenSpiel's observer interface. Players see nothing until the last card is dealt.

    Args:
        tree: The round.
        perfect_recall: Whether it shows the order of all cards played, or only of this trick's.

    Attributes:
        tensor: All fields, one after another.
        dict: Each field by name, as a view of `tensor`. Its cards are those that the deck has.
    """

    def __init__(self, tree: GameTree, perfect_recall: bool) -> None:
        self._recall, self._rules = perfect_recall, tree.rules
        self._cards = tree.deck.nonzero()[0]
        players, cards, counts = tree.rules.players, len(self._cards), tree.hand_size + 1
        shapes = {
            "player": (players,),
            "to_act": (players,),
            "hand": (cards,),
            "turned": (cards,),
            "trump": (UNDECIDED + 1,),
            "shown": (players, cards),
            "bids": (players, counts),
            "tricks": (players, counts),
            "played": (cards,),
            "trick": (players, cards),
        }
        if not tree.rules.clairvoyance:
            del shapes["shown"]
        if perfect_recall:
            shapes["history"] = (tree.hand_size, players, cards)
        self.tensor = np.zeros(sum(map(prod, shapes.values())), np.float32)
        parts = np.split(self.tensor, np.cumsum([prod(shape) for shape in shapes.values()])[:-1])
        self.dict = {n: part.reshape(shapes[n]) for n, part in zip(shapes, parts, strict=True)}

    def set_from(self, state: Any, player: int) -> None:
        """Fills the tensor. Every field is one-hot, but for the counts in `hand` and `played`."""
        self.tensor[:], fields = 0, self.dict
        fields["player"][player] = 1
        if state.is_chance_node():
            return
        view, players = state.view(player), self._rules.players
        counts = np.arange(fields["bids"].shape[1])
        fields["to_act"][view.to_act[0]] = view.phase[0] != OVER
        fields["hand"][:] = view.hand[0, self._cards]
        fields["played"][:] = view.played[0, self._cards]
        fields["turned"][:] = view.turned[0] == self._cards
        fields["trump"][view.trump[0]] = 1
        fields["bids"][:] = view.bids[0, :, None] == counts
        fields["tricks"][:] = view.tricks[0, :, None] == counts
        if "shown" in fields:
            fields["shown"][:] = view.shown[0, :, None] == self._cards
        plays = np.arange(view.plays[0])
        seats, cards = view.history_seats[0, plays], view.history[0, plays, None] == self._cards
        start = len(plays) - len(plays) % players  # of this trick
        fields["trick"][seats[start:]] = cards[start:]
        if self._recall:
            fields["history"][plays // players, seats] = cards

    def string_from(self, state: Any, player: int) -> str:
        """The same as text. It leaves out the round's number and the totals, as the tensor does."""
        if state.is_chance_node():
            return f"player {player}"
        view: View = state.view(player)
        names, players = view.rules.vocabulary, self._rules.players
        plays = [names.cards[card] for card in view.history[0].tolist() if card != NO_CARD]
        parts: dict[str, list[Any]] = {
            "player": [player],
            "hand": names.card_names(view.hand[0]),
            "turned": [names.card_name(view.turned[0]) or "-"],
            "trump": [names.suits.word(view.trump[0])],
            "bids": ["-" if bid == NO_BID else bid for bid in view.bids[0].tolist()],
            "to act": ["-" if state.is_terminal() else state.current_player()],
        }
        if "shown" in self.dict:
            parts["shown"] = [names.card_name(card) or "-" for card in view.shown[0].tolist()]
        if self._recall:
            parts["played"] = plays
        else:
            parts["tricks"] = view.tricks[0].tolist()
            parts["gone"] = names.card_names(view.played[0])
            parts["trick"] = plays[len(plays) - len(plays) % players :]
        return "; ".join(" ".join([name, *map(str, words)]) for name, words in parts.items())
