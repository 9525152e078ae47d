"""Names the ways in which a program of a hunt can end."""

from enum import Enum


class HuntEnding(str, Enum):
    """Says how a program ended. A hunt's folder counts programs by these values."""

    AGREED = "agreed"
    # It has half precision, and ran with an option that users seldom set.
    ROUNDED = "agreed with emulate_precision_casts"
    NOT_VALID = "not valid"  # eager refuses it, or its result is undefined
    NOT_COMPARED = "not compared"

    # Screening ends a suspect in one of these. Only the judge can say whether it is a failure.
    DIFFERED = "differed"
    RAISED = "raised"

    FAILED = "failed"  # it is a lead, and ends in one of the next three once it is followed up
    KNOWN = "known"
    NEW = "new"
    NOT_CONFIRMED = "not confirmed"

    @property
    def is_suspect(self) -> bool:
        return self in (HuntEnding.DIFFERED, HuntEnding.RAISED)
