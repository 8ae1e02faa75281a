"""Wizard one move at a time, straight from the printed rules. It shares no code with the engine."""

SUITS = "RYGB"


def suit_to_follow(trick):
    deciding = [card for card in trick if card != "J"]
    return deciding[0][0] if deciding and deciding[0] != "W" else None


def trick_winner(trick, trump):
    if "W" in trick:
        return trick.index("W")
    for suit in (trump, suit_to_follow(trick)):
        if cards := [card for card in trick if card[0] == suit]:
            return trick.index(max(cards, key=lambda card: int(card[1:])))
    return 0


def playable(hand, trick):
    suit = suit_to_follow(trick)
    if any(card[0] == suit for card in hand):
        return {card for card in hand if card[0] in (suit, "W", "J")}
    return set(hand)


def barred_bid(rules, size, earlier, scores, dealer):
    even = size - sum(earlier)
    leads_alone = all(scores[dealer] > s for seat, s in enumerate(scores) if seat != dealer)
    applies = {
        "free": False,
        "no_even_sum": True,
        "championship": size > 1,
        "canadian": leads_alone and even != 0,
    }
    return even if applies[rules.dealer_bid] else None


def play_round(rules, deal, scores):
    """Yields (seat, legal actions), is sent each action, and adds the points to `scores`."""
    players, dealer, turned = rules.players, deal.dealer, deal.turned
    hands, size = [list(hand) for hand in deal.hands], len(deal.hands[0])

    trump = turned[0] if turned and turned[0] in SUITS else None
    if rules.schedule == "maximus":
        trump = ["B", "R", "G", "Y", None][deal.round - 1]
    if turned == "W" and rules.turned_wizard == "dealer_names":
        trump = (yield dealer, {f"trump {suit}" for suit in SUITS})[-1]

    bids = {}
    for seat in [(dealer + k + 1) % players for k in range(players)]:
        barred = barred_bid(rules, size, bids.values(), scores, dealer) if seat == dealer else None
        bids[seat] = int((yield seat, {f"bid {b}" for b in range(size + 1) if b != barred})[4:])

    taken, leader = [0] * players, (dealer + 1) % players
    for _ in range(size):
        trick = []
        for seat in [(leader + k) % players for k in range(players)]:
            trick.append((yield seat, playable(hands[seat], trick)))
            hands[seat].remove(trick[-1])
        leader = (leader + trick_winner(trick, trump)) % players
        taken[leader] += 1

    for seat, bid in bids.items():
        scores[seat] += 20 + 10 * bid if bid == taken[seat] else -10 * abs(bid - taken[seat])
