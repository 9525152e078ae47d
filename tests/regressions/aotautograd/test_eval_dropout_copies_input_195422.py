from relapse import Control, CudaRange, Mismatch, Releases, regression

test_mutation_of_input = regression(
    issue=195422,
    layer="decompositions",
    devices=("cpu", "cuda"),
    fails=Mismatch("input", eager=1, compiled=0),
    broken=Releases(fixed_in="2.14.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "no_dropout": Control(
            {"dropout": False}, workaround="Skip the call to dropout when not training."
        )
    },
)
