"""This package counts what the compiler does for a program, and measures what that costs."""
