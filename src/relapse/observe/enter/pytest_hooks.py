"""This is a pytest plugin for an observed run. It writes down each test that fails."""

from typing import Any

from relapse.model.trace import Tested
from relapse.observe import exceptions
from relapse.observe.session import Session


def pytest_runtest_makereport(item: Any, call: Any) -> None:
    error = call.excinfo and call.excinfo.value
    if (
        error
        and type(error).__name__ not in ("Skipped", "XFailed")
        and (session := Session.inherited())
    ):
        session.write(Tested(item.nodeid, exceptions.describe(error)))
