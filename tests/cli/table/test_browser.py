"""The table in a real Chromium. Without one on the PATH, these are skipped."""

import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from itertools import combinations, takewhile

import pytest
from playwright.sync_api import expect, sync_playwright

from helpers import SAMPLES
from wizard_env import load_records

MOVES = "[data-action]:enabled"
NAME = "<img src=x>&amp;"


@pytest.fixture(scope="module")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    if not (path := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("no Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=path, args=["--disable-gpu", "--disable-quic"]
        )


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


def visit(browser, link):
    page = browser.new_page(viewport={"width": 390, "height": 844})
    page.add_init_script("localStorage.setItem('wizard-pace', '0')")
    page.faults = []
    page.on("pageerror", lambda error: page.faults.append(error))
    page.on("request", lambda r: r.url.startswith(link[:22]) or page.faults.append(r.url))
    page.goto(link)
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
                    page.locator(MOVES).last.click()
                expect(page.locator("body")).not_to_have_attribute("data-step", step)
                turns = turns and turns - 1
                break


def test_two_people_and_two_bots_finish_a_game_across_a_reload_and_a_restart(browser, tmp_path):
    flags = ["--out", tmp_path, "--port", 0, "--opponents", "heuristic", "--schedule", 1, 2, 3]
    with serving("play", *flags, "--names", "Ann", NAME) as (_, links):
        assert all(link.startswith("http://127.0.0.1:") for link in links)
        pages = [visit(browser, link) for link in links]
        play(pages, 3)
        pages[1].reload()
        play(pages, 4)
    expect(pages[0].locator("#alert")).to_contain_text("No connection")

    with serving("play", "--resume", tmp_path) as (process, again):
        assert again == links
        for page in pages:
            expect(page.locator("#alert")).to_be_hidden()
        play(pages)
        (game,) = load_records(tmp_path)
        assert game.finished
        assert game.names[1] == NAME
        for page in pages:
            page.keyboard.press("s")
            totals = page.locator("tfoot td").all_inner_texts()
            assert tuple(int(total.replace("\u2212", "-")) for total in totals) == game.scores
            assert NAME in page.inner_text("thead")
            assert not page.locator("img").count()
            assert not page.faults
        pages[0].keyboard.press("Escape")
        pages[0].click("#show-replay")
        expect(pages[0].locator("#facts")).to_contain_text("1 of 3")
        process.send_signal(signal.SIGINT)
        assert process.wait(20) == 130


def assert_tidy(page):
    """Nothing overlaps or sticks out, on a phone or a desktop."""
    parts = ".plate, .play, .slot, .call, .fact, nav button, #said:not(:empty), #prompt:not(:empty)"
    for width in (1280, 390):
        page.set_viewport_size({"width": width, "height": 800})
        boxes = page.eval_on_selector_all(parts, "all => all.map(e => e.getBoundingClientRect())")
        assert all(0 <= box["left"] < box["right"] <= width for box in boxes)
        for a, b in combinations(boxes, 2):
            apart = min(a["right"], b["right"]) <= max(a["left"], b["left"]) + 1
            assert apart or min(a["bottom"], b["bottom"]) <= max(a["top"], b["top"]) + 1, (a, b)


@pytest.mark.parametrize(
    "flags",
    [
        "--players 3 --schedule 20",
        "--edition 30 --players 6 --schedule 10",
        "--edition extreme --players 5",
    ],
)
def test_a_crowded_table_fits_the_screen(browser, tmp_path, flags):
    flags = f"{flags} --opponents heuristic --seed 7 --port 0".split()
    with serving("play", "--out", tmp_path, *flags) as (_, (link,)):
        page = visit(browser, link)
        for _ in range(3):
            page.wait_for_selector(MOVES)
            assert_tidy(page)
            play([page], 1)
        assert not page.faults


def test_a_double_click_makes_one_move(browser, tmp_path):
    flags = [
        "--edition",
        "extreme",
        "--players",
        "3",
        "--people",
        "3",
        "--seed",
        "1",
        "--port",
        "0",
    ]
    with serving("play", "--out", tmp_path, *flags) as (_, links):
        page = visit(browser, links[load_records(tmp_path)[0].replay().seat[0]])
        page.wait_for_selector(MOVES)
        page.evaluate(
            """async () => {
              localStorage.setItem("wizard-pace", "1");
              const seal = () => document.querySelector("[data-action='seal R']");
              const clicks = [1, 2].map((detail) => new MouseEvent("click", { detail }));
              for (const click of clicks) {
                seal().dispatchEvent(click);
                do await new Promise((wake) => setTimeout(wake, 20)); while (!seal());
              }
            }"""
        )
        assert [move.action for move in load_records(tmp_path)[0].moves] == ["seal R"]


def test_a_record_can_be_stepped_through(browser):
    path = SAMPLES / "record-v1-30.jsonl"
    with serving("replay", path, "--port", 0) as (_, (link,)):
        page = visit(browser, link)
        expect(page.locator(".open .card")).to_have_count(10)
        page.keyboard.press("ArrowRight")
        expect(page.locator("#said")).to_have_text("Seat 2 names trump B.")
        page.keyboard.press("ArrowDown")
        expect(page.locator("#said")).to_have_text("Seat 2 wins.")
        assert_tidy(page)
        assert not page.faults
