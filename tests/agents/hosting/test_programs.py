"""Bots in other languages, by the protocol of docs/programs.md."""

import json
import re
import shlex
import shutil
import sys
from pathlib import Path

import psutil
import pytest

from helpers import ROOT, SHORT
from wizard_agents import BotError, load
from wizard_agents.arena import Results, match
from wizard_env import Rules, WizardError

PROGRAM = f"program(command={shlex.join([sys.executable, 'program.py'])!r})"
LOOP = """import json, os, sys, time
for line in sys.stdin:
    message = json.loads(line)
    print(line, end="", file=open(f"{{os.getpid()}}.heard", "a"))
    if "legal" in message:
        answer = message["legal"][0]
        {}
"""
ANSWER = "print(answer, flush=True)"


def twin(turn):
    wanted = f"bid {sum(card == 'W' or card.endswith('13') for card in turn.hand)}"
    return wanted if wanted in turn.legal else turn.legal[int(turn.noise * len(turn.legal))]


@pytest.mark.skipif(not shutil.which("node"), reason="node is not installed")
@pytest.mark.parametrize(("edition", "workers"), [("base", 2), ("30", 1), ("extreme", 1)])
def test_the_javascript_bot_and_its_python_twin_give_the_same_rows(edition, workers):
    spec = f"program(command={shlex.join(['node', str(ROOT / 'examples/bots/bot.js')])!r})"
    options = {"rules": Rules(edition=edition, schedule=(1, 9)), "games": 8, "chunk": 8 // workers}
    names = ["entrant", "bidder", "player", "rival"]
    ours = match(spec, "random", workers=workers, **options).rows().drop(columns=names)
    assert ours.equals(match(twin, "random", in_process=True, **options).rows().drop(columns=names))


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
        ("time.sleep(60)", "gave no answer in 2 s"),
        (f"{ANSWER}; {ANSWER}", "wrote more lines than it was asked for"),
        (
            f"print('thinking'); {ANSWER}",
            "wrote more lines than it was asked for, such as 'thinking'",
        ),
        ("while True: print('x' * 999, end='')", "wrote a line of more than"),
        (f"while True: {ANSWER}", "wrote more lines than it was asked for"),
        ("print('pass', flush=True)", "answered 'pass'; legal: "),
    ],
)
def test_a_failing_program_is_named_with_its_last_words_and_ended(write, line, message):
    write("program.py", LOOP.format(f"print('oh dear', file=sys.stderr)\n        {line}"))
    before = set(psutil.Process().children())
    with pytest.raises(BotError, match=rf"(?s)Mine {message}.*oh dear"):
        match(f"Mine={PROGRAM}", "rule", rules=SHORT, games=4, time_limit=0.5, out="out")
    assert Path("out/failure.jsonl").exists()
    assert set(psutil.Process().children()) <= before


def test_finished_rows_outlast_a_program(write):
    write("program.py", LOOP.format(f"sys.exit() if glob('out/rows/*') else {ANSWER}"))
    write("program.py", "from glob import glob\n" + Path("program.py").read_text())
    with pytest.raises(BotError, match="exited"):
        match(PROGRAM, "rule", rules=SHORT, games=8, chunk=4, out="out")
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


def test_no_shell_reads_the_command(write):
    write("program.py", "import sys; sys.exit(repr(sys.argv[1:]))")
    with pytest.raises(BotError, match=re.escape("['$HOME', '>', 'x']")):
        match(PROGRAM.replace("program.py", "program.py $HOME > x"), "rule", games=4)
