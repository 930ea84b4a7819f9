"""The null distribution that a comparison draws from."""

from dataclasses import replace
from unittest.mock import patch

from netlift.inference import compare
from netlift.inference.permutation import p_values


def permutation_inputs(frame, question):
    """The null distribution and the observed statistics that `compare` passes to `tally`."""
    with patch.object(p_values, "tally", wraps=p_values.tally) as tally:
        compare(frame, replace(question, permutations=1))
    return tally.call_args.args[:2]
