"""Users' bots as agents, in processes that are never shown two hands of one deal.

`making` turns a spec or an object into an `agent.UserAgent`, which checks and counts the bot's
answers. `dispatch` shares the positions out among its running `copies`. Each copy is a `host`, one
of our `processes`, in which a `python_bot.PythonBot` or a `program.Program` answers `calls`.
"""
