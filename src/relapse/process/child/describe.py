"""This module says what build and machine this is."""

import csv
import importlib.metadata
import importlib.util
import os
import platform
import re
import subprocess
from contextlib import suppress
from pathlib import Path

from relapse.model.errors import CannotTell
from relapse.model.machine import EMULATED_GPU, Gpu, Machine
from relapse.process.tasks import Describe, Description

_COMPILER = re.compile(
    r"torch/(_dynamo|_inductor|_functorch|_decomp|_refs|_subclasses|_higher_order_ops|_?export|fx)"
    r"/.*\.py"
)


def perform(task: Describe) -> Description:
    importlib.import_module("relapse.observe.emulation").require()
    try:
        import torch
    except Exception as error:
        raise CannotTell(f"torch does not import: {type(error).__name__}: {error}") from None

    env = {}
    if (count := torch.cuda.device_count()) > 1:
        listed = os.environ.get("CUDA_VISIBLE_DEVICES")
        visible = listed.split(",") if listed else [str(index) for index in range(count)]
        env["CUDA_VISIBLE_DEVICES"] = visible[task.gpu_slot % count]
        os.environ.update(env)

    gpu, why_no_gpu = None, ""
    try:
        torch.ones(1, device="cuda").item()
        found = torch.cuda.get_device_properties(0)
        memory_gb = round(found.total_memory / 2**30, 1)
        capability, sms = f"{found.major}.{found.minor}", found.multi_processor_count
        gpu = Gpu(found.name, capability, sms, memory_gb)
    except (AssertionError, RuntimeError) as error:
        why_no_gpu = str(error).split("\n")[0].split(". ")[0]
    if os.environ.get(EMULATED_GPU) and gpu is None:
        raise CannotTell(f"--emulate-gpu does not work with this torch: {why_no_gpu}")

    machine = Machine(
        torch=str(torch.__version__),
        commit=torch.version.git_version or "",
        triton=_triton(),
        python=platform.python_version(),
        compiler=_compiler(),
        cpu=_vector_level(),
        gpu=gpu,
        why_no_gpu=why_no_gpu,
        patched=_is_patched(Path(torch.__file__).parent),
    )
    return Description(machine, str(Path(torch.__file__).parent), env)


def _triton() -> str | None:
    """Returns Triton's version, or None if there is no Triton.

    The distribution's version has the commit that a nightly pins; the module's does not.
    """
    if importlib.util.find_spec("triton") is None:
        return None
    flavours = ("triton", "triton-rocm", "triton-xpu")
    for name in (*flavours, *(f"pytorch-{name}" for name in flavours)):
        for distribution in importlib.metadata.distributions(name=name):
            return distribution.version
    return str(importlib.import_module("triton").__version__)


def _compiler() -> str | None:
    try:
        said = subprocess.check_output([os.environ.get("CXX", "g++"), "--version"], text=True)
    except (OSError, subprocess.CalledProcessError):
        return None
    return said.split("\n")[0]


def _vector_level() -> str:
    """Returns the widest vectors that Inductor uses here.

    ATen's answer will not do: Inductor uses only what the C++ compiler can build and load.
    """
    with suppress(Exception):  # without a compiler it uses none
        levels = importlib.import_module("torch._inductor.cpu_vec_isa")
        # Each probe takes seconds, and an extension, as in "avx512 amx_tile", is no level.
        known = levels.supported_vec_isa_list
        known[:] = [isa for isa in known if " " not in str(isa)]
        isa = levels.pick_vec_isa()
        return str(isa).split()[0].upper() if isa else "DEFAULT"
    return "DEFAULT"


def _is_patched(torch: Path) -> bool:
    """Has a file of the compiler another size than the installer noted?"""
    installed = next(iter(importlib.metadata.distributions(name="torch")), None)
    listing = installed and installed.read_text("RECORD")
    for name, _, size in csv.reader((listing or "").splitlines()):
        if _COMPILER.fullmatch(name) and size:
            file = torch.parent / name
            if not file.exists() or file.stat().st_size != int(size):
                return True
    return False
