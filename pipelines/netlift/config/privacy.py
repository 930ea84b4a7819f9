"""Settings for what may be landed."""

from netlift.config.section import Section


class Privacy(Section, frozen=True, kw_only=True):
    # Regular expressions. What they match becomes [REDACTED].
    patterns: tuple[str, ...] = ()
    # Land only the records that say `consent: true`.
    require_consent: bool = False
    # False deletes the text of messages, commands and outputs as soon as it is labelled.
    keep_text: bool = True

    def __post_init__(self) -> None:
        for number, pattern in enumerate(self.patterns, 1):
            check_pattern(f"pattern {number}", pattern)


def check_pattern(name: str, pattern: str) -> None:
    # Only the engine that will run a pattern can validate it. A pattern may be a secret, so none is quoted.
    import polars as pl

    try:
        matches_nothing = pl.Series(["", "a b"]).str.extract_all(pattern).explode().eq("").any()
    except pl.exceptions.PolarsError as error:
        reason = str(error).partition("\nerror: ")[2].partition("\n")[0] or "it is too large"
        raise ValueError(f"{name} is not a usable regular expression: {reason}") from None
    if matches_nothing:
        raise ValueError(f"{name} matches empty text; make it match at least one character")
