"""What a match, tournament or comparison shows: its findings in sentences, and its tables."""

import re
from collections.abc import Iterator, Mapping
from math import ceil, isfinite

import numpy as np
import pandas as pd

from wizard_agents.arena import Results, SequentialResults
from wizard_agents.arena.intervals import MIN_DEALS
from wizard_agents.arena.schedule import Kind, is_one_lineup
from wizard_agents.arena.tallies import OF_GAMES, columns_of
from wizard_agents.hosting.errors import shortened
from wizard_agents.measures import MEASURES, definitions, format_column, format_estimate, format_p
from wizard_agents.specs.syntax import split_pair
from wizard_agents.transfer import about_transfer
from wizard_cli.reporting.tables import INTERVALS, OutputTable, Sample, joined
from wizard_cli.reporting.terminal import command_line
from wizard_env.support.text import counted

NO_MIXED_TABLES = "No game at a mixed table has finished yet, so there are no standings."
_FIXED_NEIGHBOURS = (
    "In a line-up each agent always has the same neighbours, so this holds only for that order of "
    "seats; a tournament mixes them."
)
_NAMED_PAIRS, _NAMED_RIVALS, _NAMED_ANSWERS = 5, 3, 3  # findings name so many of each
_NAMED_COLUMNS = 4  # a wider matrix numbers its columns


def _without_card_player(results: Results) -> tuple[dict[str, str], str]:
    """If all entrants are pairs with one card player: their names without it, and that player."""
    is_comparison = results.settings["kind"] == "comparison"  # Its third entrant is only the table.
    names = results.settings["entrants"][: 2 if is_comparison else None]
    pairs = [split_pair(re.sub(r" #\d+$", "", name)) for name in names]
    players = {pair[1] if len(pair) == 2 else "" for pair in pairs}
    if len(players) > 1 or not (player := players.pop()):
        return {}, ""
    return {it: re.sub(rf"\+{re.escape(player)}(?=( #\d+)?$)", "", it) for it in names}, player


def short_names(results: Results) -> dict[str, str]:
    """Each entrant's name, without a card player that they share."""
    names = {name: name for name in results.settings["entrants"]}
    short = names | _without_card_player(results)[0]
    return short if len(set(short.values())) == len(short) else names


def other_seats(kind: Kind, entrants: list[str]) -> str:
    """Who sat in the other seats of a match or comparison with these `entrants`."""
    if is_one_lineup(kind, len(entrants)):
        return f"{', '.join(entrants[1:-1])} and {entrants[-1]}, clockwise"
    return f"a table of {entrants[-1]}"


def who_played(results: Results) -> str:
    """The title of a match or comparison."""
    kind, names = results.settings["kind"], list(short_names(results).values())
    alone = names[:-1] if kind == "comparison" else names[:1]
    return f"{' or '.join(alone)} alone against {other_seats(kind, names)}"


def about_agents(results: Results) -> str:
    """Sentences on a shared card player, and on what each label stands for."""
    _, player = _without_card_player(results)
    labels = (f"{label} is {spec}." for label, spec in results.settings["labels"].items())
    return joined(player and f"The bidders' cards are played by {player}.", *labels)


def about_left_out(results: Results) -> str:
    """If the standings leave out games of a grown tournament, why."""
    if results.settings["kind"] != "tournament" or not results.settings["earlier_stages"]:
        return ""
    mixed, duels = results.standings().attrs["games"], results.head_to_head().attrs["games"]
    if not (left_out := results.games - mixed - duels):
        return ""
    return (
        f"It has grown. Of its {results.games:,} games, {mixed:,} count in the standings, "
        f"{duels:,} are duels, and {left_out:,} are left out, as they would not give all "
        "entrants the same mix of opponents."
    )


def about_the_stop(results: Results) -> str:
    """For a comparison, a sentence on its ordinary intervals."""
    sentence = "These intervals do not allow for the stop, and are a little too narrow."
    return sentence if results.settings["kind"] == "comparison" else ""


def _setting(results: Results) -> str:
    sealed = "; sealed, so no deal is repeated" * results.settings["sealed"]
    played = f"{results.rules}; seed {results.settings['seed']}{sealed}."
    if transferred := results.settings["transferred"]:
        played += f" Trained under another scoring: {'; '.join(transferred)}."
    return joined(played, about_agents(results), about_left_out(results))


