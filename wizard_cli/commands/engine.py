"""`wizard engine AGENT`"""

import sys
from contextlib import redirect_stdout
from typing import Annotated

import tyro

from wizard_agents import load
from wizard_agents.hosting.agent import close_bots
from wizard_agents.serving import answers
from wizard_env import Rules
from wizard_env.support.settings import Section


class Engine(Section):
    """Plays AGENT as a program: reads a JSON turn a line, and writes a move a line.

    It is for the base game. The rule options hold for requests that name none.
    """

    agent: Annotated[tyro.conf.Positional[str], tyro.conf.arg(metavar="AGENT")]
    """Any agent that needs no memory of earlier turns."""
    seed: int = 0
    """Decides the agent's random choices in turns that bring no noise."""
    rules: Annotated[Rules, tyro.conf.arg(name="")] = Rules()


def main(arguments: list[str]) -> None:
    # `options.parse` would load the arena, and a contest starts many copies of a program.
    flags, out = tyro.cli(Engine, args=arguments, prog="wizard engine"), sys.stdout
    with redirect_stdout(sys.stderr):  # A user's bot may print.
        agent = load(flags.agent)
        try:
            for line in answers(agent, sys.stdin.buffer, flags.rules, flags.seed):
                print(line, file=out, flush=True)
        finally:
            close_bots([agent])
