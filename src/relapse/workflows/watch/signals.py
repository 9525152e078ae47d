"""This module has a watched program get each signal once, as it would under plain Python."""

import ctypes
import signal
import subprocess
import sys
from contextlib import ExitStack, suppress

_RELAYED = (
    *(signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT),
    *(signal.SIGUSR1, signal.SIGUSR2),  # by which a scheduler asks for a checkpoint
)
_PR_SET_PDEATHSIG = 1
# For each signal that it is asked about, this prints an empty line unless it has had it too.
_WITNESS = """
import signal, sys
for line in sys.stdin:
    print("too" if signal.sigtimedwait([int(line)], 0.1) else "", flush=True)
"""


class Relay:
    """This takes the signals that would end the command, so that the answer is still given.

    Ctrl-C and a scheduler's signals reach the program by themselves, and a second copy would cut
    its clean-up short. `kill` reaches the command alone. Nothing in a signal tells the two apart,
    so a third process in the same group is asked whether it has had it too.
    """

    def __enter__(self) -> "Relay":
        self._received: list[int] = []
        with ExitStack() as stack:
            self._witness = stack.enter_context(
                subprocess.Popen(
                    [sys.executable, "-I", "-S", "-c", _WITNESS],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    bufsize=0,
                    preexec_fn=lambda: signal.pthread_sigmask(signal.SIG_BLOCK, _RELAYED),
                )
            )
            for number in _RELAYED:
                if signal.getsignal(number) is not signal.SIG_IGN:  # as it is under nohup
                    before = signal.signal(number, lambda number, _: self._received.append(number))
                    stack.callback(signal.signal, number, before)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self._stack.close()

    def pass_on(self, program: "subprocess.Popen[bytes]") -> None:
        """Sends the program each signal that has reached the command alone."""
        while self._received:
            if not self._reached_everyone(number := self._received.pop(0)):
                program.send_signal(number)

    def _reached_everyone(self, number: int) -> bool:
        assert self._witness.stdin and self._witness.stdout
        with suppress(BrokenPipeError):
            self._witness.stdin.write(b"%d\n" % number)
        return bool(self._witness.stdout.readline().strip())


def die_with_parent() -> None:
    """Has SIGKILL end the program with the command, since that signal cannot be passed on."""
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
