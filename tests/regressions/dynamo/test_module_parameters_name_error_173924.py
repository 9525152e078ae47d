from relapse import Control, Impact, Raises, Releases, regression

test_not_inlined = regression(
    issue=173924,
    impact=Impact(
        "model", "YOLO-World, under TT-XLA", "https://github.com/tenstorrent/tt-xla/issues/3752"
    ),
    layer="dynamo",
    fails=Raises("InternalTorchDynamoError", r"free variable 'named_children'"),
    broken=Releases(since="2.10.0", fixed_in="2.11.0"),
    controls={
        "inlined": Control({"inline": True}, workaround="Leave `inline_inbuilt_nn_modules` on.")
    },
)
