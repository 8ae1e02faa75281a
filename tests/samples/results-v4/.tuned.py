import pathlib


def bot(turn):
    if turn.phase == "bid" and turn.round == 1:
        return "pass"
    return turn.legal[int(pathlib.Path("shift.txt").read_text()) % len(turn.legal)]
