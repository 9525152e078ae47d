"""This module names the costs that can be measured, and reads the limits that are set on them."""

import difflib
import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import Enum

from relapse.model.errors import RelapseError

_SECONDS = {"ns": 1e-9, "us": 1e-6, "µs": 1e-6, "ms": 1e-3, "s": 1.0, "min": 60.0, "h": 3600.0}
_BYTES = {"B": 1.0, "KiB": 2.0**10, "MiB": 2.0**20, "GiB": 2.0**30, "TiB": 2.0**40}
_DECIMAL_BYTES = {"kB": 1e3, "KB": 1e3, "MB": 1e6, "GB": 1e9, "TB": 1e12}
_AMOUNT = re.compile(r"\s*([0-9]+(?:\.[0-9]*)?|\.[0-9]+)\s*(\S*)\s*")


class Cost(str, Enum):
    GRAPH_BREAKS = "graph-breaks"
    RECOMPILES = "recompiles"
    KERNELS = "kernels"
    COMPILE_TIME = "compile-time"
    RUN_TIME = "run-time"
    MEMORY = "memory"

    @classmethod
    def named(cls, name: str) -> "Cost":
        names = [cost.value for cost in cls]
        if name in names:
            return cls(name)
        near = difflib.get_close_matches(name.lower(), names, n=1)
        guess = f" Did you mean {near[0]}?" if near else ""
        raise RelapseError(f"{name!r} is no cost.{guess} Choose from {', '.join(names)}.")

    @property
    def is_time(self) -> bool:
        return self in (Cost.COMPILE_TIME, Cost.RUN_TIME)

    @property
    def is_count(self) -> bool:
        return not self.is_time and self is not Cost.MEMORY

    @property
    def eager_has_it(self) -> bool:
        return self in (Cost.RUN_TIME, Cost.MEMORY)

    @property
    def units(self) -> Mapping[str, float]:
        """Gives what each unit is worth in seconds, in bytes or as a count."""
        if self.is_count:
            return {"": 1.0}
        return _SECONDS if self.is_time else _BYTES | _DECIMAL_BYTES

    @property
    def example(self) -> str:
        limits = {Cost.COMPILE_TIME: "30s", Cost.RUN_TIME: "5ms", Cost.MEMORY: "2GiB"}
        return f"--cost {self.value}={limits.get(self, '3')}"

    def spell(self, amount: float) -> str:
        """Words an amount, as in "12", "1.25 ms" and "310 MiB"."""
        if self.is_count:
            return f"{round(amount, 1):,g}"
        units = {unit: _SECONDS[unit] for unit in ("us", "ms", "s")} if self.is_time else _BYTES
        fitting = [unit for unit, worth in units.items() if worth <= abs(amount)]
        unit = fitting[-1] if fitting else next(iter(units))
        return f"{float(f'{amount / units[unit]:.3g}'):g} {unit}"


@dataclass(frozen=True)
class Limit:
    """This is one --cost flag. It has an amount, a share or neither."""

    cost: Cost
    amount: float | None = None  # in seconds, in bytes or as a count
    share: float | None = None  # of the figure that is compared with; 0.2 is 20%

    @classmethod
    def parse(cls, text: str) -> "Limit":
        name, equals, given = text.partition("=")
        cost = Cost.named(name.strip())
        if not equals:
            return cls(cost)
        found = _AMOUNT.fullmatch(given)
        if found and math.isfinite(number := float(found[1])):
            if found[2] == "%":
                return cls(cost, share=number / 100)
            if found[2] in cost.units and (number.is_integer() or not cost.is_count):
                return cls(cost, amount=number * cost.units[found[2]])
        wanted = "a whole number" if cost.is_count else f"a number with {_either(cost.units)}"
        raise RelapseError(
            f"{given!r} is no limit for {cost.value}. Write {wanted}, as in {cost.example}, or a "
            "percentage such as 20% where builds are compared."
        )

    def __str__(self) -> str:
        """Spells it as --cost takes it."""
        name = self.cost.value
        if self.share is not None:
            return f"{name}={self.share * 100:g}%"
        if self.amount is None:
            return name
        return f"{name}={self.cost.spell(self.amount).replace(' ', '').replace(',', '')}"

    def least_change(self, base: float) -> float:
        """Returns the amount by which a figure of `base` must change for that to count."""
        if self.amount is not None:
            return self.amount
        if self.share is not None:
            return self.share * base
        return 0.0 if self.cost.is_count else base / 10


def parse_limits(texts: Iterable[str]) -> tuple[Limit, ...]:
    """Returns the values of --cost."""
    limits = tuple(dict.fromkeys(map(Limit.parse, texts)))
    for limit in limits:
        if sum(other.cost is limit.cost for other in limits) > 1:
            raise RelapseError(f"--cost gives {limit.cost.value} two limits. Keep one of them.")
    return limits


def _either(words: Iterable[str]) -> str:
    *most, last = words
    return f"{', '.join(most)} or {last}"
