"""This module has an interpreter of an observed or a watched program join its session.

Python imports it on starting, since its folder is first on PYTHONPATH.
"""

import importlib.machinery
import importlib.util
import os
import runpy
import sys
from pathlib import Path

_HERE = Path(__file__).parent

sys.path[:] = [entry for entry in sys.path if Path(entry) != _HERE]
if _hidden := importlib.machinery.PathFinder.find_spec("sitecustomize"):  # the interpreter's own
    assert _hidden.loader
    _hidden.loader.exec_module(importlib.util.module_from_spec(_hidden))
_boot = runpy.run_path(str(_HERE.parents[2] / "process" / "child" / "boot.py"))
if "RELAPSE_OBSERVE" in os.environ:
    _boot["load_relapse"]()
    importlib.import_module("relapse.observe.observing").join()
else:  # a watched program keeps its own caches and its own garbage collector
    _boot["load_package"]()
    importlib.import_module("relapse.observe.enter.watching").join()
