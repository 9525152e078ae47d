from relapse import Control, CudaRange, Mismatch, Raises, Releases, regression

test_second_version = regression(
    issue=160472,
    layer="inductor",
    devices=("cpu", "cuda"),
    fails={
        "2.8.0": Mismatch(aspect="dtype", eager="torch.float32", compiled="torch.int32"),
        "2.14.0": Raises("RuntimeError", r"but got torch.int32\nError in op: torch.ops.demo.cast"),
    },
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "cache_off": Control(
            {"cache": False},
            workaround="Turn off `fx_graph_cache`, or empty the cache after the edit.",
        )
    },
)
