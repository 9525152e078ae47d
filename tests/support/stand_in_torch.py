"""The `torch` in a stand-in wheel: enough for Relapse to judge a script, and no more.

`torch.compile(fn)` gives `fn` back, unless the wheel has a fault planted.
"""

import os
import pickle
import sys
import types
from pathlib import Path
from random import Random

from .version import __version__, fault, git_version, rate  # noqa: F401

if fault == "import":
    raise ImportError("libtorch_cpu.so: undefined symbol")


class Nothing(types.ModuleType):
    """Stands for any other part of torch. It is empty, and so is whatever comes of it."""

    def __getattr__(self, name):
        if name.startswith("__"):
            raise AttributeError(name)
        return Nothing(name)

    def __call__(self, *args, **kwargs):
        return self

    def __getitem__(self, key):
        return self

    def __iter__(self):
        return iter(())

    def __len__(self):
        return 0

    def __ge__(self, other):
        return False

    def __or__(self, other):
        return self

    def __enter__(self):
        pass

    def __exit__(self, *exception):
        pass


def _kind(name):
    return type(name, (), {})


def _module(name, **attributes):
    module = sys.modules[f"torch.{name}"] = Nothing(f"torch.{name}")
    vars(module).update(attributes)
    return module


def __getattr__(name):
    return getattr(Nothing("torch"), name)


class Module:
    pass


class _Mode:
    __enter__, __exit__ = Nothing.__enter__, Nothing.__exit__


class _Backend:
    compiler_name = "inductor"

    def __call__(self, function):
        return function


def _strikes():
    """Each run draws the next number of the sequence that the test has seeded."""
    if rate == 1:
        return True
    counter = Path(os.environ["STAND_IN_DRAWS"])
    drawn = int(counter.read_text())
    counter.write_text(str(drawn + 1))
    return Random(drawn).random() < rate


def compile(function):
    backend = _dynamo.optimize(_Backend())

    def compiled(*args):
        if fault and _strikes():
            raise RuntimeError(fault)
        return backend(function)(*args)

    return compiled


def ones(*args, device):
    raise AssertionError("Torch not compiled with CUDA enabled")


def load(path, **_):
    return pickle.loads(Path(path).read_bytes())


def save(record, path):
    Path(path).write_bytes(pickle.dumps(record))


Tensor, dtype, device = map(_kind, ("Tensor", "dtype", "device"))
SymInt = SymFloat = SymBool = _kind("SymInt")
nn = _module("nn", Module=Module)
optim = _module("optim", Optimizer=_kind("Optimizer"))
cuda = _module("cuda", device_count=lambda: 0)
backends = _module("backends", cpu=_module("backends.cpu", get_cpu_capability=lambda: "DEFAULT"))
default_generator = _module("default_generator", get_state=lambda: 0)
autograd = _module("autograd", _engine_run_backward=lambda: None)
_dynamo = _module("_dynamo", optimize=lambda backend: backend)
_module("_dynamo.eval_frame")
_module("utils")
_module("utils._pytree")
_module("utils._python_dispatch", TorchDispatchMode=_Mode)
