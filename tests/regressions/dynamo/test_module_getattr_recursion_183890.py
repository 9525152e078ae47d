from relapse import Control, CudaRange, Raises, Releases, regression

test_fallback_never_set = regression(
    issue=183890,
    fix=189524,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Raises("RecursionError", "maximum recursion depth", inside="__getattr__"),
    broken=Releases(fixed_in="2.14.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "attribute_set": Control(
            {"has_aliases": True}, workaround="Always set the attribute that `hasattr` asks for."
        )
    },
)
