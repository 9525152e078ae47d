from relapse import Control, CudaRange, Mismatch, Releases, regression

test_changed_between_calls = regression(
    issue=176851,
    fix=177191,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=3, compiled=2),
    broken=Releases(fixed_in="2.12.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "instance": Control(
            {"through_class": False}, workaround="Read the attribute through an instance."
        )
    },
)
