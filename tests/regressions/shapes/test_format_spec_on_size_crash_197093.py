from relapse import Control, Raises, Releases, regression

test_label = regression(
    issue=197093,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Raises("ValueError", "Unknown format code 'd' for object of type 'str'"),
    broken=Releases(),
    controls={
        "formatted_outside": Control(
            {"spec": False}, workaround="Return the number, and format it outside."
        )
    },
)
