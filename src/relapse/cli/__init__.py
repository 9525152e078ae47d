"""This package is the command line, which hands each command to its workflow."""
