"""Records as JSON lines: a header, then each round's deal, bids and tricks, then the scores."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

from wizard_env.engine.deals import DEAL_KEYS, Deal, opening_scores, typed_cards
from wizard_env.records import values
from wizard_env.records.values import Move, Record, ReplayError, Round
from wizard_env.rules import Rules
from wizard_env.support.errors import WizardError, check_choice, check_flag, check_int
from wizard_env.support.files import check_format, parse_json, read_lines, user_path, write_whole

FORMAT, VERSION = "wizard-record", 1
MAX_LINE = 1 << 28  # characters; a file is read a game at a time, so it may have any size
_LAST_LINE = re.compile(r'"finished"\s*:')  # inside a JSON string, the quotes would be escaped
_LINE_KINDS = ("format", "moves", "finished")  # the keys that tell lines apart
_MOST_LINES = 50_000  # more than the longest game needs, with a line for each move
_shared_move = cache(Move)  # a large file then takes a pointer for each move, not a tuple


def save_records(records: Record | Iterable[Record], path: str | Path) -> None:
    """Writes games as JSON lines.

    Args:
        records: One record, or several.
        path: The file, which is replaced.
    """
    games = [records] if isinstance(records, Record) else records
    write_whole(user_path(path), dump_records(games))


def dump_records(records: Iterable[Record]) -> str:
    lines = [json.dumps(line) + "\n" for game in records for line in _lines(game)]
    if max(map(len, lines), default=0) > MAX_LINE:
        raise WizardError(f"a record's names and note have at most {MAX_LINE:,} characters")
    return "".join(lines)


def _lines(game: Record) -> Iterator[dict[str, Any]]:
    header = {"format": FORMAT, "version": VERSION, "rules": game.rules.to_dict()}
    extras = {"names": game.names, "note": game.note, "scores": game.opening_scores}
    header["noise_key"] = f"{game.noise_key:016x}"
    yield header | {key: value for key, value in extras.items() if any(value or ())}
    for round_ in game.rounds:
        yield round_.deal.to_dict()
        yield from ({"moves": moves} for moves in _grouped(round_.moves, game.rules))
    yield {"finished": game.finished, "scores": game.scores}


def _grouped(moves: Sequence[Move], rules: Rules) -> list[list[Move]]:
    """The calls before the first card, and then groups with one card of each seat at most."""
    cards, groups = rules.vocabulary.cards, [list[Move]()]
    have_played = set(range(rules.players))
    for move in moves:
        if move.action in cards:
            if move.seat in have_played:
                groups.append([])
                have_played.clear()
            have_played.add(move.seat)
        groups[-1].append(move)
    return list(filter(None, groups))


def load_records(path: str | Path) -> list[Record]:
    """Reads games. Each is replayed, and refused with its line and the cause if it is wrong.

    Args:
        path: A file, a folder of such files, or a results folder.
    """
    return list(read_records(user_path(path), values.BATCH))


def read_records(path: Path, batch: int = 256) -> Iterator[Record]:
    """As `load_records`, but with only one `batch` of games in memory at a time."""
    texts = _split_games(path)
    while games := [_Reader(*text) for text in islice(texts, batch)]:
        yield from _checked(games)


def read_headers(path: Path) -> Iterator[tuple[Rules, tuple[str, ...]]]:
    """The rules and the players' names of each game. The rest of it is not parsed."""
    for file, lines in _split_games(path):
        reader = _Reader(file, dict([min(lines.items())]), whole=False)
        yield reader.rules, reader.header["names"]


def find_game(path: Path, number: int) -> Record:
    """Game `number` of a file or folder, from 0. No other game is parsed or replayed."""
    for index, text in enumerate(_split_games(path)):
        if index == number:
            return _checked([_Reader(*text)])[0]
    raise WizardError(f"{path} has no game {number}")


def count_games(path: Path) -> int:
    """How many games a file or folder has, without checking them."""
    return sum(1 for _ in _split_games(path))


def _split_games(path: Path) -> Iterator[tuple[Path, dict[int, str]]]:
    """Each game's file, and its lines by their numbers. This is far quicker than parsing them."""
    files = [path]
    if path.is_dir():
        files = sorted(path.glob("records/*.jsonl")) or sorted(path.glob("*.jsonl"))
    if not files:
        raise WizardError(f"{path} holds no .jsonl records")
    for file in files:
        lines, empty = dict[int, str](), True
        for number, line in enumerate(read_lines(file, MAX_LINE), 1):
            # Byte-order marks inside a file are left by joining files that each began with one.
            if not (line := line.replace("\ufeff", "").strip()):
                continue
            lines[number], empty = line, False
            if _LAST_LINE.search(line):
                yield file, lines
                lines = {}
            elif len(lines) > _MOST_LINES:
                break
        if empty:
            raise WizardError(f"{file}, line 1: the file is empty")
        if lines:
            _Reader(file, lines)  # This raises, and says why they are no whole game.


