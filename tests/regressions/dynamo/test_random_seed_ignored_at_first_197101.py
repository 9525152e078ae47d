from relapse import Control, CudaRange, Mismatch, Releases, regression

test_first_call = regression(
    issue=197101,
    fix=197221,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=137, compiled=864),
    broken=Releases(since="2.14.0", fixed_in="2.15.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", not_emulated="no GPU has shown this bug yet"),
    controls={
        "seed_outside": Control(
            {"seed_inside": False}, workaround="Seed outside the compiled function."
        )
    },
)
