"""The result tables of one date and window, as dbt_project/models/sources/results.yml declares them.

A piece is one independent comparison: a population, a component and a scope. It needs only the window and the
settings, so pieces can be computed in any order and in any process, and `merge` gives the same tables.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import date
from functools import cache, partial

import duckdb
import polars as pl

from netlift.config import Config
from netlift.config.estimation import Estimation
from netlift.inference.question import MIN_UNITS
from netlift.inference.threads import serial_blas, side_by_side
from netlift.monitoring.names import resolve_declared
from netlift.studies import diagnostics
from netlift.studies.agreement import population_agreement
from netlift.studies.balance import balance, overlap
from netlift.studies.breakdowns import length_breakdown, stratum_effects
from netlift.studies.claims import NIGHTS, settle_claims
from netlift.studies.components import MODEL, MOST_LEVELS, column_of, component_names
from netlift.studies.conclusions import conclude
from netlift.studies.kind_effects import kind_effects
from netlift.studies.leaderboard import estimate_tables
from netlift.studies.method_comparison import method_comparison
from netlift.studies.metric_weights import OVERALL_VERSION, choose_weights
from netlift.studies.study import Study, at_once, in_scope, plan_study
from netlift.studies.turn_effects import turn_effects
from netlift.studies.why.nightly import choose_pairs, explanation_rows
from netlift.warehouse.analysis import Window, read_window
from netlift.warehouse.buffers import release_small_arrays
from netlift.warehouse.catalog import published_tables
from netlift.warehouse.failures import read_session_details
from netlift.warehouse.scopes import ALL, CATEGORIES, SCOPES, Scope

Tables = dict[str, pl.DataFrame]

TABLES = (
    "leaderboard",
    "stratum_effects",
    "permutation_nulls",
    "metric_weights",
    "comparisons",
    "signal_tensor",
    "turn_effects",
    "method_comparison",
    "population_agreement",
    "balance",
    "overlap",
    "signal_coverage",
    "sensitivity",
    "adherence",
    "length_breakdown",
    "kind_effects",
    "self_checks",
)
# Those that only the scope all fills.
_WHOLE_TABLES = ("adherence", "length_breakdown", "kind_effects")
_POPULATIONS = ("live", "benchmark")
_TYPES = {
    "varchar": pl.String(),
    "double": pl.Float64(),
    "bigint": pl.Int64(),
    "integer": pl.Int32(),
    "boolean": pl.Boolean(),
    "date": pl.Date(),
}


@dataclass(frozen=True)
class Piece:
    """One comparison. Its scopes hold the same sessions, so they share a result."""

    population: str
    component: str
    scopes: tuple[str, ...]
    # Whether it fills method_comparison, and not the leaderboard and its diagnostics.
    compares_methods: bool = False


def compute_results(
    database: duckdb.DuckDBPyConnection,
    as_of: date,
    window_days: int | None,
    config: Config,
    ready: Callable[[Window], Mapping[Piece, Tables]] = lambda _: {},
) -> Tables:
    """TABLES and `explanations`. Any may be empty. `ready` gives the pieces that workers have computed."""
    window = read_input(database, as_of, window_days, config)
    computed = dict(ready(window))
    pieces = [piece for piece in plan(window, config.estimation) if piece not in computed]
    computed |= compute_pieces(window, pieces, config.estimation)
    tables = merge(computed, config.estimation)
    with serial_blas():
        planned = _plan_explanations(database, window, tables, config.estimation)
        # Explaining takes the most memory, and needs only its own studies.
        del window
        parts = [explain().with_columns(population=pl.lit(name)) for name, explain in planned.items()]
    keys = {"as_of": as_of, "window_days": window_days, "component": MODEL, "scope": ALL.name}
    dated = (part.with_columns(pl.lit(value).alias(name) for name, value in keys.items()) for part in parts)
    return tables | {"explanations": _with_schema("explanations", dated)}


def read_input(
    database: duckdb.DuckDBPyConnection, as_of: date, window_days: int | None, config: Config
) -> Window:
    """The window, with the declared experiments, whose start and follow-up the leaderboard shares."""
    window = read_window(database, as_of, window_days, config.idle_minutes)
    return replace(window, experiments=resolve_declared(database, config.experiments, window.assignments))


def plan(window: Window, settings: Estimation) -> list[Piece]:
    """Leaves out scopes with no session, and components with one level or too many."""
    pieces = []
    for population in _POPULATIONS:
        for component in component_names(window.sessions, settings.components):
            alike: dict[bytes, list[str]] = {}
            for scope in window.scopes:
                chosen = window.sessions.select(in_scope(population, component, scope)).to_series()
                sizes = window.sessions[column_of(component)].filter(chosen).unique_counts()
                if len(sizes) and (component == MODEL or 1 < len(sizes) <= MOST_LEVELS):
                    alike.setdefault(chosen.to_numpy().tobytes(), []).append(scope.name)
                    if (
                        scope == ALL
                        and settings.method_comparison_sessions
                        and (sizes >= MIN_UNITS).sum() > 1
                    ):
                        pieces.append(Piece(population, component, (ALL.name,), compares_methods=True))
            pieces += [Piece(population, component, tuple(scopes)) for scopes in alike.values()]
    return pieces


def compute_piece(window: Window, piece: Piece, settings: Estimation) -> Tables:
    """The piece's rows of each table that it adds to."""
    return compute_pieces(window, [piece], settings)[piece]