class _Reader:
    """Parses one game's lines into `record`, and remembers which line each part came from."""

    def __init__(self, file: Path, lines: dict[int, str], whole: bool = True) -> None:
        self.file, self.first_line, self.last_line = file, min(lines), max(lines)
        self.deal_line = 0  # of the latest deal
        self.move_lines: list[int] = []
        self._rounds: list[tuple[Deal, list[Move]]] = []
        self._typed: list[str] = []  # its cards and moves, as they were written
        for number, line in lines.items():
            try:
                self._read(parse_json(line), number)
            except WizardError as error:
                raise self.error(number, error) from None
        if whole and not hasattr(self, "record"):
            raise self.error(self.last_line, 'the record is cut off: no "finished" line follows')

    def error(self, line: int, cause: object) -> WizardError:
        return WizardError(f"{self.file}, line {line}: {cause}")

    def _read(self, entry: Any, line: int) -> None:
        if isinstance(entry, dict):  # Many programs write null for what they leave out.
            entry = {key: it for key, it in entry.items() if it is not None or key in _LINE_KINDS}
        if line == self.first_line:
            self._read_header(entry)
        elif not isinstance(entry, dict):
            raise WizardError("expected a JSON object")
        elif "format" in entry:
            raise WizardError('the game before this one is cut off: it has no "finished" line')
        elif "moves" in entry:
            self._read_moves(entry)
            self.move_lines += [line] * len(entry["moves"])
        elif "finished" in entry:
            self.record = self._read_end(entry)
        else:
            self._read_deal(entry)
            self.deal_line = line

    def _read_header(self, header: dict[str, Any]) -> None:
        check_format(header, FORMAT, VERSION)
        _check_keys(header, "format", "version", "rules", "names", "note", "scores", "noise_key")
        self.rules = rules = Rules.from_dict(header.get("rules", {}))
        names, key = header.get("names", []), header.get("noise_key", "0")
        if not isinstance(names, list) or len(names) not in (0, rules.players):
            raise WizardError(f"names are one for each seat, not {names!r}")
        if not isinstance(key, str) or not re.fullmatch("[0-9a-fA-F]{1,16}", key):
            raise WizardError(f"noise_key is up to 16 hexadecimal digits, not {key!r}")
        self.header: dict[str, Any] = {
            "opening_scores": tuple(opening_scores(header, rules)),
            "names": tuple(f"Seat {s}" if it is None else _text(it) for s, it in enumerate(names)),
            "note": _text(header.get("note", "")),
            "noise_key": int(key, 16),
        }

    def _read_deal(self, entry: dict[str, Any]) -> None:
        _check_keys(entry, *DEAL_KEYS)
        rules, number = self.rules, check_int("the round", entry.get("round"), 1)
        # A lone given deal may have a hand size that the schedule lacks; it counts as round 1.
        lone = not self._rounds and number == 1
        deal = Deal.parse({k: v for k, v in entry.items() if k != "round" or not lone}, rules)
        if deal.round != number:
            deal = Deal.parse(entry, rules)
        if self._rounds:
            first, last = self._rounds[0][0], self._rounds[-1][0]
            if (first.round, len(first.hands[0])) != (1, rules.hand_sizes[0]):
                raise WizardError("the game has several rounds, but not the schedule's first")
            expected = last.round + 1, (last.dealer + 1) % rules.players
            if (deal.round, deal.dealer) != expected:
                raise WizardError("expected round {}, dealt by seat {}".format(*expected))
        self._rounds.append((deal, []))
        self._typed += typed_cards(entry, rules)

    def _read_moves(self, entry: dict[str, Any]) -> None:
        _check_keys(entry, "moves")
        if not self._rounds:
            raise WizardError("moves come before any deal")
        moves, names, last_seat = entry["moves"], self.rules.vocabulary, self.rules.players - 1
        if not isinstance(moves, list) or any(type(m) is not list or len(m) != 2 for m in moves):
            raise WizardError('moves are [seat, action] pairs, like [[0, "R7"], [1, "W"]]')
        for seat, action in moves:
            name = names.actions[names.action_number(action)]
            self._rounds[-1][1].append(_shared_move(check_int("a seat", seat, 0, last_seat), name))
            self._typed.append(action)

    def _read_end(self, entry: dict[str, Any]) -> Record:
        _check_keys(entry, "finished", "scores")
        rules, finished = self.rules, check_flag("finished", entry["finished"])
        rounds = tuple(Round(deal, tuple(moves)) for deal, moves in self._rounds)
        if not rounds:
            raise WizardError("the game ends before any deal")
        if finished and len(rounds) not in (1, total := len(rules.hand_sizes)):
            raise WizardError(f"the game is finished after {len(rounds)} of {total} rounds")
        scores = entry.get("scores", [0] * rules.players)  # Replaying checks their values.
        if not isinstance(scores, list):
            raise WizardError(f"scores are one total for each seat, not {scores!r}")
        notation = rules.vocabulary.notation(self._typed)
        return Record(
            rules,
            rounds,
            scores=tuple(scores),
            finished=finished,
            notation=notation,
            **self.header,
        )


def _text(value: Any) -> str:
    """A name or a note. One that is not a JSON string is kept as its file wrote it."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _check_keys(entry: dict[str, Any], *known: str) -> None:
    for key in entry:
        check_choice("key", key, known)


def _checked(games: Sequence[_Reader]) -> list[Record]:
    """The records of `games`, if their moves are legal and lead to the ends that they state."""
    for batch in values.batches([game.record for game in games]):
        readers = [games[index] for index in batch]
        records = [reader.record for reader in readers]
        tables = values.deal_again(records)
        try:
            for _ in values.steps(records, tables):
                pass
        except ReplayError as error:
            reader = readers[error.game]
            cause = reader.record.notation.write(str(error))
            raise reader.error(reader.move_lines[error.move], cause) from None
        ends = zip(readers, tables.round, tables.done, tables.scores.tolist(), strict=True)
        for reader, number, done, scores in ends:
            if number != reader.record.rounds[-1].deal.round:
                raise reader.error(reader.deal_line, f"round {number} is not played to its end")
            if done != reader.record.finished:
                cause = f"the moves {'' if done else 'do not '}finish the game"
                raise reader.error(reader.last_line, cause)
            if tuple(scores) != reader.record.scores:
                raise reader.error(reader.last_line, f"the moves give the scores {scores}")
    return [game.record for game in games]
