"""A language model as a bot, through any OpenAI-compatible chat endpoint and the openai extra.

wizard match "examples/bots/language_model.py:bot(model='NAME', url='http://127.0.0.1:8000/v1')" \
    rule --games 16 --retries 2 --skip-forced --concurrency 16 --out results/model

Further settings, such as `temperature=0`, go to the model. Put the endpoint's key, if it needs one,
in OPENAI_API_KEY, since a setting would be stored with the results.
"""

import os
import re
from functools import cache
from typing import Any

import openai

from wizard_agents import Turn

_THOUGHTS = re.compile(r"^.*</think>", re.DOTALL)
_LABEL = re.compile(r"^(my |final )?(move|answer|action|choice)( is)?\W+", re.IGNORECASE)


@cache
def client(url: str) -> openai.OpenAI:
    """It waits and tries again when the server is busy, for as long as the server asks."""
    key = os.environ.get("OPENAI_API_KEY") or "none"
    return openai.OpenAI(base_url=url, api_key=key, max_retries=8, timeout=300)


def bot(turn: Turn, model: str, url: str, **settings: Any) -> str:
    """Sends the position in words, and returns the move in the model's reply."""
    reply = client(url).chat.completions.create(
        model=model, messages=[{"role": "user", "content": turn.text()}], extra_body=settings
    )
    if not getattr(reply, "choices", None):  # Some servers send their errors with status 200.
        raise RuntimeError(f"the server answered {getattr(reply, 'error', reply)}")
    content: Any = reply.choices[0].message.content or ""
    text = content if isinstance(content, str) else "".join(it.get("text", "") for it in content)
    return move_in(text, turn.legal)


def move_in(text: str, legal: list[str]) -> str:
    """The last line that is a legal move, without its label, quotes or Markdown.

    A move inside a sentence is not guessed at, as in "R13 would lose". Without such a line, the
    whole text is the answer, so that the results show what was refused.
    """
    moves = {move.casefold(): move for move in legal}
    for line in reversed(_THOUGHTS.sub("", text).splitlines()):
        bare = _LABEL.sub("", line.strip(" \t>#-*_`")).strip(" \t.!*_`'\"“”")
        if move := moves.get(bare.casefold()):
            return move
    return text.strip()
