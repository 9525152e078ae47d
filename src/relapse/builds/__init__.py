"""This package gets an interpreter that has a given torch."""
