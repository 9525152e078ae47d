"""A real model, with the function that a case compiles called from inside one of its layers.

python hiding.py MODEL REPRO FUNCTION PICKLED_ARGUMENTS_IN_HEX
"""

import functools
import importlib.util
import inspect
import pickle
import sys
from pathlib import Path

import models
import torch

name, repro, entry, arguments = sys.argv[1:]
model = models.MODELS[name](32, 1).train()
layer = next(module for module in model.modules() if type(module) is torch.nn.Linear)


def compile_inside_the_model(function=None, **options):
    if function is None:
        return functools.partial(compile_inside_the_model, **options)
    options.pop("backend", None)
    compiled = torch.compile(model, **options)

    def call(*args, **kwargs):
        returned = []
        hook = layer.register_forward_hook(lambda *_: returned.append(function(*args, **kwargs)))
        with hook:
            models.loss_on_a_batch(name, compiled, 2, "cpu")
        return returned[0]

    return call


models.loss_on_a_batch(name, torch.compile(model), 2, "cpu").backward()
spec = importlib.util.spec_from_file_location(Path(repro).stem, repro)
module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(module)
run = getattr(module, entry)
device = {"device": "cpu"} if "device" in inspect.signature(run).parameters else {}
run(compile_inside_the_model, **device, **pickle.loads(bytes.fromhex(arguments)))
