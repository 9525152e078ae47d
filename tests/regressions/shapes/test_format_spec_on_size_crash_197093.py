from relapse import Control, CudaRange, Raises, Releases, regression

test_label = regression(
    issue=197093,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Raises("ValueError", "Unknown format code 'd' for object of type 'str'"),
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "formatted_outside": Control(
            {"spec": False}, workaround="Return the number, and format it outside."
        )
    },
)
