from relapse import Control, Mismatch, Releases, regression

test_second_size = regression(
    issue=196437,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Mismatch("size 3", eager=98, compiled=50),
    broken=Releases(fixed_in="2.15.0"),
    controls={
        "global_generator": Control(
            {"own_generator": False}, workaround="Call the functions of the `random` module."
        )
    },
)
