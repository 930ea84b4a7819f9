"""Standard errors, degrees of freedom and interval limits."""