def describe(results: Results) -> str:
    """The games, rules and seed of the whole contest. A table may use only some of its games."""
    planned = f" of {results.settings['games']:,}" * (results.settings["kind"] != "comparison")
    games = f"{results.games:,} games" + ("" if results.is_finished else f"{planned} (unfinished)")
    return joined(f"{games} in all;", _setting(results), results.rules.spec.guide.about_bids)


def reservations(results: Results) -> Iterator[str]:
    """What a reader of any of the contest's tables must know."""
    if (deals := results.standings()["deals"].min()) < MIN_DEALS:
        yield f"The standings rest on only {counted(deals, 'deal')}, so take all figures as rough."
    if not results.is_finished:
        yield f"The {results.settings['kind']} is unfinished."


def cautions(*contests: Results) -> list[str]:
    """Warnings about the agents of a contest, or of its several conditions together."""
    answers = pd.concat(results.answers() for results in contests).groupby("bot", sort=False).sum()
    lines = list(about_answers(answers.to_dict("index")))
    rejected = pd.concat(it.rejected() for it in contests).drop_duplicates(["bot", "answer"])
    for it in rejected.groupby("bot").head(_NAMED_ANSWERS).itertuples():
        where = f"In game {it.game}, round {it.round}"
        lines.append(f"{where}, {it.bot} answered {shortened(it.answer)}; legal: {it.legal}.")
    transfers = (about_transfer(it.settings["transferred"], it.rules) for it in contests)
    lines += dict.fromkeys(line for sentences in transfers for line in sentences)
    if len(contests[0].settings.get("trained", ())) > 1:
        lines.append(
            "This compares checkpoints, not methods: another training seed may rank them "
            "otherwise. To compare methods, train several seeds of each with `wizard sweep`."
        )
    return lines


def about_answers(answers: Mapping[str, Mapping[str, int]]) -> Iterator[str]:
    """Warnings about users' bots, from their rows of `Results.answers` by name."""
    for name, counts in answers.items():
        if counts["in_process"]:
            yield f"{name} ran in our process, where it was shown several hands of a deal."
        if counts["differed"]:
            yield (
                f"Warning: {name} failed the spot check. A new copy answered "
                f"{counts['differed']:,} of {counted(counts['rechecked'], 'decision')} "
                "differently, so these games cannot be repeated. It draws its own random numbers, "
                "or keeps something between calls; use turn.rng, or make it a `Player`."
            )
        elif counts["unchecked"]:
            yield f"{name} could not be spot-checked, as a new copy of it failed."
        if counts["illegal"]:
            yield (
                f"{name} gave {counted(counts['illegal'], 'illegal answer')} in "
                f"{counted(counts['decisions'], 'decision')}: {counts['retried']:,} asked again, "
                f"and {counts['replaced']:,} replaced by a random legal move."
            )


def points(mean: float, low: float | None, high: float | None) -> str:
    """A comparison's difference in points. Its first few games give no interval."""
    if low is None or high is None or not isfinite(low):
        return f"{format_estimate('difference', mean)} [no interval yet]"
    return format_estimate("difference", mean, low, high)


def answer(results: Results) -> str:
    """Who is best, and how surely."""
    if isinstance(results, SequentialResults):
        return _answer_of_comparison(results)
    is_fixed = is_one_lineup(results.settings["kind"], len(results.settings["entrants"]))
    return joined(_who_is_best(results), _FIXED_NEIGHBOURS * is_fixed)


def _who_is_best(results: Results) -> str:
    table, names = results.differences(), short_names(results)
    if table["difference_low"].isna().all():
        return "Too few deals have been played to say who is best."
    best = table.index[0][0]  # The pairs are in the order of the standings.
    behind = table.loc[best].rename(names)
    gap, p = format_column(behind, "difference").iloc[0], behind["p"].iloc[0]
    lead = f"it leads {behind.index[0]} by {gap} points of margin a game"
    counts = {"pairs": len(table), "looks at it as it grew": table.attrs["looks"]}
    corrected = " and ".join(f"{count:,} {what}" for what, count in counts.items() if count > 1)
    corrected = corrected and f", once corrected for {corrected}"
    if not (rivals := list(behind.index[~behind["significant"]])):
        least = ", with" if len(behind) == 1 else ". Its least certain lead has"
        return f"{names[best]} is best: {lead}{least} {format_p(behind['p'].max())}{corrected}."
    if more := rivals[_NAMED_RIVALS:]:
        rivals[_NAMED_RIVALS:] = [counted(len(more), "other")]
    listed = " or ".join(filter(None, [", ".join(rivals[:-1]), rivals[-1]]))
    return (
        f"No entrant is clearly best. {names[best]} comes first, but cannot be told from "
        f"{listed}: {lead}, with {format_p(p)}{corrected}."
    )


