"""netlift's own format."""
