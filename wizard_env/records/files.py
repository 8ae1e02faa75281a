"""Records as JSON lines: a header, then each round's deal, bids and tricks, then the scores."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

from wizard_env.engine import deals
from wizard_env.engine.deals import Deal, opening_scores
from wizard_env.records.values import Move, Record, ReplayError, Round, batches, deal_again, steps
from wizard_env.rules import Rules
from wizard_env.support.checks import check_choice, check_int
from wizard_env.support.errors import WizardError
from wizard_env.support.files import check_format, parse_json, read_lines, user_path, write_whole

FORMAT, VERSION = "wizard-record", 1
MAX_LINE = 1 << 28  # characters; a file is read a game at a time, so it may have any size
_LAST_LINE = re.compile(r'"finished"\s*:')  # inside a JSON string, the quotes would be escaped
_LINE_KINDS = ("format", "moves", "finished")  # the keys that tell lines apart
_MOST_LINES = 50_000  # more than the longest game needs, with a line for each move
_CHECKED_TOGETHER = 2048  # games
_shared_move = cache(Move)  # a large file then takes a pointer for each move, not a tuple


def save_records(records: Record | Iterable[Record], path: str | Path) -> None:
    """Writes one or several `records` to the file `path` as JSON lines, replacing it."""
    write_whole(
        user_path(path), dump_records([records] if isinstance(records, Record) else records)
    )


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
    """The games of the file or folder `path`. Each is replayed, and refused if it is wrong."""
    records = []
    for file in _files(user_path(path)):
        texts = _split_games(file)
        with _naming(file):
            while drafts := list(map(_parse, islice(texts, _CHECKED_TOGETHER))):
                records += _checked(drafts)
    return records


def find_game(path: Path, number: int) -> Record:
    """Game `number` of a file or folder, from 0. No other game is parsed or replayed."""
    for index, (file, lines) in enumerate(_all_games(path)):
        if index == number:
            with _naming(file):
                return _checked([_parse(lines)])[0]
    raise WizardError(f"{path} has no game {number}")


def count_games(path: Path) -> int:
    """How many games a file or folder has, without checking them."""
    return sum(1 for _ in _all_games(path))


def _all_games(path: Path) -> Iterator[tuple[Path, dict[int, str]]]:
    for file in _files(path):
        with _naming(file):
            yield from ((file, lines) for lines in _split_games(file))


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    files = sorted(path.glob("records/*.jsonl")) or sorted(path.glob("*.jsonl"))
    if not files:
        raise WizardError(f"{path} holds no .jsonl records")
    return files


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except _LineError as error:
        raise WizardError(f"{path}, line {error.line}: {error}") from None


class _LineError(WizardError):
    def __init__(self, line: int, cause: object) -> None:
        super().__init__(str(cause))
        self.line = line


@dataclass
class _Draft:
    """A game being read, and the lines that its parts came from."""

    rules: Rules
    names: tuple[str, ...]
    note: str
    opening: tuple[int, ...]
    noise_key: int
    rounds: list[tuple[Deal, list[Move]]] = field(default_factory=list)
    deal_lines: list[int] = field(default_factory=list)
    move_lines: list[int] = field(default_factory=list)
    typed: list[str] = field(default_factory=list)  # its cards and moves, as they were written
    end_line: int = 0
    record: Record | None = None

    @classmethod
    def begin(cls, header: dict[str, Any]) -> "_Draft":
        check_format(header, FORMAT, VERSION)
        _check_keys(header, "format", "version", "rules", "names", "note", "scores", "noise_key")
        rules = Rules.from_dict(header.get("rules", {}))
        names, note = header.get("names", []), _text(header.get("note", ""))
        if not isinstance(names, list) or len(names) not in (0, rules.players):
            raise WizardError(f"names are one for each seat, not {names!r}")
        key = header.get("noise_key", "0")
        if not isinstance(key, str) or not re.fullmatch("[0-9a-fA-F]{1,16}", key):
            raise WizardError(f"noise_key is up to 16 hexadecimal digits, not {key!r}")
        opening = tuple(opening_scores(header, rules))
        seats = (f"Seat {seat}" if name is None else _text(name) for seat, name in enumerate(names))
        return cls(rules, tuple(seats), note, opening, int(key, 16))

    def add_deal(self, entry: dict[str, Any], line: int) -> None:
        _check_keys(entry, *deals.deal_keys())
        number = check_int("the round", entry.get("round"), 1)
        # A lone given deal may have a hand size that the schedule lacks; it counts as round 1.
        lone = not self.rounds and number == 1
        deal = Deal.parse({k: v for k, v in entry.items() if k != "round" or not lone}, self.rules)
        if deal.round != number:
            deal = Deal.parse(entry, self.rules)
        if self.rounds:
            first, last = self.rounds[0][0], self.rounds[-1][0]
            if (first.round, len(first.hands[0])) != (1, self.rules.hand_sizes[0]):
                raise WizardError("the game has several rounds, but not the schedule's first")
            expected = last.round + 1, (last.dealer + 1) % self.rules.players
            if (deal.round, deal.dealer) != expected:
                raise WizardError("expected round {}, dealt by seat {}".format(*expected))
        self.rounds.append((deal, []))
        self.deal_lines.append(line)
        self.typed += deals.typed_cards(entry, self.rules)

    def add_moves(self, entry: dict[str, Any], line: int) -> None:
        _check_keys(entry, "moves")
        if not self.rounds:
            raise WizardError("moves come before any deal")
        moves, last_seat = entry["moves"], self.rules.players - 1
        if not isinstance(moves, list) or any(type(m) is not list or len(m) != 2 for m in moves):
            raise WizardError('moves are [seat, action] pairs, like [[0, "R7"], [1, "W"]]')
        names = self.rules.vocabulary
        for seat, action in moves:
            name = names.actions[names.action_number(action)]
            self.rounds[-1][1].append(_shared_move(check_int("a seat", seat, 0, last_seat), name))
        self.move_lines += [line] * len(moves)
        self.typed += [action for _, action in moves]

    def end(self, entry: dict[str, Any], line: int) -> None:
        _check_keys(entry, "finished", "scores")
        if not self.rounds:
            raise WizardError("the game ends before any deal")
        if not isinstance(entry["finished"], bool):
            raise WizardError(f"finished is true or false, not {entry['finished']!r}")
        if entry["finished"] and len(self.rounds) not in (1, total := len(self.rules.hand_sizes)):
            raise WizardError(f"the game is finished after {len(self.rounds)} of {total} rounds")
        rounds = tuple(Round(deal, tuple(moves)) for deal, moves in self.rounds)
        given = entry.get("scores", [0] * self.rules.players)
        if not isinstance(given, list):
            raise WizardError(f"scores are one total for each seat, not {given!r}")
        scores = tuple(given)  # replaying checks them
        self.end_line = line
        self.record = Record(
            self.rules,
            rounds,
            self.opening,
            scores,
            entry["finished"],
            self.names,
            self.note,
            self.noise_key,
            self.rules.vocabulary.notation(self.typed),
        )


def _text(value: Any) -> str:
    """A name or a note. One that is not a JSON string is kept as its file wrote it."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _check_keys(entry: dict[str, Any], *known: str) -> None:
    for key in entry:
        check_choice("key", key, known)


