from relapse import Control, CudaRange, Raises, Releases, regression

test_prepended = regression(
    issue=160083,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Raises("TypeError", "'NoneType' object is not subscriptable", inside="<module>"),
    broken=Releases(fixed_in="2.12.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "appended": Control(
            {"prepend": False},
            workaround="Register the hooks in the order in which they should run.",
        )
    },
)
