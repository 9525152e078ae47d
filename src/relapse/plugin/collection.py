"""This module turns cases into tests, marks them, and chooses among them."""

import re
from collections.abc import Callable, Generator
from contextlib import ExitStack
from functools import cache, cached_property
from typing import Any

import pytest

from relapse.builds.provider import provide
from relapse.judge.pool import Pool
from relapse.model.case import Regression
from relapse.model.errors import RelapseError
from relapse.model.versions import Status
from relapse.plugin.item import VariantItem
from relapse.plugin.options import Choices
from relapse.workflows import suite

WORKER_ERROR = "relapse_error"


def _form_of(item: pytest.Item) -> str:
    """Returns a test's node id without its variant, or without its parameters."""
    name = getattr(item, "originalname", item.name)
    if isinstance(item, VariantItem):
        name = item.variant.case.form
    return item.nodeid.removesuffix(item.name) + name


class Collection:
    """This has the hooks that run wherever tests are collected, in xdist's workers too."""

    def __init__(self, config: pytest.Config, choices: Choices) -> None:
        self._config = config
        self._choices = choices
        self._open = ExitStack()
        self._declare_area = cache(
            lambda area: config.addinivalue_line("markers", f"{area}: the cases in {area}/")
        )
        for folder in sorted((config.rootpath / suite.MODULES).glob("[!_.]*/")):
            self._declare_area(folder.name)

    @cached_property
    def _pool(self) -> Pool:
        worker = getattr(self._config, "workerinput", {}).get("workerid", "")
        pool = Pool(
            self._open.enter_context(provide(self._choices.build)),
            isolation=self._choices.isolation,
            env=self._choices.env,
            first_slot=int("0" + "".join(filter(str.isdigit, worker))),
        )
        return self._open.enter_context(pool)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        self._open.close()

    def pytest_pycollect_makeitem(
        self, collector: pytest.Module | pytest.Class, name: str, obj: object
    ) -> list[pytest.Item] | None:
        if not isinstance(obj, Regression):
            return None
        if not name.startswith("test"):
            return []
        try:
            case = suite.locate(obj, name, collector.path)
        except RelapseError as error:
            raise collector.CollectError(str(error)) from None
        area = case.area.split("/")[0].strip(".")
        if area:
            self._declare_area(area)
        items: list[pytest.Item] = []
        for variant in case.variants():
            item = VariantItem.from_parent(
                collector,
                name=f"{name}[{variant.name}]",
                # From a whole id, pytest 9.2 takes the brackets apart as it does for --lf and --sw.
                nodeid=f"{collector.nodeid}::{name}[{variant.name}]",
                variant=variant,
                choices=self._choices,
                pool=lambda: self._pool,
            )
            tried_often = obj.flaky and variant.role != "eager"
            marks = (
                variant.device,
                variant.role,
                area,
                tried_often and "flaky",
                obj.impacts and "high_impact",
                obj.slow and "slow",
                obj.timed and "timed",
            )
            for mark in filter(None, marks):
                item.add_marker(str(mark))
            items.append(item)
        return items

    @pytest.hookimpl(wrapper=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Generator[None]:
        """Marks the broken tests, and applies --issue and --shard.

        Marks go on before -m reads them, and a shard is a part of what -m and -k leave.
        """
        try:
            self._choose_issues(items)
            self._leave_out_timed(items)
            self._mark_broken(items)
        except RelapseError as error:
            if not hasattr(self._config, "workeroutput"):
                raise pytest.UsageError(error) from None
            self._config.workeroutput[WORKER_ERROR] = str(error)
            items.clear()
        yield
        if shard := self._choices.shard:
            # Whole forms are dealt out, since their variants alternate between cheap and dear.
            forms = sorted(set(map(_form_of, items)))
            ours = set(forms[shard[0] - 1 :: shard[1]])
            self._retain(items, lambda item: _form_of(item) in ours)

    def _choose_issues(self, items: list[pytest.Item]) -> None:
        def numbers(item: pytest.Item) -> set[int]:
            return set(item.variant.case.declared.numbers if isinstance(item, VariantItem) else ())

        if wanted := self._choices.issues:
            known = {number for item in items for number in numbers(item)}
            for number in sorted(wanted - known):
                hint = suite.guess(str(number), map(str, known))
                if self._choices.installed_cases:
                    hint += " For a suite of your own, use `pytest` in place of `relapse run`."
                raise RelapseError(f"--issue {number} matches no case.{hint}")
            self._retain(items, lambda item: bool(numbers(item) & wanted))

    def _leave_out_timed(self, items: list[pytest.Item]) -> None:
        """Deselects the cases that need a clock, unless -m, --issue or their path asks."""

        def is_timed(item: pytest.Item) -> bool:
            has_clock = isinstance(item, VariantItem) and item.variant.case.declared.timed
            return has_clock and not any(item.path.name in word for word in self._config.args)

        is_asked = self._choices.issues or re.search(r"\btimed\b", self._config.option.markexpr)
        if not is_asked and any(map(is_timed, items)):
            self._retain(items, lambda item: not is_timed(item))

    def _mark_broken(self, items: list[pytest.Item]) -> None:
        for item in items:
            if isinstance(item, VariantItem) and item.variant.role == "compiled":
                declared, machine = item.variant.case.declared, self._pool.machine
                if declared.status(machine, item.variant.device) is Status.BROKEN:
                    item.add_marker("broken")

    def _retain(self, items: list[pytest.Item], wanted: Callable[[pytest.Item], bool]) -> None:
        self._config.hook.pytest_deselected(items=[item for item in items if not wanted(item)])
        items[:] = filter(wanted, items)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item, nextitem: pytest.Item | None) -> object:
        """Has pytest's own runner take each variant, so that no plugin runs it again.

        pytest-rerunfailures would, for --reruns or for our marker `flaky`. But a bug that showed
        once is there, however many later tries miss it.
        """
        if not isinstance(item, VariantItem):
            return None
        runner: Any = self._config.pluginmanager.get_plugin("runner")
        return runner.pytest_runtest_protocol(item, nextitem)

    @pytest.hookimpl(optionalhook=True, tryfirst=True)
    def pytest_timeout_set_timer(self, item: pytest.Item) -> bool | None:
        """Keeps pytest-timeout from timing a variant.

        The parent process keeps a variant's time: pytest-timeout cannot stop a hang in C.
        """
        return True if isinstance(item, VariantItem) else None
