"""The few sentences that open a report."""

from dataclasses import dataclass

import duckdb

from netlift.reporting import formatting
from netlift.reporting.audit import Audit
from netlift.reporting.formatting import Finding, join_names, plural, points
from netlift.reporting.leaderboard import RAW_METRICS, Board, Report
from netlift.reporting.monitoring_findings import read_monitoring_findings
from netlift.reporting.observational_findings import read_kinds, read_self_checks
from netlift.reporting.review_findings import describe_reviews
from netlift.sql import load_sql
from netlift.warehouse.withholding import describe_changes, describe_partial_costs


@dataclass(frozen=True)
class Summary:
    headline: str
    lead: str
    findings: tuple[Finding, ...]


def read_summary(database: duckdb.DuckDBPyConnection, report: Report, audit: Audit) -> Summary:
    """Summarises the first board. The other populations and components get a line each."""
    monitored = [
        *_withheld(database, report),
        *_left_out(report, audit),
        *read_monitoring_findings(database, report),
    ]
    if not report.boards:
        return Summary("There is nothing to show.", formatting.empty(report), tuple(monitored))
    board, *others = report.main_boards or report.boards
    findings = [
        *_close_calls(board),
        *_raw_rate_reversal(board),
        *_unranked(board),
        *([Finding("Design", formatting.design_sentence(board))] if board.ranked else []),
        *(Finding("What would tell", text) for text in formatting.next_steps(board)),
        *read_self_checks(database, report, board),
        *read_kinds(database, report, board),
        *describe_reviews(database, board, audit.reviewed, audit.classifiers),
        *(
            Finding("Caveat", text)
            for text in [*formatting.caveats(board), *_diagnostic_warnings(database, board)]
        ),
        *(
            Finding(_topic(other, board), _one_line(other))
            for other in others
            if other.ranked or other.component == board.component
        ),
        Finding("Since last report", _changes(database, report, board)),
        *monitored,
    ]
    findings.sort(key=lambda finding: not finding.urgent)
    return Summary(formatting.headline(board), _lead_paragraph(database, board), tuple(findings))


def _withheld(database: duckdb.DuckDBPyConnection, report: Report) -> list[Finding]:
    changes, costs = describe_changes(database), describe_partial_costs(database)
    if report.disclosure.public:
        # The details count sessions that may be one person's, and name models that may be hidden.
        changes = changes and ["A harness seems to have changed its log format. Some metrics are withheld."]
        costs = costs and ["A cost is withheld where many logs of sub-agents are missing."]
    return [
        Finding(topic, " ".join(lines), urgent)
        for topic, lines, urgent in (("Log format", changes, True), ("Partial cost", costs, False))
        if lines
    ]


def _left_out(report: Report, audit: Audit) -> list[Finding]:
    """Left-out data that the reader can do something about. The audit lists the rest."""
    lines = []
    if audit.unread_files or audit.unread_records:
        unread = {"file": audit.unread_files, "record": audit.unread_records}
        amounts = " and ".join(plural(number, noun) for noun, number in unread.items() if number)
        lines.append(f"{amounts} could not be read as logs; see the tables files and rejects.")
    if audit.earlier_sessions and not any(board.ranked for board in report.boards):
        lines.append(f"{plural(audit.earlier_sessions, 'session')} came before the window; try --window all.")
    return [Finding("Left out", " ".join(lines))] if lines and not report.disclosure.public else []


def _lead_paragraph(database: duckdb.DuckDBPyConnection, board: Board) -> str:
    sessions = plural(sum(row.sessions for row in board.levels), f"{board.population_label} session")
    if not board.ranked:
        return f"This report describes {sessions}. {_description(board)}"
    top = board.ranked[0]
    if top.ci_low is None:
        score = f"{top.level} is the baseline, and nothing shown scores above it in {sessions}."
    else:
        highest = "highest of those shown" if board.withheld else "highest"
        who = "It scores" if formatting.leader(board) else f"{top.level} scores {highest}:"
        score = (
            f"{who} {points(top.net_improvement)} points overall against {formatting.baseline(board)}"
            f" ({board.confidence} interval {formatting.interval(top)}), in a comparison of {sessions}."
        )
    if len(board.ranked) < 2:
        return score
    second = board.ranked[1].level
    gaps = database.execute(
        load_sql(__package__, "overall_gap"),
        board.parameters | {"level": top.level, "other": second},
    ).fetchall()
    if not gaps:
        return score
    [(gap, low, high)] = gaps
    if formatting.leader(board) or top.leader_veto:
        return f"{score} Its lead over {second} is {points(gap)} ({points(low)} to {points(high)})."
    if board.ranked[1].rank_best == 1:
        looks = "every test and every night's look" if board.population == "live" else "every test"
        why = f" once {looks} is allowed for" if low > 0 else ""
        return f"{score} Its lead over {second}, {points(gap)}, could be chance{why}."
    return score


def _description(board: Board) -> str:
    """What can be said without a comparison."""
    if len(board.levels) > 1:
        return "The raw figures below show what happened, not which is better."
    only = board.levels[0]
    rates = [
        f"{formatting.label(metric).lower()} {formatting.percent(only.rate(metric))}"
        for metric in ("task_success", "shell_reliability", "correction")
        if only.rate(metric) is not None
    ]
    described = f"Raw rates: {', '.join(rates)}. " if rates else ""
    return described + ("" if board.withheld else f"A ranking needs a second {board.component}.")


