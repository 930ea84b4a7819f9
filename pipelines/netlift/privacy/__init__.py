"""Redaction, pseudonyms, consent and retention."""
