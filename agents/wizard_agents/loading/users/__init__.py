"""Users' bots as agents.

`making` turns a spec or an object into an `agent.UserAgent`, which checks and counts the bot's
answers. It gets them from its `copies` of the bot, each of which is one of three `calls.Bot`s:

    python_bot.PythonBot    calls Python code in this process
    hosted.HostedBot        runs a `PythonBot` in a process of its own
    program.Program         exchanges lines with a program in any language
"""
