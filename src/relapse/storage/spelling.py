"""This module spells values for a hash, in words that do not follow the names in the source.

The words below are part of the stored format. When a class or a field is renamed, its key here
changes and its word does not, so no stored result becomes stale.
"""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass

from relapse.model import case, claims, entries, settings, signatures

_ENTRY = {
    "path": "path",
    "folder": "folder",
    "arguments": "arguments",
    "surroundings": "surroundings",
}
_SEARCH = {"says": "says", "pattern": "pattern"}

# For each class, its word, and the word for each attribute in the order of their spelling.
WORDS: Mapping[type, tuple[str, Mapping[str, str]]] = {
    entries.Script: ("Script", _ENTRY),
    entries.Repro: (
        "Repro",
        _ENTRY
        | {"function": "function", "keywords": "keywords", "eager_keywords": "eager_keywords"},
    ),
    entries.Module: ("Module", _ENTRY | {"name": "name"}),
    entries.Notebook: ("Notebook", _ENTRY | {"cells": "cells"}),
    entries.Surroundings: ("Surroundings", {"input": "input"}),
    settings.Settings: (
        "Settings",
        {"device": "device", "compile": "compile", "wrapper": "wrapper", "route": "route"}
        | {"config": "config", "env": "env", "steering": "steering"},
    ),
    settings.Steering: (
        "Steering",
        {"backend": "backend", "subsystem": "subsystem", "steps": "steps", "without": "without"},
    ),
    settings.Comparison: (
        "Comparison",
        {"rtol": "rtol", "atol": "atol", "strides": "strides", "signed_zeros": "signed_zeros"},
    ),
    claims.CodeHas: ("CodeHas", _SEARCH),
    claims.CodeLacks: ("CodeLacks", _SEARCH),
    claims.Returns: ("Returns", {"says": "says", "item": "item", "value": "value"}),
    claims.CudaGraphRecorded: ("CudaGraphRecorded", {"says": "says"}),
    claims.CostsAtMost: (
        "CostsAtMost",
        {"says": "says", "cost": "cost", "times": "times", "of": "of"},
    ),
    case.Control: (
        "Control",
        {"arguments": "arguments", "compile": "compile", "needs": "needs", "claims": "claims"},
    ),
    signatures.Raises: (
        "Raises",
        {"type": "type", "pattern": "pattern", "inside": "inside", "during": "during"},
    ),
    signatures.Mismatch: (
        "Mismatch",
        {"items": "items", "aspect": "aspect", "pattern": "pattern", "count": "count"}
        | {"size": "size", "largest": "largest", "at": "at", "eager": "eager"}
        | {"compiled": "compiled", "parts": "parts"},
    ),
    signatures.Signal: ("Signal", {"name": "name"}),
    signatures.Hang: ("Hang", {"seconds": "seconds"}),
    signatures.FailedClaim: ("FailedClaim", {"says": "says"}),
}


def spelled(value: object) -> str:
    """Spells a value without its defaults, so that a new field leaves stored results current.

    What the table lacks, such as a dataclass of the user's, is spelled by its own names.
    """
    if isinstance(value, tuple):
        return f"({', '.join(map(spelled, value))})"
    if isinstance(value, frozenset):
        return f"frozenset({{{', '.join(sorted(map(repr, value)))}}})"
    if not is_dataclass(value) or isinstance(value, type):
        return repr(value)
    kind, words = WORDS.get(type(value), (type(value).__name__, {}))
    defaults = {field.name: repr(field.default) for field in fields(value) if field.repr}
    parts = (
        f"{words.get(name, name)}={spelled(getattr(value, name))}"
        for name in dict.fromkeys((*words, *defaults))
        if repr(getattr(value, name)) not in (defaults[name], "{}")
    )
    return f"{kind}({', '.join(parts)})"
