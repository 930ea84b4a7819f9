"""Why two levels cannot be compared, when the cause is not a lack of sessions."""

import polars as pl

from netlift.studies.observational.mixing import ENOUGH_INFORMATION, UNDATED, Keys, information
from netlift.studies.observational.switches import are_in_turn

ONLY_AN_EXPERIMENT = "Only an experiment can tell: see netlift plan."
# Of the information. A key that leaves less, and too little, is what stands in the way.
_LEAST_SHARE = 0.25


def find_obstacle(
    frame: pl.DataFrame, held_equal: tuple[str, ...], component: str, level: str, others: list[str]
) -> str | None:
    """What keeps `level` apart from the `others`, taken together, and what would help."""
    frame = frame.filter(pl.col("level").is_in([level, *others])).with_columns(pl.col("level") == level)
    if frame["level"].n_unique() < 2:
        return None
    keys, rivals = Keys.of(frame), others[0] if len(others) == 1 else "the others"
    whole = information(keys.level, keys.cross()).sum()
    least = min(ENOUGH_INFORMATION, _LEAST_SHARE * whole)

    def parts(*names: str) -> bool:
        return bool(information(keys.level, keys.cross(*names)).sum() < least)

    dated, held = keys.day != UNDATED, [name for name in ("person", "project") if name in held_equal]
    if parts("week") or (parts("day") and dated.any() and are_in_turn(keys.take(dated))):
        lacking = "the same people and projects" if parts("person", "project") else "more sessions and days"
        return (
            f"{level} and {rivals} never overlapped in time, or hardly, and it takes {lacking} on both sides "
            f"of a switch to tell it from drift. {ONLY_AN_EXPERIMENT}"
        )
    if parts(*held):
        mixed = [name for name in held if parts(name)]
        who = ", ".join(mixed or held).capitalize()
        same = " or ".join(mixed) or "person in the same project"
        return (
            f"{who} and {component} cannot be told apart: {level} and {rivals} hardly "
            f"ever had the same {same}. {ONLY_AN_EXPERIMENT}"
        )
    return None
