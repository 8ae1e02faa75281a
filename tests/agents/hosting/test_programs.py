"""Bots in other languages, by the protocol of docs/programs.md."""

import json
import re
import shlex
import shutil
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest

from helpers import ROOT, SHORT, missing
from wizard_agents import BotError, load
from wizard_agents.arena import Results, match
from wizard_agents.hosting.errors import Fault
from wizard_agents.hosting.program import Program
from wizard_agents.hosting.turn import Positions
from wizard_agents.seating import Seating
from wizard_env import Rules, Tables, WizardError, record

PROGRAM = f"program(command={shlex.join([sys.executable, '-S', 'program.py'])!r})"
LOOP = """import json, os, sys, time
for line in sys.stdin:
    message = json.loads(line)
    print(line, end="", file=open(f"{{os.getpid()}}.heard", "a"))
    if "legal" in message:
        answer = message["legal"][0]
        {}
"""
ANSWER = "print(answer, flush=True)"
# One write, or the second line could arrive after the next request and pass for its answer.
TWICE = "os.write(1, 2 * f'{answer}\\n'.encode())"


def twin(turn):
    wanted = f"bid {sum(card == 'W' or card.endswith('13') for card in turn.hand)}"
    return wanted if wanted in turn.legal else turn.legal[int(turn.noise * len(turn.legal))]


def test_the_javascript_bot_and_its_python_twin_play_alike():
    if not shutil.which("node"):
        missing("node is not installed")
    spec = f"program(command={shlex.join(['node', str(ROOT / 'examples/bots/bot.js')])!r})"
    bots = load(spec), load(twin)
    for edition in ("base", "30", "extreme"):
        games = [Tables(2, Rules(edition=edition, schedule=(1, 9))) for _ in bots]
        for bot, tables in zip(bots, games, strict=True):
            Seating([bot], np.zeros((2, 4), int), shared=True).play(tables)
        assert record(games[0]) == record(games[1])


def test_a_program_hears_what_the_page_says(write):
    write("program.py", LOOP.format(ANSWER))
    match(PROGRAM, "rule", rules=SHORT, games=4)
    logs = [list(map(json.loads, it.read_text().splitlines())) for it in Path().glob("*.heard")]
    assert [log[0] for log in logs] == [{"type": "hello", "protocol": 1}] * 4
    lines = [line for log in logs for line in log[1:]]
    example = re.search(r"```json(.*?)```", (ROOT / "docs/programs.md").read_text(), re.DOTALL)
    assert lines[0].keys() == json.loads(example[1]).keys()
    keys = {line["key"] for line in lines}
    assert len(keys) == 4
    for key in keys:
        own = [line for line in lines if line["key"] == key]
        assert [line["type"] for line in own if "legal" not in line] == [
            *["round_over"] * 3,
            "game_over",
        ]
        assert len({line["seat"] for line in own[:-1]}) == 1


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("sys.exit(4)", "exited with status 4"),
        ("time.sleep(60)", "gave no answer in 0.2 s"),
        (TWICE, "wrote more lines than it was asked for"),
        ("print(end=f'thinking\\n{answer}\\n', flush=True)", "asked for, such as 'thinking'"),
        ("while True: print('x' * 999, end='')", "wrote a line of more than"),
        (f"while True: {ANSWER}", "wrote more lines than it was asked for"),
    ],
)
def test_a_breach_of_the_protocol(write, monkeypatch, line, message):
    write("program.py", LOOP.format(line))
    monkeypatch.setattr("wizard_agents.hosting.program.START_SECONDS", 0)
    limit = 0.2 if "sleep" in line else None
    program, tables = Program((sys.executable, "-S", "program.py"), limit), Tables(1)

    def play():
        list(program.ask(Positions.of(tables.view(), tables.noise(), tables.games)))
        program.close()

    with pytest.raises(Fault, match=message):
        play()
    program._process.kill()
    program._process.wait()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("print('pass', flush=True)", "answered 'pass'; legal: "),
        (TWICE, "wrote more lines than it was asked for"),
    ],
)
def test_a_failing_program_is_named_with_its_last_words_and_ended(write, line, message):
    write("program.py", LOOP.format(f"print('oh dear', file=sys.stderr)\n        {line}"))
    before = set(psutil.Process().children())
    with pytest.raises(BotError, match=rf"(?s)Mine {message}.*oh dear"):
        match(f"Mine={PROGRAM}", "rule", rules=SHORT, games=4, out="out")
    assert Path("out/failure.jsonl").exists()
    assert set(psutil.Process().children()) <= before


def test_finished_rows_outlast_a_program_whose_command_no_shell_reads(write):
    line = f"sys.exit(repr(sys.argv[1:])) if glob('out/rows/*') else {ANSWER}"
    write("program.py", "from glob import glob\n" + LOOP.format(line))
    spec = PROGRAM.replace("program.py", "program.py $HOME > x")
    with pytest.raises(BotError, match="(?s)exited.*" + re.escape("['$HOME', '>', 'x']")):
        match(spec, "rule", rules=SHORT, games=8, chunk=4, out="out")
    assert Results("out").games == 4


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("program(command='no-such-program x')", "'no-such-program' is not found"),
        ("program(command='')", "write a program as"),
        ("program(cmd='node')", "write a program as"),
        ("program(command='node \"x')", "cannot read the command"),
    ],
)
def test_bad_commands(spec, message):
    with pytest.raises(WizardError, match=message):
        load(spec)
