"""The `wizard` command. Each subcommand is a module with a `main(arguments)`, loaded on use."""

import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from importlib import import_module, metadata

__all__ = ["main"]

_CONTESTS = ("match", "tournament", "compare", "benchmark")
COMMANDS = {
    "train": "train an agent from a config",
    "sweep": "train a grid of settings over seeds, and compare them",
    "clone": "train a network to imitate recorded play",
    "match": "play one agent against a table of another",
    "tournament": "compare any number of agents or bidders",
    "compare": "play until one of two agents is better, or they are equal",
    "benchmark": "play an agent through a fixed suite, and rank it",
    "report": "write a page on runs, sweeps or contests, alone or side by side",
    "play": "sit down with the agents, in the terminal or the browser",
    "engine": "answer turns on standard input, so that any app can seat an agent",
    "replay": "show a recorded game trick by trick",
    "advise": "show what each action of a position is worth",
    "regret": "find the costliest decisions of a game or tournament",
    "rate": "rate an agent or a recorded player by its decisions, from a few games",
    "judge": "train a judge of decisions for a trained agent",
    "beliefs": "score a model of where the hidden cards are against plain counting",
    "exploitability": "compute an agent's exact best response and NashConv on a small deck",
}
_SUMMARIES = "\n".join(f"  {name:16}{summary}" for name, summary in COMMANDS.items())
USAGE = f"""usage: wizard COMMAND [ARGUMENTS]

A reinforcement-learning lab for the card game Wizard.

{_SUMMARIES}

`wizard COMMAND --help` tells more."""


def _collect_less_garbage() -> None:
    """Spares the scans of all objects, which take a second once torch and pandas are loaded."""
    young, middle, _ = gc.get_threshold()
    gc.set_threshold(young, middle, 200)  # The imports then end before the first full collection.
    # The collections at exit must stay, as they write out the files that users' code left open.


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs the `wizard` command and returns its exit status.

    Args:
        arguments: The words after `wizard`, such as `["match", "rule", "random"]`. By default,
            those of this process.

    Returns:
        0 on success; 1 after an error, which is printed to stderr; and 128 plus the signal's number
        after Ctrl-C or SIGTERM. A subcommand's `--help`, or a bad flag, raises `SystemExit`.
    """
    command, *rest = (sys.argv[1:] if arguments is None else arguments) or ["--help"]
    if command in ("-h", "--help", "--version"):
        print(metadata.version("wizard-lab") if command == "--version" else USAGE)
        return 0

    if arguments is None:  # The process is then ours, and not a caller's.
        _collect_less_garbage()

    from wizard_cli.reporting.terminal import printable, showing_logs
    from wizard_env.support.errors import WizardError, check_choice

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for names that the locale lacks
    stops = [signal.SIGINT]

    def terminate(*_: object) -> None:
        """Makes SIGTERM, with which schedulers end a job, act as Ctrl-C."""
        stops.append(signal.SIGTERM)
        raise KeyboardInterrupt

    try:
        check_choice("command", command, COMMANDS)
        with ExitStack() as stack, showing_logs():
            with suppress(ValueError):  # Only the main thread may set a handler.
                before = signal.signal(signal.SIGTERM, terminate)
                stack.callback(signal.signal, signal.SIGTERM, before)
            folder = "contests." * (command in _CONTESTS)
            import_module(f"wizard_cli.commands.{folder}{command}").main(rest)
        sys.stdout.flush()
    except BrokenPipeError:  # as in `wizard replay FILE | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (WizardError, OSError, MemoryError) as error:
        lines = map(printable, (str(error) or "out of memory").split("\n"))
        print("wizard:", "\n".join(lines), file=sys.stderr)
        return 1
    except KeyboardInterrupt as stop:
        print("wizard: stopped.", *stop.args, file=sys.stderr)
        return 128 + stops[-1]
    return 0
