"""This code runs under the interpreter being tested, and needs nothing there but torch."""
