"""A Llama's layers spread over the ranks that torchrun started, and compiled one by one."""

import os

import torch
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp import fully_shard
from torch.distributed.tensor.parallel import ColwiseParallel, RowwiseParallel, parallelize_module

COLUMNS = (
    "self_attn.q_proj",
    "self_attn.k_proj",
    "self_attn.v_proj",
    "mlp.gate_proj",
    "mlp.up_proj",
)
ROWS = ("self_attn.o_proj", "mlp.down_proj")


def spread(model, way, device):
    """NCCL needs a GPU for each rank. With fewer, the ranks share one and talk over gloo."""
    ranks, gpus = int(os.environ["WORLD_SIZE"]), torch.cuda.device_count()
    if device == "cuda":
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]) % gpus)
        model.cuda()
    torch.distributed.init_process_group("nccl" if device == "cuda" and gpus >= ranks else "gloo")
    mesh = init_device_mesh(device, (ranks,))
    for layer in model.model.layers:
        if way == "tp":
            plan = {name: ColwiseParallel() for name in COLUMNS}
            parallelize_module(layer, mesh, plan | {name: RowwiseParallel() for name in ROWS})
        layer.compile()
        if way == "fsdp":
            fully_shard(layer, mesh=mesh)
    return fully_shard(model, mesh=mesh) if way == "fsdp" else model
