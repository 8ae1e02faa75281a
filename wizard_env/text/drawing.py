"""A view as a picture of the table. Suits differ in shape and letter as well as colour."""

import math
import textwrap
from functools import cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from wizard_env.cards import NO_BID, NO_CARD, OVER
from wizard_env.support.arrays import Array
from wizard_env.text import views
from wizard_env.view import View

WIDTH, HEIGHT = 896, 640
_SCALE = 2  # drawn large and shrunk, for smooth edges
_CARD = 52, 74
_FELT, _PLATE, _PAPER, _GOLD = "#1c4a39", "#12332a", "#fbf8f0", "#f2c14e"
# By a card's letter: its ink, and its emblem's corners and their depth (under 1 for a star)
_FACES = {
    "R": ("#c62828", 4, 1.0),
    "Y": ("#b07d00", 24, 1.0),
    "G": ("#25803a", 3, 1.0),
    "B": ("#1b5fc1", 6, 1.0),
    "V": ("#8e24aa", 5, 1.0),
    "special": ("#00796b", 8, 0.6),
    "W": ("#6a2c9c", 5, 0.45),
    "J": ("#555c66", 4, 0.35),
}


@cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size * _SCALE)


class _Canvas:
    """Everything is placed by its centre."""

    def __init__(self) -> None:
        self.image = Image.new("RGB", (WIDTH * _SCALE, HEIGHT * _SCALE), _FELT)
        self._pen = ImageDraw.Draw(self.image)

    def box(self, x: float, y: float, size: tuple[int, int], fill: str, edge: str) -> None:
        corners = x - size[0] / 2, y - size[1] / 2, x + size[0] / 2, y + size[1] / 2
        self._pen.rounded_rectangle(
            [c * _SCALE for c in corners], 6 * _SCALE, fill, edge, 2 * _SCALE
        )

    def words(
        self, x: float, y: float, words: str, size: int = 14, ink: str = _PAPER, anchor: str = "mm"
    ) -> None:
        self._pen.text((x * _SCALE, y * _SCALE), words, ink, _font(size), anchor)

    def card(self, x: float, y: float, name: str, marked: bool = False) -> None:
        if name == "?":  # face down
            self.box(x, y, _CARD, "#34497d", _PAPER)
            self.words(x, y, name, 24)
            return
        ink, corners, depth = _FACES["special" if len(name) > 3 else name[0]]
        self.box(x, y, _CARD, _PAPER, _GOLD if marked else _PLATE)
        if len(name) > 3:
            self.words(x - 3, y - 22, name if len(name) < 8 else name[:5], 11, ink)
        else:
            self.words(x - 5, y - 22, name, 17, ink)
        outline = []
        for point in range(2 * corners):
            angle = math.pi * point / corners
            reach = 15 * (min(depth, math.cos(math.pi / corners)) if point % 2 else 1)
            outline.append((x - 5 + reach * math.sin(angle), y + 12 - reach * math.cos(angle)))
        self._pen.polygon([(a * _SCALE, b * _SCALE) for a, b in outline], ink)


def draw(view: View) -> Array:
    """[HEIGHT, WIDTH, 3] uint8. The observer sits at the bottom; playable cards are raised."""
    canvas, players, me = _Canvas(), view.rules.players, view.seat[0]
    names = view.rules.action_names
    canvas.words(WIDTH / 2, 20, f"{views.heading(view)} {views.status(view)}", 16)
    if (turned := view.turned[0]) != NO_CARD:
        canvas.card(50, 90, names[turned])
        canvas.words(50, 140, "turned")

    trick = dict(views.tricks_of(view)[1])
    for seat in range(players):
        angle = 2 * math.pi * (seat - me) / players
        across, down = -math.sin(angle), math.cos(angle)
        _seat(canvas, view, seat, WIDTH / 2 + 345 * across, 282 + 200 * down)
        shown = view.shown[0, seat]
        if name := trick.get(seat) or (shown != NO_CARD and names[shown]):
            x, y = WIDTH / 2 + 170 * across, 282 + 110 * down
            canvas.card(x, y, name, marked=seat == view.winner[0])
            if seat not in trick:
                canvas.words(x, y + 46, "in hand", 12)

    hand = views.own_cards(view)
    step = min(_CARD[0] + 6, (WIDTH - _CARD[0] - 20) / max(len(hand) - 1, 1))
    for place, name in enumerate(hand):
        playable = name in names and bool(view.legal[0, names.index(name)])
        x = WIDTH / 2 + (place - (len(hand) - 1) / 2) * step
        canvas.card(x, HEIGHT - 48 - 14 * playable, name, playable)
    lines = view.rules.spec.guide.remarks(view, views.seat_names(view.rules))
    remarks = [part for line in lines for part in textwrap.wrap(line, 44)]
    for number, line in enumerate(remarks):
        canvas.words(WIDTH - 10, 50 + 14 * number, line, 12, anchor="rm")
    return np.array(canvas.image.reduce(_SCALE))


def _seat(canvas: _Canvas, view: View, seat: int, x: float, y: float) -> None:
    acting = seat == view.to_act[0] and view.phase[0] != OVER
    bid, deals = view.bids[0, seat], " (dealer)" * int(seat == view.dealer[0])
    canvas.box(x, y, (150, 68), _PLATE, _GOLD if acting else _PLATE)
    canvas.words(x, y - 19, f"Seat {seat}{deals}", 15, _GOLD if acting else _PAPER)
    canvas.words(x, y, f"bid {'-' if bid == NO_BID else bid}, took {view.tricks[0, seat]}")
    canvas.words(x, y + 19, f"{view.scores[0, seat]} points")
