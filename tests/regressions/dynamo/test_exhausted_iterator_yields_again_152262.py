from relapse import Control, Mismatch, Releases, regression

test_after_list = regression(
    issue=152262,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=2, compiled=4),
    broken=Releases(fixed_in="2.9.1"),
    controls={
        "comprehension": Control({"loop": True}, workaround="Consume the iterator in a loop.")
    },
)
