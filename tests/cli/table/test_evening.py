"""A whole evening with the real command, in a network namespace of the test's own."""

import fcntl
import signal
import socket
import struct
import subprocess
import sys
from contextlib import contextmanager
from itertools import takewhile
from urllib.parse import urlsplit

from playwright.sync_api import expect

from browsers import chromium, find_chromium
from isolated import run_isolated
from wizard_env import load_records

MOVES = "[data-action]:enabled"
NAME = "<img src=x>&amp;"
FRIEND = "192.0.2.7"  # an address that is reserved for examples, which the namespace is given
_SET_ADDRESS = 0x8916  # SIOCSIFADDR


@contextmanager
def serving(*arguments):
    """Yields the process and its links."""
    command = [sys.executable, "-m", "wizard_cli", *map(str, arguments), "--web", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            lines = takewhile(lambda line: not line.startswith("Ctrl-C"), process.stdout)
            yield process, [line.split()[-1] for line in lines if "http://" in line]
        finally:
            process.kill()


def visit(browser, link, address):
    site = f"http://{address}:{urlsplit(link).port}"
    page = browser.new_page(viewport={"width": 390, "height": 844}, reduced_motion="reduce")
    page.add_init_script("localStorage.setItem('wizard-pace', '0')")
    page.faults = []
    page.on("pageerror", lambda error: page.faults.append(error))
    page.on("request", lambda sent: sent.url.startswith(site) or page.faults.append(sent.url))
    page.goto(site + urlsplit(link).path)
    return page


def play(pages, turns=None):
    """By keyboard on the first page and by mouse on the others, to the end or for some turns."""
    while turns != 0 and not all(page.is_visible("#ending") for page in pages):
        for page in pages:
            if page.locator(MOVES).count():
                step = page.get_attribute("body", "data-step")
                if page is pages[0]:
                    page.keyboard.press("ArrowRight")
                    page.keyboard.press("Enter")
                else:
                    page.mouse.click(1, 200)  # Two quick clicks in one place would be one move.
                    page.locator(MOVES).last.click()
                expect(page.locator("body")).not_to_have_attribute("data-step", step)
                turns = turns and turns - 1
                break


def play_again(pages):
    for page in pages:
        page.click("#again")
    for page in pages:
        expect(page.locator("#ending")).to_be_hidden()


def numbers(cells):
    return [int(text.replace("\u2212", "-")) for text in cells.all_inner_texts()]


def three_games():
    with socket.socket() as probe:
        address = struct.pack("16sH2x4s16x", b"lo:1", socket.AF_INET, socket.inet_aton(FRIEND))
        fcntl.ioctl(probe, _SET_ADDRESS, address)
    flags = ["--out", "game", "--host", "0.0.0.0", "--opponents", "rule", "--schedule", 1, 2]
    with chromium() as browser:
        with serving("play", *flags, "--port", 8761, "--names", "Ann", NAME) as (_, links):
            pages = [visit(browser, links[0], "127.0.0.1"), visit(browser, links[1], FRIEND)]
            play(pages, 3)
            pages[1].reload()
            play(pages)
            play_again(pages)
            play(pages, 4)
        expect(pages[1].locator("#alert")).to_contain_text("No connection")

        with serving("play", "--resume", "game") as (process, again):
            assert again == links
            for page in pages:
                expect(page.locator("#alert")).to_be_hidden()
            play(pages)
            play_again(pages)
            play(pages)
            games = load_records("game")
            assert [(game.finished, game.names[1]) for game in games] == [(True, NAME)] * 3
            assert len({game.rounds[1].deal for game in games}) == 3
            points = [sum(game.scores[seat] for game in games) for seat in range(4)]
            for page in pages:
                expect(page.locator("#tally")).to_contain_text("After 3 games")
                assert sorted(numbers(page.locator("#tally td:last-child"))) == sorted(points)
                page.keyboard.press("s")
                assert tuple(numbers(page.locator("tfoot td"))) == games[-1].scores
                assert NAME in page.inner_text("thead")
                assert not page.locator("img").count()
                assert not page.faults
                page.close()
            process.send_signal(signal.SIGINT)
            assert process.wait(20) == 130


def test_two_people_at_two_addresses_play_three_games_through_a_reload_and_a_kill(tmp_path):
    find_chromium()
    # Chromium asks a name server for its maker's hosts. The pages' own requests are checked.
    run_isolated(three_games, tmp_path, allow_lookups=True)
