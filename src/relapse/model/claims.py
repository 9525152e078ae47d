"""This module has statements about what the compiler did.

A case uses them as claims or as preconditions.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Evidence:
    """This is what a compiled run left behind."""

    code: str  # every module that Inductor generated and ran
    cuda_graphs: int
    returned: Mapping[str, object]


@dataclass(frozen=True)
class CodeHas:
    """This claims that Inductor's generated code has `pattern`. `says` puts that in words."""

    says: str
    pattern: str

    def holds(self, evidence: Evidence) -> bool:
        return re.search(self.pattern, evidence.code) is not None


@dataclass(frozen=True)
class CodeLacks:
    """This claims that Inductor generated code, and that the code does not have `pattern`."""

    says: str
    pattern: str

    def holds(self, evidence: Evidence) -> bool:
        return bool(evidence.code) and re.search(self.pattern, evidence.code) is None


@dataclass(frozen=True)
class Returns:
    """This claims that the compiled run returns `value` as `item`, which eager need not match."""

    says: str
    item: str
    value: object

    def holds(self, evidence: Evidence) -> bool:
        return self.item in evidence.returned and evidence.returned[self.item] == self.value


@dataclass(frozen=True)
class CudaGraphRecorded:
    says: str = "a CUDA graph was recorded"

    def holds(self, evidence: Evidence) -> bool:
        return evidence.cuda_graphs > 0


Claim = CodeHas | CodeLacks | Returns | CudaGraphRecorded