def compute_pieces(window: Window, pieces: Iterable[Piece], settings: Estimation) -> dict[Piece, Tables]:
    """Several at a time, as memory allows. Pieces of one scope share their study."""
    alike: dict[tuple[str, str, str], list[Piece]] = {}
    for piece in pieces:
        alike.setdefault((piece.population, piece.component, piece.scopes[0]), []).append(piece)
    scopes = {scope.name: scope for scope in window.scopes}

    def compute(key: tuple[str, str, str]) -> dict[Piece, Tables]:
        population, component, name = key
        release_small_arrays()
        study = _plan_study(window, population, component, scopes[name], settings)
        return {piece: _piece_tables(window, piece, scopes[name], study, settings) for piece in alike[key]}

    largest_first = sorted(alike, key=lambda key: -window.sessions[scopes[key[2]].column].sum())
    parts = side_by_side(compute, largest_first, at_once(window.sessions.height))
    return {piece: tables for part in parts for piece, tables in part.items()}


def _piece_tables(window: Window, piece: Piece, scope: Scope, study: Study, settings: Estimation) -> Tables:
    found: Mapping[str, pl.DataFrame | None]
    if piece.compares_methods:
        found = {"method_comparison": method_comparison(study, settings.method_comparison_sessions)}
    else:
        found = _leaderboard_tables(window, piece, scope, study, settings)
    keys = {
        "as_of": pl.lit(window.as_of),
        "window_days": pl.lit(window.days),
        "population": pl.lit(piece.population),
        "component": pl.lit(piece.component),
        "overall_version": pl.lit(OVERALL_VERSION),
    }
    return {
        name: _with_schema(
            name,
            [
                table.with_columns(**keys, scope=pl.lit(scope_name))
                for scope_name in ([ALL.name] if name in _WHOLE_TABLES else piece.scopes)
            ],
        )
        for name, table in found.items()
        if table is not None
    }


def merge(computed: Mapping[Piece, Tables], settings: Estimation) -> Tables:
    """Joins the pieces' rows, and adds the tables that span several pieces."""

    places = {scope.name: place for place, scope in enumerate(SCOPES)}

    def order(piece: Piece) -> tuple[int, bool, str, int, str]:
        population, scope = _POPULATIONS.index(piece.population), piece.scopes[0]
        return population, piece.component != MODEL, piece.component, places.get(scope, len(places)), scope

    parts = [computed[piece] for piece in sorted(computed, key=order)]
    tables = {name: _with_schema(name, [part[name] for part in parts if name in part]) for name in TABLES}
    studies = [
        (piece.population, piece.component, piece.scopes) for piece in computed if not piece.compares_methods
    ]
    settled = settle_claims(tables["leaderboard"], tables["comparisons"], studies, settings.alpha)
    for name, table in zip(("leaderboard", "comparisons"), settled, strict=True):
        tables[name] = _with_schema(name, [table])
    by_category = tables["leaderboard"].filter(pl.col("scope").is_in(CATEGORIES))
    return tables | {
        "signal_tensor": _with_schema("signal_tensor", [by_category.rename({"scope": "task_category"})]),
        "population_agreement": _with_schema(
            "population_agreement", population_agreement(tables["comparisons"], settings.alpha)
        ),
    }


