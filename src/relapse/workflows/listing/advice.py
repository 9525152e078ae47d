"""This module says what a user can do about a case's bug, for `list`, `show` and the page."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from relapse.model.case import Case, CudaRange
from relapse.model.versions import Version

_UNCONFIRMED = {
    "measured": "No GPU has confirmed the fix.",
    "emulated": "It passes there under emulation, and no GPU has confirmed that.",
    "cpu": "The fix was seen on the CPU, and no GPU has confirmed it.",
    "report": "The report expects a fix there, and no GPU has confirmed it.",
}


@dataclass(frozen=True)
class Advice:
    kind: Literal["upgrade", "stay", "workaround"]
    words: str
    devices: tuple[str, ...]  # those of the form on which it holds
    caveat: str = ""

    def __str__(self) -> str:
        return f"{self.words} {self.caveat}".rstrip()


def advice_for(case: Case, forms: Sequence[Case]) -> list[Advice]:
    """Returns the release to take, and then the workarounds of every form of the case's report."""
    devices = tuple(dict.fromkeys(variant.device for variant in case.variants()))
    by_words: dict[tuple[str, str], Advice] = {}
    for one in (one for device in devices for one in _releases(case, device)):
        same = by_words.get((one.words, one.caveat))
        shared = (*same.devices, *one.devices) if same else one.devices
        by_words[one.words, one.caveat] = Advice(one.kind, one.words, shared, one.caveat)
    workarounds: dict[str, Advice] = {}
    for form in (case, *(form for form in forms if form.repro == case.repro)):
        caveat = "" if form.id == case.id else f"It is tested on the form `{form.form}`."
        for words in form.declared.workarounds:
            workarounds.setdefault(words, Advice("workaround", words, devices, caveat))
    return [*by_words.values(), *workarounds.values()]


def lines(advice: Sequence[Advice], devices: Sequence[str]) -> Iterator[str]:
    """Yields each piece of advice that holds on one of `devices`, and says if not on all."""
    for one in advice:
        if on := [device for device in devices if device in one.devices]:
            yield str(one) if len(on) == len(devices) else f"On {' and '.join(on)}: {one}"


def _releases(case: Case, device: str) -> Iterator[Advice]:
    windows = case.declared.on(device).windows
    if not windows:
        return
    *earlier, last = sorted(windows, key=lambda w: Version.parse(w.since or "0.0").order)
    known = case.declared.cuda if device == "cuda" else None
    if last.fixed_in:
        fixed = Version.parse(last.fixed_in)
        build = f"the nightly {fixed}" if fixed.date else str(fixed)
        yield Advice(
            "upgrade", f"Upgrade to torch {build} or later.", (device,), _doubt(known, fixed)
        )
    elif last.since:
        start = f"from {earlier[-1].fixed_in} and " if earlier else ""
        words = f"No fixed release is known. Stay on a torch {start}before {last.since}."
        has_passed = not known or any(
            not v.is_past(Version.parse(last.since)) for v in known.on_gpu
        )
        yield Advice("stay", words, (device,), "" if has_passed else "No GPU has confirmed that.")


def _doubt(known: CudaRange | None, fixed: Version) -> str:
    if known is None or any(release.is_past(fixed) for release in known.on_gpu):
        return ""
    return _UNCONFIRMED[known.source]
