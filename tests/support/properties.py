"""Hypothesis, seeded. It is in the `dev` extra, which `pytest -m cuda` must not need."""

import pytest

hypothesis = pytest.importorskip("hypothesis", reason="needs `pip install '.[dev]'`")
given, settings = hypothesis.given, hypothesis.settings
st = pytest.importorskip("hypothesis.strategies")

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")
