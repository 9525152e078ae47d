"""Get an interpreter that has a given torch."""
