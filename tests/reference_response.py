"""Best responses by plain recursion, on the referee's rules. It shares no code with `exact/`."""

from collections import Counter, defaultdict
from functools import cache
from itertools import permutations
from typing import NamedTuple

import numpy as np

from referee import SUITS, barred_bid, playable, trick_winner


class Node(NamedTuple):
    dealt: tuple
    turned: str | None
    trump: str | None  # "?" until the dealer names it
    hands: tuple
    seat: int
    taken: tuple
    bids: tuple = ()
    plays: tuple = ()
    moves: tuple = ()


def roots(rules):
    """Each deal's first node and probability, from every order of the top of the deck."""
    players, (size,) = rules.players, rules.hand_sizes
    deck = [f"{suit}{rank + 1}" for suit in SUITS for rank in range(rules.ranks)]
    deck += ["W"] * rules.wizards + ["J"] * rules.jesters
    deals = Counter(
        (
            tuple(tuple(sorted(top[s * size : (s + 1) * size])) for s in range(players)),
            top[players * size :],
        )
        for top in permutations(deck, min(players * size + 1, len(deck)))
    )
    for (hands, rest), count in deals.items():
        turned = rest[0] if rest else None
        named = turned == "W" and rules.turned_wizard == "dealer_names"
        trump = "?" if named else turned[0] if turned and turned[0] in SUITS else None
        node = Node(hands, turned, trump, hands, players - 1 if named else 0, (0,) * players)
        yield node, count / deals.total()


def reference_gains(rules, policy, reward="points"):
    """By seat, the best response's gain. `policy(node, legal)` maps actions to probabilities."""
    players, (size,) = rules.players, rules.hand_sizes

    may_play = cache(lambda hand, trick: sorted(playable(hand, trick)))
    winner = cache(trick_winner)

    def trick(node):
        return node.plays[len(node.plays) // players * players :]

    def legal(node):
        if node.trump == "?":
            return [f"trump {suit}" for suit in SUITS]
        if len(node.bids) == players:
            return may_play(node.hands[node.seat], trick(node))
        barred = barred_bid(rules, size, node.bids, [0] * players, players - 1)
        return [f"bid {b}" for b in range(size + 1) if b != barred or node.seat < players - 1]

    def after(node, action):
        dealt, turned, trump, hands, seat, taken, bids, plays, moves = node
        left = (seat + 1) % players
        if action.startswith("trump"):
            trump = action[-1]
        elif action.startswith("bid"):
            bids += (int(action[4:]),)
        else:
            place = hands[seat].index(action)
            rest = hands[seat][:place] + hands[seat][place + 1 :]
            hands, plays = (*hands[:seat], rest, *hands[seat + 1 :]), (*plays, action)
            if len(plays) % players == 0:
                left = (left + winner(plays[-players:], trump)) % players
                taken = (*taken[:left], taken[left] + 1, *taken[left + 1 :])
        return Node(dealt, turned, trump, hands, left, taken, bids, plays, (*moves, action))

    def known(node):
        """All that the seat to act has seen."""
        seat, bidding, cards = node.seat, len(node.bids) < players, node.dealt[node.seat]
        if rules.clairvoyance:
            cards = node.dealt[:seat] + node.dealt[seat + 1 :], None if bidding else cards
        secret = rules.bids == "delayed" or (rules.bids == "hidden" and bidding)
        bids = node.bids[seat : seat + 1] if secret else node.bids
        return seat, cards, node.turned, node.trump, bids, node.plays

    @cache
    def payoffs(bids, taken):
        pairs = zip(bids, taken, strict=True)
        points = np.array([20 + 10 * b if b == t else -10 * abs(b - t) for b, t in pairs])
        return points - (points.sum() - points) / (players - 1) * (reward == "margin")

    answers = {}

    def choices(node):
        if len(options := legal(node)) == 1:
            return {options[0]: 1}
        if (key := known(node)) not in answers:
            answers[key] = policy(node, options)
        return answers[key]

    def expected(node):
        """By seat, the payoff when all play the policy."""
        if len(node.plays) == players * size:
            return payoffs(node.bids, node.taken)
        return sum(p * expected(after(node, action)) for action, p in choices(node).items())

    def best(nodes, seat):
        """The seat's highest payoff below these weighted nodes, which it has not told apart."""
        total, states = 0.0, defaultdict(list)
        while nodes:
            node, weight = nodes.pop()
            if len(node.plays) == players * size:
                total += weight * payoffs(node.bids, node.taken)[seat]
            elif node.seat == seat and len(legal(node)) > 1:
                states[known(node)].append((node, weight))
            else:
                nodes += [(after(node, a), weight * p) for a, p in choices(node).items()]
        for alike in states.values():
            total += max(
                best([(after(node, action), weight) for node, weight in alike], seat)
                for action in legal(alike[0][0])
            )
        return total

    start = list(roots(rules))
    usual = sum(chance * expected(node) for node, chance in start)
    return [best([*start], seat) - usual[seat] for seat in range(players)]
