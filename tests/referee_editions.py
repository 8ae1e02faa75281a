"""The editions one move at a time, from their printed rules and with no code of the engine's."""

from collections import Counter

from referee import SUITS, barred_bid

WEAK = ("J", "Fairy", "Bomb", "Witch")
HEIGHTS = {"Juggler": 7.5, "Cloud": 9.75}


def is_number(card):
    return card[1:].isdigit()


def clockwise(first, players):
    return [(first + k) % players for k in range(players)]


def following(hand, suit):
    if any(is_number(card) and card[0] == suit for card in hand):
        return {card for card in hand if not is_number(card) or card[0] == suit}
    return set(hand)


def suit_to_follow(meanings):
    return next((suit for name, suit, _ in meanings if name not in WEAK), None)


def top_card(meanings, trump):
    names = [name for name, _, _ in meanings]
    if "Dragon" in names:
        return names.index("Fairy" if "Fairy" in names else "Dragon")
    if "W" in names:
        return names.index("W")
    for wanted in filter(None, (trump, suit_to_follow(meanings))):
        if cards := [meaning for meaning in meanings if meaning[1] == wanted]:
            return meanings.index(max(cards, key=lambda meaning: meaning[2]))
    return names.index("J" if "J" in names else "Fairy")


def trump_from(card, seat, rules):
    if is_number(card):
        return card[0]
    if card in WEAK or (card == "W" and rules.turned_wizard == "no_trump"):
        return None
    return (yield seat, {f"trump {suit}" for suit in SUITS})[-1]


def meaning_of(card, seat):
    """A name, a suit and a height."""
    if card == "Shapeshifter":
        return (yield seat, {"as W", "as J"})[-1], None, 0
    if card in HEIGHTS:
        return card, (yield seat, {f"as {suit}" for suit in SUITS})[-1], HEIGHTS[card]
    return (card, card[0], int(card[1:])) if is_number(card) else (card, None, 0)


def move_bid(bids, seat):
    choice = yield seat, {"bid up", "bid down"} if bids[seat] else {"bid up"}
    bids[seat] += 1 if choice == "bid up" else -1


def anniversary_round(rules, deal, scores):
    players, dealer, face_up = rules.players, deal.dealer, deal.turned
    hands, size = [list(hand) for hand in deal.hands], len(deal.hands[0])
    at_once = rules.cloud == "at_once" or (rules.cloud == "edition" and rules.edition == "30")

    holder = next((seat for seat, hand in enumerate(hands) if "Werewolf" in hand), None)
    if holder is None:
        trump = yield from trump_from(face_up, dealer, rules)
    else:
        hands[holder][hands[holder].index("Werewolf")], face_up = face_up, "Werewolf"
        trump = (yield holder, {f"trump {suit}" for suit in [*SUITS, "none"]})[6:]

    bids = {}
    for seat in clockwise(dealer + 1, players):
        barred = barred_bid(rules, size, bids.values(), scores, dealer) if seat == dealer else None
        bids[seat] = int((yield seat, {f"bid {b}" for b in range(size + 1) if b != barred})[4:])

    taken, leader, clouds = [0] * players, dealer + 1, []
    for left in reversed(range(size)):
        order, cards, meanings = clockwise(leader, players), [], []
        for seat in order:
            card = yield seat, following(hands[seat], suit_to_follow(meanings))
            hands[seat].remove(card)
            cards.append(card)
            if card == "Vampire" and face_up == "Werewolf":
                face_up = deal.spare
                trump = yield from trump_from(face_up, seat, rules)
            meanings.append((yield from meaning_of(face_up if card == "Vampire" else card, seat)))

        names = [name for name, _, _ in meanings]
        leader = order[top_card(meanings, trump)]
        taken[leader] += "Bomb" not in names
        if "Juggler" in names and left:
            passed = {}
            for seat in clockwise(leader, players):
                passed[seat] = yield seat, set(hands[seat])
            for seat, card in passed.items():
                hands[seat].remove(card)
                hands[(seat + 1) % players].append(card)
        if "Cloud" in names and "Bomb" not in names:
            clouds.append(leader)
        while clouds and (at_once or not left):
            yield from move_bid(bids, clouds.pop(0))
        if "Witch" in names and left:
            witch = order[names.index("Witch")]
            hands[witch].remove((yield witch, set(hands[witch])))
            del cards[names.index("Witch")]
            hands[witch].append((yield witch, set(cards)))

    for seat, bid in bids.items():
        scores[seat] += 20 + 10 * bid if bid == taken[seat] else -10 * abs(bid - taken[seat])


def predict(seat, size, middle, seals, wizard_is_free):
    """Returns whether the seat took the Black Wizard."""
    players = len(seals)
    for count in range(size + 1):
        options = {"done": None} | ({"black wizard": None} if wizard_is_free and not count else {})
        for suit in "RYGBV" if count < size else "":
            if middle[suit]:
                options[f"seal {suit}"] = suit, middle
            for places, other in enumerate(clockwise(seat, players)):
                if places and seals[other][suit] and not middle[suit]:
                    options[f"seal {suit} from {places}"] = suit, seals[other]
        choice = yield seat, set(options)
        if not options[choice]:
            break
        suit, source = options[choice]
        source[suit] -= 1
        seals[seat][suit] += 1
        if source is not middle and middle["white"]:
            middle["white"] -= 1
            source["white"] += 1
    return choice == "black wizard"


def extreme_round(rules, deal, scores):
    players, hands, wizard = rules.players, [list(hand) for hand in deal.hands], None
    middle = Counter(R=5, Y=3, G=3, B=3, V=3, white=4, black=6)
    seals, size, leader = [Counter() for _ in hands], len(hands[0]), deal.dealer + 1
    for seat in clockwise(leader, players):
        if (yield from predict(seat, size, middle, seals, wizard is None)):
            wizard = seat

    for _ in range(size):
        order, trick = clockwise(leader, players), []
        for seat in order:
            trick.append((yield seat, following(hands[seat], trick[0][0] if trick else None)))
            hands[seat].remove(trick[-1])
        led = trick[0][0]
        best = max(trick, key=lambda card: (card[0] == "R", card[0] == led, int(card[1:])))
        leader = order[trick.index(best)]
        if fit := {f"return {seal}" for seal in (led, best[0], "white") if seals[leader][seal]}:
            seals[leader][(yield leader, fit)[7:]] -= 1
        elif leader != wizard and middle["black"]:
            middle["black"] -= 1
            seals[leader]["black"] += 1

    for seat, held in enumerate(seals):
        coloured = sum(held[suit] for suit in "RYGBV")
        scores[seat] -= rules.seal_penalty * coloured + 3 * held["black"] + 4 * held["white"]
    if wizard is not None:
        scores[wizard] -= max(0, rules.black_wizard - sum(held["black"] for held in seals))
