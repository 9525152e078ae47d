"""This module has the two ways in which interpreting a kernel can stop."""

# These are CUDA's own numbers.
ILLEGAL_ADDRESS, ASSERTION, MISALIGNED_ADDRESS = 700, 710, 716


class KernelFault(Exception):
    """The kernel did something at which a GPU stops too."""

    def __init__(self, code: int, message: str) -> None:
        super().__init__(message)
        self.code = code


class Uninterpretable(Exception):
    """The kernel may well be right, but the interpreter cannot run it."""