def _split_games(path: Path) -> Iterator[dict[int, str]]:
    """The lines of each game in turn, by their numbers. This is far quicker than parsing them."""
    lines, empty = dict[int, str](), True
    for number, line in enumerate(read_lines(path, MAX_LINE), 1):
        # Marks inside a file are left by joining files that each began with one.
        if not (line := line.replace("\ufeff", "").strip()):
            continue
        lines[number], empty = line, False
        if _LAST_LINE.search(line):
            yield lines
            lines = {}
        elif len(lines) > _MOST_LINES:
            break
    if empty:
        raise _LineError(1, "the file is empty")
    if lines:
        _parse(lines)  # to say why they are no whole game


def _parse(lines: dict[int, str]) -> _Draft:
    drafts: list[_Draft] = []
    for number, line in lines.items():
        try:
            _parse_line(drafts, line, number)
        except WizardError as error:
            raise _LineError(number, error) from None
    if not drafts[-1].record:
        raise _LineError(max(lines), 'the record is cut off: no "finished" line follows')
    return drafts[-1]


def _parse_line(drafts: list[_Draft], line: str, number: int) -> None:
    entry = parse_json(line)
    if isinstance(entry, dict):  # Many programs write null for what they leave out.
        entry = {key: it for key, it in entry.items() if it is not None or key in _LINE_KINDS}
    if not drafts:
        drafts.append(_Draft.begin(entry))
    elif not isinstance(entry, dict):
        raise WizardError("expected a JSON object")
    elif "format" in entry:
        raise WizardError('the game before this one is cut off: it has no "finished" line')
    elif "moves" in entry:
        drafts[-1].add_moves(entry, number)
    elif "finished" in entry:
        drafts[-1].end(entry, number)
    else:
        drafts[-1].add_deal(entry, number)


def _checked(drafts: Sequence[_Draft]) -> list[Record]:
    records = [draft.record for draft in drafts if draft.record]
    for batch in batches(records):
        _check([drafts[i] for i in batch], [records[i] for i in batch])
    return records


def _check(drafts: Sequence[_Draft], records: Sequence[Record]) -> None:
    tables = deal_again(records)
    try:
        for _ in steps(records, tables):
            pass
    except ReplayError as error:
        cause = records[error.game].notation.write(str(error))
        raise _LineError(drafts[error.game].move_lines[error.move], cause) from None
    reached = zip(tables.round, tables.done, tables.scores.tolist(), strict=True)
    for draft, game, (number, done, scores) in zip(drafts, records, reached, strict=True):
        if number != game.rounds[-1].deal.round:
            raise _LineError(draft.deal_lines[-1], f"round {number} is not played to its end")
        if done != game.finished:
            raise _LineError(
                draft.end_line, f"the moves {'' if done else 'do not '}finish the game"
            )
        if tuple(scores) != game.scores:
            raise _LineError(draft.end_line, f"the moves give the scores {scores}")
