"""This module has frozen values and pure functions.

No torch, no I/O, and the standard library alone.

The interpreter under test imports this package too, and it may have nothing but torch installed.
"""
