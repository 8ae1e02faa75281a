"""Users' bots as agents, in processes that are never shown two hands of one deal.

An `agent.UserAgent` checks and counts a bot's answers. It shares the positions out among the bot's
`processes`. Each is a `host`, in which a `python_bot.PythonBot` or a `program.Program` answers.
"""