def _answer_of_comparison(results: SequentialResults) -> str:
    a, b, *table = short_names(results).values()
    finding = {
        "a": f"{a} is better than {b}",
        "b": f"{b} is better than {a}",
        "equal": f"{a} and {b} are equal within {results.settings['effect']:g} points a game",
        "undecided": f"It is undecided between {a} and {b}",
    }[results.verdict]
    where = f" against a table of {table[0]}" if table else ""
    return (
        f"{finding}{where}. After {counted(results.games, 'game')}, the difference in margin "
        f"({a} minus {b}) is {points(*results.difference)} points a game; this 95% interval "
        "allows for the stop."
    )


def significance(results: Results) -> list[str]:
    """Which differences are not significant, and how many games would settle them."""
    if results.settings["kind"] == "comparison":
        return []
    table, names, lines = results.differences(), short_names(results), []
    if table.empty:
        return ["No deal has been played by all entrants yet, so no difference can be tested."]
    if table["difference_low"].isna().all():
        return ["One deal is too few to test any difference."]
    unsettled = table[~table["significant"]]
    for (first, second), line in unsettled.head(_NAMED_PAIRS).iterrows():
        advice = "they did exactly as well on these deals"
        if pd.notna(needed := line["games_needed"]):
            lead = abs(line["difference"])
            size = format(lead, ".1f" if lead >= 0.1 else ".1g")
            advice = f"about {_rough(needed):,} games would settle a lead of {size} points"
        lines.append(f"{names[first]} and {names[second]} do not differ significantly: {advice}.")
    if more := len(unsettled) - len(lines):
        lines.append(f"The report's Differences list {counted(more, 'more such pair')}.")
    if len(unsettled) < len(table):
        other = "other " if lines else ""
        lines.append(f"Every {other}difference in margin is significant at the 5% level.")
    return lines


def verdict(results: Results) -> list[str]:
    """All that the terminal says below the `answer`."""
    return significance(results) + cautions(results)


def how_to_grow(results: Results) -> list[str]:
    """The command that would settle the nearest open difference, if any: the leader's first."""
    needed = results.differences()["games_needed"].dropna()
    if results.settings["kind"] != "tournament" or not results.is_finished or needed.empty:
        return []
    needed, names = needed.loc[[needed.index[0][0]]], short_names(results)
    games = max(_rough(needed.min()), ceil(1.5 * results.settings["games_asked"]))
    command = command_line("tournament", "--resume", results.folder, "--games", games)
    return [f"To tell {' and '.join(names[it] for it in needed.idxmin())} apart: {command}"]


def _rough(games: float) -> int:
    return ceil(float(f"{games:.2g}"))


def span(counts: pd.Series, noun: str) -> str:
    """The range of `counts` in words, such as "8 to 12 games"."""
    low, high = counts.min(), counts.max()
    return f"{low:,} to " * int(low < high) + counted(high, noun)


def _sample(table: pd.DataFrame) -> Sample:
    """The sample behind a table that `Results` made."""
    return Sample(table.attrs["games"], table.attrs["deals"])


def _of_entrants(
    results: Results, name: str, title: str, note: str, table: pd.DataFrame, *measures: str
) -> OutputTable:
    """A table of entrants under their short names, with its measures defined in its note."""
    note = joined(note, definitions(measures, results.rules))
    output = OutputTable(name, title, note, table, measures, _sample(table))
    return output.renamed(short_names(results))


def standings(results: Results) -> OutputTable:
    """Each entrant's results in a match, or at a tournament's mixed tables."""
    ranked, answers = results.standings(), results.answers()
    notes = ["Played with", _setting(results), INTERVALS, *reservations(results)]
    answers = answers[answers.index.isin(ranked.index)]
    counts = [column for column in ("illegal", "replaced", "differed") if answers[column].any()]
    # A bot that was not checked gets a dash, as a zero would seem to clear it.
    answers = answers.assign(differed=answers["differed"].where(answers["rechecked"] > 0))
    table = ranked.join(answers[counts])
    if results.settings["kind"] == "tournament":
        title, columns = "Standings at mixed tables", [*OF_GAMES, "rating", *counts]
        table = table.join(results.ratings().replace([-np.inf, np.inf], np.nan))
        if table["rating"].isna().any():
            notes += [
                "An entrant has no rating if it is always ahead of the rest, or always behind."
            ]
    else:
        title = who_played(results)
        table, columns = table.reindex(results.settings["entrants"]), [*OF_GAMES, *counts]
        even = f"An even win share is {1 / results.rules.players:.1%} a seat."
        notes += [about_the_stop(results), even]
    table.attrs = ranked.attrs
    return _of_entrants(results, "standings", title, joined(*notes), table, *columns)


