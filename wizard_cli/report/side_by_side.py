"""The parts of a report that compare groups of seeds, or several contests."""

from collections.abc import Iterator, Mapping

import pandas as pd
from matplotlib import rc_context

from wizard_agents.arena import Results
from wizard_cli.output import cautions, group_tables, result_tables
from wizard_cli.output.contests import verdicts
from wizard_cli.output.contests.measures import defined
from wizard_cli.output.output_table import INTERVALS, from_columns
from wizard_cli.report import plots
from wizard_cli.report.layout import Part
from wizard_cli.report.plots import Plot
from wizard_train.experiments import Comparison
from wizard_train.experiments.claims import of_seeds, who_has_which
from wizard_train.runs.figures import STYLE


def of_groups(comparison: Comparison) -> list[Part]:
    """What can be claimed about these groups of seeds, and the evidence for it."""
    summary = comparison.summary()
    warnings = [*comparison.warnings, *of_seeds(summary["seeds"])]
    verdict = [line for line in comparison.verdict() if line not in warnings]
    claims = Part("What can be claimed", verdict, warnings)
    if summary.empty:
        return [claims]
    with claims.attempt("the table of groups"):
        claims.tables.append(group_tables.groups(comparison))

    part = Part("Across seeds")
    with part.attempt("the curves"):
        text = "Learning curves: the interquartile mean, with 95% intervals over seeds"
        data = comparison.curves().assign(measure=comparison.measure)
        part.draw("curves", text, Plot(comparison.plot_curves(), data))
    with part.attempt("the plot of performance"):
        text = "Performance at the end: bars are 95% intervals, and dots are seeds"
        seeds = comparison.runs()[["group", "seed", "performance"]]
        data = seeds.join(summary.filter(regex="^(mean|iqm)"), on="group")
        data = data.assign(measure=comparison.measure)
        part.draw("performance", text, Plot(comparison.plot_performance(), data))
    if (pairs := comparison.differences())["probability"].notna().any():
        with part.attempt("the plot of improvement"):
            text = "The probability of improvement, with 95% intervals"
            data = pairs.filter(like="probability").reset_index()
            part.draw("improvement", text, Plot(comparison.plot_improvement(), data))
    if not pairs.empty:
        with part.attempt("the differences"):
            part.tables.append(group_tables.differences(comparison))
    with part.attempt("the tables of opponents and runs"):
        tables = group_tables.by_opponent(comparison), group_tables.runs(comparison)
        part.folded += [table for table in tables if not table.cells.empty]
    with part.attempt("the table of settings"):
        if not comparison.settings().empty:
            part.folded.append(group_tables.settings(comparison))
    return [claims, part]


@rc_context(STYLE)
def of_contests(contests: Mapping[str, Results]) -> Part:
    """The standings of several matches or tournaments, by their names."""
    text = (
        "Each contest has its own intervals, and no test is made between contests. They measure "
        "single agents: to compare training methods, report several seeds of each."
    )
    part = Part("Contests", [text], list(_unlike(contests)))
    for name, results in contests.items():
        with part.attempt(f"the verdict on {name}"):
            cautioned = cautions.about(results)
            verdict = [line for line in verdicts.verdict(results) if line not in cautioned]
            sentences = verdicts.answer(results), result_tables.describe(results), *verdict
            part.text.append(f"{name}: {' '.join(sentences)}")
            if doubts := " ".join(
                [*result_tables.reservations(results), *cautioned]
            ) + result_tables.about_the_stop(results):
                part.warnings.append(f"{name}: {doubts.lstrip()}")
    with part.attempt("the standings"):
        standings = {
            name: results.standings().assign(rules=str(results.rules))
            for name, results in contests.items()
        }
        table = pd.concat(standings, names=["contest"])
        note = (
            "Of all games of a match, or of a tournament's mixed tables. Games: a game counts "
            f"once for each seat that the entrant had in it. {INTERVALS}"
        )
        if table["rules"].nunique() == 1:  # Otherwise a warning gives them.
            note += f" Rules: {table['rules'].iloc[0]}."
        columns = "games", "deals", "win_share", "score", "margin", "accuracy"
        note += f" {defined(columns, *(results.rules for results in contests.values()))}"
        part.tables.append(from_columns("contests", "Standings", note, None, table, *columns))
        with part.attempt("the plot of the standings"):
            plot = plots.standings(table.reset_index(), ["contest", "entrant"])
            part.draw("contests", "Margins and win shares with 95% intervals", plot)
    return part


def _unlike(contests: Mapping[str, Results]) -> Iterator[str]:
    """Warnings on whatever keeps the figures of one contest from being read beside another's."""
    if rules := who_has_which({name: str(results.rules) for name, results in contests.items()}):
        yield f"The contests have different rules, so their figures cannot be compared. {rules}"
    if played := who_has_which({name: _opponents(results) for name, results in contests.items()}):
        yield f"The opponents differ, and every figure depends on them. {played}"
    versions: dict[str, set[str]] = {}
    for results in contests.values():
        for agent, digest in results.settings["hashes"].items():
            versions.setdefault(agent, set()).add(digest)
    for agent in (agent for agent, digests in versions.items() if len(digests) > 1):
        yield f"The code or weights of {agent} differ between the contests."


def _opponents(results: Results) -> str:
    entrants = results.settings["entrants"]
    if results.settings["kind"] != "tournament":
        return f"a table of {entrants[-1]}"
    return f"mixed tables of {', '.join(sorted(entrants))}"
