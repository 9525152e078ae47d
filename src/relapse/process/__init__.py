"""This package runs one task in one process, and says what happened. It knows no command."""
