import random
import re

from netlift.privacy.searching import MOST_MATCHES, Patterns

PATTERNS = (r"ab?c", r"ab*:", r"a{0,2}b", r"a\.b", r"a\\+b", r"\bab", r"ab(?<![^\n]ab)", r"-[aB]+", r"a b+")


def test_it_finds_what_each_pattern_finds_alone():
    rng, patterns, total = random.Random(0), Patterns(PATTERNS), 0
    for _ in range(2000):
        text = "".join(rng.choices("aabbBc:.\\- \n", k=rng.randrange(12)))
        expected = [found.span() for pattern in PATTERNS for found in re.finditer(pattern, text)]
        assert [found.span() for found in patterns.find(text)] == expected
        total += len(expected)
    assert total > 1000


def test_one_pattern_with_many_matches_does_not_crowd_out_the_next():
    found = [each[0] for each in Patterns(("a", "b")).find("a" * 2 * MOST_MATCHES + "b")]
    assert found == ["a"] * MOST_MATCHES + ["b"]
