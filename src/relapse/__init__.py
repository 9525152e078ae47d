"""A minimized regression suite for torch.compile. These names are all that a case needs."""

from relapse.model.case import Control, EagerBroken, Hardware, regression
from relapse.model.claims import CodeHas, CodeLacks, CudaGraphRecorded, Returns
from relapse.model.machine import Needs
from relapse.model.retries import Flaky
from relapse.model.signatures import FailedClaim, Hang, Mismatch, Raises, Signal
from relapse.model.versions import Releases

__version__ = "0.1.0"

__all__ = [
    "CodeHas",
    "CodeLacks",
    "Control",
    "CudaGraphRecorded",
    "EagerBroken",
    "FailedClaim",
    "Flaky",
    "Hang",
    "Hardware",
    "Mismatch",
    "Needs",
    "Raises",
    "Releases",
    "Returns",
    "Signal",
    "regression",
]
