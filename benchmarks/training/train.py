"""A training job as people write them, with a fault planted or a bug hidden on request."""

import argparse
import contextlib
import json
import time

import faults
import models
import torch
import triggers

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("model", choices=models.MODELS)
parser.add_argument("--device", default="cpu")
parser.add_argument("--bf16", action="store_true", help="under autocast")
parser.add_argument("--fault", nargs=3, metavar=("KIND", "SIDE", "POSITION"))
parser.add_argument("--spoiled", help="gets the source line of each spoiled operator")
parser.add_argument("--steps", type=int, default=4)
parser.add_argument("--batch", type=int, default=8)
parser.add_argument("--width", type=int, default=128)
parser.add_argument("--depth", type=int, default=2)
parser.add_argument("--hide", type=int, choices=triggers.NUMBERS, help="a bug of the suite")
parser.add_argument("--mode")
parser.add_argument("--way", choices=("fsdp", "tp", "optimizer"), help="fsdp and tp need torchrun")
parser.add_argument("--watch", action="store_true")
given = parser.parse_args()

if given.fault:
    faults.plant(given.fault[0], given.fault[1], float(given.fault[2]), given.spoiled)
torch.manual_seed(0)
model = models.MODELS[given.model](given.width, given.depth).to(given.device).train()
between_steps = triggers.hide(given.hide, model) if given.hide else lambda: None
is_spread = given.way in ("fsdp", "tp")
if is_spread:
    import sharding

    compiled = sharding.spread(model, given.way, given.device)
else:
    compiled = torch.compile(model, mode=given.mode)
# One operator cannot update sharded weights and plain ones together.
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4, foreach=False if is_spread else None)
update = torch.compile(optimizer.step) if given.way == "optimizer" else optimizer.step

watching, ends = contextlib.nullcontext(), [time.monotonic()]
if given.watch:
    import relapse

    watching = relapse.watch()
with watching as watch:
    for _ in range(given.steps):
        with torch.autocast(given.device, torch.bfloat16, enabled=given.bf16):
            loss = models.loss_on_a_batch(given.model, compiled, given.batch, given.device)
        loss.backward()
        update()
        optimizer.zero_grad()
        between_steps()
        last = loss.item()
        ends.append(time.monotonic())

seconds = {"first": ends[1] - ends[0], "rest": ends[-1] - ends[1]}
if watch:
    seconds |= {"replays": watch.seconds, "compiling": watch.compiling_seconds}
weights = sum(weight.double().abs().sum().item() for weight in model.state_dict().values())
if not is_spread or torch.distributed.get_rank() == 0:
    print(json.dumps({"loss": last, "weights": weights, **seconds}))
if is_spread:
    torch.distributed.destroy_process_group()
