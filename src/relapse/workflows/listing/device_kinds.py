"""This module says where a test ran, so that an emulated GPU is never shown as a real one."""

from enum import Enum

from relapse.model.machine import Machine


class DeviceKind(str, Enum):
    CPU = "cpu"
    GPU = "cuda"
    EMULATED = "emulated"
    SCRIPT = "script"  # a user's program chooses its own device

    @classmethod
    def of(cls, machine: Machine, device: str) -> "DeviceKind":
        if machine.is_emulated and device != "cpu":
            return cls.EMULATED
        return cls(device) if device in ("cpu", "cuda") else cls.SCRIPT

    @property
    def device(self) -> str:
        return "cuda" if self is DeviceKind.EMULATED else self.value

    def runs(self, device: str) -> bool:
        """Says whether a test for `device` can run on it."""
        if self is DeviceKind.EMULATED:
            return device != "cpu"
        return self.device == (device if device in ("cpu", "cuda") else "script")

    @property
    def label(self) -> str:
        return _WORDS[self][0]

    @property
    def words(self) -> str:
        """Returns what follows "on" in a sentence."""
        return _WORDS[self][1]


_WORDS = {
    DeviceKind.CPU: ("CPU", "the CPU"),
    DeviceKind.GPU: ("GPU", "a real GPU"),
    DeviceKind.EMULATED: ("Emulated GPU", "an emulated GPU"),
    DeviceKind.SCRIPT: ("Programs", "a program's own device"),
}
