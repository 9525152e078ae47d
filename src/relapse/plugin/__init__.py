"""This is the pytest plugin. Turn it on with one line in conftest.py:

    pytest_plugins = ["relapse.plugin"]

It has no entry point on purpose, so that other projects' runs never see its options.
"""

import pytest

from relapse.model.errors import RelapseError
from relapse.plugin import options
from relapse.plugin.collection import Collection
from relapse.plugin.summary import Summary

MARKERS = {
    "cpu": "runs on the CPU",
    "cuda": "runs on a GPU",
    "eager": "the repro without the compiler",
    "compiled": "the repro as reported: the variant that shows the bug",
    "control": "the repro with one ingredient changed",
    "flaky": "intermittent, and so tried many times",
    "high_impact": "hurt a release, a named project or a named model",
    "slow": "takes far longer than most",
    "timed": "claims a time, and runs only if it is asked for, as by `-m timed`",
    "broken": "expected to fail on this build",
}


def pytest_addoption(parser: pytest.Parser) -> None:
    options.add_options(parser)


def pytest_configure(config: pytest.Config) -> None:
    for name, meaning in MARKERS.items():
        config.addinivalue_line("markers", f"{name}: {meaning}")
    try:
        chosen = options.read(config)
    except RelapseError as error:
        raise pytest.UsageError(error) from None
    if chosen.installed_cases and config.args_source is not pytest.Config.ArgsSource.ARGS:
        config.args = [chosen.installed_cases]
    if chosen.shard or chosen.issues:
        # These two must see every case. --lf still chooses its tests, after they have chosen.
        config.pluginmanager.set_blocked("lfplugin-collwrapper")
    config.pluginmanager.register(Collection(config, chosen))
    if not hasattr(config, "workerinput"):
        config.pluginmanager.register(Summary(config, chosen))