def head_to_head(results: Results, intervals: bool = True) -> list[OutputTable]:
    """The margins and the win shares of the duels as two matrices, if any duel was played."""
    if (duels := results.head_to_head()).empty:
        return []
    note = (
        "The row's entrant alone against a table of the column's, "
        f"{span(duels['games'], 'game')} on {span(duels['deals'], 'deal')} a cell."
    )
    if duels["deals"].min() < MIN_DEALS:
        note += " That is few, so take them as rough."
    # An unfinished tournament may have duels of entrants that are not in the standings yet.
    order = list(dict.fromkeys([*results.standings().index, *results.settings["entrants"]]))
    rows = headings = list(map(short_names(results).__getitem__, order))
    if len(order) > _NAMED_COLUMNS:
        headings = [str(place + 1) for place in range(len(order))]
        rows = [f"{number}. {name}" for number, name in zip(headings, rows, strict=True)]
    tables = []
    for measure in ("margin", "win_share"):
        text = format_column(duels if intervals else duels[[measure]], measure).unstack()
        matrix = text.reindex(index=order, columns=order).to_numpy()
        cells = pd.DataFrame(matrix, pd.Index(rows, name="entrant"), headings)
        name, title = f"head_to_head_{measure}", f"{MEASURES[measure].heading} head to head"
        defined = joined(note, definitions([measure]))
        tables.append(OutputTable(name, title, defined, duels, cells, _sample(duels)))
    return tables


def pairings(results: Results) -> list[OutputTable]:
    """A matrix of bidders by card players, if the entrants are such pairs."""
    table = results.pairings()
    table = table[~table.index.duplicated()]
    bidders, players = table.index.unique("bidder"), table.index.unique("player")
    if len(table) in (len(bidders), len(players)):
        return []
    cells = format_column(table, "margin").unstack().reindex(index=bidders, columns=players)
    note = "Margins at mixed tables. Rows are bidders, and columns are card players."
    note += f" {definitions(['margin'])}"
    return [OutputTable("pairings", "Bidders by card players", note, table, cells, _sample(table))]


def differences(results: Results) -> OutputTable:
    """The difference in margin between each two entrants, with its significance."""
    note = (
        f"Paired on the same {'games' if results.settings['sealed'] else 'deals'}. Each interval "
        "is for its own pair; p is adjusted for all pairs (Holm), and is significant under 0.05."
    )
    table, columns = results.differences(), ("difference", "p", "games_needed")
    if (looks := table.attrs["looks"]) > 1:
        note += f" The contest has grown, so the intervals and p allow for {looks} looks at it."
    return _of_entrants(results, "differences", "Differences", note, table, *columns)


def comparison(results: SequentialResults) -> OutputTable:
    """The result of a comparison, which unlike its other tables allows for the stop."""
    pair = pd.MultiIndex.from_tuples([results.settings["entrants"][:2]], names=["first", "second"])
    table = pd.DataFrame([tuple(results.difference)], pair, list(columns_of("difference")))
    table = table.replace([-np.inf, np.inf], np.nan).assign(verdict=results.verdict)
    table.attrs = results.standings().attrs
    note = f"{answer(results)} Played with {_setting(results)}"
    return _of_entrants(results, "comparison", "The comparison", note, table, "difference")


def bidding(results: Results, by: str = "") -> OutputTable:
    """Each entrant's bids against its tricks, split by the column `by` if one is given."""
    table, places = results.bidding([by] if by else []), results.standings().index
    table = table.iloc[places.get_indexer(table.index.get_level_values(0)).argsort(kind="stable")]
    name = f"bidding_by_{by}" if by else "bidding"
    note = joined("Position 1 bids first." * (by == "position"), about_the_stop(results))
    shares = ["accuracy", "over", "under"]
    if (rest := (1 - table[shares].sum(axis=1)).round(12)).any():  # as with seals of other colours
        table, shares = table.assign(otherwise=rest), [*shares, "otherwise"]
    columns = "rounds", "mean_bid", "mean_tricks", "bias", *shares, "points"
    return _of_entrants(results, name, name.replace("_", " ").capitalize(), note, table, *columns)
