"""A collective is moved ahead of a custom op that communicates, so the ranks pair the wrong calls.

https://github.com/pytorch/pytorch/issues/189454

The pass simple_overlap keeps only Inductor's own collectives in order. The report has a deadlock
of send and recv. Here both calls are gathers of one size, so the values are silently mixed up.
"""

import os
import tempfile

import torch
import torch.distributed as dist
import torch.distributed._functional_collectives as funcol


def on_two_ranks(work):
    def main(rank):
        os.environ["GLOO_SOCKET_IFNAME"] = "lo"
        dist.init_process_group("gloo", f"file://{folder}/store", rank=rank, world_size=2)
        torch.save(work(rank), f"{folder}/{rank}")
        dist.barrier()

    with tempfile.TemporaryDirectory() as folder:
        torch.multiprocessing.start_processes(main, nprocs=2, start_method="fork")
        return {f"rank {rank}": torch.load(f"{folder}/{rank}") for rank in (0, 1)}


@torch.library.custom_op("overtaken::gather", mutates_args=("out",))
def gather(out: torch.Tensor, x: torch.Tensor) -> None:
    out.copy_(funcol.all_gather_tensor(x, 0, dist.group.WORLD))


def run(compile, *, independent=True):
    def work(rank):
        def two_gathers(out, x, y):
            gather(out, x)
            second = y if independent and rank == 0 else out[:1]  # Free to move on one rank only.
            return funcol.wait_tensor(funcol.all_gather_tensor(second, 0, dist.group.WORLD))

        out = torch.zeros(2)
        compile(two_gathers)(out, torch.tensor([1.0]), torch.tensor([10.0]))
        return out

    return on_two_ranks(work)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
