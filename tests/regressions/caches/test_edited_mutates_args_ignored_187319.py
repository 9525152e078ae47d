from relapse import Control, CudaRange, Mismatch, Releases, regression

test_second_version = regression(
    issue=187319,
    layer="inductor",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=4, compiled=2),
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "cache_off": Control(
            {"cache": False},
            workaround="Turn off `fx_graph_cache`, or empty the cache after the edit.",
        )
    },
)