def _topic(other: Board, first: Board) -> str:
    if other.population == first.population:
        return f"By {other.component}"
    topic = f"{other.population_label.capitalize()} sessions"
    return topic if other.component == first.component else f"{topic} by {other.component}"


def _diagnostic_warnings(database: duckdb.DuckDBPyConnection, board: Board) -> list[str]:
    """Failed balance and coverage checks that affect the overall score."""
    checks = {
        "imbalances": "The work of {} still differs from the others' after adjusting.",
        "coverage_gaps": (
            "The logs of {} measure some parts of the score more or less often than the others'."
        ),
    }
    ranked = {(*board.key, row.level) for row in board.ranked}
    lines = []
    for name, text in checks.items():
        rows = database.execute(load_sql(__package__, name)).fetchall()
        if flagged := sorted({row[3] for row in rows if row[:4] in ranked}):
            lines.append(text.format(join_names(flagged)))
    return lines


def _one_line(board: Board) -> str:
    observed = (
        " Not randomised."
        if board.ranked and formatting.design(board) in ("observational", "before_after")
        else ""
    )
    return formatting.headline(board) + observed


def _close_calls(board: Board) -> list[Finding]:
    """Levels whose rank is uncertain. The headline already covers those that could come first."""
    ranked = board.ranked
    first = [row.level for row in ranked if row.rank_best == 1]
    if len(first) > 4:
        return [Finding("Too close to call", f"{join_names(first)} could each be first.")]
    groups: dict[str, list[str]] = {}
    for row in ranked:
        if row.rank_best != row.rank_worst and row.rank_best != 1:
            groups.setdefault(formatting.rank(row), []).append(row.level)
    if len(groups) > 3:
        unsure = sum(map(len, groups.values()))
        return [Finding("Lower places", f"{unsure} are not settled: read their ranks as ranges.")]
    text = "; ".join(f"{join_names(names)} could place {places}" for places, names in groups.items())
    return [Finding("Lower places", f"{text}.")] if groups else []


def _raw_rate_reversal(board: Board) -> list[Finding]:
    rows = [row for row in board.estimates if row.metric == board.raw_metric and row.status == "ok"]
    if len(rows) < 2 or board.raw_metric not in RAW_METRICS:
        return []
    raw = max(rows, key=lambda row: row.rate or 0)
    adjusted = max(rows, key=lambda row: row.adjusted_rate or 0)
    if (raw.rank_best or 1) == 1 or adjusted.rank != 1:
        return []
    text = (
        f"{raw.level} has the highest raw {formatting.label(board.raw_metric).lower()}"
        f" ({formatting.percent(raw.rate)}). Given the same work as the others, it would get about"
        f" {formatting.percent(raw.adjusted_rate)},"
        f" and {adjusted.level} {formatting.percent(adjusted.adjusted_rate)}."
    )
    return [Finding("Why not raw rates", text)]


def _unranked(board: Board) -> list[Finding]:
    lines = []
    for status, (short, why) in formatting.STATUSES.items():
        names = [row.name for row in board.levels if row.overall and row.overall.status == status]
        if names and len(board.levels) > 1:
            who = f"All {len(names)}" if len(names) == len(board.levels) else join_names(names)
            lines.append(f"{who}: {short} ({why}).")
    return [Finding("Not ranked", " ".join(lines))] if lines else []


def _changes(database: duckdb.DuckDBPyConnection, report: Report, board: Board) -> str:
    rows = database.execute(
        load_sql(__package__, "previous_scores", may_show=report.disclosure.enough_in_history()),
        {**board.parameters, **report.window},
    ).fetchall()
    if not rows:
        return "This is the first with this window."
    before = {level: effect for _, level, effect, _, _ in rows if effect is not None}
    now = {row.level: row for row in board.ranked}
    led = next((level for _, level, _, worst, _ in rows if worst == 1 and len(before) > 1), None)
    first = formatting.leader(board)
    lines = []
    if led != (first.level if first else None):
        lines.append(f"{led} led then." if led else "There was no clear leader then.")
    elif led:
        lines.append("The leader is the same.")
    if new := sorted(now.keys() - before.keys()):
        lines.append(f"Newly ranked: {join_names(new)}.")
    if gone := sorted(before.keys() - now.keys()):
        lines.append(report.disclosure.mask(f"No longer ranked: {join_names(gone)}."))
    moves = {name: (row.net_improvement or 0) - before[name] for name, row in now.items() if name in before}
    if moves and report.disclosure.mask(rows[0][4]) != board.ranked[0].baseline:
        lines.append("The baseline changed, so the scores cannot be compared.")
    elif moves:
        most = max(moves, key=lambda name: abs(moves[name]))
        pool = "; a changed pool moves the average too" if new or gone else ""
        lines.append(f"The largest move is {most}'s, {points(moves[most])} points (not tested{pool}).")
    return f"Against {rows[0][0]}: {' '.join(lines) or 'no change in the ranking.'}"
