"""A language model as a bot, through any OpenAI-compatible chat endpoint.

wizard match "examples/bots/language_model.py:bot(model='NAME', url='http://127.0.0.1:8000/v1')" \
    rule --games 16 --sealed --illegal retry --skip-forced --concurrency 16

Put the endpoint's key, if it needs one, in OPENAI_API_KEY. A setting would be stored with the
results.
"""

import json
import os
from urllib.request import Request, urlopen

from wizard_agents import Turn


def bot(turn: Turn, model: str, url: str) -> str:
    """Sends the position in words, and returns the last line of the model's reply."""
    body = {
        "model": model,
        "messages": [{"role": "user", "content": turn.text()}],
        "temperature": 0,
    }
    headers = {"Content-Type": "application/json"}
    if key := os.environ.get("OPENAI_API_KEY"):
        headers["Authorization"] = f"Bearer {key}"
    request = Request(f"{url.rstrip('/')}/chat/completions", json.dumps(body).encode(), headers)
    with urlopen(request, timeout=120) as response:
        reply = json.load(response)["choices"][0]["message"]["content"] or ""
    return reply.strip().rpartition("\n")[2].strip(" .*`")
