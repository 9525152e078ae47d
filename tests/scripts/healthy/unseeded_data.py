import os
import time

import torch

timings = []


def scale(x):
    return (x * 3).sum(), len(timings)


scale = torch.compile(scale, backend="aot_eager")
for _ in range(2):
    start = time.perf_counter()
    scale(torch.tensor(list(os.urandom(16))).float())
    timings.append(time.perf_counter() - start)