def _plan_explanations(
    database: duckdb.DuckDBPyConnection, window: Window, tables: Tables, settings: Estimation
) -> dict[str, Callable[[], pl.DataFrame]]:
    """By population. They are no pieces, since the ranks decide which pairs are explained."""
    planned: dict[str, Callable[[], pl.DataFrame]] = {}
    details = None
    for population in _POPULATIONS:
        key = {"population": population, "component": MODEL, "scope": ALL.name}
        board = {name: tables[name].filter(**key) for name in ("leaderboard", "comparisons", "self_checks")}
        if pairs := choose_pairs(board):
            release_small_arrays()
            details = details or read_session_details(database, window)
            study = plan_whole_study(window, population, MODEL, settings)
            study = replace(study, sessions=study.sessions.clear())
            planned[population] = partial(explanation_rows, study, details, pairs, board)
    return planned


def plan_whole_study(window: Window, population: str, component: str, settings: Estimation) -> Study:
    """The study behind the leaderboard of all tasks."""
    return _plan_study(window, population, component, ALL, settings)


def _plan_study(window: Window, population: str, component: str, scope: Scope, settings: Estimation) -> Study:
    scoring = choose_weights(window, window.sessions.filter(population=population), settings.weights)
    return plan_study(window, population, component, scope, scoring, settings)


def _leaderboard_tables(
    window: Window, piece: Piece, scope: Scope, study: Study, settings: Estimation
) -> dict[str, pl.DataFrame | None]:
    sessions = window.sessions.lazy().filter(in_scope(piece.population, piece.component, scope))
    adherence = diagnostics.adherence(window, sessions, piece.component)
    study = replace(study, notes=(*study.notes, *diagnostics.adherence_notes(adherence)))
    accumulates = (window.days or NIGHTS) >= NIGHTS and settings.half_life_days is None
    tables = estimate_tables(study, piece.component, settings.permute_all_up_to, accumulates=accumulates)
    whole = ALL.name in piece.scopes
    described = _diagnostic_tables(window, piece, scope, study, settings)
    sensitivity = diagnostics.sensitivity(tables["leaderboard"])
    concluded = conclude(study, piece.component, tables["leaderboard"], tables["comparisons"], is_whole=whole)
    checked = {"sensitivity": sensitivity, "adherence": adherence if whole else None}
    return {**tables, **concluded, **described, **checked}


def _diagnostic_tables(
    window: Window, piece: Piece, scope: Scope, study: Study, settings: Estimation
) -> dict[str, pl.DataFrame | None]:
    others = [
        name for name in component_names(study.sessions, settings.components) if name != piece.component
    ]
    whole = ALL.name in piece.scopes
    return {
        "stratum_effects": stratum_effects(study),
        "balance": balance(study, others),
        "overlap": overlap(study),
        "signal_coverage": diagnostics.signal_coverage(study),
        "length_breakdown": length_breakdown(study) if whole else None,
        "kind_effects": kind_effects(study) if whole else None,
        "turn_effects": _turns(window, scope, study, settings) if piece.component == MODEL else None,
    }


def _turns(window: Window, scope: Scope, study: Study, settings: Estimation) -> pl.DataFrame | None:
    turns = window.turns
    if scope.selects_models:
        # A session that began with a model of the scope may have gone on with another.
        turns = turns.filter(pl.col("model").is_in(study.frame["level"].unique().implode()))
    return turn_effects(turns, study.frame, study.clustered_by, settings.user_cap, settings.alpha)


def _with_schema(name: str, parts: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """The parts' rows, with just the columns and types that the table declares."""
    empty = _empty_table(name).clone()
    return pl.concat([empty, *(part.select(empty.columns).cast(empty.schema) for part in parts)])


@cache
def _empty_table(name: str) -> pl.DataFrame:
    columns = published_tables()[name].columns
    return pl.DataFrame(schema={column.name: _TYPES[str(column.data_type)] for column in columns})
